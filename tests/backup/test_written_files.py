"""What a backup or an export leaves on the disk, and what it says of it."""

import errno
import fcntl
import os

import pytest

from memwell import MemwellError
from tests.cli.commands import text

FULL_SYNC = 51  # macOS's number for it


@pytest.fixture
def on_macos(monkeypatch):
    """Has each F_FULLFSYNC call a function with the file's inode."""
    real = fcntl.fcntl

    def install(sync):
        def control(descriptor, command, *rest):
            if command == FULL_SYNC:
                return sync(os.fstat(descriptor).st_ino)
            return real(descriptor, command, *rest)

        monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL_SYNC, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", control)

    return install


def failing(number):
    def sync(inode):
        raise OSError(number, os.strerror(number))

    return sync


@pytest.mark.parametrize("operation", ["backup", "export"])
def test_on_macos_the_file_and_its_folder_pass_the_drives_cache(
    machine, tmp_path, on_macos, operation
):
    store, synced = machine(), []
    on_macos(synced.append)
    store.call(operation, path=str(path := tmp_path / "copy"))
    assert synced[-2:] == [path.stat().st_ino, tmp_path.stat().st_ino]


def test_a_network_disk_needs_no_full_sync_but_a_failing_one_is_reported(
    machine, tmp_path, on_macos
):
    store = machine()
    on_macos(failing(errno.ENOTSUP))
    assert store.call("export", path=str(tmp_path / "a.jsonl"))["bytes"]
    on_macos(failing(errno.EIO))
    with pytest.raises(MemwellError, match="cannot be written"):
        store.call("export", path=str(tmp_path / "b.jsonl"))
    assert not (tmp_path / "b.jsonl").exists()


def test_an_export_says_when_its_name_promises_another_format(shared, memory, project):
    memory.remember("Gauges are read at dawn")
    path = shared.user_home / f"{project}.csv"
    done = shared.memctl("export", str(path), "--project", project)
    assert (done.returncode, f"{path.name} holds JSON Lines" in done.stderr) == (0, True)
    assert "already known" in text(shared, "import", path)
    for suffix, format in ((".jsonl", None), (".md", None), (".txt", "markdown")):
        asked = {"path": str(path.with_suffix(suffix)), "format": format, "project": project}
        assert not memory.call("export", asked).get("warnings")
