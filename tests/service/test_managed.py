"""The service's whole life, with a stand-in for the manager and the real daemon."""

import json
import shutil

import pytest

from memwell.connection import is_locked
from tests.support.managers import stand_in
from tests.support.sandbox import BIN

pytestmark = pytest.mark.daemon_process

BARE = {"PATH": "/nowhere", "XDG_RUNTIME_DIR": ""}  # as a client starts the shim


def service(box, command, status=0, **options):
    done = box.memctl("service", command, "--json", **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def files_of(box):
    return [path.name for path in box.user_home.rglob("*memwell.*")]


@pytest.mark.parametrize("program", ["systemctl", "launchctl"])
def test_the_manager_takes_over_and_stays_in_charge(box, program):
    manager = stand_in(box, program)
    shim = box.shim("--project", "demo", env=BARE)
    shim.text("remember", content="Deploys go out on Tuesdays")
    on_demand = box.pid

    installed = service(box, "install")
    assert (installed["state"], installed["problems"]) == ("running", [])
    assert installed["pid"] == box.pid == manager.pid != on_demand
    assert service(box, "install") == installed

    assert box.memctl("stop").returncode == 0
    assert manager.calls[-1].startswith(("--user stop memwell.service memwell.socket", "bootout"))
    assert not is_locked(box.home)

    assert "Tuesdays" in shim.text("search", query="deploys")
    assert box.pid == manager.pid

    assert service(box, "uninstall")["removed"] == installed["files"]
    assert not manager.pid
    assert files_of(box) == []
    calls = manager.calls
    assert "Tuesdays" in shim.text("search", query="deploys")
    assert manager.calls == calls


def test_the_service_outlives_an_upgrade(box):
    manager = stand_in(box, "systemctl")
    links = box.folder / "bin"
    links.mkdir()
    for name in ("memctl", "memwelld"):
        (links / name).symlink_to(BIN / name)
    assert box.run(links / "memctl", "service", "install").returncode == 0
    assert service(box, "status")["command"] == str(links / "memwelld")

    box.memctl("stop")
    (links / "memwelld").unlink()
    assert "which is not there" in service(box, "status", status=1)["problems"][0]
    (links / "memwelld").symlink_to(shutil.copy(BIN / "memwelld", box.folder / "next-memwelld"))
    assert box.memctl("start").returncode == 0
    assert box.pid == manager.pid


def test_a_manager_that_fails_does_not_lock_clients_out(box):
    manager = stand_in(box, "systemctl")
    service(box, "install")
    box.memctl("stop")
    manager.refuse("start")

    box.home.config.write_text("[daemon]\nreaders = 'many'\n")
    assert "daemon.readers" in box.memctl("start").stderr
    box.home.config.unlink()

    assert box.memctl("start").returncode == 0
    assert service(box, "status", status=1)["problems"] == ["the daemon runs outside it"]
    assert box.memctl("stop").returncode == 0
    assert not is_locked(box.home)


def test_a_failed_install_leaves_nothing(box):
    stand_in(box, "systemctl").refuse("start")
    error = service(box, "install", status=1)["error"]
    assert "The manager refuses" in error["message"]
    assert files_of(box) == []
    assert not box.home.service.exists()


def test_another_home_neither_stops_nor_takes_the_service(box):
    manager = stand_in(box, "systemctl")
    service(box, "install")
    (copy := box.folder / "copy").mkdir()
    shutil.copy(box.home.service, copy)
    elsewhere = {"MEMWELL_HOME": str(copy)}
    box.memctl("stop", env=elsewhere)
    assert manager.pid
    assert service(box, "install", status=1, env=elsewhere)["error"]["code"] == "conflict"
    service(box, "uninstall", env=elsewhere)
    assert not box.home.service.exists()


def test_without_a_manager_nothing_is_written(box):
    stand_in(box, None)
    assert "Clients start the daemon" in box.memctl("service", "install").stdout
    assert service(box, "status")["installed"] is False
    assert files_of(box) == []
