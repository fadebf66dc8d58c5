"""`memwelld`: runs the daemon, or works on its files without it."""

import argparse
import gc
import os
import resource
import subprocess
import sys
from contextlib import suppress

from memwell import __version__, wire
from memwell.connection import memwelld_command
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_daemon import offline
from memwell_daemon.core import settings
from memwell_daemon.runtime import footprint, logs
from memwell_daemon.runtime.lock import Lock

SWITCH_INTERVAL_S = 0.0005  # each SQLite call may wait this long to get the GIL back
DESCRIPTORS = 8192


def main() -> None:
    options = _parser().parse_args()
    os.umask(0o077)
    home = Home(options.home)
    try:
        if options.command:
            return offline.run(home, options)
        if options.detach:
            return _detach(home)
        _run(home, options.in_background)
    except MemwellError as error:
        is_for_a_program = options.detach or options.in_background or options.command
        sys.exit(wire.error_text(error) if is_for_a_program else f"memwelld: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="memwelld", description="Run Memwell's daemon.")
    parser.add_argument("--version", action="version", version=f"memwelld {__version__}")
    parser.add_argument("--home", metavar="DIR", help="the memory's folder (default: MEMWELL_HOME)")
    parser.add_argument("--detach", action="store_true", help="run in the background")
    parser.add_argument("--in-background", action="store_true", help=argparse.SUPPRESS)
    offline.add_commands(parser)
    return parser


def _detach(home: Home) -> None:
    """Starts the daemon as a new program: after a bare fork, macOS's system libraries crash."""
    settings.load(home.config)  # so that a mistake there shows in the exit status
    home.create()
    command = [*memwelld_command(home), "--in-background"]
    subprocess.Popen(command, start_new_session=True)
    os._exit(0)


def _run(home: Home, is_detached: bool) -> None:
    chosen = settings.load(home.config)
    home.create()
    os.chdir("/")  # so that it keeps no one's folder in use
    lock = Lock(home.lock)
    logs.start(home.log, chosen.log)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    _allow_descriptors()
    footprint.keep_heaps_small()
    gc.disable()  # for a quicker start; `until_signalled` turns it on again
    from memwell_daemon import app  # slow, and so only with the lock held
    from memwell_daemon.transport import server

    on_ready = _close_pipes if is_detached else lambda: None
    app.serve(home, chosen, lock, lambda: server.until_signalled(on_ready))
    os._exit(0)  # a model may still be loading, and cannot be interrupted


def _allow_descriptors() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        most = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(DESCRIPTORS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))


def _close_pipes() -> None:
    """Tells whoever started the daemon that it is ready."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
