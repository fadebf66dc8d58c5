import json
from contextlib import closing

import pytest

from memwell import MemwellError


def listed(memory):
    return {item["id"]: item["reasons"] for item in memory.explore("review")["items"]}


def marks(memory, query):
    return memory.search(query)["results"][0].get("review", [])


@pytest.mark.parametrize("signal", ["incorrect", "stale", "contradicted"])
def test_a_doubt_is_listed_and_marked_until_it_is_answered(memory, note, agent, signal):
    id = note("The limit is forty requests")
    memory.feedback(id, signal, note="The docs say sixty")
    assert listed(memory) == {id: [signal]}
    assert marks(memory, "limit requests") == [f"agent says {signal}"]
    assert f"agent says {signal}" in agent.text("search", query="limit requests")
    assert "The docs say sixty" in agent.text("explore", view="review")
    assert "The docs say sixty" in agent.text("get", ids=[id])
    memory.feedback(id, "verified")
    assert listed(memory) == {}


def test_a_verdict_lasts_as_long_as_the_content(memory, note, user):
    id = note("The limit is forty requests")
    user.feedback(id, "incorrect")
    memory.revise(id, tags=["api"], title="Limits")
    assert listed(memory) == {id: ["incorrect"]}
    memory.revise(id, content="The limit is sixty requests")
    late = memory.feedback(id, "stale", revision=1)
    assert [warning["code"] for warning in late["warnings"]] == ["earlier_revision"]
    assert listed(memory) == {}


def test_an_agent_never_overrides_the_user(memory, note, shared):
    id = note("The limit is forty requests")
    said = shared.memctl("feedback", id, "incorrect", "--json")
    assert json.loads(said.stdout)["origin"] == "user"
    answer = memory.feedback(id, "verified")
    assert (answer["verdict"], answer["warnings"][0]["code"]) == ("incorrect", "user_decides")
    assert marks(memory, "limit requests") == ["user says incorrect"]

    shared.memctl("feedback", id, "verified")
    assert listed(memory) == {}
    memory.feedback(id, "stale")
    assert marks(memory, "limit requests") == ["user says verified"]
    assert listed(memory) == {id: ["disputed"]}


def test_an_agent_cannot_claim_to_be_the_user(note, shared, project):
    id = note("The limit is forty requests")
    options = "--project", project, "--json", "--tools", "all"
    with closing(shared.shim(*options, name="memctl")) as shim:
        assert shim.json("feedback", id=id, signal="verified")["origin"] == "agent"
        for claim in ({"origin": "user"}, {"author": "memctl"}):
            assert shim.error("feedback", id=id, signal="verified", **claim)["field"] in claim


def test_an_overdue_memory_is_listed_until_it_is_verified(memory, note):
    due = note("The certificate is valid", review_at="2020-01-01")
    note("The lease runs on", review_at="+30d")
    memory.forget(note("The badge works", review_at="2020-01-01"))
    assert listed(memory) == {due: ["overdue"]}
    assert marks(memory, "certificate valid") == ["overdue"]
    memory.feedback(due, "verified")
    assert listed(memory) == {}


def test_conflicts_follow_the_doubts_until_they_are_settled(memory, note):
    doubted = note("The badge opens the side door")
    memory.feedback(doubted, "incorrect")
    old, new = (note(f"The staging server listens on port {port}") for port in (8080, 9090))
    assert listed(memory) == {doubted: ["incorrect"], new: ["contradiction"]}
    assert memory.explore("review", limit=1)["next_offset"] == 1
    [item] = memory.explore("review", offset=1)["items"]
    assert f"{old}: The staging server listens on port 8080" in item["detail"]
    for relation in ("distinct", "supersedes"):
        memory.link(new, relation, old)
        assert list(listed(memory)) == [doubted]
        memory.link(new, relation, old, action="end")
        assert list(listed(memory)) == [doubted, new]
    memory.revise(new, merge=[old])
    assert list(listed(memory)) == [doubted]


def test_helpfulness_needs_a_query_and_changes_nothing(memory, note):
    id = note("The limit is forty requests")
    before = memory.search("limit requests", now="2030-01-01")["results"]
    with pytest.raises(MemwellError, match="`query` is required"):
        memory.feedback(id, "not_helpful")
    memory.feedback(id, "not_helpful", query="rate of requests")
    [after] = memory.search("limit requests", now="2030-01-01")["results"]
    assert (after["id"], after.get("review"), listed(memory)) == (before[0]["id"], None, {})
    assert "rate of requests" in memory.explore("timeline", id=id)["events"][-1]["text"]
