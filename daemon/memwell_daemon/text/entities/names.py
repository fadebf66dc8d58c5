"""The names of files, symbols and technologies, and the key under which their spellings meet."""

import re
from functools import cache

from memwell_daemon.text.terms import fold, normalise

_EXTENSIONS = """
py pyi ipynb js jsx mjs cjs ts tsx vue svelte astro rs go java kt kts scala swift c h cc cpp hpp cs
rb erb php ex exs erl hs lua dart zig sh ps1 sql prisma graphql proto html css scss md mdx rst txt
json jsonl yaml yml toml ini cfg conf xml csv lock env tf tfvars gradle properties plist mod nix pdf
xlsx docx pptx png svg log parquet service
"""
_BARE_FILES = """
Dockerfile Makefile Gemfile Procfile Jenkinsfile Justfile Podfile Caddyfile CODEOWNERS README .env
.env.local .env.example .gitignore .dockerignore .npmrc .nvmrc .editorconfig .eslintrc .prettierrc
.bashrc .zshrc
"""
# Many folders hold a file of this name, so its folder is part of its name.
_COMMON_STEMS = """
index __init__ main mod lib page layout route routes utils util helpers types models views urls
tasks client server service handler handlers schema errors base conftest readme
"""

_FILE = re.compile(rf".*[\w\]]\.(?:{'|'.join(_EXTENSIONS.split())})")
_FILE_NAMES = frozenset(_BARE_FILES.split())
_COMMON = frozenset(_COMMON_STEMS.split())
_SEPARATORS = re.compile(r"[\s_.:'’@()`\"-]+")
_QUALIFIER = re.compile(r"\.|::|#")
_QUALIFIED = re.compile(r"[A-Za-z_]\w*(?:(?:\.|::|#)[A-Za-z_]\w*)*", re.ASCII)
_COMPOUND = re.compile(r"[A-Za-z0-9]_+[A-Za-z0-9]|[a-z]{2}\d*[A-Z]\w|[A-Z]{2}[A-Z][a-z]{3}")

# Technologies. Commas part them, and | parts a name from its other spellings.
# These mean nothing else, however they are capitalised.
_PLAIN = """
Python|python3|CPython, JavaScript|JS, TypeScript, Java, Kotlin, Scala, Clojure, Haskell, OCaml,
Erlang, Elixir, PHP, Perl, Lua, Zig, C++|cpp, C#|csharp, F#, Objective-C, Golang, Fortran, COBOL,
MATLAB, Solidity, WebAssembly|wasm, PowerShell, Bash, zsh, SQL, HTML, CSS, SCSS, GraphQL, YAML,
TOML, XML, Markdown, LaTeX, Protobuf, Avro, CUDA, OpenGL, Vulkan, WebGL, WebGPU, WebRTC,
WebSocket|WebSockets, gRPC, tRPC, MQTT, AMQP, OAuth|OAuth2, OIDC|OpenID Connect, SAML, JWT|JWTs,
LDAP, OpenAPI, Node.js|nodejs, Deno, npm, pnpm, Vite, Vitest, webpack, esbuild, Turborepo, Nx,
ESLint, Vue|Vue.js, Nuxt, Svelte, SvelteKit, Next.js|nextjs, SolidJS, Preact, htmx, jQuery, Redux,
Zustand, MobX, Pinia, RxJS, React Native, React Query|TanStack Query, React Router,
Tailwind|Tailwind CSS, shadcn, Material UI|MUI, Three.js, D3|D3.js, Chart.js, NestJS, Fastify, Hono,
Prisma, TypeORM, Sequelize, Mongoose, Knex, Zod, Axios, Lodash, Moment.js, date-fns, Socket.IO,
BullMQ, Tauri, SwiftUI, UIKit, Core Data, Jetpack Compose, Xcode, CocoaPods, Fastlane, TestFlight,
Gradle, Spring Boot, Quarkus, Ktor, JUnit, Mockito, Lombok, Flyway, Liquibase, .NET|dotnet, ASP.NET,
Blazor, Entity Framework|EF Core, NuGet, Laravel, Symfony, WordPress, Drupal, Ruby on Rails,
Sidekiq, RSpec, RuboCop, Ecto, Django, FastAPI, Starlette, SQLAlchemy, Pydantic, pytest, mypy,
Pyright, Pylint, flake8, tox, uv, pip, pipx, conda, PyPI, Gunicorn, Uvicorn, asyncio, aiohttp,
httpx, boto3, psycopg|psycopg2, asyncpg, Jinja|Jinja2, Scrapy, NumPy, SciPy, Polars, Matplotlib,
Plotly, Streamlit, Gradio, Jupyter, scikit-learn|sklearn, PyTorch, TensorFlow, Keras, JAX, XGBoost,
LightGBM, ONNX, OpenCV, spaCy, Hugging Face|HuggingFace, LangChain, LlamaIndex, MLflow, vLLM,
Ollama, OpenAI, FAISS, Tokio, Serde, Axum, Actix, SQLx, Clippy, CMake, Bazel, LLVM, GCC, Qt, GTK,
Valgrind, FFmpeg, ImageMagick, OpenSSL, PostgreSQL|Postgres|psql, MySQL, MariaDB, SQLite|sqlite3,
SQL Server|MSSQL, MongoDB|Mongo, Redis, Valkey, Memcached, DynamoDB, CockroachDB, ClickHouse,
DuckDB, BigQuery, Redshift, Databricks, Neo4j, InfluxDB, TimescaleDB, PostGIS, pgvector, PgBouncer,
RocksDB, ScyllaDB, CouchDB, Elasticsearch, OpenSearch, Solr, Meilisearch, Typesense, Algolia,
Qdrant, Weaviate, Milvus, Supabase, Firebase, Firestore, PlanetScale, IndexedDB, Kafka, RabbitMQ,
ZeroMQ, NATS, Debezium, Flink, PySpark, Hadoop, Trino, dbt, Dagster, Fivetran, Airbyte, Metabase,
Power BI, Docker, Docker Compose|docker-compose, Podman, Kubernetes|k8s, kubectl, k3s, Kustomize,
Istio, Traefik, nginx, HAProxy, Terraform, OpenTofu, Pulumi, Ansible, NixOS, systemd, launchd,
Argo CD|ArgoCD, etcd, ZooKeeper, AWS, S3, EC2, ECS, EKS, RDS, SQS, SNS, SES, Fargate, CloudFront,
CloudWatch, CloudFormation, Cognito, Route 53, GCP|Google Cloud, GKE, Cloud Run, Pub/Sub,
Cloudflare, Cloudflare Workers, Vercel, Netlify, Heroku, Fly.io, DigitalOcean, Hetzner, Fastly,
MinIO, Tailscale, WireGuard, Let's Encrypt, Git, GitHub, GitHub Actions, GitLab, Bitbucket, Jenkins,
CircleCI, Buildkite, Dependabot, SonarQube, Snyk, Prometheus, Grafana, Datadog, New Relic, Splunk,
Kibana, Logstash, OpenTelemetry|OTel, PagerDuty, PostHog, Mixpanel, LaunchDarkly, Auth0, Okta,
Keycloak, Twilio, SendGrid, Mailgun, Mailchimp, PayPal, Adyen, Braintree, Shopify, Salesforce,
HubSpot, Zendesk, QuickBooks, NetSuite, Zapier, Airtable, Jira, Trello, Figma, Contentful, Mapbox,
Linux, Ubuntu, Debian, macOS, iOS, Android, FreeBSD, FreeRTOS, WSL, Homebrew, Firefox, Chromium,
VS Code|VSCode, IntelliJ, PyCharm, Neovim|nvim, Vim, Emacs, tmux, Raspberry Pi, Arduino, ESP32,
STM32, Godot, k6, Testcontainers, MkDocs, Docusaurus, bcrypt, Argon2, 1Password, Bluetooth
"""
# Ordinary words, but for their capital.
_CAPITALISED = """
Rust, Ruby, Dart, Node, Bun, Angular, Astro, Ember, Remix, Gatsby, Electron, Flutter, Expo, Ionic,
Bootstrap, Sass, Storybook, Babel, Rollup, Prettier, Biome, Yarn, Jest, Mocha, Cypress, Playwright,
Puppeteer, Selenium, Drizzle, Apollo, Rails, Phoenix, Maven, Hibernate, Tomcat, Flask, Celery,
Alembic, Poetry, Ruff, Pandas, Pillow, Sphinx, Cargo, Diesel, Gin, Unity, Unreal, Oracle, Snowflake,
Pinecone, Parquet, Spark, Airflow, Prefect, Temporal, Tableau, Looker, Superset, Helm, Envoy, Caddy,
Apache, Varnish, Vault, Consul, Nomad, Vagrant, Nix, Lambda, Aurora, Kinesis, Azure, Loki, Jaeger,
Sentry, Stripe, Plaid, Postmark, Slack, Notion, Confluence, Postman, Swagger, Safari, Chrome,
Windows, Alpine, Excel, Renovate, Cassandra, React
"""
# Words that also open sentences, where the capital says nothing.
_WITHIN_A_SENTENCE = "Go, Swift, Express, Spring, Linear, Segment, Render, Black"

_SAME_AS = {"Golang": "Go", "Node": "Node.js", "Ruby on Rails": "Rails"}
_ALSO_LOWER_CASE = ("rust", "pandas", "ruff", "cargo", "jest", "celery", "alembic", "playwright")


def is_file(word: str) -> bool:
    last = word.rpartition("/")[2]
    return last in _FILE_NAMES or (" " not in word and bool(_FILE.fullmatch(last)))


def file_name(path: str) -> str:
    """Returns a file's name, so that `src/auth/session.py` and `session.py` are one file."""
    parts = [part for part in path.split("/") if part.strip(".")] or [path]
    return "/".join(parts[-2 if parts[-1].partition(".")[0].lower() in _COMMON else -1 :])


def is_identifier(word: str) -> bool:
    return bool(_QUALIFIED.fullmatch(word))


def is_compound(word: str) -> bool:
    """Tells whether a word is in snake_case or camelCase, which prose does not have."""
    return bool(_COMPOUND.search(word))


def symbol_name(qualified: str) -> str:
    """Returns the name that a symbol goes by.

    `Cart.add_item` is `add_item`, but `Cart.add` needs its class.
    """
    last = _QUALIFIER.split(qualified)[-1]
    return last if is_compound(last) else qualified


def key_of(name: str) -> str:
    """Returns the key of a name that an entity goes by.

    "auth service" and `AuthService` have one key.
    """
    folded = fold(normalise(name))
    return folded if is_file(name) else _SEPARATORS.sub("", folded) or folded


def key_for(asked: str) -> str:
    """Returns the key of a name as a caller writes it."""
    name = asked.strip().removesuffix("()")
    if technology := _meant(name):
        return key_of(technology)
    if is_file(name):
        return key_of(file_name(name))
    if is_file(name.partition("::")[0]):
        name = name.partition("::")[2]
    name = re.sub(r"^the\s+", "", name, flags=re.I)
    return key_of(symbol_name(name) if is_identifier(name) else name)


def named(written: str, *, opens_sentence: bool = False) -> str | None:
    """Returns the usual name of the technology that is written so in running text."""
    if name := _plain().get(written.lower()) or _capitalised().get(written):
        return name
    return None if opens_sentence else _within_a_sentence().get(written)


def _meant(asked: str) -> str | None:
    """As `named`, for a name that stands alone, and so needs no capital."""
    return named(asked) or named(asked.capitalize())


@cache
def first_words() -> frozenset[str]:
    """Returns the first word of each technology's name that has several."""
    return frozenset(name.split()[0] for name in _plain() if " " in name)


@cache
def _plain() -> dict[str, str]:
    plain = {spelling.lower(): name for spelling, name in _spellings(_PLAIN).items()}
    return plain | {word: word.capitalize() for word in _ALSO_LOWER_CASE}


@cache
def _capitalised() -> dict[str, str]:
    return _spellings(_CAPITALISED)


@cache
def _within_a_sentence() -> dict[str, str]:
    return _spellings(_WITHIN_A_SENTENCE)


def _spellings(listed: str) -> dict[str, str]:
    entries = [entry.strip().split("|") for entry in listed.split(",")]
    return {form: _SAME_AS.get(forms[0], forms[0]) for forms in entries for form in forms}
