"""Where things live. Every path follows from the home alone, so all clients agree on them."""

import os
import stat
import zlib
from pathlib import Path

from memwell.errors import MemwellError
from memwell.quick.call import usual_home

MAX_SOCKET_PATH_BYTES = 103  # macOS; Linux allows 107


class Home:
    """One memory's folder: its database, settings, logs and locks."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        chosen = folder or os.environ.get("MEMWELL_HOME") or usual_home() or _moved_home()
        self.folder = Path(chosen).expanduser().resolve()
        self.database = self.folder / "memory.db"
        self.config = self.folder / "config.toml"
        self.indexes = self.folder / "indexes"
        self.log = self.folder / "logs" / "memwelld.log"
        self.lock = self.folder / "daemon.lock"
        self.start_lock = self.folder / "start.lock"
        self.service = self.folder / "service.json"
        self.spool = self.folder / "spool"
        self.patrol = self.folder / "patrol"
        self.gate = self.folder / "gate"
        self.socket = self.folder / "daemon.sock"
        if len(name := os.fsencode(self.socket)) > MAX_SOCKET_PATH_BYTES:
            digest = f"{zlib.crc32(name):08x}{zlib.crc32(name[::-1]):08x}"
            self.socket = Path(f"/tmp/memwell-{os.getuid()}/{digest}.sock")

    def create(self) -> None:
        make_private_folder(self.folder)
        make_private_folder(self.socket.parent)


def make_private_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        found = folder.lstat()
        if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
            raise PermissionError(0, "it is not a folder that you own")
        if found.st_mode & 0o077:
            folder.chmod(found.st_mode & 0o700)
    except OSError as error:
        raise MemwellError(
            "bad_home",
            f"Cannot use {folder}: {error.strerror}.",
            "Set MEMWELL_HOME to a folder that you own and can write to.",
        ) from error


def model_folder() -> Path:
    """Gives the cache of models, shared by all homes."""
    if chosen := os.environ.get("MEMWELL_MODEL_DIR"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_cache_path("memwell") / "models"


def _moved_home() -> Path:
    import platformdirs  # costs more than the rest of the shim's start-up

    return platformdirs.user_data_path("memwell")
