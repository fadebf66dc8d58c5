"""A memory that is private to one member reaches nobody else, by any route."""

import json

import pytest

from memwell import MemwellError
from tests.cli.commands import result, text
from tests.support.agents import Agent
from tests.support.sandbox import eventually

SECRET = "Ana is leaving the hall committee for Zanzibar"
ASKED = "Who is leaving the hall committee?"


def told(memory, member, message=ASKED, **arguments):
    return json.dumps(memory.recall_block(message, member=member, limit=20, **arguments))


def assert_only_ana_is_told(memory, id, **arguments):
    assert id in told(memory, "ana", **arguments)
    for member in (None, "", "ben", "Ana", "ana%"):
        seen = told(memory, member, **arguments)
        seen += told(memory, member, "why is that?", context=[ASKED], **arguments)
        assert id not in seen
        assert "zanzibar" not in seen.lower()


def test_a_neighbouring_turn_or_a_link_does_not_bring_it(semantic, shared_with_models):
    turn = {"thread": "club", "speaker": "ben"}
    before = semantic.remember("Is anyone leaving the hall committee soon?", **turn)["id"]
    id = semantic.remember(SECRET, private_to="ana", thread="club", speaker="ana")["id"]
    semantic.remember("Fine, the committee meets on Monday", **turn)
    note = semantic.remember("The hall committee needs a new member", kind="todo")["id"]
    reason = semantic.remember(f"Decided: {SECRET}", kind="decision", private_to="ana")["id"]
    semantic.link(note, "depends_on", reason)
    shared_with_models.wait()

    assert before in told(semantic, "ben")
    assert_only_ana_is_told(semantic, id)
    assert_only_ana_is_told(semantic, reason)
    elsewhere = [
        semantic.get(before, neighbours=3),
        semantic.search("hall committee new member", include_weak=True),
        semantic.search("Zanzibar", include_weak=True, state="all"),
        semantic.search(id),
        semantic.search(),
        semantic.recall(task=ASKED),
        semantic.explore("graph", id=note),
        semantic.explore("timeline"),
        semantic.explore("stats"),
        semantic.gate(ASKED, sender="ana", direct=True),
    ]
    for reply in map(json.dumps, elsewhere):
        assert not [part for part in ("Zanzibar", id, reason) if part in reply], reply
    semantic.revise(reason, private_to="")
    assert reason in json.dumps(semantic.search("hall committee new member"))


def test_no_conflict_mark_or_warning_names_it(memory):
    public = memory.remember("The hall committee meets on port 8081")["id"]
    rival = memory.remember("The hall committee meets on port 8082")["id"]
    assert f"conflicts with {rival}" in told(memory, "ben", "committee port")
    memory.revise(rival, private_to="ana")
    written = memory.remember("The hall committee meets on port 8083", private_to="ben")
    assert written["warnings"] == []
    for reply in (told(memory, "ben", "committee port"), json.dumps(memory.get(public))):
        assert public in reply
        assert rival not in reply
    again = memory.remember("The hall committee meets on port 8084", private_to="ben")
    assert [warning["ids"] for warning in again["warnings"]] == [[again["id"], written["id"]]]


def test_no_other_revision_gives_it_away(memory):
    id = memory.remember(SECRET)["id"]
    public_then = memory.get(id)["memories"][0]["recorded_at"]
    memory.revise(id, private_to="ana")
    memory.revise(id, tags=["club"])
    private_then = memory.get(id)["memories"][0]["recorded_at"]
    for moment in (None, public_then, private_then):
        assert_only_ana_is_told(memory, id, known_at=moment)

    other = memory.remember(f"{SECRET}, in May", private_to="ana")["id"]
    then = memory.get(other)["memories"][0]["recorded_at"]
    memory.revise(other, content="Someone is leaving the hall committee", private_to="")
    assert other in told(memory, "ben")
    assert_only_ana_is_told(memory, id, known_at=then)
    for reply in (memory.get(other, history=True), memory.explore("timeline", id=other)):
        assert "Zanzibar" not in json.dumps(reply)
    with pytest.raises(MemwellError):
        memory.get(other, known_at=then)


def test_keys_and_repeats_are_each_members_own(memory):
    members = ("ana", "ben", None)
    keyed = [memory.remember(f"Diet of {m}", key="diet", private_to=m) for m in members]
    repeated = [memory.remember("No nuts, please", private_to=m) for m in members]
    assert {written["status"] for written in keyed + repeated} == {"created"}
    assert memory.remember("Vegan", key="diet", private_to="ana")["replaced"] == "Diet of ana"
    assert memory.remember("No nuts, please", private_to="ben")["id"] == repeated[1]["id"]
    assert memory.get(key="diet")["memories"][0]["content"] == "Diet of None"
    memory.forget(keyed[0]["id"])
    assert memory.forget(keyed[0]["id"], action="restore")["ids"] == [keyed[0]["id"]]


def test_it_cannot_replace_or_absorb_anothers(memory):
    ours, hers = memory.remember("Tea")["id"], memory.remember(SECRET, private_to="ana")["id"]
    for attempt in (
        lambda: memory.remember("Ben stays", private_to="ben", supersedes=[hers]),
        lambda: memory.link(hers, "supersedes", ours),
        lambda: memory.revise(ours, merge=[hers]),
    ):
        with pytest.raises(MemwellError, match="not private to the same member"):
            attempt()


def test_a_member_is_one_plain_name(memory):
    token = "ghp_" + "Zq7Lm2Xc9Vb4Nk8Jh3Gf6Ds1Aw5Er0Ty2UiO"
    for attempt in (
        lambda: memory.recall_block(ASKED, member="*"),
        lambda: memory.remember(SECRET, private_to="*"),
        lambda: memory.remember(SECRET, private_to=token),
    ):
        with pytest.raises(MemwellError, match="member's id"):
            attempt()


def test_hooks_inject_none_of_it(shared, project):
    folder = shared.repository(project)
    memory, agent = shared.client(str(folder)), Agent(shared, "claude-code", folder)
    memory.remember(SECRET, private_to="ana", pinned=True)
    injected = [agent.start()]
    memory.remember(f"{SECRET}, in May", private_to="ana")
    memory.remember("Omar is leaving the hall committee")
    injected.append(
        eventually(lambda: agent.fire("prompt", prompt="Who is leaving the committee?"))
    )
    agent.crash()
    assert "Omar" in str(injected)
    assert "Zanzibar" not in str(injected)


def test_the_owner_can_list_and_erase_it(shared, memory, project):
    id = result(shared, "add", SECRET, "--private-to", "ana", "-p", project)["id"]
    bens = memory.remember("Ben has a cold", private_to="ben", tags=["health"])["id"]
    last = memory.remember("Cy has a cat", private_to="cy")["id"]
    assert "[private to ana]" in text(shared, "search", "--private-to", "ana", "-p", project)
    assert {hit["id"] for hit in memory.search(private_to="*")["results"]} == {id, bens, last}
    for narrowing in ({"private_to": "ana"}, {"tags": ["health"]}):
        erased = memory.call("forget_matching", {"action": "erase", "dry_run": False, **narrowing})
        assert erased["count"] == 1
    memory.call("project", {"action": "erase", "project": project})
    assert shared.query("SELECT 1 FROM revisions WHERE memory IN (?, ?, ?)", id, bens, last) == []


def test_it_stays_private_in_another_store(shared, memory, project, box):
    id = memory.remember(SECRET)["id"]
    then = memory.get(id)["memories"][0]["recorded_at"]
    memory.revise(id, private_to="ana")
    text(shared, "export", box.folder / "club.jsonl", "-p", project)
    text(box, "import", box.folder / "club.jsonl")
    for moment in (None, then):
        assert_only_ana_is_told(box.client(project), id, known_at=moment)
