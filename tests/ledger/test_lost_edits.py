"""What one store does on purpose outlasts what another does by itself, or with a wrong clock."""

import json
import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
import time_machine

from memwell_daemon import ledger
from memwell_daemon.core.records import derived_id
from memwell_daemon.ledger import events
from memwell_daemon.ledger.memories import EDITED_TWICE
from memwell_daemon.ledger.projects import home
from memwell_daemon.memories import lifecycle
from memwell_daemon.projects.projects import create
from memwell_daemon.sessions import checkpoints
from memwell_daemon.text.times import DAY_MS, now_ms
from tests.backup.machines import Machine, state_of, swap
from tests.ledger.test_merging import agree, later
from tests.support import aging


def in_days(days):
    return time_machine.travel(datetime.now(UTC) + timedelta(days=days), tick=True)


def found(store, query=None, **arguments):
    return [
        hit["id"]
        for hit in store.call("search", query=query, project="shop", **arguments)["results"]
    ]


def patrol(store):
    return store.call("patrol", action="apply", project="shop")


@pytest.fixture
def shared_note(pair):
    def store(content="Port 80", **fields):
        id = pair[0].remember(content, **fields)
        swap(*pair)
        return id

    return store


@pytest.mark.parametrize("edit", [{"pinned": True}, {"done": True}])
def test_an_expiry_loses_to_a_pin_or_to_marking_it_done(pair, shared_note, edit):
    id = shared_note("Mend the gauge", kind="todo")
    pair[0].call("revise", id=id, **edit)
    with in_days(400):
        lifecycle.Expiry(pair[1].services.database).work()
        assert pair[1].get(id)["state"] == "archived"
        agree(*pair)
        assert [store.get(id)["state"] for store in pair] == ["active"] * 2


def test_edits_of_different_fields_both_stand(pair, shared_note):
    laptop, desk = pair
    id = shared_note(tags=["old", "net"], metadata={"a": 1})
    laptop.call("revise", id=id, content="Port 81", tags=["net", "ours"], metadata={"a": 2})
    later()
    desk.call(
        "revise", id=id, tags=["old", "net", "theirs"], title="Port", metadata={"a": 1, "b": 1}
    )
    assert agree(*pair) == []
    for store in pair:
        memory = store.get(id)
        assert (memory["content"], memory["title"]) == ("Port 81", "Port")
        assert (memory["tags"], memory["metadata"]) == (["net", "ours", "theirs"], {"a": 2, "b": 1})
        assert found(store, "81") == found(store, tags=["theirs"]) == [id]
    desk.call("revise", id=id, tags=[])
    assert agree(*pair) == []
    assert (laptop.get(id)["content"], laptop.get(id).get("tags", [])) == ("Port 81", [])


@pytest.mark.parametrize("flag_comes_first", [True, False])
def test_an_edit_that_format_1_has_flagged_is_flagged_once(pair, shared_note, flag_comes_first):
    id = shared_note()
    for number, store in enumerate(pair):
        later()
        store.call("revise", id=id, content=f"Port {81 + number}")
    lost, won = (store.records()[-1] for store in pair)
    subject = derived_id("edited twice", lost.id)
    said = events.FeedbackGiven(won.id, "contradicted", "agent", EDITED_TWICE)
    flag = msgspec.structs.replace(events.consequence(subject, said, won), id=subject)
    pair[1].receive([flag, lost] if flag_comes_first else [lost, flag])
    assert pair[1].query("SELECT signal FROM feedback") == [("contradicted",)]


def test_a_tag_neither_restores_nor_revives(pair):
    laptop, desk = pair
    archived, replaced = laptop.remember("Use yarn"), laptop.remember("Port 80")
    swap(*pair)
    laptop.call("forget", ids=[archived])
    laptop.remember("Port 81", supersedes=[replaced])
    later()
    for id in (archived, replaced):
        desk.call("revise", id=id, tags=["seen"])
    agree(*pair)
    assert [desk.get(id)["state"] for id in (archived, replaced)] == ["archived", "superseded"]
    assert laptop.get(archived)["tags"] == ["seen"]


def test_a_rename_and_a_description_of_a_project_both_stand(pair, shared_note):
    shared_note()
    pair[0].call("project", action="rename", project="shop", name="store")
    later()
    pair[1].call("project", action="describe", project="shop", description="Sells oak")
    agree(*pair)
    assert pair[1].query("SELECT name, description FROM projects WHERE seq > 1") == [
        ("store", "Sells oak")
    ]


@pytest.mark.parametrize("days", [100, 400], ids=["lowered", "archived"])
def test_decay_loses_to_a_correction(pair, shared_note, days):
    id = shared_note(importance=2, kind="note")
    pair[0].call("revise", id=id, content="Port 81")
    with in_days(days):
        assert patrol(pair[1])["applied"]["done"] == 1
        assert agree(*pair) == []
        memory = pair[1].get(id)
    assert (memory["content"], memory["importance"], memory["state"]) == ("Port 81", 2, "active")


def test_decay_loses_to_use_in_another_store(pair, shared_note):
    laptop, desk = pair
    id = shared_note(importance=1, kind="note")
    with in_days(399):
        laptop.get(id)
        laptop.services.uses.flush()
    with in_days(400):
        assert patrol(desk)["applied"]["done"] == 1
        agree(*pair)
        assert found(laptop) == found(desk) == [id]
        assert not patrol(desk).get("applied", {}).get("done")


@pytest.fixture
def old_notes(pair):
    ids = [pair[0].remember(**row) for row in aging.old(aging.BILLING)]
    swap(*pair)
    return ids


def test_two_patrols_make_one_capsule_and_erasing_takes_it_from_both(pair, old_notes):
    for store in pair:
        patrol(store)
        later()
    agree(*pair)
    [capsule] = found(pair[0])
    assert pair[1].get(capsule)["revision"] == 1
    assert len(pair[1].query("SELECT * FROM links")) == len(old_notes)
    pair[0].call("forget", ids=[capsule], action="erase")
    agree(*pair)
    assert set(found(pair[1])) == set(old_notes)


def test_a_capsule_loses_to_an_edit_and_stops_quoting_the_old_words(pair, old_notes):
    laptop, desk = pair
    laptop.call("revise", id=old_notes[0], content="Refunds are paid by hand")
    later()
    patrol(desk)
    [capsule] = found(desk)
    before = desk.get(capsule)["content"]
    agree(*pair)
    for store in pair:
        assert set(found(store)) == {capsule, old_notes[0]}
        assert store.get(capsule)["content"] != before
        held = store.query("SELECT target FROM links WHERE ended_at IS NULL")
        assert {id for (id,) in held} == set(old_notes[1:])


@pytest.mark.parametrize("first", [0, 1])
def test_of_two_replacing_facts_the_later_holds_and_the_import_says_so_once(pair, first):
    def values(store, **more):
        facts = store.call("fact", subject="shed", project="shop", **more)["facts"]
        return [fact["object"] for fact in facts]

    told = {"subject": "shed", "predicate": "colour", "project": "shop", "replace": True}
    pair[first].call("fact", object="bare", **told)
    swap(*pair)
    for store, colour in zip(pair, ("red", "blue"), strict=True):
        later()
        store.call("fact", object=colour, **told)
    assert agree(*pair) == ["fact_clash"] * 2
    assert [values(store) for store in pair] == [["blue"]] * 2
    assert values(pair[0], valid_at="all") == ["bare", "red", "blue"]


def test_a_sentence_stored_in_both_is_one_hit_and_stays_one_when_corrected(pair):
    laptop, desk = pair
    for store in pair:
        store.remember("Staging listens on port 8081")
    agree(*pair)
    [id] = found(laptop, "staging port")
    assert found(desk, "staging port") == [id]
    laptop.call("revise", id=id, content="Staging listens on port 8082")
    agree(*pair)
    assert found(desk, "staging port") == [id]


def test_of_two_copies_the_one_that_says_more_stays(pair):
    pinned = pair[0].remember("Never deploy on Fridays", pinned=True, tags=["ops"])
    later()
    pair[1].remember("Never deploy on Fridays")
    agree(*pair)
    assert found(pair[1]) == [pinned]


def test_a_clock_that_was_once_a_year_ahead_spoils_no_later_date(pair):
    with in_days(365):
        ahead = pair[0].remember("Port 80")
    assert agree(*pair) == ["clock_ahead"]
    today = datetime.now(UTC).date().isoformat()
    for number, store in enumerate(pair):
        memory = store.get(store.remember(f"Gauge {number} is read at dawn"))
        assert memory["recorded_at"][:10] <= datetime.now(UTC).date().isoformat()
        assert memory["recorded_at"][:10] >= today
    pair[1].call("revise", id=ahead, content="Port 81")
    assert agree(*pair) == []
    assert pair[0].get(ahead)["content"] == "Port 81"


def test_a_clock_that_was_once_ahead_leaves_the_latest_checkpoint_first(machine):
    store = machine()

    def save(session, goal, age_ms):
        def write(db):
            [(project,)] = db.execute("SELECT id FROM projects WHERE name = 'shop'")
            ledger.record(db, session, events.SessionSaved(project, "a", "ended", 0), "a")
            saved = events.Checkpoint(session, "a", now_ms() - age_ms, events.Progress(goal=goal))
            ledger.record(db, session, saved, "a")
            return checkpoints.latest(db, [home(db, project)]).progress.goal

        return store.write(write)

    with in_days(365):
        store.remember("Port 80")
    assert save("a" * 13, "Stated by an agent", 0) == "Stated by an agent"
    with in_days(4):
        assert save("b" * 13, "Read by a hook", 30_000) == "Read by a hook"
        assert save("c" * 13, "From an old transcript", 30 * DAY_MS) == "Read by a hook"


def as_format_1(store, path):
    """Its export as format 1 wrote it, with only the logical clock."""
    lines = [json.loads(line) for line in store.export().read_bytes().splitlines()]
    for line in lines[1:-1]:
        at = datetime.fromisoformat(line["at"]) + timedelta(milliseconds=line.pop("lead", 0))
        line["at"] = at.isoformat()
    path.write_text("\n".join(map(json.dumps, [{"memwell_export": 1}, *lines[1:]])))
    return path


def test_stores_that_each_dated_a_jumped_record_come_to_agree(pair, machine, tmp_path):
    with in_days(365):
        id = pair[0].remember("Port 80")
    swap(*pair)
    files = []
    for number, store in enumerate(pair):
        store.call("revise", id=id, content=f"Port {81 + number}")
        files.append(as_format_1(store, tmp_path / f"{number}.jsonl"))
    upgraded = machine(), machine()
    for store, order in zip(upgraded, (files, files[::-1]), strict=True):
        for file in order:
            later()
            store.merge(file)
    assert [store.get(id)["content"] for store in upgraded] == ["Port 82", "Port 81"]
    swap(*upgraded)
    assert [store.get(id)["content"] for store in upgraded] == ["Port 82"] * 2


def test_a_copied_home_takes_an_id_of_its_own_and_its_edits_are_flagged(machine, tmp_path):
    original = machine()
    id = original.remember("Port 80")
    original.services.database.truncate_wal().result()
    shutil.copytree(original.home.folder, tmp_path / "copy")
    with closing(Machine(tmp_path / "copy")) as copy:
        [[ours], [theirs]] = (
            store.query("SELECT id, person FROM store") for store in (original, copy)
        )
        assert ours[0] != theirs[0] and ours[1] == theirs[1]
        original.call("revise", id=id, content="Port 81")
        copy.call("revise", id=id, content="Port 82")
        assert agree(original, copy) == ["edited_twice"] * 2


def test_a_store_that_meets_its_own_id_takes_another(pair):
    for store in pair:
        store.write(lambda db: db.execute("UPDATE store SET id = 'clone'").get)
    pair[0].remember("Port 80")
    pair[1].merge(pair[0].export())
    assert pair[1].query("SELECT id FROM store") != [("clone",)]


def test_a_merge_costs_what_its_new_records_cost(machine):
    """Counted in SQLite's steps, which no other work on the machine can change."""

    def steps(projects):
        source, target, count = machine(), machine(), []
        source.write(lambda db: [create(db, f"p{number}", "test") for number in range(projects)])
        target.write(lambda db: db.set_progress_handler(lambda: bool(count.append(1)), 100))
        target.merge(source.export())
        assert state_of(target) == state_of(source)
        return len(count)

    assert steps(400) < 12 * steps(40)
