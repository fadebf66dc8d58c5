import pytest

from memwell import MemwellError


def read(memory, id):
    return memory.get(id)["memories"][0]


def test_a_merge_redirects_and_moves_links_and_an_unmerge_undoes_it(memory, note, steps):
    kept, copy, other = note("Tabs are four wide"), note("Indent by four", key="indent"), note("X")
    memory.link(other, "cites", copy)
    memory.link(copy, "echoes", kept)
    merged = memory.revise(kept, merge=[copy])
    assert (merged["status"], merged["merged"], merged["revision"]) == ("merged", [copy], 1)
    assert (read(memory, copy)["state"], read(memory, copy)["merged_into"]) == ("archived", kept)
    assert read(memory, kept)["duplicates"] == [copy]
    assert memory.get(key="indent")["memories"][0]["id"] == kept
    assert copy not in [hit["id"] for hit in memory.search("indent by four")["results"]]
    assert steps(kept) == {(other, "cites", kept)}
    assert "merged" not in memory.revise(kept, merge=[copy])

    assert memory.unmerge(copy)["ids"] == [copy]
    assert read(memory, copy)["state"] == "active"
    assert steps(copy) == {(other, "cites", copy), (copy, "echoes", kept)}


def test_the_canonical_memory_inherits_a_pin_and_tags(memory, note):
    kept = note("One", tags=["db"])
    copy = note("Uno", tags=["DB", "auth"], pinned=True, sources=["abc123"], files=["a.py"])
    merged = memory.revise(kept, merge=[copy])
    assert (merged["status"], merged["revision"]) == ("merged", 2)
    inherited = [read(memory, kept)[name] for name in ("tags", "pinned", "sources", "files")]
    assert inherited == [["db", "auth"], True, ["abc123"], ["a.py"]]
    memory.revise(kept, merge=[note("Eins", tags=["old"])], tags=["new"])
    assert read(memory, kept)["tags"] == ["new"]


def test_an_unmerge_takes_back_only_what_that_merge_brought(memory, note):
    kept, other = note("One", tags=["db"]), note("Eins", tags=["ops"])
    copy = note("Uno", tags=["DB", "auth", "ops"], pinned=True, sources=["abc123"], files=["a.py"])
    memory.revise(kept, merge=[copy, other])
    memory.revise(kept, tags=["db", "auth", "ops", "later"])

    memory.unmerge(copy)
    assert read(memory, kept)["tags"] == ["db", "ops", "later"]
    assert not any(map(read(memory, kept).get, ("pinned", "sources", "files")))
    memory.unmerge(other)
    assert read(memory, kept)["tags"] == ["db", "later"]


SOON, LATE = "2090-01-01T00:00:00.000Z", "2095-01-01T00:00:00.000Z"


@pytest.mark.parametrize(
    ("own", "theirs", "longer"),
    [(SOON, None, None), (SOON, LATE, LATE), (LATE, SOON, LATE), (None, SOON, None)],
)
def test_the_canonical_memory_has_the_longer_life_until_an_unmerge(
    memory, note, own, theirs, longer
):
    kept, copy = note("One", expires_at=own), note("Uno", expires_at=theirs, pinned=True)
    memory.revise(kept, merge=[copy])
    assert read(memory, kept).get("expires_at") == longer
    memory.unmerge(copy)
    assert read(memory, kept).get("expires_at") == own


def test_an_expiry_that_is_stated_with_a_merge_or_after_it_stays(memory, note):
    kept, copy = note("One", expires_at=SOON), note("Uno")
    memory.revise(kept, merge=[copy], expires_at=LATE)
    assert read(memory, kept)["expires_at"] == LATE
    memory.unmerge(copy)
    assert read(memory, kept)["expires_at"] == LATE


def test_unmerging_all_keeps_a_pin_of_its_own(memory, note):
    kept = note("One", pinned=True)
    for text in ("Uno", "Eins"):
        memory.revise(kept, merge=[note(text, tags=["auth"], pinned=True)])
    memory.unmerge(kept)
    assert (read(memory, kept)["pinned"], read(memory, kept).get("tags", [])) == (True, [])


def test_patrol_merges_no_tag_away(memory, note, project):
    tagged, plain = note("The lift is out", tags=["lift"]), note("The lift is out.")
    one, other = note("The door is stuck", tags=["a"]), note("The door is stuck.", tags=["b"])
    memory.call("patrol", {"action": "apply", "project": project, "steps": ["duplicates"]})
    states = [read(memory, id)["state"] for id in (tagged, plain, one, other)]
    assert states == ["active", "archived", "active", "active"]


def test_a_duplicates_key_revises_the_canonical_which_keeps_its_own(memory, note):
    kept, copy = note("Port 80", key="port"), note("It is port 80", key="http-port")
    memory.revise(kept, merge=[copy])
    assert note("Port 8080", key="http-port") == kept
    assert (read(memory, kept)["key"], read(memory, kept)["content"]) == ("port", "Port 8080")


def test_a_duplicate_cannot_be_revised_or_restored(memory, note, project):
    kept, copy, plain = note("One"), note("Uno"), note("Other")
    memory.revise(kept, merge=[copy])
    memory.forget(plain)
    with pytest.raises(MemwellError, match=f"merged into {kept}"):
        memory.revise(copy, content="Eins")
    with pytest.raises(MemwellError, match=f"merged into {kept}"):
        memory.forget(copy, action="restore")
    everything = {"project": project, "action": "restore", "dry_run": False}
    assert memory.call("forget_matching", everything)["count"] == 1


def test_a_merge_is_all_or_nothing(memory, note, project):
    kept, copy, revised = note("One"), note("Uno"), note("Eins")
    memory.revise(revised, content="Ein")
    for bad in (kept, "missing", f"{revised}@1", note("Un", project=f"other-{project}")):
        with pytest.raises(MemwellError):
            memory.revise(kept, content="One, combined", merge=[copy, bad])
    assert (read(memory, kept)["revision"], read(memory, copy)["state"]) == (1, "active")
    both = memory.revise(kept, content="One, combined", merge=[copy, f"{revised}@2"])
    assert (both["status"], both["merged"]) == ("revised", [copy, revised])


def test_a_chain_of_merges_comes_apart_in_the_middle(memory, note, steps):
    a, b, c, other = note("One"), note("Uno"), note("Eins"), note("Other")
    memory.link(other, "cites", a)
    memory.revise(b, merge=[a])
    memory.revise(c, merge=[b])
    assert read(memory, a)["merged_into"] == c
    assert steps(other) == {(other, "cites", c)}
    with pytest.raises(MemwellError):
        memory.revise(a, merge=[c])
    memory.unmerge(c)
    assert read(memory, a)["merged_into"] == b
    assert steps(other) == {(other, "cites", b)}


def test_an_unmerge_keeps_a_link_made_meanwhile_and_an_earlier_archiving(memory, note, steps):
    kept, copy, other = note("One"), note("Uno"), note("Other")
    memory.link(other, "cites", copy)
    memory.forget(copy)
    memory.revise(kept, merge=[copy])
    memory.link(other, "cites", kept)
    memory.unmerge(copy)
    assert read(memory, copy)["state"] == "archived"
    assert steps(kept) == {(other, "cites", kept)}


def test_erasing_the_canonical_does_not_strand_its_duplicates(memory, note, steps):
    kept, copy, other = note("One"), note("Uno"), note("Other")
    memory.link(other, "cites", copy)
    memory.revise(kept, merge=[copy])
    assert memory.forget(kept, action="erase")["unmerged"] == [copy]
    assert read(memory, copy)["state"] == "active"
    assert steps(other) == {(other, "cites", copy)}
