"""Nothing is lost or doubled, whatever happens to the hub, a replica or the line between."""

import os
import signal
import threading
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from memwell.errors import MemwellError
from memwell_daemon import ledger
from memwell_daemon.sync import hub
from memwell_daemon.text.times import DAY_MS, iso, now_ms
from tests.support.postgres import Postgres, program
from tests.support.sandbox import eventually
from tests.sync.conftest import Team
from tests.sync.hubs import back_up, backlog, copy_of, forge, space_of

OPENS = "The shop opens at nine"


def assert_in_step(team, machines, texts):
    team.settle(*machines)
    for machine in machines:
        assert machine.texts() == {OPENS, *texts} and backlog(machine) == (0, 0, 0)
        assert machine.query("SELECT count(*) FROM revisions") == [(len(texts) + 1,)]
    assert team.sql("SELECT count(*), max(number) FROM memwell.records") == [(len(texts) + 1,) * 2]


class TestAServerOfItsOwn:
    @pytest.fixture
    def team(self, postgres, tmp_path):
        with closing(Postgres()) as server, ExitStack() as stack:
            server.start()
            yield Team(server, tmp_path, stack)

    def test_the_hub_is_killed_in_the_middle_of_pushes_and_stays_down(self, team, pair):
        ana, _ = pair
        texts, failures = [], []

        def write():
            while len(failures) < 20:
                texts.append(f"Note {len(texts)}")
                ana.remember(texts[-1])
                try:
                    ana.sync()
                except MemwellError as error:
                    failures.append(error.code)

        (writer := threading.Thread(target=write)).start()
        eventually(lambda: len(texts) > 5)
        team.postgres.kill()
        writer.join()
        assert set(failures) == {"hub_unreachable"} and backlog(ana)[0] >= 19
        assert ana.services.sync.work() > 30  # it has backed off
        team.postgres.start()

        assert_in_step(team, pair, texts)

    def test_the_hub_hangs(self, team, pair, monkeypatch):
        ana, _ = pair
        monkeypatch.setattr(hub, "ANSWER_S", 0.2)
        monkeypatch.setattr(hub, "CONNECT_S", 2)  # libpq's least
        with team.postgres.stopped():
            ana.remember("Meanwhile")
            with pytest.raises(MemwellError, match="hub"):
                ana.sync()
            assert ana.texts() == {OPENS, "Meanwhile"}
        monkeypatch.undo()

        assert_in_step(team, pair, ["Meanwhile"])


def test_the_reply_to_a_commit_is_lost(team, pair, monkeypatch):
    ana, ben = pair
    push = hub.Hub.push

    def lose_the_reply(self, *arguments):
        push(self, *arguments)
        self.interrupt()
        self.identify()

    ana.remember("Once")
    with monkeypatch.context() as patch, pytest.raises(MemwellError):
        patch.setattr(hub.Hub, "push", lose_the_reply)
        ana.sync()
    assert team.holds("Once") and backlog(ana)[0] == 1
    ben.remember("Between")

    assert_in_step(team, (ben, ana), ["Once", "Between"])


@pytest.mark.daemon_process
def test_a_daemon_is_killed_while_it_pulls_and_while_it_pushes(team, pair, box):
    ana, _ = pair
    team.postgres.add_role("cy")
    ana.sync("grant", project="shop", role="cy", level="write")
    cy = box.client("shop")
    cy.call("sync", {"action": "connect", "url": team.url("cy")})
    cy.call("sync", {"action": "join", "project": "shop"})
    hers, his = ([f"{whose} note {n}" for n in range(400)] for whose in ("Her", "His"))
    for text in hers:
        ana.remember(text)
    ana.sync()
    eventually(lambda: box.query("SELECT cursor FROM spaces") != [(1,)])
    box.kill()
    box.import_rows([{"content": text, "personal": False} for text in his], "shop")
    eventually(lambda: team.holds("His note"))
    box.kill()
    box.client("shop").call("sync", {"action": "now"})

    assert_in_step(team, pair, hers + his)
    assert box.query("SELECT count(*) FROM revisions") == [(801,)]


@pytest.mark.parametrize("overtakes", [False, True])
def test_a_restored_hub_gets_back_what_it_lost(team, pair, overtakes):
    ana, ben = pair
    restore, texts = back_up(team), ["Hers", "His"]
    ana.remember("Hers"), ben.remember("His")
    team.settle(ana, ben)
    restore()
    for number in range(4 * overtakes):  # its numbers pass the other's cursor
        texts.append(f"Later {number}")
        ben.remember(texts[-1])

    assert_in_step(team, (ben, ana), texts)


@pytest.mark.parametrize("lost", ["space", "grant"])
def test_a_hub_is_restored_to_before_a_space_or_a_grant(team, lost):
    ana, ben = team.machine("ana"), team.machine("ben")
    restores = {"space": back_up(team)}
    ana.remember(OPENS)
    ana.sync("share", project="shop")
    restores["grant"] = back_up(team)
    ana.sync("grant", project="shop", role="ben", level="write")
    ben.sync("join", project="shop")
    ben.remember("His")
    team.settle(ben, ana)
    restores[lost]()

    team.settle(ben, ana)
    assert_in_step(team, (ben, ana), ["His"])
    assert ben.sync()["state"]["spaces"][0]["problem"] is None


@pytest.mark.parametrize("erases", [False, True])
def test_an_author_takes_back_a_note_of_which_a_restored_hub_has_only_an_edit(team, pair, erases):
    ana, ben = pair
    restore, id = back_up(team), ben.remember("Zanzibar")
    team.settle(ben, ana)
    ana.call("revise", id=id, content="Zanzibar, by boat")
    restore()
    ana.sync()
    if erases:
        ben.call("forget", ids=[id], action="erase")
    else:
        ben.call("revise", id=id, personal=True)
    team.settle(ben, ana)

    assert ana.texts() == {OPENS} and not team.holds("Zanzibar")


def test_a_member_whom_a_restore_lets_in_again_gets_nothing_new(team, pair):
    ana, ben = pair
    cy = team.machine("cy")
    ana.sync("grant", project="shop", role="cy", level="write")
    cy.sync("join", project="shop")
    restore = back_up(team)
    ana.sync("revoke", project="shop", role="cy")
    ben.remember("Zanzibar")
    team.settle(ben, ana)
    restore()

    assert "restored" in ben.sync()["state"]["spaces"][0]["problem"]
    assert not team.holds("Zanzibar")
    assert_in_step(team, (ana, ben), ["Zanzibar"])
    cy.sync()
    assert cy.texts() == {OPENS}


def test_a_copied_replica_goes_on_beside_its_original_and_gets_back_its_later_work(team, pair):
    ana, ben = pair
    ben.remember("Pending in both")
    copy = copy_of(team, ben)
    ben.remember("Later"), copy.remember("In the copy")

    assert_in_step(team, (ben, copy, ana), ["Pending in both", "Later", "In the copy"])
    assert copy.query("SELECT id FROM store") != ben.query("SELECT id FROM store")


@contextmanager
def clock_off_by(monkeypatch, days):
    right = time.time_ns
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: right() + days * DAY_MS * 1_000_000)
        yield


@pytest.mark.parametrize("days", [-400, 400])
def test_a_clock_is_wrong_while_one_member_joins_and_another_writes(team, pair, monkeypatch, days):
    ana, ben = pair
    cy = team.machine("cy")
    ana.sync("grant", project="shop", role="cy", level="write")
    with clock_off_by(monkeypatch, days):
        cy.sync("join", project="shop")
        id = ben.remember("At the wrong time")
        ben.sync()
    later = cy.remember("At the right time")
    assert_in_step(team, (ana, ben, cy), ["At the wrong time", "At the right time"])
    ana.call("revise", id=id, content="Corrected")
    team.settle(ana, ben)

    assert ben.get(id)["content"] == "Corrected"
    [(at,)] = ana.query("SELECT recorded_at FROM changes WHERE subject = ?", later)
    assert abs(at - now_ms()) < DAY_MS


@pytest.mark.skipif(not program("pgbouncer"), reason="it needs PgBouncer")
def test_pgbouncer_stands_between_in_transaction_mode(team):
    folder, port = team.postgres.folder, 6432
    (folder / "users").write_text('"ana" ""\n"ben" ""\n')
    (folder / "pool.ini").write_text(
        f"[databases]\n* = host={folder}\n[pgbouncer]\nunix_socket_dir = {folder}\n"
        f"listen_port = {port}\nauth_type = trust\nauth_file = {folder}/users\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
        "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
    )
    with team.postgres.run("pgbouncer", folder / "pool.ini") as pooler:
        try:
            eventually((folder / f".s.PGSQL.{port}").exists)
            machines = ana, laptop, ben = [team.unconnected() for _ in range(3)]
            for machine, role in zip(machines, ("ana", "ana", "ben"), strict=True):
                team.postgres.add_role(role)
                machine.sync("connect", url=f"{team.url(role)}&port={port}")
            ana.remember(OPENS)
            ana.sync("share", project="shop")
            ana.sync("grant", project="shop", role="ben", level="write")
            laptop.sync("join", project="shop"), ben.sync("join", project="shop")
            for number in range(24):  # often enough for a driver to prepare its statements
                machines[number % 3].remember(f"Note {number}")
                machines[number % 3].sync()
            assert_in_step(team, machines, [f"Note {number}" for number in range(24)])
        finally:
            os.kill(pooler.pid, signal.SIGKILL)


def test_a_newer_versions_record_waits_for_the_upgrade_and_its_new_field_passes(
    team, pair, monkeypatch
):
    ana, _ = pair
    space = space_of(ana)
    data = {"content": "With a new field", "project": space, "colour": "red"}
    id = forge(team, "ben", space, "revise", data, weight=3)
    forge(team, "ben", space, "shelve", subject=id, parents=[id], at=iso(now_ms() + 5000))
    [reason] = ana.sync()["state"]["spaces"][0]["reasons"]
    assert "Upgrade" in reason and ana.texts() == {OPENS, "With a new field"}

    monkeypatch.setitem(ledger.events.ACTIONS, "shelve", ledger.events.ACTIONS["restore"])
    ana.sync("connect", url=team.url("ana"))  # as after a start
    assert backlog(ana) == (0, 0, 0) and ana.query("SELECT 1 FROM changes WHERE action = 'shelve'")


def test_bad_records_are_set_aside_and_block_nothing(team, pair, monkeypatch):
    ana, ben = pair
    space, receive = space_of(ana), ledger.receive

    def fail_halfway(db, record, *more):
        verdict = receive(db, record, *more)
        assert "Poison" not in (record.data or "")
        return verdict

    monkeypatch.setattr(ledger, "receive", fail_halfway)
    note = {"content": "Bad", "project": space}
    ben.remember("Before"), ben.sync()
    bad = [
        *({"body": body} for body in (b"", b"\xff\0", b"[" * 100_000, b"{}")),
        {"data": note | {"content": "Poison"}},
        {"data": note | {"importance": 9}},
        {"data": note | {"tags": 1}},
        {"data": note | {"observed_at": 10**30}},
        {"data": note | {"content": "x" * (2 << 20)}},
        {"data": note, "at": "3000-01-01T00:00:00Z"},
        {"data": note, "lead": 2**46 - now_ms() - DAY_MS},
        {"data": note, "act": "erase"},
        {"data": None},
    ]
    for each in bad:
        forge(team, "ben", space, "revise", **each)
    ben.remember("After")
    team.settle(ben, ana)

    assert ana.texts() == {OPENS, "Before", "After"}
    assert backlog(ana) == (0, len(bad), 0)


def test_an_idle_round_is_one_query_and_no_write(team, pair, monkeypatch):
    ana, ben = pair
    ana.sync("devices")
    team.settle(ana, ben)
    asked, ask = [], hub.Hub._ask
    monkeypatch.setattr(hub.Hub, "_ask", lambda *given: asked.append(given) or ask(*given))
    commits = ana.services.database.commits
    ana.services.sync.run_round()

    assert (len(asked), ana.services.database.commits) == (1, commits)


def test_a_round_takes_no_more_steps_in_a_larger_store(team, pair):
    ana, ben = pair
    ana.sync("devices")

    def steps():
        counted = []
        id = ben.remember(f"His {time.monotonic()}")
        ben.sync(), ana.sync()
        ben.call("revise", id=id, importance=5), ben.sync()
        ana.remember(f"Hers {id}"), ana.remember(f"Her taste {id}", kind="preference")
        ana.write(lambda db: db.set_progress_handler(lambda: bool(counted.append(1)), 10))
        ana.services.sync.run_round()
        ana.write(lambda db: db.set_progress_handler(None))
        return len(counted)

    small = steps()
    for number in range(300):
        ana.remember(f"Note {number}", kind="preference" if number % 2 else "note")
    team.settle(ana, ben)

    assert steps() < small * 1.25
