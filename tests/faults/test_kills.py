"""A short run of `bench.kills`, and the moments that are too brief for chance to hit."""

import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import closing
from random import Random

import pytest

from bench.kills import killing
from bench.kills.ledger import Ledger, Unsound
from bench.kills.work import KINDS
from memwell_daemon.backup import backups
from memwell_daemon.core import files
from tests.support.results import texts
from tests.support.sandbox import MODELS

pytestmark = pytest.mark.daemon_process

DIES_BEFORE_THE_LAST_STEP = """if True:
    import os, pathlib, sys
    from memwell.paths import Home
    from memwell_daemon.backup import restore
    pathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9)
    restore.restore(Home(), pathlib.Path(sys.argv[1]))"""


@pytest.mark.kill
def test_a_kill_during_each_kind_of_work(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMWELL_MODEL_DIR", MODELS)
    tallies = killing.run(tmp_path, list(KINDS), kills=6, seed=1)
    assert sum(tally.inside for tally in tallies.values()) >= 3, tallies


@pytest.mark.kill
def test_the_audit_sees_what_is_lost_doubled_or_left(tmp_path):
    with closing(Ledger(tmp_path, "off", Random(0))) as ledger:
        ledger.shims[0].call("remember", content="one")
        for expected, complaint in ((["one", "two"], "lost"), ([], "too many"), (["one"], "left")):
            ledger.texts = Counter(expected)
            (tmp_path / "copy.partial").touch()
            with pytest.raises(Unsound, match=complaint):
                ledger.audit()


def test_a_restore_that_is_killed_at_its_last_step_is_undone(box):
    client = box.client()
    backup = client.call("backup")["path"]
    client.remember("The pier is made of oak")
    box.kill()
    command = [sys.executable, "-c", DIES_BEFORE_THE_LAST_STEP, backup]
    assert subprocess.run(command, env=box.env).returncode == -signal.SIGKILL
    assert texts(box.client().search("pier")) == ["The pier is made of oak"]
    assert os.listdir(backups.folder(box.home)) == [os.path.basename(backup)]
    assert not list(box.home.folder.glob(".*"))


def test_sweeping_spares_work_in_progress_and_the_users_files(tmp_path):
    (theirs := tmp_path / ".thesis.partial").mkdir()
    (theirs / "chapter").touch()
    with files.workroom(tmp_path) as room:
        (room / "half").touch()
        files.sweep(tmp_path)
        assert (room / "half").exists()
    assert list(tmp_path.iterdir()) == [theirs]
