"""Made-up tokens, sent through every write path and field, are stored and logged nowhere."""

from contextlib import suppress

from memwell.errors import MemwellError

BODY = "q7Zk3vXw9TbN5mLp2RsD8hGf4JcY6aEu1oWi"
TOKEN = "ghp_" + BODY
TEXT = f"Deploys use {TOKEN} <private>{BODY}</private>"
FIELDS = {
    **dict.fromkeys(("content", "title", "author", "thread", "speaker"), TEXT),
    **{name: [TOKEN] for name in ("tags", "sources", "files")},
    "metadata": {TOKEN: [TEXT], "password": BODY},
}


def codes(written):
    return [warning["code"] for warning in written["warnings"]]


def traces(box):
    return box.files_holding(BODY) + box.files_holding(BODY.lower())


def test_no_write_path_stores_or_logs_a_token(box):
    box.set(log_level="debug")
    shop = box.repository("shop")
    box.git(shop, "switch", "-qc", TOKEN)
    client = box.client(shop)
    plain, other = (client.remember(text)["id"] for text in ("Deploys are manual", "Lunch at one"))
    progress = {
        **dict.fromkeys(("goal", "task", "state", "summary", "next_action"), TEXT),
        **{name: [TEXT] for name in ("completed", "pending", "blockers")},
    }

    client.recall(task=TEXT)
    for written in (
        client.remember(**FIELDS, key=TOKEN, window=TOKEN),
        client.remember({TOKEN: TEXT}),
        client.remember(**FIELDS, key=TOKEN, kind="scratch"),
        client.remember(TEXT, kind="credential"),
        client.revise(plain, **FIELDS),
        client.checkpoint(**progress),
        client.call("instructions", {"add": TEXT}),
    ):
        assert "redacted" in codes(written)
    assert box.import_rows([{**FIELDS, "key": TOKEN}])["redacted"] == 1
    client.call("project", {"action": "describe", "project": "shop", "description": TEXT})
    client.call("fact", {"subject": f"the {TOKEN}", "predicate": "is", "object": TEXT})
    client.call("feedback", {"id": other, "signal": "helpful", "note": TEXT, "query": TEXT})
    for source in ("text", "activity"):
        client.call("capture", {"text": f"We decided: {TEXT}", "source": source, "thread": TOKEN})
    for tool, arguments in (
        ("fact", {"subject": "a", "predicate": "b", "object": "c", "source": TOKEN}),
        ("fact", {"subject": "a", "predicate": TOKEN, "object": "c"}),
        ("remember", {"content": "x", "kind": TOKEN}),
        ("remember", {"content": "x", "project": TOKEN}),
        ("remember", {"content": "x", "session": TOKEN}),
        ("remember", {"content": "x", "observed_at": TOKEN}),
        ("remember", {"content": "x", "supersedes": [TOKEN]}),
        ("project", {"action": "rename", "project": "shop", "name": TOKEN}),
        ("link", {"source": plain, "relation": TOKEN, "target": other}),
        ("search", {"query": TEXT}),
        ("get", {"ids": [other, TOKEN]}),
    ):
        with suppress(MemwellError):  # refusing it is as good as redacting it
            client.call(tool, arguments)

    assert box.files_holding("Deploys use")
    assert traces(box) == []
    box.stop()
    assert traces(box) == []


def test_a_commit_hash_and_a_variable_stay_intact(memory):
    text = 'Since 9fceb02d0ae598e95dc970b74767f19372d61af8, api_key = os.environ["KEY"]'

    assert memory.get(memory.remember(text)["id"])["memories"][0]["content"] == text


def test_without_the_setting_a_credential_loses_its_value_even_if_unrecognised(shared, memory):
    written = memory.remember("open sesame at the side door", kind="credential", title="Door")

    assert "credential_not_kept" in codes(written)
    assert shared.files_holding("open sesame") == []


def test_with_the_setting_only_get_returns_an_explicit_credential(box):
    box.set(secrets_keep_credentials="true")
    client = box.client()
    id = client.remember(TEXT, kind="credential", key="deploy", pinned=True)["id"]
    implicit = client.remember(f"The CI token is {TOKEN}")["id"]

    assert client.get(id)["memories"][0]["content"].strip() == f"Deploys use {TOKEN}"
    for reply in (
        client.get(implicit),
        client.search("deploys"),
        client.search(kind="credential"),
        client.recall(task="deploys"),
        client.explore("timeline"),
        rotated := client.remember(TEXT.replace("q7Z", "p8Y"), kind="credential", key="deploy"),
    ):
        assert BODY[3:] not in str(reply)
    assert rotated["status"] == "revised"
    assert "p8Y" in client.get(key="deploy")["memories"][0]["content"]

    client.forget(id, action="erase")
    assert box.files_holding(BODY[3:]) == []


def test_a_key_or_title_names_the_secret_in_the_content(memory, shared):
    first, second, third = "Zq8xW3vB7nK1pLm4", "hT5rYc9Xw2QsJd7e", "uN3bKx8Vg6RtEz1a"
    stored = memory.remember(first, key="db_password")
    assert "redacted" in [warning["code"] for warning in stored["warnings"]]
    memory.revise(stored["id"], content=second)
    memory.remember(f"Use {third} on staging", title="Stripe API key")
    assert not any(map(shared.files_holding, (first, second, third)))
    kept = memory.remember("Rotated monthly, and kept in 1Password", key="mail_password")
    assert not kept.get("warnings")
