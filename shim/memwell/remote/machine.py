"""What tells this machine, and the agent on it, from the others that use the same daemon."""

import os
import socket
import zlib
from contextlib import suppress

from memwell.errors import MemwellError
from memwell.launchers import LAUNCHERS
from memwell.paths import Home


def identity(home: Home) -> str:
    """Gives this machine's id.

    It is random, since host names change and repeat. Only a home that cannot be written uses one.
    """
    path = home.folder / "machine"
    with suppress(OSError, MemwellError):
        if not path.exists():
            home.create()
            draft = path.with_name(f"machine.{os.urandom(4).hex()}")
            draft.write_bytes(os.urandom(8))
            with suppress(OSError):  # another client may have been quicker
                os.link(draft, path)
            draft.unlink()
        return path.read_bytes()[:16].hex()
    return _short(socket.gethostname())


def host() -> str:
    """Names the agent that started this process.

    Its shim and its hooks all come to the same answer.
    """
    pid, started = os.getppid(), ""
    with suppress(OSError, ValueError, IndexError):
        while True:
            name, parent, started = _process(pid)
            if name not in LAUNCHERS or parent < 1:
                break
            pid = parent
    # Containers made from one image have the same home, and often the same pids.
    return f"{pid}-{_short(socket.gethostname() + started)}"


def _process(pid: int) -> tuple[str, int, str]:
    """Its name, its parent, and when it began."""
    if os.path.exists("/proc/self/stat"):
        with open(f"/proc/{pid}/stat", errors="replace") as file:
            head, _, tail = file.read().rpartition(")")
        return head.partition("(")[2], int(tail.split()[1]), tail.split()[19]
    import subprocess

    command = ["/bin/ps", "-o", "ppid=,ucomm=", "-p", str(pid)]
    listed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    parent, name = os.fsdecode(listed.stdout).split(maxsplit=1)
    return name.strip(), int(parent), ""


def _short(text: str) -> str:
    return f"{zlib.crc32(os.fsencode(text)):08x}"
