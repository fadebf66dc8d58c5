"""Runs `memwelld` as a real process, forked from one that has done its imports already."""

import gc
import importlib
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache


def memwelld(arguments, env, cwd):
    """As `subprocess.run` of it, with bytes for output."""
    out, err = os.pipe(), os.pipe()
    with open(out[0], "rb") as stdout, open(err[0], "rb") as stderr:
        with open(out[1], "wb"), open(err[1], "wb"):
            _, status = spawn(address(), arguments, env, cwd, [out[1], err[1]])
        with status:
            said = stdout.read(), stderr.read()
            return subprocess.CompletedProcess(arguments, int(status.readline()), *said)


def daemon(env, cwd):
    """As `memwelld --detach`, which would start a new Python."""
    read, write = os.pipe()
    with open(read, "rb") as stderr:
        with open(write, "wb"):
            spawn(address(), ["--in-background"], env, cwd, [write, write])[1].close()
        complaint = stderr.read()
    return subprocess.CompletedProcess([], int(bool(complaint)), b"", complaint)


def spawn(address, arguments, env, cwd, outputs):
    """Returns its pid, and a file that gives its exit status. Any process may call this."""
    with socket.socket(socket.AF_UNIX) as starter:
        starter.connect(address)
        request = json.dumps([arguments, env, cwd], default=os.fspath).encode()
        socket.send_fds(starter, [b"."], outputs)
        starter.sendall(request + b"\n")
        replies = starter.makefile("rb")
    return int(replies.readline()), replies


def address():
    """Starts the starter if need be. It ends with this process, when its input closes."""
    return _started()[1]


@cache
def _started():
    pipe = subprocess.PIPE
    command, env = [sys.executable, "-P", __file__], {"LANG": "C.UTF-8"}
    process = subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True)
    return process, process.stdout.readline().strip()


def _serve():
    """Returns a caller's connection in a new process, and None in this one at its end."""
    from memwell_daemon.runtime import footprint

    gc.disable()
    footprint.build_models_on_first_use()
    for module in ("main", "app", "transport.http.app"):
        importlib.import_module(f"memwell_daemon.{module}")
    gc.freeze()
    gc.enable()
    path = os.path.join(folder := tempfile.mkdtemp(prefix="memwell-starter-"), "socket")
    with socket.create_server(path, family=socket.AF_UNIX) as listening:
        print(path, flush=True)
        while sys.stdin not in select.select([listening, sys.stdin], [], [])[0]:
            caller, _ = listening.accept()
            if not (child := os.fork()):
                if os.fork():  # so that nothing need wait for it, and several can run at once
                    os._exit(0)
                return caller
            os.waitpid(child, 0)
            caller.close()
    os.unlink(path)
    os.rmdir(folder)
    return None


def _run_for(caller):
    _, outputs, *_ = socket.recv_fds(caller, 1, 2)
    with caller.makefile("rb") as requests:
        arguments, env, cwd = json.loads(requests.readline())
    if child := os.fork():
        for descriptor in (0, 1, 2, *outputs):
            os.close(descriptor)
        try:
            caller.sendall(b"%d\n" % child)
            caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        finally:
            os._exit(0)
    caller.close()
    if "--in-background" in arguments:
        os.setsid()
    for number, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), *outputs]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.environ.update(env)
    time.tzset()
    os.chdir(cwd)
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in env
    sys.argv = ["memwelld", *arguments]
    sys.modules["memwell_daemon.main"].main()


if __name__ == "__main__" and (caller := _serve()):
    _run_for(caller)
