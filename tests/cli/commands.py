"""Running `memctl` as scripts and people do."""

import json
import os
import pty
import subprocess
from contextlib import suppress

from tests.support.sandbox import BIN, PATIENCE_S


def text(box, *arguments, **options):
    done = box.memctl(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def result(box, *arguments, **options):
    return json.loads(text(box, *arguments, "--json", **options))


def error(box, *arguments, **options):
    done = box.memctl("--json", *arguments, **options)
    assert done.returncode != 0, done.stdout
    return json.loads(done.stdout)["error"]


def started(box, *arguments, env=None, **streams):
    return subprocess.Popen(
        [BIN / "memctl", *map(str, arguments)],
        cwd=box.user_home,
        env=box.env | (env or {}),
        **streams,
    )


def in_terminal(box, *arguments, typed=""):
    """Its exit status, and all that reached a terminal of 80 columns."""
    ours, its = pty.openpty()
    env = {"TERM": "xterm", "COLUMNS": "80"}
    process = started(box, *arguments, env=env, stdin=its, stdout=its, stderr=its)
    os.close(its)
    os.write(ours, typed.encode())
    shown = b""
    with suppress(OSError):  # Linux reports the other end's closing as an error
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    return process.wait(PATIENCE_S), shown.decode().replace("\r\n", "\n")
