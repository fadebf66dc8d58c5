"""What a search makes of files: those that it is asked about, and those in play."""

from collections.abc import Mapping, Sequence

from memwell_daemon.code import folders
from memwell_daemon.index import named_files
from memwell_daemon.projects.projects import GLOBAL
from memwell_daemon.search.finding import Found
from memwell_daemon.store.database import EACH, Db, each, numbers
from memwell_daemon.text import references
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.replies.hits import Hit

# Like the other priors, these only break ties.
IN_PLAY = 0.4
STALE = -0.2


def about(db: Db, call: Call, projects: Sequence[int], files: Sequence[str]) -> list[int]:
    """The revisions that name these files or folders, or did before they were renamed."""
    asked = [None] if set(projects) <= {GLOBAL} else list(projects)  # its own may not exist yet
    roots = [root for seq in asked if (root := folders.folder_of(db, call.caller, seq))]
    paths: list[str] = []
    for file in files:
        path = references.reference(file).path
        inside = [folders.relative(root, path) for root in roots] or [folders.relative(None, path)]
        if not any(inside):
            raise folders.outside("files", file)
        paths += filter(None, inside)
    seqs = [seq for path in set(paths) for seq in named_files.about(db, path)]
    moved = call.services.anchors.moved_to(db, call.caller, projects, paths)
    query = f"SELECT json_group_array(seq) FROM revisions WHERE memory IN {EACH}"
    return seqs + numbers(db, query, each(moved))


def break_ties(db: Db, call: Call, found: Found, hits: Mapping[int, Hit]) -> None:
    """Memories about recently saved and uncommitted files rise, and stale ones sink."""
    lifts: dict[int, float] = {}
    in_play: dict[int, dict[str, float]] = {}
    for seq, path in named_files.of(db, found.revisions):
        if (project := found.revisions[seq].project) not in in_play:
            root = folders.folder_of(db, call.caller, project)
            in_play[project] = call.services.worktrees.at(root).in_play() if root else {}
        lifts[seq] = max(lifts.get(seq, 0), IN_PLAY * in_play[project].get(path, 0))
    if not lifts:
        return
    for candidate in found.ranked:
        shares = {"files": lifts.get(candidate.seq, 0), "stale": STALE * hits[candidate.seq].stale}
        candidate.shares |= shares
        candidate.score += sum(shares.values())
    found.ranked.sort(key=lambda candidate: candidate.score, reverse=True)
