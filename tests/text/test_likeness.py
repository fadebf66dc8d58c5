import pytest

from memwell_daemon.text.likeness import RULES, compare, rule_for

NEAR = 0.95


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_decides_its_example(rule):
    a, b = rule.example
    assert rule_for(a, b, NEAR) is rule_for(b, a, NEAR) is rule


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("we install with npm", "we install with pnpm"),
        ("staging listens on 8081", "staging listens on 8082"),
        ("staging listens on 8081", "Staging now listens on port 8082."),
        ("enable retries", "never enable retries"),
        ("Retries are enabled", "Retries are disabled"),
        ("Use mocks in tests", "Don't use mocks in tests"),
        ("The database is Postgres", "We moved the database from Postgres to SQLite"),
        ("I prefer tabs over spaces", "I prefer spaces over tabs"),
        ("I prefer tabs", "I prefer spaces"),
        ("We use npm", "Use pnpm, not npm"),
        ("We use Jest for tests", "We use Vitest for tests because it is faster"),
        ("Node 18 is required", "Node 20 is required"),
        ("The timeout is 30 seconds", "The timeout is 2 minutes"),
        (
            "Retry calls to the gateway at most 3 times",
            "Retry calls to the gateway at most 5 times",
        ),
        ("apps/web uses port 8081", "apps/web uses port 8082"),
        ("The pool holds 20 connections", "The pool holds 50 connections"),
        ("Logs are kept for 30 days", "Logs are kept for 90 days"),
        ("The default timeout is 10 seconds.", "Actually the default timeout is now 30s."),
        ("timeout: 30", "timeout: 60"),
        ("Ann owns the billing service", "Bob owns the billing service"),
        ("The default branch is master", "The default branch is main"),
        ("The API is deployed in eu-west-1", "The API is deployed in us-east-2"),
        ("Deploys happen on Tuesday", "Deploys happen on Thursday"),
        ("我们用npm安装依赖", "我们用pnpm安装依赖"),
        ("测试环境监听8081端口", "测试环境监听8082端口"),
        ("启用重试", "不要启用重试"),
        ("服务器在北京", "服务器在上海"),
        ("数据库是Postgres", "数据库从Postgres迁移到SQLite"),
    ],
)
def test_contradictions(a, b):
    assert compare(a, b) == compare(b, a) == "contradiction"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("We install with pnpm", "we install with pnpm."),
        ("The staging server listens on port 8081", "Staging server is listening on port 8081"),
        ("Always run the linter before committing", "Run the linter before you commit"),
        ("The database is PostgreSQL", "Our database is Postgres"),
        ("Don't enable retries", "Never enable retries"),
        ("Use pnpm, not npm", "Use pnpm instead of npm"),
        ("部署前先清空缓存", "部署前请先清空缓存。"),
    ],
)
def test_duplicates(a, b):
    assert compare(a, b) == compare(b, a) == "duplicate"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("staging listens on 8081", "production listens on 443"),
        ("staging listens on 8081", "production listens on 8081"),
        (
            "Retry calls to the payment gateway at most 3 times",
            "Retry calls to the email provider at most 5 times",
        ),
        (
            "The dev server of apps/web is on port 3000",
            "The dev server of apps/docs is on port 3001",
        ),
        ("In packages/api the port is 4000", "In packages/admin the port is 4100"),
        ("Staging has 2 replicas", "Production has 12 replicas"),
        ("The timeout is 30 seconds", "The upload timeout is 60 seconds"),
        ("Sprint 4 ends on Friday", "Sprint 5 ends on Friday"),
        ("Released version 1.2", "Released version 1.3"),
        ("Publish the Python SDK by hand", "Publish the Ruby SDK by hand"),
        ("The import job is slow", "The import job is idempotent"),
        ("The app is available in French", "The app is available in German"),
        ("Use mocks in tests", "Don't use mocks in integration tests"),
        ("The analytics database is Postgres", "We moved the database from Postgres to SQLite"),
        ("test note 17", "test note 18"),
        (
            "We chose Postgres for the ledger of region 1",
            "We chose Postgres for the ledger of region 2",
        ),
        ("Worker 1 runs on the big host", "Worker 2 runs on the big host"),
        ("Postgres listens on 5432", "MySQL listens on 3306"),
        ("The timeout is 30 in staging", "The timeout is 60 in production"),
        ("The API uses Redis", "The API uses Postgres"),
        ("The app supports French", "The app supports German"),
        ("Ann owns billing", "Ann owns search"),
        ("Add tests for the parser", "Add tests for the uploader"),
        ("Use pytest for the backend", "Use Jest for the frontend"),
        ("Never use npm", "Use pnpm"),
        ("Never use npm", "Never use yarn"),
        ("The gateway calls billing", "Billing calls the gateway"),
        ("The parser is slow", "The parser is written in Rust"),
        ("The cache is cleared nightly", "I prefer tabs"),
        ("测试环境监听8081端口", "生产环境监听443端口"),
        ("", ""),
        ("?!", "\ud800"),
    ],
)
def test_parallel_and_unrelated_notes(a, b):
    assert compare(a, b) is compare(b, a) is compare(a, b, NEAR) is None


def test_only_the_opening_is_read():
    opening = "The importer reads one record at a time. " * 50
    assert compare(opening + "x" * 2**20, opening + "never") == "duplicate"


def test_a_question_neither_repeats_nor_contradicts_its_answer():
    answer = "The nightly backup does not cover the uploads folder"
    claim = "Uploads are included in each night's backup"
    assert compare(answer, claim, NEAR) == "contradiction"
    for question in ("Are uploads included in each night's backup?", "Why is it not backed up? "):
        assert compare(answer, question, NEAR) is None
        assert compare(question, answer, NEAR) is None
