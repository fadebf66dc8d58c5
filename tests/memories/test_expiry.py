"""Only what someone meant to end expires. A guess, of this version or of format 1, never does."""

import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
import time_machine

from tests.support.aging import ago
from tests.support.results import ids

# Written by the release that had format 1, which took `guessed` for a bug and `tagged` for a todo.
FORMAT_1 = Path(__file__).parents[1] / "data" / "guessed_expiry"
A_YEAR_ON = datetime(2028, 1, 1, tzinfo=UTC)


def stored(memory, id=None, **arguments):
    [found] = memory.call("get", {"ids": [id]} if id else arguments)["memories"]
    return found


@pytest.mark.parametrize(
    ("kind", "text"), [("todo", "Add an index on orders"), ("bug", "The app crashes on rotation")]
)
def test_a_kind_brings_an_expiry_only_if_it_is_stated_or_marked(memory, kind, text):
    guessed = memory.remember(text, key="k")
    assert (guessed["kind"], guessed.get("expires_at")) == (kind, None)
    assert "expires_at" not in memory.remember(f"{text}, again", key="k")
    assert "expires_at" in memory.remember(f"{kind.upper()}: {text}")
    assert "expires_at" in memory.remember(f"{text}, today", kind=kind)
    assert "guessed_expiry" not in json.dumps(memory.explore("review"))


def test_a_pin_holds_off_only_the_default_expiry_and_only_while_it_lasts(memory):
    def expiries(text, **given):
        first = memory.remember(text, **{"kind": "todo", **given})
        later = ({"pinned": True}, {"title": "Soon"}, {"pinned": False})
        replies = [first, *(memory.revise(first["id"], **change) for change in later)]
        return [reply.get("expires_at") for reply in replies]

    assert expiries("Order the cake", expires_at="2999-01-01") == ["2999-01-01T00:00:00.000Z"] * 4
    default, *later = expiries("Book the venue")
    assert default and later == [None, None, default]
    assert list(map(bool, expiries("Hire the band", pinned=True))) == [False, False, False, True]
    assert expiries("Send the cards", expires_at="never") == [None] * 4
    assert expiries("Add an index on orders", kind=None) == [None] * 4


def test_an_import_gets_no_expiry_that_its_file_did_not_give(box):
    rows = [
        {"content": "TODO: renew the certificate"},
        {"content": "Book the venue", "kind": "todo", "key": "venue"},
        {"content": "Order the cake", "kind": "todo", "expires_at": "2999-01-01"},
    ]
    with box.client() as memory:
        memory.remember("The venue is the old mill", key="venue", kind="fact")
        box.import_rows(rows)
        todos = [stored(memory, id) for id in ids(memory.search(kind="todo"))]
    assert len(todos) == 3
    assert [todo["content"] for todo in todos if todo.get("expires_at")] == ["Order the cake"]


def test_a_captured_statement_gets_no_expiry(memory):
    memory.call("capture", {"text": "TODO: add retries to the uploader"})
    [id] = ids(memory.search(kind="todo"))
    assert not stored(memory, id).get("expires_at")


def test_the_rules_in_an_instruction_file_are_no_bugs_or_todos(box):
    rules = ["Add a test for the change.", "The linter crashes on tabs.", "TODO: list the owners"]
    (file := box.folder / "CLAUDE.md").write_text("".join(f"- {rule}\n" for rule in rules))
    assert box.memctl("import", file, "-p", "demo").returncode == 0
    with box.client() as memory:
        found = {hit["text"]: hit["kind"] for hit in memory.search()["results"]}
    assert found == dict(zip(rules, ["pattern", "pattern", "todo"], strict=True))


def test_patrol_ends_an_intent_at_its_deadline_only_if_its_kind_was_stated(memory):
    said = {"observed_at": ago(400)}
    guessed = memory.remember("We plan to open the shop by June 3", **said)
    stated = memory.remember("We plan to close the mill by June 3", kind="intent", **said)
    marked = memory.remember("Goal: sell the yard by June 3", **said)
    assert guessed["kind"] == marked["kind"] == "intent"
    plan = json.dumps(memory.call("patrol", {"steps": ["expiry"]}))
    assert [each["id"] in plan for each in (guessed, stated, marked)] == [False, True, True]


@pytest.fixture(params=["database", "export"])
def upgraded(box, request):
    with time_machine.travel(A_YEAR_ON, tick=True):
        if request.param == "database":
            box.home.create()
            box.home.database.write_bytes(gzip.decompress((FORMAT_1 / "memory.db.gz").read_bytes()))
        else:
            assert box.memctl("import", FORMAT_1 / "export.jsonl").returncode == 0
            box.restart()  # which archives what has expired
        with box.client("shop") as memory:
            yield memory
        box.stop()


def test_an_expiry_that_format_1_may_have_guessed_waits_for_review(box, upgraded):
    def listed():
        return {item["id"]: item["reasons"] for item in upgraded.explore("review")["items"]}

    upgraded.call("patrol", {"action": "apply"})
    assert box.memctl("reindex").returncode == 0
    keys = ["guessed", "tagged", "marked", "dated", "lasting"]
    guessed, tagged, *_ = held = [stored(upgraded, key=key) for key in keys]
    assert [each["state"] for each in held] == ["active"] * 2 + ["archived"] * 2 + ["active"]
    assert guessed["expires_at"] < A_YEAR_ON.isoformat()
    assert guessed["id"] in ids(upgraded.search("uploader disk full"))
    assert listed() == {each["id"]: ["guessed_expiry"] for each in (guessed, tagged)}
    assert "guessed_expiry" in box.memctl("review", "-p", "shop").stdout

    upgraded.call("feedback", {"id": guessed["id"], "signal": "verified"})
    upgraded.revise(tagged["id"], expires_at=tagged["expires_at"])
    assert listed() == {}
    assert [stored(upgraded, key=key)["state"] for key in keys[:2]] == ["active", "expired"]
