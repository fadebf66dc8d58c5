"""A held `flock` says who the daemon is. Only its holder touches the socket and the database."""

import fcntl
import os
import time
from pathlib import Path

from memwell.errors import MemwellError, unwritable

PATIENCE_S = 1.0  # a client that asks whether the lock is held takes it for an instant


class Lock:
    def __init__(self, path: Path) -> None:
        """Takes the lock. Raises: MemwellError."""
        self._path = path
        try:
            self._descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
            self._acquire()
            os.ftruncate(self._descriptor, 0)
            os.write(self._descriptor, str(os.getpid()).encode())
        except OSError as error:
            raise unwritable(path, error) from None

    def is_in_place(self) -> bool:
        """Tells whether the lock's file is still there. Without it, another daemon could start."""
        try:
            return os.path.samestat(os.fstat(self._descriptor), self._path.stat())
        except OSError:
            return False

    def release(self) -> None:
        """Lets go of the lock, as the end of the process does."""
        os.close(self._descriptor)

    def _acquire(self) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            try:
                return fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.01)
        holder = os.pread(self._descriptor, 20, 0).decode(errors="replace")
        message = f"A daemon (process {holder}) already holds {self._path.parent}."
        raise MemwellError("already_running", message, "Use it, or run `memctl stop`.")
