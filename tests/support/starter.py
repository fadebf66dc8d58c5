"""Runs `memwelld` as a real process, forked from one that has done its imports already."""

import gc
import importlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache
from pathlib import Path

_asking = threading.Lock()


def memwelld(arguments, env, cwd):
    """As `subprocess.run` of it, with bytes for output."""
    with tempfile.TemporaryDirectory() as folder:
        pipes = [Path(folder, name) for name in ("stdout", "stderr", "status")]
        readers = []
        for pipe in pipes:
            os.mkfifo(pipe)
            readers.append(open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb"))  # noqa: SIM115
            os.set_blocking(readers[-1].fileno(), True)
        with _asking:
            asked = json.dumps([arguments, env, cwd, pipes], default=os.fspath)
            print(asked, file=_starter().stdin, flush=True)
            assert _starter().stdout.readline(), "the starter has ended"
    out, err, status = map(_drained, readers)
    return subprocess.CompletedProcess(arguments, int(status), out, err)


def _drained(reader):
    with reader:
        return reader.read()


@cache
def _starter():
    """It ends with this process, when its input closes."""
    pipe = subprocess.PIPE
    command, env = [sys.executable, "-P", __file__], {"LANG": "C.UTF-8"}
    return subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True)


def _serve():
    from memwell_daemon.runtime import footprint

    gc.disable()
    footprint.build_models_on_first_use()
    for module in ("main", "transport.serving", "transport.http.app"):
        importlib.import_module(f"memwell_daemon.{module}")
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        arguments, env, cwd, pipes = json.loads(line)
        writers = [os.open(pipe, os.O_WRONLY) for pipe in pipes]
        if not (child := os.fork()):
            if not os.fork():  # so that nothing need wait for it, and several can run at once
                _report_on(arguments, env, cwd, *writers)
            os._exit(0)
        os.waitpid(child, 0)
        for writer in writers:
            os.close(writer)
        print(flush=True)


def _report_on(arguments, env, cwd, out, err, status):
    for number, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), out, err]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    if child := os.fork():
        os.write(status, b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        return
    os.close(status)
    os.environ.update(env)
    time.tzset()
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in env
    os.chdir(cwd)
    sys.argv = ["memwelld", *arguments]
    sys.exit(sys.modules["memwell_daemon.main"].main())


if __name__ == "__main__":
    _serve()
