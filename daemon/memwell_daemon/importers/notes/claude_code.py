"""The notes that Claude Code keeps for itself, in a folder for each repository."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memwell.errors import MemwellError
from memwell_daemon.importers.formats import columns
from memwell_daemon.importers.notes import places, rules
from memwell_daemon.importers.readers import markdown
from memwell_daemon.importers.readers.json_records import (
    Fields,
    Record,
    json_lines,
    mapping,
    string,
)
from memwell_daemon.importers.readers.lines import text_lines
from memwell_daemon.importers.rows import NotesRead, Read, Rejected, Row, Skipped
from memwell_daemon.importers.transcripts.locations import User
from memwell_daemon.store.note_files import NoteFile

CLIENT = "claude-code"
INDEX = "MEMORY.md"
LONGEST_SLUG = 200  # a longer one is cut there, and a hash is added
RECORDS_TO_TRY = 50

_KINDS = {"feedback": "preference", "user": "fact", "project": "fact", "reference": "fact"}
_POINTER = re.compile(r"\**\[[^\]]*\]\([^):]+\.md\).*")


def projects_folder(user: User) -> Path:
    return user.folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"


def folders_for(projects: Path, root: str) -> list[Path]:
    """Gives the memory folder of the project at `root`, which need not exist."""
    if len(slug := _slug(root)) <= LONGEST_SLUG:
        return [projects / slug / "memory"]
    named = projects.glob(f"{slug[:LONGEST_SLUG]}-*/memory")
    return [folder for folder in named if root_of(folder) == root]


def is_memory_folder(folder: Path) -> bool:
    return folder.name == "memory" and (_is_in_place(folder) or os.path.isfile(folder / INDEX))


def is_note(path: Path) -> bool:
    """Tells one of its memory files by the front matter, wherever it has been copied to."""
    if path.suffix.lower() != ".md" or not os.path.isfile(path):
        return False
    try:
        opening = [line for _, line in islice(text_lines(path), markdown.MAX_FRONT_LINES)]
    except (OSError, MemwellError):
        return False
    front, _ = markdown.front_matter(opening)
    return {"name", "description"} <= front.keys() and _label(front) in _KINDS


def root_of(folder: Path) -> str | None:
    """Finds the folder that a memory folder is about. Its name has lost every punctuation mark."""
    slug = folder.parent.name
    if not slug.startswith("-"):
        return None
    for transcript in folder.parent.glob("*.jsonl"):
        with suppress(OSError):
            for record in islice(json_lines(transcript), RECORDS_TO_TRY):
                cwd = string(record.fields.get("cwd")) if isinstance(record, Record) else ""
                if cwd and _slug(cwd)[:LONGEST_SLUG] == slug[:LONGEST_SLUG]:
                    return cwd
    return next(_spelt(slug, "/"), None)  # transcripts are deleted after a month, and notes stay


def files_in(folder: Path) -> list[NoteFile]:
    return [described(path) for path in places.texts_in(folder) if path.suffix == ".md"]


def described(path: Path) -> NoteFile:
    loaded_by = CLIENT if any(map(_is_in_place, path.parents)) else ""
    return places.described(path, f"Claude Code memory/{path.name}", loaded_by)


def rows(file: NoteFile) -> Iterator[Read]:
    """Yields a file's notes.

    A file with front matter is one note, and any other is read as rules are.
    """
    lines = rules.lines_of(file.path)
    front, start = markdown.front_matter(lines)
    label = _label(front)
    if label not in _KINDS or file.path.endswith(INDEX):
        for read in rules.rows(file):
            is_pointer = isinstance(read, Row) and _POINTER.fullmatch(read.arguments["content"])
            yield Skipped(0, "a line of the index") if is_pointer else read
        return
    unclosed: list[Rejected] = []
    numbered = rules.body(lines, start, unclosed)
    body = markdown.without_comments("\n".join(line.rstrip() for _, line in numbered)).strip()
    if text := body or string(front.get("description")):
        title = string(front.get("name") or front.get("description"))
        at = columns.written_at(mapping(front.get("metadata")) | front)
        note = rules.row(file, start + 1, text, title, at, kind=_KINDS[label])
        # It is known by its file, so an edit is its next revision.
        yield note._replace(identity=f"{CLIENT}:{'/'.join(Path(file.path).parts[-3:])}")
    yield unclosed[0] if unclosed else NotesRead(file.path)


def _label(front: Fields) -> str:
    return string(front.get("type") or mapping(front.get("metadata")).get("type"))


def _is_in_place(folder: Path) -> bool:
    """Or else it is a copy, which Claude Code does not load."""
    return folder.match("projects/-*/memory")


def _slug(path: str) -> str:
    """Claude Code counts in UTF-16, where a character outside the basic plane is two."""
    return re.sub(r"[^a-zA-Z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), path)


def _spelt(slug: str, folder: str) -> Iterator[str]:
    """Finds the folders at or below this one whose path has that slug."""
    if _slug(folder) == slug:
        yield folder
        return
    with suppress(OSError):
        for name in sorted(os.listdir(folder)):
            path = os.path.join(folder, name)
            if f"{slug}-".startswith(f"{_slug(path)}-") and os.path.isdir(path):
                yield from _spelt(slug, path)
