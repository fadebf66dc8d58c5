"""start, stop, restart, status, config and logs."""

import signal
import subprocess

import pytest

from memwell.connection import is_locked
from tests.cli.commands import error, result, started, text


@pytest.mark.daemon_process
def test_starting_restarting_and_stopping(box):
    assert error(box, "status")["code"] == "not_running"
    assert result(box, "stop") == {"stopped": False}
    assert not is_locked(box.home)
    first = result(box, "start")["pid"]
    assert text(box, "start").startswith("Already running")
    assert f"pid {first}," in text(box, "status")

    box.home.config.write_text("[search]\nmode = 'slow'\n")
    assert error(box, "restart")["field"] == "search.mode"
    assert result(box, "status")["pid"] == first
    assert "memctl restart" in text(box, "config", "set", "search.mode", "fast")
    assert result(box, "restart")["pid"] == box.pid != first

    assert text(box, "logs").count("is listening") == 2
    assert result(box, "stop") == {"stopped": True}
    assert not is_locked(box.home)


def test_config_works_without_a_daemon_on_a_new_machine(box):
    assert text(box, "config", "set", "log.keep", "7") == "log.keep = 7\n"
    assert ["log.keep", "7", "file"] in [r.split()[:3] for r in text(box, "config").splitlines()]
    assert "takes precedence" in text(box, "config", "set", "models.reranker", "default")
    assert str(box.user_home / "mine") in text(
        box, "config", "set", "models.embedding", "./mine", env={"MEMWELL_MODELS_EMBEDDING": ""}
    )
    before = box.home.config.read_text()
    for name, value in [("log.keep", "-1"), ("log.kep", "2"), ("log.level", "-x")]:
        assert error(box, "config", "set", name, value)["code"] == "bad_setting"
    assert box.home.config.read_text() == before
    assert "valid" in text(box, "config", "validate")
    refused = error(box, "config", "validate", env={"MEMWELL_LOG_LEVEL": "loud"})
    assert "MEMWELL_LOG_LEVEL" in refused["message"]
    assert not is_locked(box.home)
    assert box.home.folder.stat().st_mode & 0o077 == 0


def test_logs_reach_back_into_rotated_files(box):
    assert result(box, "logs")["lines"] == []
    box.home.log.parent.mkdir(parents=True)
    box.home.log.write_text("four\n")
    box.home.log.with_suffix(".log.1").write_text("one\ntwo\nthree\n")
    assert text(box, "logs", "-n", 3) == "two\nthree\nfour\n"
    assert text(box, "logs", "-n", 0) == ""


def test_following_goes_on_over_a_rotation(box):
    (log := box.home.log).parent.mkdir(parents=True)
    log.write_text("one\n")
    with started(box, "logs", "--follow", stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "one\n"
            with log.open("a") as file:
                file.write("two\n")
            log.rename(log.with_suffix(".log.1"))
            log.write_text("three\n")
            assert [process.stdout.readline() for _ in range(2)] == ["two\n", "three\n"]
        finally:
            process.send_signal(signal.SIGTERM)
