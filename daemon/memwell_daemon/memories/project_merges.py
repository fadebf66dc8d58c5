"""Moving one project's memories into another."""

from memwell_daemon.core.records import Notice, Project
from memwell_daemon.memories import states
from memwell_daemon.projects import projects
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db


def merge_projects(db: Db, source: Project, target: Project, author: str) -> list[Notice]:
    """Merges one project into another.

    Where both hold a key, the later memory supersedes the earlier.
    """
    clashes: list[tuple[int, int]] = list(
        db.execute(
            """SELECT min(a.seq, b.seq), max(a.seq, b.seq)
            FROM revisions a JOIN revisions b USING (key)
            WHERE a.private_to IS b.private_to
              AND a.project = ? AND a.replaced_at IS NULL AND a.state = 'active'
              AND b.project = ? AND b.replaced_at IS NULL AND b.state = 'active'""",
            (source.seq, target.seq),
        )
    )
    projects.absorb(db, target, source, author)
    notices = []
    for clash in clashes:
        earlier, later = revisions.by_seq(db, clash)
        states.supersede(db, earlier.memory, later, author)
        message = f"{later.memory} supersedes {earlier.memory}, which had the same key."
        notices.append(Notice("key_clash", message, [later.memory, earlier.memory]))
    return notices
