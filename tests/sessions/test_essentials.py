"""The brief opens with what a newcomer needs, and never shows a note without its later ones."""

import re
from contextlib import closing

import apsw
import pytest

from memwell_daemon.search.essentials import hard_rules
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget, essentials
from memwell_daemon.text.times import now_ms
from tests.support.sandbox import eventually

PURPOSE = "Tern is a booking app for island ferries. The goal is to end the queues on the pier."
TESTS = "To run the tests, use `just check` from the root."
RULE = "Never store card numbers, not even in logs. It would be a breach of contract."
OLD, NEW = "The default timeout is 10 seconds.", "Actually the default timeout is now 30s."


def sections(text):
    """Each heading's ids."""
    found, heading = {}, None
    for line in text.splitlines():
        if re.fullmatch(r"[A-Z][a-z ]+:", line):
            heading = line[:-1]
        elif re.match(r"[a-z2-7]{13} ", line):
            found.setdefault(heading, []).append(line[:13])
    return found


def fill(client, start, stop):
    for number in range(start, stop):
        client.remember(f"Pier {number} has {number + 40} parking places beside the ticket hut")


@pytest.mark.parametrize("name", essentials.SIGNS)
def test_each_sign_finds_its_example(name):
    assert name in essentials.signs_in(essentials.SIGNS[name].example)


@pytest.mark.parametrize(
    "text",
    [
        "Live keys are prefixed lk_, and the cache is a plain dict.",
        "I never wrote down the number of bands.",
        "The curtain sticks, and nobody has worked out why.",
        "The handler is in scripts/import/run.py.",
        "No idea why the export is slow.",
        "The kiosk is open even on Sundays.",
    ],
)
def test_an_ordinary_note_has_no_sign(text):
    assert essentials.signs_in(text) == []


@pytest.mark.parametrize("fixture", ["memory", "semantic"])
def test_the_brief_opens_with_the_essentials_wherever_they_were_written(request, fixture):
    client = request.getfixturevalue(fixture)
    fill(client, 0, 13)
    purpose, tests, rule = (client.remember(text)["id"] for text in (PURPOSE, TESTS, RULE))
    fill(client, 13, 27)
    client.checkpoint(goal="Add refunds")

    for compact in (False, True):
        text = client.recall(compact=compact)["text"]
        opening = {"Purpose": [purpose], "Build and test": [tests], "Hard rules": [rule]}
        assert sections(text[: text.index("Checkpoint by")]) == opening


@pytest.mark.parametrize(
    "asked", ["What is this project for?", "what does the repo do", "project overview"]
)
def test_a_search_for_the_purpose_finds_what_the_brief_opens_with(memory, asked):
    fill(memory, 0, 3)
    assert memory.search(asked)["results"] == []
    purpose = memory.remember(PURPOSE)["id"]

    assert [hit["id"] for hit in memory.search(asked)["results"]] == [purpose]
    assert memory.search(asked, tags=["piers"])["results"] == []
    assert memory.search("What is the project's licence?")["results"] == []


@pytest.mark.parametrize(
    "rule",
    [
        "From now on, never change the timetable in the season.",
        "The harbour master told us never to overbook a crossing.",
        "Every refund goes through the purser, even a small one.",
        "Il ne faut jamais surcharger un bateau.",
    ],
)
def test_a_rule_that_is_stated_late_is_a_hard_rule(memory, rule):
    fill(memory, 0, 13)
    id = memory.remember(rule)["id"]

    assert sections(memory.recall()["text"])["Hard rules"] == [id]


def test_a_correction_is_not_taken_for_the_purpose(semantic):
    [kept] = semantic.capture("user: no, we use pnpm here\nassistant: Switched over.")["kept"]
    eventually(lambda: not semantic.status()["pending"])

    found = sections(semantic.recall()["text"])
    assert "Purpose" not in found and [kept["id"]] in found.values()


def test_first_notes_stand_in_where_no_essential_is_recognised(memory):
    first = memory.remember("Lauttojen varaussovellus saariston asukkaille")["id"]
    fill(memory, 0, 14)

    assert sections(memory.recall()["text"])["Background"][0] == first


def test_a_changed_essential_gives_way_to_the_current_one(memory):
    old = memory.remember(TESTS)["id"]
    rule = memory.remember(RULE, key="cards")["id"]
    new = memory.remember("It is `mise ci` from here on.", supersedes=[old])["id"]
    assert sections(memory.recall()["text"]) == {"Build and test": [new], "Hard rules": [rule]}

    memory.remember("Card numbers are in the vault.", key="cards")
    memory.forget(new)
    assert not {"Build and test", "Hard rules"} & set(sections(memory.recall()["text"]))


def test_the_hard_rules_can_be_asked_for_alone(shared, project, memory):
    fill(memory, 0, 13)
    for text in (PURPOSE, TESTS, RULE, OLD, "The kiosk sells whatever is in season."):
        memory.remember(text)
    memory.remember("Never sail in fog.", valid_to="2020-01-01")
    memory.remember("Never tell Ana about the party.", private_to="bo")

    with closing(apsw.Connection(str(shared.home.database), apsw.SQLITE_OPEN_READONLY)) as db:
        seq = db.execute("SELECT seq FROM projects WHERE name = ?", (project,)).get
        rules = hard_rules(db, Filter(projects=[seq], now=now_ms()))

    assert [rule.fields.content for rule in rules] == [RULE]


def test_long_essentials_leave_room_for_the_latest_work(memory):
    reason = " The reason is a long story about the harbour office and its paperwork." * 4
    for number, deed in enumerate(
        ["sail", "moor", "fuel", "load", "paint", "weld", "anchor", "tow"]
    ):
        memory.remember(f"Never {deed} a ferry alone.{reason}")
        memory.remember(f"To test the {deed} step, run `make test-{number}`.{reason}")
    memory.remember("The kiosk prints tickets")

    found = sections(memory.recall(budget=1000)["text"])

    assert {"Build and test", "Hard rules", "Recent changes"} <= set(found)


def test_an_essential_brings_a_correction_that_nobody_settled(semantic):
    old = semantic.remember(TESTS)["id"]
    new = semantic.remember("We dropped just, so the tests now go through mise.")["id"]
    fill(semantic, 0, 14)

    text = semantic.recall()["text"]

    assert sections(text)["Build and test"] == [old, new]
    assert re.search(rf"^{new} \[\w+, \d{{4}}-\d\d-\d\d, later than {old}\]", text, re.M)


@pytest.mark.parametrize("compact", [False, True])
def test_no_budget_keeps_a_note_and_cuts_its_correction(semantic, compact):
    old = semantic.remember(OLD, pinned=True)["id"]
    new = semantic.remember(NEW)["id"]
    seen = set()

    for tokens in range(50, 170, 6):
        text = semantic.recall(budget=tokens, compact=compact)["text"]
        assert budget.tokens(text) <= tokens
        seen.add(tuple(id for ids in sections(text).values() for id in ids))

    assert seen == {(), (new,), (new, old)}


def test_the_brief_gives_the_projects_description(memory, project):
    memory.remember(OLD)
    memory.call("project", {"action": "describe", "project": project, "description": "Ferries"})

    assert "\nAbout: Ferries\n" in memory.recall()["text"]


def test_get_gives_the_later_notes_whatever_the_budget(semantic):
    old = semantic.remember(OLD)
    then = semantic.get(old["id"])["memories"][0]["recorded_at"]
    new = semantic.remember(NEW)["id"]

    for tokens in (None, 60):
        [later] = semantic.get(old["id"], budget=tokens)["memories"][0]["later"]
        assert (later["id"], later["earlier"]) == (new, [old["id"]])
        assert "30s" in later["text"]
    assert "later" not in semantic.get(old["id"], known_at=then)["memories"][0]
    assert "later" not in semantic.get(new)["memories"][0]


def test_in_every_reply_each_note_has_a_line_that_begins_with_its_id(agent, memory):
    old = memory.remember("The cache_size of the export is 10 rows", key="size")["id"]
    memory.remember("The cache_size of the export is 20 rows", key="size")
    new = memory.remember("The cache_size of the export is 30 rows")["id"]

    for tool, arguments in [
        ("recall", {}),
        ("recall", {"compact": True}),
        ("get", {"ids": [old], "history": True}),
        ("explore", {"id": old}),
        ("explore", {"view": "timeline"}),
        ("explore", {"view": "timeline", "entity": "cache_size"}),
        ("explore", {"view": "conflicts"}),
        ("explore", {"view": "review"}),
    ]:
        lines = agent.text(tool, **arguments).splitlines()
        for id, value in ((old, "20 rows"), (new, "30 rows")):
            own = [line for line in lines if value in line]
            # `get` gives the whole text under the line with its id.
            is_whole = (tool, id) == ("get", old) and lines[1].startswith(f"{id} ")
            assert is_whole or (own and own[0].startswith(f"{id} ")), (tool, arguments, lines)
