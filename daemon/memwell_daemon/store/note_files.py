"""Which files hold each followed note, and so which clients know it without being told."""

import re
from typing import NamedTuple

import msgspec

from memwell_daemon.core.caller import Place
from memwell_daemon.store.database import Db, Value

IS_HELD_SQL = "EXISTS (SELECT 1 FROM note_files WHERE memory = r.memory)"
# A word by which a client's own name for itself gives its name in `memctl setup`. Editors that
# are built on another add that one's name, so the order counts.
_CLIENTS = {
    "claude-code": "claude-code",
    **{name: name for name in ("codex", "antigravity", "gemini", "cursor", "windsurf")},
    **{name: name for name in ("opencode", "cline", "roo", "kilo", "copilot", "vscode")},
    "visual-studio-code": "vscode",
}


class NoteFile(msgspec.Struct, frozen=True, array_like=True):
    """A row of the table, without its memory."""

    path: str
    name: str
    loaded_by: str = ""
    checkout: str | None = None
    repository: str | None = None
    is_followed: bool = False


class Audience(NamedTuple):
    """A client that is given memories unasked, and the folder where it works."""

    client: str
    checkout: str | None
    repository: str | None

    def sql(self) -> tuple[str, list[Value]]:
        """Writes the condition that `r` is neither loaded by it, nor only another worktree's."""
        condition = """coalesce((
            SELECT min(coalesce(repository = ? AND checkout != ?, 0)) = 0
                AND NOT max(instr(loaded_by, ?) AND coalesce(checkout = ?, 1))
            FROM note_files WHERE memory = r.memory), 1)"""
        return condition, [self.repository, self.checkout, f" {self.client} ", self.checkout]


def audience(name: str, place: Place | None) -> Audience:
    """Takes a hook's or an MCP client's name, such as `codex` or `codex-mcp-client`."""
    words = "-{}-".format("-".join(re.findall(r"[a-z]+", name.lower())))
    client = next((client for word, client in _CLIENTS.items() if f"-{word}-" in words), "other")
    if not place or place.machine:
        return Audience(client, None, None)
    return Audience(client, place.root, place.git_dir)


def holding(db: Db, memory: str) -> list[NoteFile]:
    rows = db.execute("SELECT * FROM note_files WHERE memory = ?", (memory,))
    return [NoteFile(*row[1:-1], bool(row[-1])) for row in rows]  # type: ignore[call-arg]


def hold(db: Db, memory: str, file: NoteFile) -> None:
    """Notes that a file has the memory. A followed file takes over from copies imported by hand."""
    held = holding(db, memory)
    if file in held or (not file.is_followed and any(other.is_followed for other in held)):
        return
    if file.is_followed:
        db.execute("DELETE FROM note_files WHERE memory = ? AND NOT is_followed", (memory,))
    row = memory, *msgspec.structs.astuple(file)
    db.execute("INSERT OR REPLACE INTO note_files VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def release(db: Db, memory: str, path: str | None = None) -> None:
    """Notes that a file, or else every file, has the memory no longer."""
    delete = "DELETE FROM note_files WHERE memory = ? AND coalesce(path = ?, 1)"
    db.execute(delete, (memory, path))
