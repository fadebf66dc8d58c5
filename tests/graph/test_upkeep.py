"""What becomes of the graph when things are erased, moved, imported and rebuilt."""

from contextlib import closing

import apsw
import pytest

from memwell_daemon.ledger import rebuild

TABLES = ("links", "facts", "merges", "feedback")


def test_erasing_a_memory_erases_what_hangs_on_it(memory, note, shared, steps):
    id = note("Quillfeather_secret lives in zebrawood/ledger.py")
    other = note("ledger.py is long")
    memory.link(id, "marmosetlike", other)
    memory.fact("ocelotine", "is", "tapirish", source=id)
    memory.feedback(id, "helpful", note="narwhalian", query="axolotlesque")
    assert steps(other)
    words = ["uillfeather", "zebrawood", "marmosetlike", "ocelotine", "narwhalian", "axolotlesque"]
    assert all(map(shared.files_holding, words))
    memory.forget(id, action="erase")
    assert [word for word in words if shared.files_holding(word)] == []
    assert memory.explore("stats")["top_entities"] == {"file": {"ledger.py": 1}}


def test_erasing_a_project_or_one_fact(memory, note, shared, project):
    note("About wombatine_thing")
    memory.fact("capybaric", "is", "kept")
    id = memory.fact("pangolinish", "is", "private")["id"]
    assert shared.memctl("fact", "erase", id, "--yes").returncode == 0
    assert shared.files_holding("capybaric")
    assert not shared.files_holding("pangolinish")
    memory.call("project", {"action": "erase", "project": project})
    assert not shared.files_holding("capybaric") + shared.files_holding("wombatine")


def test_merging_projects_moves_entities_and_facts(memory, note, steps, project):
    other = f"other-{project}"
    here, there = note("sweep_carts is slow"), note("sweep_carts uses Redis", project=other)
    memory.fact("Alice", "owns", "carts", project=other)
    assert steps(here) == set()
    memory.call("project", {"action": "merge", "project": other, "into": project})
    assert steps(here) == {(there, "related", here)}
    assert len(memory.fact("Alice")["facts"]) == 1
    expected = {"symbol": {"sweep_carts": 2}, "technology": {"Redis": 1}}
    assert memory.explore("stats")["top_entities"] == expected


@pytest.mark.daemon_process
def test_wait_covers_an_import_and_reindex_rebuilds_the_entities(box):
    box.import_rows({"content": f"Remark {n} on Kafka and item_{n % 50}"} for n in range(1500))
    box.kill()
    box.start()
    counts = "SELECT name, memories FROM entities ORDER BY 2 DESC, 1"
    assert box.memctl("wait").returncode == 0
    before = box.query(counts)
    assert (before[0], len(before)) == (("Kafka", 1500), 51)
    box.query("UPDATE entities SET memories = 0")
    box.client().call("reindex")
    assert box.memctl("wait").returncode == 0
    assert box.query(counts) == before


def test_the_tables_follow_from_the_records_alone(memory, note, user, shared, project, tmp_path):
    a, b, c, d, gone = (note(f"Item {word}") for word in ("a", "b", "c", "d", "e"))
    for source in (a, b, gone):
        memory.link(source, "cites", d, confidence=0.5)
    memory.link(b, "cites", d, action="end")
    memory.revise(b, merge=[a])
    memory.revise(c, merge=[b, gone])
    memory.unmerge(b)
    memory.forget(gone, action="erase")
    for value in ("billing", "search"):
        memory.fact("Alice", "works_on", value, replace=True, project=f"other-{project}")
    memory.call("project", {"action": "merge", "project": f"other-{project}", "into": project})
    user.feedback(d, "verified", note="Checked")
    shared.query("VACUUM INTO ?", str(tmp_path / "copy.db"))

    with closing(apsw.Connection(str(tmp_path / "copy.db"))) as db:

        def tables():
            return [db.execute(f"SELECT * FROM {name} ORDER BY id").fetchall() for name in TABLES]

        before = tables()
        db.execute("".join(f"DELETE FROM {name};" for name in TABLES))
        left = rebuild.subjects(db, "action != 'revise'")[::-1]
        while left:
            rebuild.redo(db, left)
        assert all(before)
        assert tables() == before
