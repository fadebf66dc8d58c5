"""Records that come early wait, and those that cannot be applied stop nothing else."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest
import time_machine

from memwell_daemon.ledger import events, inbox, rebuild
from memwell_daemon.text.times import DAY_MS
from tests.backup.machines import state_of


def counts(store):
    return store.write(inbox.counts)


def test_records_given_in_reverse_wait_and_are_passed_on_meanwhile(pair, machine):
    source, target = pair
    id = source.remember("Port 80")
    source.call("revise", id=id, content="Port 81")
    source.call("feedback", id=id, signal="verified")
    source.call("link", source=id, relation="needs", target=source.remember("A firewall"))
    project, *rest = source.records()
    assert set(target.receive(rest[::-1])) == {"waiting"}
    [notice] = target.write(inbox.notices)
    assert notice.code == "records_waiting" and "whole export" in notice.message
    (third := machine()).merge(target.export())
    for store in (target, third):
        assert store.receive([project]) == ["new"]
        assert state_of(store) == state_of(source) and counts(store) == (0, 0)


def test_a_tombstone_reaches_what_waits(pair):
    source, target = pair
    id = source.remember("The zanzibar key")
    source.call("feedback", id=id, signal="stale", note="zanzibar")
    source.call("fact", subject="zanzibar", predicate="is", object="far", source=id, project="shop")
    target.receive(source.records()[1:])
    source.call("forget", ids=[id], action="erase")
    target.receive([record for record in source.records() if record.subject == id])
    assert not target.query("SELECT * FROM inbox WHERE data LIKE '%zanzibar%'")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda record: {"action": "polish"}, "'polish' is not known"),
        (lambda record: {"recorded_at": record.recorded_at + 9000 * DAY_MS}, "Check both clocks"),
        (lambda record: {"clock": (1 << 62) - 1}, "logical clock is out of range"),
        (lambda record: {"data": '{"content": "x", "importance": "high"}'}, "importance"),
        (lambda record: {"data": f'{{"content": "x", "project": "{record.id}"}}'}, None),
        (lambda record: {"data": '{"content": "x"}'}, "has no id"),
        (lambda record: {"subject": record.project}, "takes a project for a memory"),
    ],
)
def test_a_bad_record_is_kept_apart_and_stops_nothing(pair, damage, cause):
    source, target = pair
    source.remember("First")
    good = source.remember("Second")
    project, bad, last = source.records()
    verdicts = target.receive([project, msgspec.structs.replace(bad, **damage(bad)), last])
    assert verdicts == ["new", "set_aside" if cause else "waiting", "new"]
    assert target.query("SELECT memory FROM revisions") == [(good,)]
    assert (cause or "wait") in str(target.write(inbox.notices))
    assert target.get(target.remember("Third"))["recorded_at"][:4] < "2040"
    assert source.receive([r for r in target.records() if "Third" in (r.data or "")]) == ["new"]


def test_what_was_set_aside_is_tried_again_after_an_upgrade(pair, monkeypatch):
    source, target = pair
    source.call("forget", ids=[source.remember("Port 80")])
    with monkeypatch.context() as older:
        older.delitem(events.ACTIONS, "archive")
        assert target.receive(source.records())[-1] == "set_aside"
    target.write(rebuild.start)
    assert state_of(target) == state_of(source) and counts(target) == (0, 0)


def test_what_follows_a_record_that_is_set_aside_is_not_said_to_need_another_export(pair):
    source, target = pair
    id = source.remember("Port 80")
    with time_machine.travel(datetime.now(UTC) + timedelta(days=9000)):
        source.call("revise", id=id, tags=["net"])
    source.call("revise", id=id, content="Port 81")
    assert target.receive(source.records())[-2:] == ["set_aside", "waiting"]
    waiting, _ = target.write(inbox.notices)
    assert "set aside" in waiting.message and "whole export" not in waiting.message
