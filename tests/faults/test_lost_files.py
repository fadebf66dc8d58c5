"""Files that are deleted, replaced or damaged, with the daemon down or under its feet."""

import shutil
from pathlib import Path

import psutil
import pytest

from memwell.connection import is_locked
from memwell_daemon.backup import backups, health
from memwell_daemon.core.settings import Settings
from memwell_daemon.models import catalog
from tests.cli.commands import error, result
from tests.faults.harm import refusal
from tests.support.results import texts
from tests.support.sandbox import MODELS, eventually

PIER, SHED = "The pier is made of oak", "The shed is made of oak"


def test_a_deleted_database_is_not_begun_afresh_beside_its_backup(box):
    client = box.client()
    client.remember(PIER)
    backup = client.call("backup")["path"]
    box.stop()
    box.home.database.unlink()
    refused = error(box, "add", SHED)
    assert "missing" in refused["message"] and backup in refused["hint"]
    assert "--empty" in refused["hint"] and not box.home.database.exists()
    assert result(box, "restore", "--empty")["memories"] == 0
    assert box.client().status()["memories"] == 0


def test_a_database_that_is_deleted_under_the_daemon_loses_nothing(box):
    client = box.client()
    client.remember(PIER)
    for path in box.home.folder.glob("memory.db*"):
        path.unlink()
    assert refusal(client.remember, SHED).code in ("storage", "not_running")
    eventually(lambda: not is_locked(box.home))
    assert "rescued" in error(box, "add", SHED)["hint"]
    result(box, "restore", "--latest")
    assert texts(box.client().search("oak")) == [PIER]


def test_a_database_that_is_replaced_under_the_daemon_is_not_mixed_with_the_old_log(box):
    client = box.client()
    client.remember(PIER)
    client.call("backup", {"path": str(copy := box.folder / "copy.db")})
    client.remember(SHED)
    copy.replace(box.home.database)
    eventually(lambda: not is_locked(box.home))
    assert texts(box.client().search("oak")) == [PIER]
    assert box.query("PRAGMA integrity_check") == [("ok",)]
    assert [backups.described(path).memories for path in backups.kept(box.home)] == [2]


def test_a_log_that_is_deleted_under_the_daemon_loses_nothing(box):
    box.client().remember(PIER)
    Path(f"{box.home.database}-wal").unlink()
    eventually(lambda: not is_locked(box.home))
    assert texts(box.client().search("oak")) == [PIER]
    assert not backups.kept(box.home)


@pytest.mark.daemon_process
def test_a_home_that_is_deleted_whole_stays_deleted(box):
    box.client().remember(PIER)
    daemon = psutil.Process(box.pid)
    shutil.rmtree(box.home.folder)
    eventually(lambda: not daemon.is_running() or daemon.status() == "zombie")
    assert not box.home.folder.exists()


@pytest.mark.daemon_process
def test_a_connected_agent_does_not_notice_a_deleted_socket_and_a_new_one_waits(box):
    earlier = box.shim("--json", "--project", "demo")
    pid = box.pid
    box.home.socket.unlink()
    earlier.json("remember", content=PIER)
    assert texts(box.shim("--json", "--project", "demo").json("search", query="oak")) == [PIER]
    assert box.pid == pid


def test_damage_that_a_call_comes_upon_names_the_way_back(box):
    client = box.client()
    id = client.remember(PIER)["id"]
    backup = client.call("backup")["path"]
    box.stop()
    whole = box.home.database.read_bytes()
    box.home.database.write_bytes(whole.replace(b'{"content":"The pier', b'\0"content":"The pier'))
    client = box.client()
    for refused in (refusal(client.get, id), refusal(client.search, "pier")):
        assert (refused.code, backup in refused.hint) == ("damaged_database", True)
    assert refusal(client.call, "backup").code == "damaged_database"
    assert "cannot be read" in health.examine(box.home, Settings())[-1].message
    assert result(box, "restore", "--latest", "--yes")["was_damaged"]
    assert texts(client.search("pier")) == [PIER]


def test_a_model_with_a_few_wrong_bytes_is_not_used_until_it_is_mended(
    box, shared_with_models, monkeypatch
):
    monkeypatch.setenv("MEMWELL_MODEL_DIR", MODELS)
    sound = catalog.find("embedding", "default")
    copy = shutil.copytree(sound.folder, box.folder / "models" / Path(sound.folder).name)
    with (copy / sound.file).open("r+b") as weights:  # it would still load
        weights.seek(15_000_000)
        weights.write(b"\x7f" * 4096)
    box.set(models_embedding="default", models_download="false", model_dir=copy.parent)
    client = box.client()
    client.remember(PIER)
    eventually(lambda: client.status()["models"]["embedding"] != "loading")
    [warning] = client.status()["warnings"]
    assert "damaged" in warning["message"] and "memctl models pull" in warning["message"]
    assert texts(client.search("pier")) == [PIER]
    shutil.copy(Path(sound.folder, sound.file), copy / sound.file)  # as a download would
    client.call("models", {"action": "pull"})
    box.wait()
    assert texts(client.search("wooden jetty", include_weak=True)) == [PIER]
