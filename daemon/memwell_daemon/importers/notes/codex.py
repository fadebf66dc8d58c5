"""The notes that Codex keeps for itself: a handbook of every project, and a summary of the user."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from memwell_daemon.core.caller import Place
from memwell_daemon.importers.notes import places, rules
from memwell_daemon.importers.rows import NotesRead, Read, Row
from memwell_daemon.importers.transcripts.conversations import place_of
from memwell_daemon.importers.transcripts.locations import User
from memwell_daemon.store.note_files import NoteFile

CLIENT = "codex"
HANDBOOK, SUMMARY = "MEMORY.md", "memory_summary.md"

_GROUP = "# Task Group:"
_FOLDER = re.compile(r"applies_to:.*?cwd=`?(/.*?)`?(?:;|, | and | plus | \(|$)")
# The other sections are Codex's own index, and pointers to its sessions.
_KINDS = {
    "user profile": "fact",
    "user preferences": "preference",
    "general tips": "pattern",
    "reusable knowledge": "fact",
    "failures and how to do differently": "pattern",
}
_CITATIONS = re.compile(r"(?: ?\[(?:Task \d+|ad-hoc note)\]){1,50}$")


def memories_folder(user: User) -> Path:
    return user.folder("CODEX_HOME", ".codex") / "memories"


def is_memory_folder(folder: Path) -> bool:
    is_filed = folder.parent.name == ".codex" or (folder / SUMMARY).is_file()
    return folder.name == "memories" and is_filed


def files_in(folder: Path, *names: str) -> list[NoteFile]:
    paths = (folder / name for name in names or (HANDBOOK, SUMMARY))
    return [described(path) for path in paths if os.path.isfile(path)]


def described(path: Path) -> NoteFile:
    return places.described(path, f"Codex memories/{path.name}", CLIENT)


def rows(
    file: NoteFile, is_wanted: Callable[[Place | None], bool] = lambda _: True
) -> Iterator[Read]:
    """Yields the notes about the folders that are wanted. Each row has its folder's place."""
    numbered = list(enumerate(rules.lines_of(file.path), 1))
    starts = [at for at, (_, line) in enumerate(numbered) if line.startswith(_GROUP)]
    for start, stop in pairwise([0, *starts, len(numbered)]):
        group = numbered[start:stop]
        folder = next((found[1] for _, line in group if (found := _FOLDER.match(line))), None)
        if not folder and not file.path.endswith(SUMMARY):
            continue  # it may be about any project, even one that is not to be followed
        if is_wanted(place := place_of(folder)):
            yield from (row._replace(place=place) for row in _of_group(file, group))
    yield NotesRead(file.path)


def _of_group(file: NoteFile, group: list[tuple[int, str]]) -> Iterator[Row]:
    for line, headings, *texts in rules.statements(group, rules.cleaned(group)):
        if headings and (kind := _KINDS.get(headings[-1].lower())):
            title = headings[0].removeprefix("Task Group:")
            text, written = (_CITATIONS.sub("", each) for each in texts)
            yield rules.row(file, line, text, title, written=written, kind=kind)
