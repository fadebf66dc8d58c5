"""Outlines files in a helper process, which lasts while it is in use.

There, parsing holds up no write or search, and a grammar that crashes takes nothing with it.
"""

import logging
import subprocess
import sys
import threading
import time
from contextlib import suppress

import msgspec

from memwell_daemon.code.syntax import grammars
from memwell_daemon.code.syntax.fingerprints import Outline, outline

IDLE_S = 600
ATTEMPTS = 2  # the process may have been killed while it was idle

log = logging.getLogger(__name__)


class Outliner:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._used_at = 0.0
        self._is_closed = False

    def outline(self, path: str, source: bytes) -> Outline:
        """Outlines a file, as plain text if it cannot be parsed."""
        if grammars.language_of(path):
            with self._lock:
                self._used_at = time.monotonic()
                for _ in range(ATTEMPTS):
                    if self._is_closed:  # plain text would be stored as if it were the outline
                        raise RuntimeError("the parser has been closed")
                    with suppress(OSError, msgspec.DecodeError):
                        return self._ask(path, source)
                    self._end()
            log.warning("the parser failed on a file, which is compared as plain text")
        return outline("", source)

    def end_if_idle(self) -> None:
        if self._process and time.monotonic() - self._used_at > IDLE_S:
            with self._lock:
                self._end()

    def close(self) -> None:
        """Ends the helper process, without waiting for a file that it is parsing."""
        self._is_closed = True
        if process := self._process:
            process.kill()
        with self._lock:
            self._end()

    def _ask(self, path: str, source: bytes) -> Outline:
        pipe, command = subprocess.PIPE, [sys.executable, "-P", "-m", __name__]
        process = self._process = self._process or subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        assert process.stdin and process.stdout
        process.stdin.write(msgspec.json.encode((path[path.rfind(".") :], source)) + b"\n")
        process.stdin.flush()
        return msgspec.json.decode(process.stdout.readline(), type=Outline)

    def _end(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass


def main() -> None:
    """Outlines each file that it is sent. It ends with its input, and so with the daemon."""
    for line in sys.stdin.buffer:
        path, source = msgspec.json.decode(line, type=tuple[str, bytes])
        sys.stdout.buffer.write(msgspec.json.encode(outline(path, source)) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
