"""Rule files such as CLAUDE.md, and the notes that agents keep for themselves."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from memwell.errors import MemwellError
from memwell_daemon.core.access import EVERY_PROJECT
from memwell_daemon.core.caller import Place
from memwell_daemon.importers.notes import claude_code, codex, places, rules
from memwell_daemon.importers.rows import NotesRead, Read, Rejected, Row, Skipped, Source
from memwell_daemon.importers.transcripts.conversations import place_of
from memwell_daemon.importers.transcripts.locations import User
from memwell_daemon.projects import locations
from memwell_daemon.store.note_files import NoteFile

NAME = rules.NAME

_DOT_RULES = re.compile(r"\.\w*rules(-\w+)?")  # as in .roorules-code
_ENDINGS = (".mdc", ".instructions.md", "global_rules.md")
_AGENTS_FOLDERS = (".claude", ".codex", ".gemini")


def recognises(path: Path) -> bool:
    if path.is_dir():
        return _is_agents_folder(path) or places.is_folder_of_rules(path) or _is_copy(path)
    return path.is_file() and (
        bool(rules.FILE_NAME.fullmatch(path.name) or _DOT_RULES.fullmatch(path.name))
        or is_notes(path)
        or claude_code.is_note(path)
    )


def is_notes(path: Path) -> bool:
    """Tells by its name and its place whether a file holds rules or an agent's notes."""
    if places.base_of(path) or path.name.lower().endswith(_ENDINGS):
        return True
    is_codexs = path.name in (codex.HANDBOOK, codex.SUMMARY) and codex.is_memory_folder(path.parent)
    return is_codexs or (path.suffix == ".md" and claude_code.is_memory_folder(path.parent))


def rows(source: Source) -> Iterator[Read]:
    path = Path(os.path.realpath(source.path.parent), source.path.name)
    is_filed = bool(source.project)
    if not path.is_dir():
        return ends_last(of_file(path, is_filed))
    if codex.is_memory_folder(path):
        return ends_last(of_files(_paths(codex.files_in(path)), is_filed))
    return ends_last(_of_folder(path, is_filed))


def rows_of_agents(source: Source) -> Iterator[Read]:
    """Reads the notes that Claude Code and Codex keep, each into the project that it is about."""
    user = User(source.path, source.environ or {})
    for folder in sorted(claude_code.projects_folder(user).glob("*/memory")):
        if claude_code.root_of(folder):
            yield from ends_last(_of_folder(folder, is_filed=False))
        else:
            yield Skipped(0, "notes about a folder that is gone")
    yield from ends_last(
        of_files(_paths(codex.files_in(codex.memories_folder(user))), is_filed=False)
    )


def of_files(paths: Iterable[Path], is_filed: bool) -> Iterator[Read]:
    """Yields the notes of these files. A file that cannot be read costs only itself."""
    for path in paths:
        try:
            for read in of_file(path, is_filed):
                if isinstance(read, Rejected):
                    read.file = str(path)
                yield read
        except OSError as error:
            yield Rejected(0, f"It cannot be read: {error.strerror}.", str(path))
        except MemwellError as error:
            yield Rejected(0, str(error), str(path))


def of_file(path: Path, is_filed: bool) -> Iterator[Read]:
    """Reads a file's notes, for the project that it is about unless they are filed elsewhere."""
    if path.name in (codex.HANDBOOK, codex.SUMMARY) and path.parent.name == "memories":
        for read in codex.rows(codex.described(path)):
            project: str | None = EVERY_PROJECT
            if isinstance(read, Row):
                project = read.place.root if read.place else "global"
            yield filed(read, None if is_filed else project, getattr(read, "place", None))
        return
    project, place = _home_of(path)
    is_claudes = path.name == claude_code.INDEX or claude_code.is_note(path)
    if is_claudes or claude_code.is_memory_folder(path.parent):
        reads = claude_code.rows(claude_code.described(path))
    else:
        own = (file for file in places.of_user(_user()) if os.path.samefile(file.path, path))
        reads = rules.rows(next(own, None) or places.in_project(path, place))
    for read in reads:
        yield filed(read, None if is_filed else project, place)


def ends_last(reads: Iterable[Read]) -> Iterator[Read]:
    """Holds back the files' ends, so that a note that has moved to a later file never goes."""
    ends = []
    for read in reads:
        if isinstance(read, NotesRead):
            ends.append(read)
        else:
            yield read
    yield from ends


def _of_folder(folder: Path, is_filed: bool) -> Iterator[Read]:
    yield from of_files(places.texts_in(folder), is_filed)
    project, place = _home_of(folder / "rule.md")
    yield filed(NotesRead(str(folder)), None if is_filed else project, place)


def _home_of(path: Path) -> tuple[str | None, Place | None]:
    """A file's project: its repository, the one that an agent's notes are about, or global."""
    folder = path.parent
    if claude_code.is_memory_folder(folder) and (root := claude_code.root_of(folder)):
        place = place_of(root)
        return place.root if place else "global", place
    is_own = any(os.path.realpath(f.path) == str(path.resolve()) for f in places.of_user(_user()))
    if is_own or (folder.name in _AGENTS_FOLDERS and folder.parent == Path.home()):
        return "global", None
    place = locations.place_at(folder)
    return (place.root, place) if place and place.git_dir else (None, None)


def filed(read: Read, project: str | None, place: Place | None) -> Read:
    """Sends a note, or a file's end, to a project. None is the import's own."""
    if isinstance(read, NotesRead):
        return NotesRead(read.path, project, place if project else None)
    if isinstance(read, Row) and project:
        return read._replace(arguments=read.arguments | {"project": project}, place=place)
    return read._replace(place=None) if isinstance(read, Row) else read


def _is_agents_folder(folder: Path) -> bool:
    return claude_code.is_memory_folder(folder) or codex.is_memory_folder(folder)


def _is_copy(folder: Path) -> bool:
    """Tells whether a folder of any name holds nothing but Claude Code's memory files."""
    paths = [path for path in folder.glob("[!.]*") if path.name != claude_code.INDEX]
    return bool(paths) and all(map(claude_code.is_note, paths))


def _paths(files: Iterable[NoteFile]) -> list[Path]:
    return [Path(file.path) for file in files]


def _user() -> User:
    return User(Path.home(), os.environ)
