"""Keeps one bug memory for each lint error, and archives it when no worktree has the error."""

import os
from collections import Counter
from pathlib import Path

from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Project, digest
from memwell_daemon.lint.linters import Error, Job
from memwell_daemon.memories import states, writes
from memwell_daemon.memories.arguments import Remember
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db

AUTHOR = "lint"
MAX_OPEN = 50  # for each linter and unit; one missing import can cause a thousand
MAX_MESSAGE = 2000


def record(db: Db, project: Project, root: Path, job: Job, errors: list[Error]) -> int:
    """Stores one run's errors, and returns how many there was no room for."""
    where = (str(root), f"{job.linter} {job.unit}")
    query = "SELECT key, path, line, memory FROM lint_errors WHERE root = ? AND unit = ?"
    known = {key: (path, line, memory) for key, path, line, memory in db.execute(query, where)}
    found, left_out = _by_key(job, errors), 0
    for key, (path, _, _) in list(known.items()):
        if key not in found and (job.covers is None or path in job.covers):
            del known[key]
            _close(db, "root = ? AND unit = ? AND key = ?", *where, key)
    for key, error in found.items():
        if key in known and (known[key][1] == error.line or _is_dismissed(db, known[key][2])):
            continue
        if key not in known and len(known) >= MAX_OPEN:
            left_out += 1
            continue
        known[key] = (error.path, error.line, _remember(db, project, job, key, error))
        insert = "INSERT OR REPLACE INTO lint_errors VALUES (?, ?, ?, ?, ?, ?)"
        db.execute(insert, (*where, key, *known[key]))
    return left_out


def paths_with_errors(db: Db, root: Path) -> set[str]:
    query = "SELECT DISTINCT path FROM lint_errors WHERE root = ?"
    return {path for (path,) in db.execute(query, (str(root),))}


def removed_roots(db: Db) -> list[str]:
    """Lists the worktrees that have errors on record, and no longer exist."""
    roots = db.execute("SELECT DISTINCT root FROM lint_errors")
    return [root for (root,) in roots if not os.path.isdir(root)]


def close_root(db: Db, root: str) -> None:
    """Closes all the errors of a worktree."""
    _close(db, "root = ?", root)


def close_project(db: Db, project: Project) -> None:
    """Archives a project's lint errors, since nothing will check them again."""
    condition = "(SELECT project FROM revisions r WHERE r.memory = lint_errors.memory) = ?"
    _close(db, condition, project.seq)


def _by_key(job: Job, errors: list[Error]) -> dict[str, Error]:
    """An error stays the same one when lines are added above it."""
    seen: Counter[tuple[str, str]] = Counter()
    keyed = {}
    for error in sorted(set(errors)):
        seen[error.path, error.message] += 1
        identity = f"{error.path}\0{error.message}\0{seen[error.path, error.message]}"
        keyed[f"lint:{digest(f'{job.linter} {identity}'.encode())[:6].hex()}"] = error
    return keyed


def _remember(db: Db, project: Project, job: Job, key: str, error: Error) -> str:
    stated = Remember(
        content=f"{job.linter} reports {error.path}:{error.line}: {error.message[:MAX_MESSAGE]}",
        kind="bug",
        key=key,
        tags=["lint", job.linter],
        files=[error.path],
        importance=2,
        expires_at="never",
    )
    draft = writes.draft(stated, Caller(AUTHOR))
    draft.fields.personal = True  # a new one only: its owner may have shared it
    return writes.remember(db, project, draft).revision.memory


def _is_dismissed(db: Db, memory: str) -> bool:
    revision = revisions.current(db, memory)
    return not revision or revision.state != "active"


def _close(db: Db, condition: str, *parameters: str | int) -> None:
    closed = db.execute(f"DELETE FROM lint_errors WHERE {condition} RETURNING memory", parameters)
    for (memory,) in closed.fetchall():
        is_open = db.execute("SELECT 1 FROM lint_errors WHERE memory = ? LIMIT 1", (memory,)).get
        if not is_open and (revision := revisions.current(db, str(memory))):
            states.archive(db, revision, AUTHOR)
