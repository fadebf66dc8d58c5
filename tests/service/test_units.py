"""The service's files, and the daemon's side of systemd, checked with systemd's own tools."""

import json
import plistlib
import shutil
import socket
import stat
import subprocess
import tempfile
from contextlib import contextmanager

import pytest

from memwell.connection import connect_if_running, is_locked
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli.service.launchd import Launchd
from memwell_cli.service.systemd import UNITS, Systemd
from tests.support.sandbox import BIN, PATIENCE_S, eventually

needs_systemd = pytest.mark.skipif(
    not (shutil.which("systemd-analyze") and shutil.which("systemd-socket-activate")),
    reason="systemd's tools are not installed",
)

ODD = 'my "é" 100%h $HOME \\ @SOCKET@ & <co>'


@pytest.fixture
def odd_command(tmp_path):
    program = tmp_path / "bin é 5%h $x" / "memwelld"
    program.parent.mkdir()
    program.symlink_to(BIN / "memwelld")
    return [str(program), "--home", f"/srv/{ODD}"]


@needs_systemd
def test_systemd_reads_odd_paths_as_they_were_meant(box, odd_command):
    home = Home(odd_command[-1])
    rendered = Systemd().render(home, odd_command, {"MEMWELL_MODEL_DIR": f"/models/{ODD}"})
    for unit, data in zip(UNITS, rendered, strict=True):
        (box.folder / unit).write_bytes(data)
    verify = ["systemd-analyze", "verify", "--user", *(box.folder / unit for unit in UNITS)]
    runtime = {"XDG_RUNTIME_DIR": str(box.folder)}

    checked = box.run(*verify, env=runtime)
    assert (checked.returncode, "memwell" in checked.stderr) == (0, False), checked.stderr
    dump = box.run(*verify, env=runtime | {"SYSTEMD_LOG_LEVEL": "debug"}).stdout
    assert f"RequiresMountsFor: {home.socket} " in dump  # its ListenStream, printed unescaped
    assert f"Environment: MEMWELL_MODEL_DIR=/models/{ODD}\n" in dump
    assert Systemd().command_in(rendered[0]) == odd_command


@pytest.mark.parametrize("command", [["/it's/memwelld"], ["/bin/memwelld", "--home", "/a\nb"]])
def test_a_path_that_systemd_cannot_take_is_refused(command):
    with pytest.raises(MemwellError, match="systemd does not allow"):
        Systemd().render(Home(), command, {})


def test_the_launchd_agent(odd_command):
    [data] = Launchd().render(Home(), odd_command, {"MEMWELL_MODEL_DIR": ODD})
    agent = plistlib.loads(data)
    assert agent["ProgramArguments"] == odd_command
    assert agent["EnvironmentVariables"] == {"MEMWELL_MODEL_DIR": ODD}
    assert agent["Label"] == Launchd().paths()[0].stem
    assert agent["KeepAlive"] == {"SuccessfulExit": False}
    assert agent["ProcessType"] == "Interactive"


@contextmanager
def activation(box, path, **variables):
    """The activator listens on `path`, and becomes the daemon at the first connection."""
    box.home.create()
    passed = [f"--setenv={name}={value}" for name, value in (box.env | variables).items()]
    command = ["systemd-socket-activate", "--listen", path, *passed, BIN / "memwelld"]
    with subprocess.Popen(command, env=box.env, stderr=subprocess.PIPE) as activator:
        try:
            assert b"Listening on" in activator.stderr.readline()
            yield activator
        finally:
            activator.kill()


@needs_systemd
@pytest.mark.daemon_process
def test_a_shims_connection_activates_the_daemon(box):
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as short,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices,
        activation(box, box.home.socket, NOTIFY_SOCKET=f"{short}/notify") as activator,
    ):
        notices.bind(f"{short}/notify")
        notices.settimeout(PATIENCE_S)
        inode = box.home.socket.stat().st_ino
        box.home.service.write_text(json.dumps({"home": str(box.home.folder)}))
        assert connect_if_running(box.home, {}) is None
        assert not is_locked(box.home)

        box.shim("--project", "demo").text("remember", content="Activated by a socket")
        assert box.pid == activator.pid
        assert notices.recv(100) == b"READY=1"
        assert stat.S_IMODE(box.home.socket.stat().st_mode) == 0o600

        activator.terminate()
        assert notices.recv(100) == b"STOPPING=1"
        assert activator.wait(PATIENCE_S) == 0
        assert box.home.socket.stat().st_ino == inode
        assert "ERROR" not in box.home.log.read_text()


@needs_systemd
@pytest.mark.daemon_process
def test_a_socket_that_clients_no_longer_reach_is_not_adopted(box):
    with activation(box, box.home.socket) as activator, socket.socket(socket.AF_UNIX) as trigger:
        moved = box.home.socket.rename(box.home.socket.with_suffix(".old"))
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(box.home.socket))
        trigger.connect(str(moved))
        connection = eventually(lambda: connect_if_running(box.home, {}))
        connection.close()
        assert connection.pid == activator.pid


def test_a_socket_that_was_replaced_is_taken_back(box):
    box.start()
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(aside := box.home.socket.with_suffix(".new")))
    aside.replace(box.home.socket)
    eventually(lambda: connect_if_running(box.home, {})).close()
