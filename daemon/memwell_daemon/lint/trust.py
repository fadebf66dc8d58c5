"""Where the user lets linters run.

Trust goes to one checkout and its worktrees, not to the project: any folder can join a project,
by naming its remote.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memwell_daemon.core.caller import Place
from memwell_daemon.core.records import Project
from memwell_daemon.projects import locations
from memwell_daemon.store.database import Db


class Trust(NamedTuple):
    project: Project
    command: str | None
    search_path: str | None


def grant(db: Db, where: Place, trust: Trust) -> None:
    row = (_location(where), trust.project.seq, trust.command, trust.search_path)
    db.execute("INSERT OR REPLACE INTO trusted VALUES (?, ?, ?, ?)", row)


def revoke(db: Db, project: Project) -> None:
    db.execute(
        """DELETE FROM trusted
        WHERE project IN (SELECT seq FROM projects WHERE ? IN (seq, merged_into))""",
        (project.seq,),
    )


def is_granted_anywhere(db: Db) -> bool:
    return db.execute("SELECT 1 FROM trusted LIMIT 1").get is not None


def of(db: Db, where: Place) -> Trust | None:
    """Gives the trust that the user has granted to this checkout, if any."""
    query = """SELECT coalesce(p.merged_into, p.seq), command, search_path
        FROM trusted JOIN projects p ON p.seq = project WHERE location = ?"""
    row, project = db.execute(query, (_location(where),)).get, locations.match(db, where)
    # Another repository may since have been put at that path.
    return Trust(project, *row[1:]) if row and project and project.seq == row[0] else None


def _location(where: Place) -> str:
    """A `.git` file can point at any repository, so the repository must point back."""
    if not where.git_dir:
        return where.root
    marker = os.path.join(where.root, ".git")
    pointers = [where.git_dir]
    for back in Path(where.git_dir).glob("worktrees/*/gitdir"):
        with suppress(OSError):
            pointers.append(os.path.realpath(back.parent / os.fsdecode(back.read_bytes()).strip()))
    return where.git_dir if marker in pointers else where.root
