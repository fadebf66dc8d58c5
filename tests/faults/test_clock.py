"""A clock that is set back, or that is far ahead for a while."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from memwell_daemon.backup import backups
from memwell_daemon.core.settings import Backup
from memwell_daemon.index import vectors
from memwell_daemon.patrol import run_snapshots
from memwell_daemon.store import snapshots
from tests.backup.machines import Machine
from tests.support.results import texts
from tests.support.sandbox import eventually

YEAR_S = 365 * 86_400


@pytest.fixture
def set_clock(box):
    """Starts the sandbox's daemon."""
    command, pipe = [sys.executable, Path(__file__).with_name("wrong_clock.py")], subprocess.PIPE
    with subprocess.Popen(command, env=box.env, stdin=pipe, stdout=pipe, text=True) as daemon:

        def set_clock(days):
            print(days, file=daemon.stdin, flush=True)
            daemon.stdout.readline()

        eventually(box.home.socket.exists)
        yield set_clock
        daemon.kill()


@pytest.fixture
def store(tmp_path):
    with closing(Machine(tmp_path / "store")) as machine:
        yield machine


def date_ahead(path, seconds):
    os.utime(path, (then := time.time() + YEAR_S + seconds, then))


@pytest.mark.parametrize("days", [(0, -2), (400, 0)], ids=["set back", "ahead, then right"])
def test_the_last_word_stands_whatever_the_clock_says(box, set_clock, days):
    def work(day, name, tool, colour):
        set_clock(day)
        with box.client(name=name) as agent:
            agent.remember(f"We install with {tool}", key="installer")
            agent.remember(f"Said {colour}", thread="paint", speaker="Ines")
            agent.fact("shed", "colour", "bare")
            agent.fact("shed", "colour", colour, replace=True)
            agent.checkpoint(next_action=f"Buy {colour} paint", end=True)

    work(days[0], "first", "npm", "red")
    work(days[1], "second", "pnpm", "blue")
    client = box.client()
    assert texts(client.search("install")) == ["We install with pnpm"]
    assert texts(client.search(thread="paint")) == ["Said blue", "Said red"]
    brief = client.recall()["text"]
    assert brief.count("Buy blue paint") == 1 and "Buy red" not in brief.split("Buy blue")[0]
    assert [warning["code"] for warning in client.status()["warnings"]] == ["clock_behind"]
    for day in (days[1], days[0] + 1):
        set_clock(day)
        assert [fact["object"] for fact in client.fact("shed")["facts"]] == ["blue"]
    assert not client.status()["warnings"]


def test_backups_from_a_later_date_neither_pass_for_the_newest_nor_push_it_out(store, monkeypatch):
    monkeypatch.setattr(backups, "FIRST_AFTER_MS", -1000)
    home, daily = store.home, backups.Daily(store.home, Backup(keep=2))
    for number in range(2):
        store.remember(f"before {number}")
        backups.take(home, path := backups.folder(home) / f"daily-{number}.db")
        date_ahead(path, number)
    for text in ("after the clock went back", "ten minutes later"):
        store.remember(text)
        daily.take_if_due()
        assert [backups.described(path).memories for path in backups.kept(home)] == [3, 2]


def test_a_store_that_was_begun_at_a_later_date_is_backed_up(store):
    ahead = int(time.time() + YEAR_S) * 1000 << 16
    store.services.database.write(lambda db: db.execute("UPDATE store SET clock = ?", [ahead]).get)
    store.remember("The pier is made of oak")
    backups.Daily(store.home, Backup()).take_if_due()
    assert backups.kept(store.home)


def test_patrols_snapshot_is_not_pushed_out_by_those_from_a_later_date(store):
    def take(run):
        return run_snapshots.take(snapshots.open_to_read(store.home.database), folder, run)

    folder = store.home.patrol
    ahead = [take(f"ahead-{number}") for number in range(run_snapshots.KEPT)]
    for number, path in enumerate(ahead):
        date_ahead(path, number)
    today = take("today")
    assert set(today.parent.iterdir()) == {*ahead[1:], today}


def test_a_retry_does_not_wait_for_a_later_date(store):
    def due(db):
        db.execute("INSERT INTO pending VALUES (1, 7, 1, ?)", [int(time.time() + YEAR_S) * 1000])
        return vectors.due(db, 1, 10)

    assert store.services.database.write(due).result() == [7]
