"""Ways to harm a sandbox, none of which needs root, and what must hold all the same."""

import os
import resource
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from memwell import MemwellError, wire
from tests.support.sandbox import BIN, PATIENCE_S

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs prlimit or /proc")

_META = {wire.VERSION_KEY: wire.MODERN_VERSION, wire.CAPABILITIES_KEY: {}}


def refusal(function, *arguments, **options):
    with pytest.raises(MemwellError) as raised:
        function(*arguments, **options)
    return raised.value


@contextmanager
def no_room(pid, beyond=0):
    """The process, and any that it starts, can write no file past so many bytes."""
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (beyond, before[1]))
    try:
        yield
    finally:
        if psutil.pid_exists(pid):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def bound_by_permissions(program):
    """Root gives up its right to ignore them."""
    rights = "-dac_override,-dac_read_search"
    dropping = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}"]
    return [*dropping * (os.getuid() == 0), BIN / program]


def run_bound(box, program, *arguments):
    command = [*bound_by_permissions(program), *arguments]
    return subprocess.run(command, env=box.env, capture_output=True, text=True, timeout=PATIENCE_S)


@contextmanager
def bare_socket(box):
    """Past the hellos. It reads nothing more unless the test does."""
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(PATIENCE_S)
        client.connect(str(box.home.socket))
        client.sendall(wire.encode({wire.HELLO: {"json": True, "tools": ["all", "local"]}}))
        assert client.recv(1000).endswith(b"\n")
        yield client


def request(id, tool, **arguments):
    params = {"name": tool, "arguments": arguments, "_meta": _META | {"progressToken": id}}
    return wire.encode({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})


@contextmanager
def capped(pid, megabytes, seconds):
    """Of growth at the peak, and of processor time, which a busy machine does not stretch."""

    def peak_mb():
        with open(f"/proc/{pid}/status") as status:
            return next(int(line.split()[1]) for line in status if "VmHWM" in line) >> 10

    def used_s():
        return sum(psutil.Process(pid).cpu_times()[:2])

    with open(f"/proc/{pid}/clear_refs", "w") as control:
        control.write("5")  # forget the peak so far
    memory, time = peak_mb(), used_s()
    yield
    assert peak_mb() - memory < megabytes
    assert used_s() - time < seconds
