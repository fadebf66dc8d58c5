"""What the caller's worktree says about a result."""

from functools import cache

from memwell_daemon.code import folders
from memwell_daemon.code.worktrees import Worktrees
from memwell_daemon.core.caller import Caller
from memwell_daemon.index import named_files
from memwell_daemon.search.ranking import Match, sort
from memwell_daemon.store.database import Db

IN_PLAY, STALE = 0.4, -0.2  # these only break ties


def weigh_files(db: Db, worktrees: Worktrees, caller: Caller, matches: list[Match]) -> None:
    """Lifts memories about recently saved and uncommitted files, and lowers stale ones."""

    @cache
    def in_play(project: int) -> dict[str, float]:
        root = folders.folder_of(db, caller, project)
        return worktrees.at(root).in_play() if root else {}

    project_of = {match.revision.seq: match.revision.project for match in matches}
    lifts: dict[int, float] = {}
    for seq, path in named_files.of(db, project_of):
        lifts[seq] = max(lifts.get(seq, 0), IN_PLAY * in_play(project_of[seq]).get(path, 0))
    for match in matches if lifts else ():
        match.candidate.credit("files", lifts.get(match.revision.seq, 0))
        match.candidate.credit("stale", STALE * match.hit.stale)
    sort(matches)
