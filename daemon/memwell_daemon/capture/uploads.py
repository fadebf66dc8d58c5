"""The transcripts that other machines send, kept for the follower to read.

They are raw, secrets included, and can only be redacted once they are parsed. So they are sealed.
Each is a cache of the sender's file: what is dropped here is sent again.
"""

import hashlib
import os
import shutil
import threading
import time
from pathlib import Path
from typing import NamedTuple

from memwell.errors import MemwellError, too_large
from memwell.paths import make_private_folder
from memwell_daemon.importers.readers import lines

MAX_FILE_BYTES = 1 << 30
MAX_TOTAL_BYTES = 2 << 30
MAX_FILES = 256
IDLE_S = 2 * 3600


class Held(NamedTuple):
    size: int
    digest: str  # SHA-256, by which the sender sees whether its file still begins so


class _Upload:
    def __init__(self, path: Path) -> None:
        self.file = path.with_name(f"{path.name}.part")  # until it has been whole once
        self.key = lines.new_key()
        self.seal = lines.cipher(self.key)
        self.hash = hashlib.sha256()
        self.size = 0
        self.used_at = time.monotonic()


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._uploads: dict[Path, _Upload] = {}
        self._lock = threading.RLock()
        self.clear()  # the keys went with the last daemon

    def path_of(self, session: str, name: str) -> Path:
        """Places an upload under its own name, by which some conversations are known."""
        kept = "".join(c if c.isascii() and (c.isalnum() or c in "-.") else "_" for c in name)
        return self._folder / session / (kept.strip(".")[-120:] or "transcript")

    def among_them(self, path: str | None) -> Path | None:
        return Path(path) if path and Path(path).parent.parent == self._folder else None

    def held(self, path: Path) -> Held:
        with self._lock:
            upload = self._uploads.get(path)
            return Held(upload.size, upload.hash.hexdigest()) if upload else Held(0, "")

    def add(self, path: Path, offset: int, data: bytes, changed_at: int | None) -> bool:
        """Stores a piece, if it begins or continues the file. The last one has its time."""
        if offset + len(data) > MAX_FILE_BYTES:
            raise too_large("transcript", "1 GiB", "Copy it over, and `memctl import` it there.")
        with self._lock:
            if offset not in (0, self.held(path).size):
                return False
            try:
                upload = self._uploads[path] if offset else self._begin(path)
                self._append(upload, data)
                if changed_at is not None:
                    self._complete(upload, path, changed_at)
            except OSError as error:
                self._drop(path)
                message = f"The daemon cannot keep the transcript: {error.strerror}."
                raise MemwellError("storage", message, "Free some of its disk.") from None
            self._make_room()
            return True

    def tidy(self) -> None:
        with self._lock:
            for path, upload in list(self._uploads.items()):
                if time.monotonic() - upload.used_at > IDLE_S:
                    self._drop(path)

    def clear(self) -> None:
        with self._lock:
            for path in list(self._uploads):
                self._drop(path)
            shutil.rmtree(self._folder, ignore_errors=True)

    def _begin(self, path: Path) -> _Upload:
        for other in [other for other in self._uploads if other.parent == path.parent]:
            self._drop(other)
        make_private_folder(self._folder)
        make_private_folder(path.parent)
        return self._uploads.setdefault(path, _Upload(path))

    def _append(self, upload: _Upload, data: bytes) -> None:
        flags = os.O_CREAT | os.O_WRONLY | os.O_APPEND
        with os.fdopen(os.open(upload.file, flags, 0o600), "ab") as file:
            file.write(upload.seal(data))
        upload.hash.update(data)
        upload.size += len(data)
        upload.used_at = time.monotonic()

    def _complete(self, upload: _Upload, path: Path, changed_at: int) -> None:
        at = min(changed_at * 1_000_000, time.time_ns())  # the sender's clock may be ahead
        os.utime(upload.file, ns=(at, at))
        lines.keys[path] = upload.key
        upload.file = upload.file.rename(path)

    def _make_room(self) -> None:
        for path in sorted(self._uploads, key=lambda path: self._uploads[path].used_at):
            total = sum(upload.size for upload in self._uploads.values())
            if total <= MAX_TOTAL_BYTES and len(self._uploads) <= MAX_FILES:
                return
            self._drop(path)

    def _drop(self, path: Path) -> None:
        shutil.rmtree(path.parent, ignore_errors=True)
        self._uploads.pop(path, None)
        lines.keys.pop(path, None)
