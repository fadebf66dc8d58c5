import pytest
from hypothesis import given
from hypothesis import strategies as st

from memwell_daemon.text.redaction import redact, redact_document, redact_json
from tests.properties.limits import examples

# Tokens are put together here so that scanners find none in the repository.
BODY = "aB3xQ9zLm2Pw" * 3
HEX = "0a1b2c3d" * 4
TOKENS = [
    ("aws-key", "AKIA" + "Q7RT2WX4" * 2),
    ("github-token", "ghp" + "_" + BODY),
    ("github-token", "github" + "_pat_11_" + BODY),
    ("gitlab-token", "glpat" + "-" + BODY[:20]),
    ("openai-key", "sk" + "-" + BODY),
    ("openai-key", "sk" + "-proj-a_" + BODY),
    ("anthropic-key", "sk" + "-ant-api03-" + BODY),
    ("slack-token", "xox" + "b-123456789012-" + BODY),
    ("stripe-key", "sk" + "_live_" + BODY),
    ("google-key", "AI" + "za" + BODY[:35]),
    ("npm-token", "npm" + "_" + BODY),
    ("pypi-token", "pypi" + "-AgEI" + BODY),
    ("huggingface-token", "hf" + "_" + BODY),
    ("sendgrid-key", "SG" + "." + BODY[:22] + "." + BODY),
    ("twilio-key", "SK" + HEX),
    ("jwt", "ey" + "J" + BODY + ".ey" + "J" + BODY + "." + BODY),
]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"
UUID = "123e4567-e89b-12d3-a456-426614174000"


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("frame", ["{}", "use {}.", 'KEY="{}"', "密钥{}已过期", r"one\n{} two"])
def test_a_token_is_known_by_its_format(kind, token, frame):
    assert redact(frame.format(token)) == (frame.format(f"[redacted:{kind}]"), [kind])


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("postgres://app:{}@db.internal/shop", "hunter"),
        ("redis://:{}@cache:6379", "p@ss!w0rd"),
        ("db.internal:5432:shop:app:{}", "sunshine"),
        ("echo '*:*:*:postgres:{}' >> ~/.pgpass", r"p\:ss!w0rd"),
        ("SALT={}", BODY),
        ('hash_salt: "{}"', HEX),
        ("USER: ann\nPASS: {}", "Winter_2024"),
        ("PASS: {}", "test12345"),
        ("PASS: {}", f"{BODY[:12]}/{BODY[:12]}"),
        ("DB_PASS: {}", "Test_Winter2024"),
        ("https://example.com/a?token={}&page=2", BODY),
        ("https://hooks.slack.com/{}", "services/T01/B02/" + BODY),
        ("https://api.telegram.org/bot123456789:{}/getMe", "AA" + BODY),
        ("İİİİ password={}", "hunter2x"),
        ("Authorization: Bearer {}", BODY),
        ("curl -H 'Authorization: Basic {}' example.com", "dXNlcjpwYXNzd29yZA=="),
        ('{{"Authorization": "token {}"}}', HEX),
        ("Cookie: {}", "sid=" + BODY),
        ("curl -u admin:{} example.com", "letmein"),
        ("mysql -u root -p{} shop", "letmein"),
        ("mongosh -u admin -p {} shop", "Winter2024!"),
        ("mosquitto_pub -P {} --username ann", BODY[:16]),
        ('DriverManager.getConnection(url, "root", "{}")', BODY[:16]),
        ('mysqli_connect("localhost", "ann", "{}", "shop");', "Winter2024!"),
        ('config :app, secret_key_base: "{}"', "Sunshine2023!"),
        ('os.getenv("API_KEY", "{}")', "Sunshine2023!"),
        ("deploy --password {} --force", "letmein"),
        ("deploy --api-key={} --force", HEX),
        ("DB_PASSWORD={}", "postgres"),
        ("DB_PASS={}", "postgres"),
        ("PGPASSWORD={} psql", "letmein"),
        ("export AWS_SECRET_ACCESS_KEY={}", BODY + "/a+b"),
        ("SECRET_KEY_BASE={}", BODY),
        ("HEROKU_API_KEY={}", UUID),
        ("db:\n  password: {}\n  port: 5432", "swordfish"),
        ("secret: {{password: {}}}", "hunter2x"),
        ('{{"password": "{}", "user": "ann"}}', "correct horse"),
        (r"{{\"password\": \"{}\"}}", "hunter2x"),
        ("clientSecret = '{}'", "sh0rt-one"),
        ('password: str = "{}"', "hunter2x"),
        ("Server=db;Password={};Database=shop", "Xk29vb"),
        ("<password>{}</password>", "hunter2x"),
        ("**Password:** {}", "hunter2x"),
        ("CREATE USER ann IDENTIFIED BY '{}';", "letmein"),
        ("the db password is {}", "Xk29!vb"),
        ("the password is {}", "hunter2!"),
        ("My wifi password is {}.", "sunshine"),
        ("the password for staging is {}, for now", "opensesame"),
        ("The door PIN is {}.", "4821"),
        ("the db password is {}.", "Xk29(vb#"),
        ("the db password is {}", "$ecRet99"),
        ("The password for the staging admin is {}, keep it safe", "hunter2"),
        ("log in with password {} and retry", "Tr0ub4dor&3"),
        ("I changed the password to {}", "Winter2024!"),
        ('the passphrase is "{}"', "correct horse battery"),
        ("The Datadog key is {}", HEX),
        ("le mot de passe est {}", "Xk29!vb"),
        ("数据库密码是{}，不要外传", "Xk29!vb"),
    ],
)
def test_a_secret_is_known_by_its_place(frame, secret):
    text, kinds = redact(frame.format(secret))
    assert text == frame.format(f"[redacted:{kinds[0]}]")
    assert redact(text) == (text, [])


# Even a password that a person has made up is found in these.
CLOSE_LAYOUTS = [
    "- name: DB_PASSWORD\n  value: @@\n- name: DB_HOST\n  value: db2.internal",
    "Password:\n@@",
    "password: |\n  @@\nport: 5432",
    "| password | @@ |",
    'define("DB_PASSWORD", "@@");',
    'auth=("admin", "@@")',
    "DB_PW=@@",
    "requirepass @@",
    'client.login("ann", "@@")',
    "密码：\n@@",
    "| User | Password | Host |\n|---|---|---|\n| ann | @@ | db2.internal |",
    "user,password,role\nann,@@,admin",
    "<tr><td>Password</td><td>@@</td></tr>",
    "<property>\n <name>db.password</name>\n <value>@@</value>\n</property>",
    'variable "db_password" {\n  type    = string\n  default = "@@"\n}',
    "machine example.com login ann password @@",
    "     7→password:\n     8→  @@\n     9→port: 5432",
]
LAYOUTS = [
    *CLOSE_LAYOUTS,
    '{"name": "API_TOKEN", "value": "@@"}',
    '{"value": "@@", "name": "API_TOKEN"}',
    r"{\"name\": \"API_TOKEN\", \"type\": \"plain\", \"value\": \"@@\"}",
    "ENV API_KEY @@",
    "GH_PAT=@@",
    "Password (staging): @@",
    'echo "@@" | gh auth login --with-token',
    '<add key="ApiKey" value="@@"/>',
    '<add value="@@" key="ApiKey"/>',
    "<key>APIKey</key>\n<string>@@</string>",
    "https://@@@example.com/shop.git",
    "AWS Secret Access Key [None]: @@",
    "gh secret set TOKEN --body @@",
    "aws ssm put-parameter --name /shop/api-key --type SecureString --value @@",
    'os.environ.setdefault("SECRET_KEY", "@@")',
    'headers.set("X-Api-Key", "@@")',
    "set -gx NPM_TOKEN @@",
    '#define WIFI_PSK "@@"',
    "echo @@ | docker login --password-stdin",
    "@@ is the admin password",
    "Here is the API key:\n\n```\n@@\n```",
    "The password for grafana is below.\n\n@@",
    "Here is the token for staging.\n```\n@@\n```",
    "Unseal Key 1: @@",
    "NAME    TOKEN    AGE\nshop    @@    3d",
]


@pytest.mark.parametrize(
    ("layout", "secret"),
    [(layout, secret) for layout in LAYOUTS for secret in (BODY[:16], HEX, "q7rt2wx4kz9vb3mh")]
    + [(layout, secret) for layout in CLOSE_LAYOUTS for secret in ("hunter22", "Xk29!v#b&Q")],
)
def test_a_value_near_a_telling_name_is_found_in_any_layout(layout, secret):
    text, kinds = redact(layout.replace("@@", secret, 1))
    assert kinds
    assert text == layout.replace("@@", f"[redacted:{kinds[0]}]", 1)
    assert redact(text) == (text, [])


@pytest.mark.parametrize("margin", ["{:6}→", "{:6}\t", "{}: ", "{} | ", "key.pem-{}-", "# ", "+"])
def test_a_private_key_with_a_margin_goes_without_its_end(margin):
    lines = [BEGIN, BODY, BODY, "aB3="]
    text, _ = redact("\n".join(margin.format(n) + line for n, line in enumerate(lines, 1)))
    assert text == margin.format(1) + "[redacted:private-key]"


@pytest.mark.parametrize(
    "value",
    [
        {"name": "API_TOKEN", "value": BODY},
        {"ParameterKey": "DbPassword", "ParameterValue": BODY},
        {"DB_PW": BODY},
        ["deploy", "--token", BODY],
    ],
)
def test_json_may_name_a_secret_beside_it(value):
    assert BODY not in str(redact_json(value)[0])


@pytest.mark.parametrize(
    "name", ["Пароль", "パスワード", "비밀번호", "Senha", "Kennwort", "bearer"]
)
def test_a_telling_name_may_be_another_word(name):
    assert BODY[:20] not in redact(f"{name}: {BODY[:20]}")[0]


@pytest.mark.parametrize(
    "text",
    [
        "The design token is color-primary-500",
        "The token for spacing is --space-2xl",
        "Token refresh broke in v2.14.0-rc.1",
        "secret: my-app-tls-v2",
        "| password | VARCHAR2(60) |",
        "docker run -u 1000:1000 -p 127.0.0.1:8080:80/tcp nginx",
        "psql -U ann -p 5432 shop && mkdir -p Build2024",
        "sudo -u ann mkdir -p Build2024",
        "docker compose -p web2app exec -u root db",
        'connect("server1a", "server2b")',
        'button.connect("clicked", "onButton2Clicked")',
        'secret_engine: "kv2store"',
        'token_message: "Expired!"',
        f"Fixed the password reset.\n\n{COMMIT}",
        "The pin is 2024 for numpy",
        "cookie: SameSite=Strict; Secure",
        "Cookie: theme=dark; lang=en-GB",
        "token: OAuth2Token",
        "The same secret should be used for RM/NM/NN/DN",
        '_TOKEN_RE: Final = re.compile(r"[A-Za-z0-9]+")',
        f"bypass {BODY}",
        "password=dict(required=True, no_log=True)",
        f'"NextToken": "{BODY}"',
        '"SecretArn": "arn:aws:secretsmanager:us-west-2:111122223333:secret:mySecret1"',
        '--filters "Key=CreatedTime,Value=2019-02-18T16:00:00Z"',
        "**To get a credential report**",
        "function sign(token: Uint8Array, secret: Base64String)",
        'fetch(url, { credentials: "same-origin" })',
        "- name: DB_PASSWORD\n  valueFrom: vault\n- name: BUILD\n  value: " + BODY,
        f"token_id: {BODY[:12]}",
        f"the signing key has the fingerprint {BODY}",
        f"9fceb02d0ae5 Fix the password reset\n{COMMIT[:12]} Add tokens",
        "| Setting | Meaning |\n|---|---|\n| password | Argon2id, in base64 |",
        "class Ed25519PrivateKey(OAuth2PasswordBearer):",
        f"fixed in {COMMIT}",
        f"the idempotency key is {UUID}",
        f"fix the token refresh in {COMMIT}",
        'api_key = os.environ["KEY"]',
        "const token = process.env.GITHUB_TOKEN;",
        "def login(token: str, password: str) -> None:",
        "password: SecretStr",
        "connect(user=user, password=password)",
        "password = hash_password(raw)",
        "token = base64.b64encode(raw)",
        "Authorization: Bearer $TOKEN",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=<your-key>",
        "API_KEY=your_api_key_here",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "http://localhost:8080/users/@ann",
        "ssh://git@example.com:22/shop.git",
        "the token is expired",
        "the password is wrong",
        "the password is encrypted, and the old password is invalid.",
        "if the password is tiny, refuse it",
        "Wrap it in `<private>` to keep it out, and nothing else",
        "The <private> tag hides text",
        "the token is base64-encoded and the password is argon2id",
        "the password is stored in 1Password",
        "the secret is in /run/secrets/db2",
        "the API key is STRIPE_KEY_2",
        "max_tokens=4096, token_limit: 128000",
        "the --password flag is required",
        "Forgot password: sends an email",
        "tests pass: 212",
        "--- PASS: TestE2E_AgentCommitsDuringTurn (38.91s)",
        "    --- PASS: TestOAuth2Login/http2_only (0.00s)",
        "PASS: test_utf8_to_utf16",
        "PASS: gcc.dg/pr12345a.c (test for excess errors)",
        "PASS: parser::reads_v2_headers",
        "PASS: e2e-checkout-flow2",
        "salt = os.urandom(16)",
        "salt: salt-master-01",
        "arn:aws:logs:*:*:log-group:shop",
        "cart.py:5432:12:error:unused",
        "ssh -L localhost:5432:db:5432 bastion",
        "first pass: cleanup",
        "PWD=/home/ann/shop",
        "auth: oauth2",
        "Refresh token: 30-day lifetime",
        "task-runner-with-a-very-long-name uses sk-learn",
        "The file starts with " + BEGIN + " and is in the vault",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize(
    "rest",
    [f"\n{BODY}\n{BODY}\nab==\n{END}", rf"\n{BODY}\n{END}", f"\r\n{BODY}\r\n{BODY}\r\naB3"],
)
def test_a_private_key_goes_whole_or_cut_off(rest):
    text, kinds = redact(f"Before\n{BEGIN}{rest}\nand the rest")
    assert (text, kinds) == ("Before\n[redacted:private-key]\nand the rest", ["private-key"])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a<private>x</private>b", "ab"),
        ("a<PRIVATE>x\ny</Private>b<private>z</private>c", "abc"),
        ("a<private>x<private>y</private>z</private>b", "ab"),
        ("a<private>x", "a"),
        ("a<private> tag x</private>b", "ab"),
        ("a<pri<private>x</private>vate>y", "a"),
    ],
)
def test_private_passages_are_dropped(text, left):
    assert redact(text) == (left, ["private"])


def test_a_documents_lines_keep_their_numbers():
    text = f"a <private>x\n<private>y\n</private></private>b\n{BEGIN}\n{BODY}\n{END}\nc <private>"
    assert redact_document(text) == "a \n\nb\n[redacted:private-key]\n\n\nc <private>"


def test_json_is_redacted_in_leaves_keys_and_named_fields():
    token = "ghp" + "_" + BODY
    value = {"db": {"password": "hunter2x", "port": 1}, "log": [f"use {token}", None], token: True}
    clean, kinds = redact_json(value)
    assert clean == {
        "db": {"password": "[redacted:password]", "port": 1},
        "log": ["use [redacted:github-token]", None],
        "[redacted:github-token]": True,
    }
    assert kinds == ["password", "github-token"]
    assert value["db"]["password"] == "hunter2x"
    assert redact_json(clean) == (clean, [])


def test_json_keeps_harmless_fields():
    value = {"key": "db.port", "tokens": 1500, "token": "$TOKEN", "password": "", "auth": "oauth"}
    assert redact_json(value) == (value, [])
    assert redact_json({"credentials": "same-origin"})[1] == []


def test_json_keeps_the_values_of_two_secret_keys():
    clean, _ = redact_json({"npm" + "_" + BODY: 1, "npm" + "_x" + BODY: 2})
    assert list(clean.values()) == [1, 2]


PIECES = [
    *("password", "token", "API_KEY", " is ", "=", ": ", " ", "\n", '"', "'", "Xk29!vb", "word"),
    *("<private>", "</private>", "<pri", "vate>", "://a:", "@b", "--", "Bearer ", BEGIN, END, BODY),
    *("Authorization: ", "Cookie: ", "curl -u a:", ".", *(token for _, token in TOKENS[:3])),
]


@examples(500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_redacting_twice_changes_nothing(text):
    once, _ = redact(text)
    assert redact(once) == (once, [])


@pytest.mark.parametrize(
    "unit", ["a", "token=$", "eyJ-", "://a:", "<private ", BEGIN, "pw,a\n", "pw "]
)
def test_a_secret_is_found_after_a_mebibyte_of_near_misses(unit):
    text, _ = redact(unit * (2**20 // len(unit)) + "\n. The password is Xk29!vb")
    assert text.endswith("The password is [redacted:password]")
