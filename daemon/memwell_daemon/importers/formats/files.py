"""Source files, Markdown and text: one file, or all that a folder holds and does not ignore.

They become chunks, which are searched but never briefed. A folder's rule files become notes.
"""

import os
import posixpath
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memwell import place
from memwell_daemon.code.history import History
from memwell_daemon.code.sources import MAX_BYTES, read
from memwell_daemon.code.syntax.grammars import language_of
from memwell_daemon.code.tree import Tree
from memwell_daemon.core.records import CHUNK, digest
from memwell_daemon.importers.formats import chunks, columns, conversion, instructions, jsonl
from memwell_daemon.importers.notes import places
from memwell_daemon.importers.readers import markdown
from memwell_daemon.importers.readers.lines import numbered_lines
from memwell_daemon.importers.rows import Complete, NotesRead, Read, Row, Skipped, Source
from memwell_daemon.text import project_names
from memwell_daemon.text.redaction import kinds_left_out, redact_document
from memwell_daemon.text.times import iso

NAME = "files"
MINIFIED_LINE_BYTES = 500  # on average

_UNPARSED = """.c .h .cc .cpp .hpp .cs .m .rb .php .scala .dart .ex .exs .lua .zig .sh .sql .proto
    .graphql .vue .tf"""
_SUFFIXES = (*chunks.PROSE, *_UNPARSED.split())


class Origin(NamedTuple):
    path: Path  # what is imported
    root: Path  # of its repository; else the folder that it is or lies in
    project: str | None  # None: the import's own
    prefix: str = ""  # goes before each path, where the files are not the project's own
    namespace: str = ""  # keeps two such folders of one name apart


def recognises(path: Path) -> bool:
    if path.is_file() and path.suffix.lower() == ".txt":  # JSON Lines are often saved so
        _, line = next(numbered_lines(path), (0, None))
        is_lines = line and line.startswith(b"{") and line.endswith(b"}")
        return not (is_lines and jsonl.recognises(path))
    return path.is_dir() or is_wanted(path.name)


def rows(source: Source) -> Iterator[Read]:
    origin = origin_of(source)
    inside, is_folder = str(origin.path.relative_to(origin.root)), origin.path.is_dir()
    if is_folder:
        start = "" if inside == "." else f"{inside}/"
        paths, unreadable = _listed(origin, start)
        yield from [Skipped(0, "unreadable folder")] * unreadable
    else:
        start, paths = f"{inside}::", [inside]
        origin.path.open("rb").close()  # the one file that was asked for must be readable
    history = History(origin.root, inside, filter(is_wanted, paths) if is_folder else paths)
    # Another project's rules stay chunks, unless this one has no folder with rules of its own.
    notes, takes_rules = [], not (origin.namespace and source.folder)
    for done, path in enumerate(paths):
        source.progress(done / len(paths))
        if is_folder and takes_rules and _is_notes(origin, path):
            notes.append(origin.root / path)
        elif is_folder and not is_wanted(path):
            yield Skipped(0, "neither source code nor text")
        else:
            yield from _of_file(origin, path, history)
    for read_note in instructions.ends_last(instructions.of_files(notes, is_filed=True)):
        yield instructions.filed(read_note, origin.project, None)
    if is_folder:
        yield instructions.filed(NotesRead(str(origin.path)), origin.project, None)
    yield Complete(_key(origin, start), origin.project)


def _listed(origin: Origin, start: str) -> tuple[list[str], int]:
    tree = Tree(origin.root, sys.maxsize)
    tree.refresh()
    if start in tree.folders():
        return sorted(path for path in tree.files() if path.startswith(start)), tree.unreadable
    tree = Tree(origin.path, sys.maxsize)  # it is ignored, but was asked for by name
    tree.refresh()
    return sorted(start + path for path in tree.files()), tree.unreadable


def _of_file(origin: Origin, path: str, history: History) -> Iterator[Read]:
    source, is_prose = read(origin.root, path), path.lower().endswith(chunks.PROSE)
    if not source or source.text is None:
        is_huge = source and source.size > MAX_BYTES
        yield Skipped(0, "over 1 MiB" if is_huge else "binary" if source else "unreadable")
        return
    if not is_prose and len(source.text) > MINIFIED_LINE_BYTES * (source.text.count(b"\n") + 4):
        yield Skipped(0, "minified")
        return
    shown, seen = origin.prefix + path, Counter[str]()
    clean = redact_document(source.text.decode()).encode()
    pieces = list(chunks.split(path, clean))
    # Documents gather old sections, as a changelog does. For code it is not worth the time.
    stated = _stated_time(source.text) if is_prose else None
    written = history.lines(path) if is_prose and len(pieces) > 1 and not stated else {}
    changed = stated or history.changed_at(path)
    for chunk in pieces:
        lines = filter(None, map(str.strip, chunk.text.split("\n")))
        seen[chunk.name] += 1
        title = "::".join(filter(None, [shown, chunk.name]))
        key = _key(origin, f"{path}::{chunk.name}#{seen[chunk.name]}")
        arguments = {
            "content": chunk.text,
            "kind": CHUNK,
            "project": origin.project,
            "key": conversion.short_key(key),
            "title": title[-conversion.MAX_NAME :],
            "tags": ["doc" if is_prose else "code"],
            "files": [shown],
            "metadata": {"lines": f"{chunk.first}-{chunk.last}"},
            "observed_at": iso(max(written.get(line, changed) for line in lines)),
            "importance": 1,
        }
        secrets = kinds_left_out(chunk.text) if clean != source.text else []
        yield Row(chunk.first, key, arguments, shown, secrets=secrets, replaces=True)


def _stated_time(text: bytes) -> int | None:
    opening = text.decode().split("\n", markdown.MAX_FRONT_LINES)
    return columns.written_at(markdown.front_matter(opening)[0])


def _is_notes(origin: Origin, path: str) -> bool:
    file = origin.root / path
    if not instructions.is_notes(file):
        return False
    return (
        places.is_own_text(origin.root, file)
        and file.is_file()
        and file.stat().st_size <= MAX_BYTES
    )


def is_wanted(path: str) -> bool:
    return bool(language_of(path)) or posixpath.splitext(path)[1].lower() in _SUFFIXES


def _key(origin: Origin, rest: str) -> str:
    return f"file{origin.namespace}:{rest}"


def origin_of(source: Source) -> Origin:
    """Works out a path's project, and from where its files' paths are counted."""
    path = Path(os.path.realpath(source.path))
    folder = path if path.is_dir() else path.parent
    where = place.describe(folder) or {}
    root, is_repository = Path(where.get("root") or folder), bool(where.get("git_dir"))
    if source.folder and path.is_relative_to(source.folder) and not is_repository:
        return Origin(path, source.folder, None)
    if not source.project and where and (is_repository or path.is_dir()):
        return Origin(path, root, str(root))
    is_namesake = is_repository and project_names.bare(source.project or "") == project_names.bare(
        root.name
    )
    if root == source.folder or (is_namesake and not source.folder):
        return Origin(path, root, None)
    prefix = f"{root.name}/" if is_repository or path.is_dir() else ""
    return Origin(path, root, None, prefix, f"@{digest(os.fsencode(root))[:4].hex()}")
