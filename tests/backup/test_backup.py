import os
import shutil
import threading
import time
from contextlib import closing

import apsw
import pytest

from memwell import MemwellError
from memwell_daemon.backup import backups, restore
from memwell_daemon.core.settings import Backup
from memwell_daemon.store import migrations, snapshots
from memwell_daemon.store.database import Database
from tests.cli.commands import error, result, text
from tests.support.managers import stand_in
from tests.support.sandbox import eventually

DAY_S = 86_400
ADDS_A_TABLE = [*migrations.STEPS, "CREATE TABLE added (x)"]


def ask(path, sql):
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
        return db.execute(sql).get


def damage(path, at):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(b"\xa5" * 60_000)
    return path.read_bytes()


def age(home, days):
    for path in backups.kept(home):
        os.utime(path, (then := path.stat().st_mtime - days * DAY_S, then))


@pytest.mark.daemon_process
def test_a_backup_taken_while_agents_write_is_one_moment(shared, memory, project, tmp_path):
    stop, acknowledged = threading.Event(), []

    def write():
        with shared.client(project) as client:
            while not stop.is_set():
                acknowledged.append(client.remember(f"turn {len(acknowledged)}", speaker="a")["id"])

    (writer := threading.Thread(target=write)).start()
    eventually(lambda: len(acknowledged) > 5)
    before = set(acknowledged)
    try:
        memory.call("backup", {"path": str(path := tmp_path / "copy.db")})
    finally:
        stop.set()
        writer.join()
    assert before <= set(ask(path, "SELECT memory FROM revisions"))
    counts = "SELECT count(*), (SELECT count(*) FROM terms) FROM changes WHERE action = 'revise'"
    assert len(set(ask(path, counts))) == 1
    assert ask(path, "PRAGMA integrity_check") == "ok"
    assert (list(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)


def test_a_restore_keeps_the_replaced_database_and_agents_carry_on(box):
    agent = box.shim("--json", "--project", "demo")
    agent.json("remember", content="The pier is made of oak")
    agent.json("remember", content="only for this session", kind="scratch")
    assert "Backed up 1 memory" in text(box, "backup", "kept.db")
    assert b"only for this" not in (box.user_home / "kept.db").read_bytes()
    agent.json("remember", content="The pier was painted")
    [(store,)] = box.query("SELECT id FROM store")
    assert error(box, "restore", "kept.db")["code"] == "needs_confirmation"
    restored = result(box, "restore", "kept.db", "--yes")
    found = agent.json("search", query="pier")["results"]
    assert [hit["text"] for hit in found] == ["The pier is made of oak"]
    assert ask(restored["replaced"], "SELECT count(*) FROM revisions") == 2
    assert box.query("SELECT id FROM store") != [(store,)]
    assert restored["replaced"] in text(box, "backup", "--list")
    assert backups.newest_good(box.home) is None


def test_an_erasure_waits_for_a_long_read_and_other_writes_do_not(machine):
    store = machine()
    database = store.services.database
    store.remember("Before the export")
    with closing(snapshots.open_to_read(store.home.database)) as export:
        export.execute("BEGIN; SELECT count(*) FROM changes").fetchall()
        store.remember("During the export")
        scrubbed = database.truncate_wal()
        store.remember("While the erasure waits")
        assert not scrubbed.done()
    scrubbed.result()
    assert store.home.database.with_name("memory.db-wal").stat().st_size == 0


@pytest.mark.daemon_process
def test_a_file_that_is_no_good_backup_stops_nothing(shared, memory, tmp_path):
    memory.remember("The pier is made of oak")
    memory.call("backup", {"path": str(good := tmp_path / "good.db")})
    damage(shutil.copy(good, tmp_path / "damaged.db"), 8192)
    (tmp_path / "cut.db").write_bytes(good.read_bytes()[:50_000])
    (tmp_path / "text.db").write_text('{"memwell_export":1}')
    with closing(apsw.Connection(str(shutil.copy(good, tmp_path / "newer.db")))) as db:
        db.pragma("user_version", 99)
    pid = shared.pid
    causes = {"damaged": "damaged", "cut": "damaged", "text": "import", "newer": "newer"}
    for name, cause in (causes | {"absent": "not a file"}).items():
        with pytest.raises(MemwellError, match=rf"\.db.*{cause}"):
            restore.restore(shared.home, tmp_path / f"{name}.db")
    assert memory.status()["pid"] == pid
    assert not list(shared.home.folder.glob("*.partial"))


@pytest.mark.parametrize("at", [0, 4096])
def test_a_damaged_database_names_the_newest_good_backup_and_is_set_aside(box, at):
    client = box.client()
    id = client.remember("The pier is made of oak")["id"]
    good, spoilt = (client.call("backup")["path"] for _ in range(2))
    box.stop()
    damage(box.home.folder / spoilt, 8192)
    damaged = damage(box.home.database, at)
    refusal = error(box, "search", "pier")
    assert refusal["code"] == "damaged_database" and good in refusal["hint"]
    restored = result(box, "restore", "--latest", "--yes")
    assert (box.home.folder / restored["replaced"]).read_bytes() == damaged
    assert box.client().get(id)["memories"]


def test_neither_a_users_file_nor_the_daemons_own_is_written_over(shared, memory, tmp_path):
    (thesis := tmp_path / "thesis.txt").write_text("Years of work")
    (link := tmp_path / "link.db").symlink_to(shared.home.database)
    for tool in ("backup", "export"):
        for path in (thesis, tmp_path, link, shared.home.config):
            with pytest.raises(MemwellError, match=r"exists|own files"):
                memory.call(tool, {"path": str(path)})
        for _ in range(2):
            memory.call(tool, {"path": str(tmp_path / tool)})
    assert thesis.read_text() == "Years of work"
    assert len(list(tmp_path.iterdir())) == 4


def test_daily_backups_rotate_and_rest_while_nothing_changes(machine, monkeypatch):
    store = machine()
    daily, home = backups.Daily(store.home, Backup(keep=2)), store.home
    store.remember("day 0")
    daily.take_if_due()
    assert not backups.kept(home)  # it is less than an hour old
    monkeypatch.setattr(backups, "FIRST_AFTER_MS", -1000)
    store.call("backup")
    for day in range(1, 5):
        daily.take_if_due()
        store.remember(f"day {day}")
        daily.take_if_due()
        age(home, 1.1)
    assert [backups.described(path).memories for path in backups.kept(home)] == [4, 3, 1]
    daily.take_if_due()
    age(home, 1.1)
    unchanged = backups.kept(home)
    daily.take_if_due()
    assert backups.kept(home) == unchanged


def test_a_database_begun_afresh_does_not_rotate_out_the_lost_ones_backup(machine, monkeypatch):
    monkeypatch.setattr(backups, "FIRST_AFTER_MS", -1000)
    lost, store = machine(), machine()
    lost.remember("Years of work")
    precious = backups.folder(store.home) / "daily-lost.db"
    precious.parent.mkdir(exist_ok=True)
    backups.take(lost.home, precious)
    for day in range(3):
        age(store.home, 1.1)
        store.remember(f"day {day}")
        backups.Daily(store.home, Backup(keep=1)).take_if_due()
    assert backups.kept(store.home)[1:] == [precious]


def test_the_daemon_takes_the_daily_backup_by_itself(box):
    box.client().remember("The pier is made of oak")
    box.stop()
    box.query("UPDATE changes SET clock = ? WHERE seq = 1", int(time.time() - DAY_S) * 1000 << 16)
    box.start()
    [path] = eventually(lambda: backups.kept(box.home, "daily"))
    assert backups.described(path).memories == 1


def test_a_migration_is_preceded_by_a_backup_and_a_restore_migrates_a_copy(machine, monkeypatch):
    store, other = machine(), machine()
    store.remember("written before the upgrade")
    store.close()
    monkeypatch.setattr(migrations, "STEPS", ADDS_A_TABLE)
    monkeypatch.setattr(migrations.check, "__defaults__", (ADDS_A_TABLE,))
    monkeypatch.setattr(migrations.migrate, "__defaults__", (ADDS_A_TABLE,))
    Database(store.home.database, readers=1).close()
    [before] = backups.kept(store.home, f"before-format-{len(ADDS_A_TABLE)}")
    other.close()
    assert restore.restore(other.home, before).memories == 1
    versions = [ask(p, "PRAGMA user_version") for p in (before, other.home.database)]
    assert versions == [len(ADDS_A_TABLE) - 1, len(ADDS_A_TABLE)]


@pytest.mark.daemon_process
def test_a_database_cut_to_nothing_is_damaged_and_not_a_new_one(box):
    box.client().remember("The pier is made of oak")
    backup = result(box, "backup")["path"]
    box.kill()
    box.home.database.write_bytes(b"")
    log = box.home.database.with_name("memory.db-wal").read_bytes()
    for done in (box.memctl("add", "The shed is red"), box.memctl("doctor")):
        assert done.returncode == 1 and backup in done.stdout + done.stderr
    restored = result(box, "restore", "--latest", "--yes")
    assert (restored["was_damaged"], restored["memories"]) == (True, 1)
    assert log and box.home.folder.joinpath(restored["replaced"] + "-wal").read_bytes() == log


@pytest.mark.parametrize("program", ["systemctl", "launchctl"])
@pytest.mark.daemon_process
def test_after_a_restore_the_service_is_still_in_charge(box, program):
    manager = stand_in(box, program)
    text(box, "service", "install")
    agent = box.shim("--project", "harbour")
    agent.text("remember", content="The pier is made of oak")
    backup = result(box, "backup")["path"]
    agent.text("remember", content="The jetty is made of oak")
    text(box, "restore", backup, "--yes")
    found = agent.text("search", query="oak")
    assert "pier" in found and "jetty" not in found
    assert box.pid == manager.pid
