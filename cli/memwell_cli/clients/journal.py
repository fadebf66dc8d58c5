"""Backups of the clients' files, and the record of how each was before Memwell first came."""

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from memwell.paths import Home
from memwell_cli import files


class Journal:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.folder = home.folder / "setup"
        self._index = self.folder / "originals.json"
        try:
            kept = json.loads(self._index.read_bytes())
            originals, made = dict(kept["files"]), list(kept["folders"])
        except (OSError, ValueError, LookupError, TypeError):
            originals, made = {}, []
        self._originals: dict[str, str | None] = originals  # a backup's name; None if Memwell's own
        self._made_folders: list[str] = made

    def knows(self, path: Path) -> bool:
        return os.path.realpath(path) in self._originals

    def made(self, path: Path) -> bool:
        real = os.path.realpath(path)
        return real in self._made_folders or self._originals.get(real, "") is None

    def original(self, path: Path) -> bytes | None:
        """Returns a file as it was before set-up.

        Empty for a file that Memwell made, and None where it is not known.
        """
        if self.made(path):
            return b""
        name = self._originals.get(os.path.realpath(path))
        return files.read(self.folder / name) if name else None

    def back_up(self, path: Path, data: bytes) -> Path:
        self._home.create()
        digest = zlib.crc32(os.fsencode(path) + data)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{digest:08x}-{path.name}"
        files.replace(self.folder / name, data)
        return self.folder / name

    def note_original(self, path: Path, backup: Path | None) -> None:
        real = Path(os.path.realpath(path))
        self._originals[str(real)] = backup.name if backup else None
        self._made_folders += [str(folder) for folder in real.parents if not folder.exists()]
        self._save()

    def forget(self, path: Path) -> None:
        """Drops a file's record, and deletes the folders that were made for it, once they are
        empty.
        """
        self._originals.pop(os.path.realpath(path), None)
        for folder in sorted(set(self._made_folders), reverse=True):
            with suppress(OSError):
                os.rmdir(folder)
        self._made_folders = [folder for folder in self._made_folders if os.path.exists(folder)]
        self._save()

    def _save(self) -> None:
        self._home.create()
        kept = {"files": self._originals, "folders": self._made_folders}
        files.replace(self._index, json.dumps(kept, indent=2).encode())
