import pytest

from memwell import MemwellError
from memwell_daemon.graph.inferred import RARE


def test_a_link_is_added_reused_and_ended(memory, note, steps):
    a, b = note("First thing"), note("Second matter")
    assert memory.link(a, "Depends On", b, confidence=0.7)["status"] == "created"
    assert memory.link(a, "depends-on", b, confidence=0.7)["status"] == "unchanged"
    [node] = memory.explore("graph", id=b)["nodes"]
    assert node["path"] == [{"source": a, "relation": "depends_on", "target": b, "confidence": 0.7}]
    assert memory.link(a, "dependsOn", b, action="end")["status"] == "ended"
    assert memory.link(a, "depends_on", b, action="end")["status"] == "unchanged"
    assert steps(a) == set()
    assert memory.link(a, "depends_on", b)["status"] == "created"
    assert steps(a) == {(a, "depends_on", b)}


def test_a_new_confidence_takes_the_place_of_the_old(memory, note):
    a, b = note("First thing"), note("Second matter")
    for confidence in (0.4, 0.9):
        memory.link(a, "causes", b, confidence=confidence)
    assert memory.link(a, "causes", b)["status"] == "unchanged"
    assert memory.explore("graph", id=a)["nodes"][0]["path"][0]["confidence"] == 0.9
    assert memory.explore("stats")["links"] == {"causes": 1}


def test_validity_includes_its_start_and_not_its_end(memory, note, steps):
    a, b = note("First thing"), note("Second matter")
    memory.link(a, "blocks", b, valid_from="2024-01-01T00:00Z", valid_to="2024-02-01T00:00Z")
    moments = ["2023-12-31T23:59Z", "2024-01-01T00:00Z", "2024-02-01T00:00Z", None]
    assert [len(steps(a, valid_at=moment)) for moment in moments] == [0, 1, 0, 0]


def test_links_cross_projects(memory, note, project):
    a, b = note("Here"), note("Elsewhere", project=f"other-{project}")
    memory.link(a, "depends_on", b)
    [node] = memory.explore("graph", id=a)["nodes"]
    assert node["memory"]["project"] == f"other-{project}"


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"relation": "merged-into"}, "relation"),
        ({"relation": "a; DROP TABLE links"}, "relation"),
        ({"target": "nosuchmemory"}, "target"),
        ({"confidence": 2}, "confidence"),
        ({"valid_from": "2025-01-01", "valid_to": "2024-01-01"}, "valid_to"),
        ({"action": "end"}, None),
    ],
)
def test_a_bad_link_is_refused(memory, note, steps, change, field):
    a, b = note("First thing"), note("Second matter")
    with pytest.raises(MemwellError) as refusal:
        memory.call("link", {"source": a, "relation": "blocks", "target": b} | change)
    assert refusal.value.field == field
    assert steps(a) == set()


def test_supersedes_changes_the_state_and_can_be_undone(memory, note, steps):
    old, new = note("Deploys go out on Friday"), note("Deploys go out on Tuesday")
    memory.link(new, "supersedes", old)
    assert memory.get(old)["memories"][0]["superseded_by"] == new
    assert steps(old) == steps(new) == {(new, "supersedes", old)}
    with pytest.raises(MemwellError, match="superseded"):
        memory.link(old, "supersedes", new)
    memory.link(new, "supersedes", old, action="end")
    assert memory.get(old)["memories"][0]["state"] == "active"


def test_relations_are_inferred_from_rare_entities(note, steps):
    decision = note("We decided to keep carts in cart_store", kind="decision")
    work = note("Implemented cart_store with a daily sweep")
    bug = note("sweep_carts crashes on an empty basket", kind="bug")
    fix = note("Fixed the crash in sweep_carts")
    library = note("tax_table holds the rates")
    caller = note("Checkout depends on tax_table")
    old = note("Mail is sent by send_mail")
    dropped = note("send_mail is deprecated")
    assert steps(decision) == {(work, "implements", decision)}
    assert steps(fix) == {(fix, "resolves", bug)}
    assert steps(library) == {(caller, "depends_on", library)}
    assert steps(old) == {(dropped, "deprecates", old)}


def test_a_fix_does_not_resolve_a_later_bug(note, steps):
    fix = note("Fixed the crash in sweep_carts", observed_at="2024-01-01")
    bug = note("sweep_carts crashes again", kind="bug")
    assert steps(fix) == {(bug, "related", fix)}


def test_nothing_is_inferred_across_projects_or_for_turns(note, steps, project):
    here = note("sweep_carts runs at night")
    note("sweep_carts runs at noon", project=f"other-{project}")
    note("Is sweep_carts slow?", thread="t", speaker="user")
    assert steps(here) == set()


def test_a_common_entity_links_nothing(memory, note, steps):
    ids = [note(f"Remark {n} on sweep_carts") for n in range(RARE)]
    assert len(steps(ids[0])) == RARE - 1
    extra = note("One more on sweep_carts")
    assert steps(ids[0]) == set()
    assert len(memory.explore("graph", entity="sweep_carts", depth=1)["nodes"]) == RARE + 1
    memory.forget(extra)
    assert len(steps(ids[0])) == RARE - 1


def test_inferred_links_follow_revisions_and_can_be_ended(memory, note, steps):
    a, b = note("sweep_carts runs at night"), note("Nothing of note")
    assert steps(a) == set()
    memory.revise(b, content="The log of sweep_carts is noisy")
    assert steps(a) == {(b, "related", a)}
    assert memory.link(a, "related", b, action="end")["status"] == "ended"
    assert steps(a) == steps(b) == set()
