from datetime import timedelta

import pytest

from memwell_daemon.text.kind_rules import LOOSE, PLAIN
from memwell_daemon.text.kinds import (
    default_importance,
    default_lifetime,
    infer_kind,
    marked_kind,
    rule_for,
)

EXAMPLES = {
    "fact": ["Priya owns the billing service", "Our account is in EUR", "生产数据库在法兰克福"],
    "preference": ["No, use pathlib, not os.path", "I’d rather see diffs", "Prefiero tabuladores"],
    "decision": ["Going with Tailwind since we know it", "Nous avons choisi SQLite"],
    "architecture": ["Orders publishes events to Kafka and billing consumes them"],
    "pattern": ["Every endpoint validates its body first", "To add a migration, copy the last"],
    "snippet": ["kubectl rollout restart deploy/api", "Wait:\n```js\nawait sleep(5)\n```"],
    "bug": ["The app crashes on rotation", "The login loop is not fixed yet", "上传时应用会崩溃"],
    "problem": ["We can't test payments until the bank answers", "Wir sind blockiert"],
    "todo": ["Add an index on orders.customer_id", "Fix the crash in the importer"],
    "intent": ["We'd like to offer a self-hosted edition next year", "我们计划支持多租户"],
    "milestone": ["Dark mode is merged", "The app crashed on rotation; fixed by saving the state"],
    "note": ["lunch with the design team", "Is the cache needed?", "", "\ud800"],
}


@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind, texts in EXAMPLES.items() for text in texts]
)
def test_infer_kind(kind, text):
    assert infer_kind(text) == kind


@pytest.mark.parametrize(
    "text",
    [
        "The bug tracker is Linear",
        "Validation falls back to accepting the input if it times out",
        "The search page returns 50 results when users scroll",
        "Audit logs are retained for seven years",
        "Upload links expire after an hour",
        "The roadmap is in TODO.md",
        "Test data is in the fixtures folder",
        "The importer no longer crashes on empty files",
        "We chose polling because webhooks fail behind firewalls",
        "Add a changelog entry whenever the API changes",
        "Write commit messages in the imperative, always",
        "Every handler throws AppError when validation fails",
        "The build fails if coverage is under 80%, by design",
        "Run the tests with `make test`",
        "Set DEBUG=1 to get verbose logs",
        "Update the changelog in every pull request",
        "Profile pictures come from Gravatar",
        "The regression suite runs nightly",
        "We use a mutex in the uploader to avoid a race condition",
        "The API returns 404 when the order does not exist",
        "The request times out after 30 seconds",
        "The linter fails the build on any warning",
        "The form shows an error when the email is missing",
        "Port 8080 serves the admin UI",
        "Delete requests need the admin role",
        "Draft invoices stay editable until sent",
        "Restart the worker with systemctl",
    ],
)
def test_lasting_notes_are_not_taken_for_bugs_or_todos(text):
    assert infer_kind(text) not in ("bug", "todo")


@pytest.mark.parametrize("rule", PLAIN + LOOSE, ids=lambda rule: rule.name)
def test_each_rule_decides_its_example(rule):
    assert rule_for(rule.example) is rule
    assert infer_kind(rule.example) == rule.kind


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("todo", "TODO: we chose the wrong name"),
        ("todo", "// FIXME(ann): flaky"),
        ("todo", "- [ ] renew the domain"),
        ("todo", "待办：续费域名"),
        ("bug", "**Bug:** totals are off"),
        ("bug", "Bug #12: totals are off"),
        ("decision", "ADR-12: adopt tracing"),
        (None, "Bug reports: send them to Ann"),
        (None, "Each TODO: comment needs an owner"),
        (None, "TODO.md has the roadmap"),
        (None, "- [x] renew the domain"),
    ],
)
def test_a_marker_states_the_kind(kind, text):
    assert marked_kind(text) == kind


def test_a_long_text_is_judged_by_its_opening():
    assert infer_kind("We decided on SQLite. " + "word " * 2**18 + "Bug: it crashes") == "decision"


def test_defaults():
    assert {kind: default_importance(kind) for kind in [*EXAMPLES, "turn"]} == {
        "architecture": 5,
        **dict.fromkeys(["decision", "preference", "pattern", "milestone"], 4),
        **dict.fromkeys(["fact", "bug", "problem", "intent", "note"], 3),
        **dict.fromkeys(["todo", "snippet", "turn"], 2),
    }
    lifetimes = {kind: default_lifetime(kind) for kind in EXAMPLES if default_lifetime(kind)}
    assert lifetimes == {"bug": timedelta(days=90), "todo": timedelta(days=30)}
