"""What the caller's worktree says about a result."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from memwell_daemon.code import folders
from memwell_daemon.code.branches import TRUNKS
from memwell_daemon.code.worktrees import Worktrees
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Revision
from memwell_daemon.index import named_files
from memwell_daemon.projects.projects import GLOBAL
from memwell_daemon.search.hits import Hit
from memwell_daemon.search.ranking import Match, Result, sort
from memwell_daemon.store import changes
from memwell_daemon.store.database import Db
from memwell_daemon.text.entities.extraction import BULK_KINDS

IN_PLAY, STALE, IN_FOLDER, ELSEWHERE = 0.4, -0.2, 1.0, -0.1  # these only break ties
READ_CHARACTERS = 2000
# Folders that hold packages or their parts, and so name none themselves.
_COMMON = re.compile(r"src|libs?|apps?|packages|services|crates|modules|cmd|pkg|internal|tests?")


def weigh_files(db: Db, worktrees: Worktrees, caller: Caller, matches: list[Match]) -> None:
    """Lifts memories about the caller's folder and the files in play, and lowers stale ones."""

    @cache
    def in_play(project: int) -> dict[str, float]:
        root = folders.folder_of(db, caller, project)
        return worktrees.at(root).in_play() if root else {}

    project_of = {match.revision.seq: match.revision.project for match in matches}
    lifts: dict[int, float] = {}
    paths = defaultdict[int, list[str]](list)
    for seq, path in named_files.of(db, project_of):
        lifts[seq] = max(lifts.get(seq, 0), IN_PLAY * in_play(project_of[seq]).get(path, 0))
        paths[seq].append(path)
    for match in matches if lifts else ():
        match.candidate.credit("files", lifts.get(match.revision.seq, 0))
        match.candidate.credit("stale", STALE * match.hit.stale)
    if folder := caller.place and caller.place.folder:
        for match in matches:
            match.candidate.credit("folder", _belonging(folder, match, paths[match.revision.seq]))
    sort(matches)


def mark_branches(db: Db, worktrees: Worktrees, caller: Caller, results: Sequence[Result]) -> None:
    """Marks the notes that were written on another branch, which has not been merged."""
    notes = defaultdict[int, list[tuple[str, Result]]](list)
    unmarked = (*TRUNKS, caller.place and caller.place.branch)
    for result in results:
        fields = result.revision.fields
        if fields.branch and fields.branch not in unmarked and fields.kind not in BULK_KINDS:
            notes[result.revision.project].append((fields.branch, result))
    for project, own in notes.items():
        root = folders.folder_of(db, caller, project)
        fates = worktrees.at(root).branches.fates({branch for branch, _ in own}) if root else {}
        for branch, result in own:
            fate: str = fates.get(branch, "merged")
            if fate == "deleted" and changes.began_elsewhere(db, result.revision.memory):
                fate = "unknown"  # it may not have been fetched yet
            if fate != "merged":
                result.hit.review = [*result.hit.review, f"from {fate} branch {branch}"]


def is_from_apart(note: Revision, folder: str | None) -> bool:
    """Tells whether a note was written in a folder that is neither above nor below this one."""
    if not (folder and (own := note.fields.folder)) or note.project == GLOBAL:
        return False
    return not (f"{own}/".startswith(f"{folder}/") or folder.startswith(f"{own}/"))


def mark_folder(caller: Caller, note: Revision, hit: Hit) -> None:
    """Marks a note from another part of the repository, where "this package" is another."""
    if caller.place and is_from_apart(note, caller.place.folder):
        hit.review = [*hit.review, f"written in {note.fields.folder}"]


def _belonging(folder: str, result: Result, paths: Sequence[str]) -> float:
    """Scores a memory that names the folder or a file in it, and a little less one written there.

    Above the folder, each step towards the root counts half as much. One that was written in
    another folder, or names only files of others, is below 0.
    """
    parts, text = folder.split("/"), result.hit.text[:READ_CHARACTERS]
    weight, written_in = IN_FOLDER, f"{result.revision.fields.folder}/"
    for depth in range(len(parts), 0, -1):
        if not _COMMON.fullmatch(name := parts[depth - 1]):
            prefix = "/".join(parts[:depth]) + "/"
            is_named = re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text, re.I)
            if is_named or any(path.startswith(prefix) for path in paths):
                return weight
            if written_in.startswith(prefix):
                return weight * 0.75
            weight /= 2
    return ELSEWHERE if result.revision.fields.folder or any("/" in p for p in paths) else 0.0
