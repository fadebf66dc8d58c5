"""Reads a file of rules: each list item or paragraph is a note, titled by its headings."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memwell_daemon.core.records import TO_BE_DONE
from memwell_daemon.importers.formats import columns, conversion
from memwell_daemon.importers.notes import places
from memwell_daemon.importers.readers import markdown
from memwell_daemon.importers.readers.lines import text_lines
from memwell_daemon.importers.rows import NotesRead, Read, Rejected, Row, Skipped
from memwell_daemon.store.note_files import NoteFile
from memwell_daemon.text import kinds, terms
from memwell_daemon.text.redaction import kinds_left_out, redact_document
from memwell_daemon.text.times import iso, now_ms

NAME = "instructions"
FILE_NAME = re.compile(r"(claude|agents|gemini)(\.\w+)?\.md|copilot-instructions\.md", re.I)
MOST_GLOBS = 64

_OWN_BLOCK = "<!-- memwell:start -->", "<!-- memwell:end -->"
_POINTER = re.compile(r"(@\S+\s*)+")
_INCLUDE = re.compile(r"(?<!\S)@([\w./~-]+\.mdc?)\b")
_GLOBS = ("globs", "paths", "applyTo")  # Cursor and Windsurf; Claude Code and Cline; Copilot
_GLOB = re.compile(r"""(?:\{[^{}]*\}|[^,{}\s"'])(?:\{[^{}]*\}|[^,{}"'])*""")
_EVERY_FILE = ("*", "**", "**/*")
_INVISIBLE = re.compile(
    "[\u00ad\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)


class Rule(NamedTuple):
    line: int
    headings: list[str]
    text: str
    written: str  # with its comments and secrets, by which an earlier release knew it


def rows(file: NoteFile) -> Iterator[Read]:
    """Yields a file's notes, and then word that there are no others, if all of it was read."""
    lines = lines_of(file.path)
    front, start = markdown.front_matter(lines)
    unclosed: list[Rejected] = []
    files, at = _globs(front) or _folder(file), columns.written_at(front)
    numbered = body(lines, start, unclosed)
    clean, written_headings = cleaned(numbered), dict(markdown.bare_headings(numbered))
    for line, heading in markdown.bare_headings(clean):
        if kinds.infer_kind(heading) in markdown.RULINGS:  # as in "# Never push to main"
            yield row(file, line, heading, "", at, written_headings.get(line), files=files)
    for line, headings, text, written in statements(numbered, clean):
        if _POINTER.fullmatch(text):
            yield Skipped(line, "the name of another file, which can be imported too")
        else:
            title = " › ".join(heading for heading in headings if not FILE_NAME.fullmatch(heading))
            yield row(file, line, text, title, at, written, files=files)
    yield unclosed[0] if unclosed else NotesRead(file.path)


def cleaned(numbered: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
    """Gives the lines without their secrets, and the comments that open within them."""
    whole = redact_document(markdown.without_comments("\n".join(line for _, line in numbered)))
    return [
        (number, line if line == written or line.strip("-*+ \t") else "")  # no bullet on its own
        for (number, written), line in zip(numbered, whole.split("\n"), strict=False)
    ]


def statements(
    numbered: Sequence[tuple[int, str]], clean: Sequence[tuple[int, str]]
) -> Iterator[Rule]:
    """Cuts cleaned lines into rules, each with the text that the file has for it."""
    as_written = () if clean == numbered else markdown.statements(numbered)
    written = {line: text for line, _, text in as_written}
    for line, headings, text in markdown.statements(clean):
        yield Rule(line, headings, text, written.get(line, text))


def row(
    file: NoteFile,
    line: int,
    text: str,
    title: str,
    at: int | None = None,
    written: str | None = None,
    **more: Any,
) -> Row:
    """Makes a note of a text in a file. `at` is the time that the file states, if any."""
    formerly = identity(written) if written and written != text else None
    own, text = identity(text), _INVISIBLE.sub("", text)
    arguments = conversion.given(
        content=text,
        title=conversion.title(_INVISIBLE.sub("", title)),
        tags=[NAME],
        observed_at=iso(at or min(os.stat(file.path).st_mtime_ns // 10**6, now_ms())),
        **more | {"kind": more.get("kind") or _kind(text)},
    )
    secrets = kinds_left_out(text) if formerly else []
    return Row(line, own, arguments, file.path, secrets=secrets, noted_in=file, formerly=formerly)


def identity(text: str) -> str:
    """Gives a rule's identity.

    A rule is known by its words, so it is one memory in however many files.
    """
    return f"{NAME}:{conversion.fingerprint(text)}"


def wording(text: str) -> str:
    """Gives what rules share if they differ only in case, punctuation and emphasis."""
    folded = terms.normalise(text).casefold()
    marks = (c for c in set(folded) if unicodedata.category(c)[0] == "P" and c != "#")  # as in C#
    bare = folded.translate(dict.fromkeys(map(ord, [*marks, "`"]), " "))
    return f"{NAME}-wording:{conversion.fingerprint(bare)}"


def lines_of(path: str) -> list[str]:
    return [line for _, line in text_lines(Path(path))]


def included(file: NoteFile) -> set[str]:
    """Lists the files that this one has its clients load too, with `@path`."""
    names = (name for line in lines_of(file.path) for name in _INCLUDE.findall(line))
    folder = os.path.dirname(file.path)
    return {os.path.normpath(os.path.join(folder, os.path.expanduser(name))) for name in names}


def body(lines: Sequence[str], start: int, unclosed: list[Rejected]) -> list[tuple[int, str]]:
    """Numbers the lines from `start` on, without comments, private parts and set-up's own block."""
    kept, awaited, since, code = [], "", 0, markdown.code_lines(lines)
    for number, line in enumerate(lines[start:], start + 1):
        bare, since = line.strip(), since if awaited else number
        if awaited:
            awaited = "" if awaited in bare.lower() else awaited
        elif number - 1 in code:
            kept.append((number, line))
        elif bare == _OWN_BLOCK[0]:
            awaited = _OWN_BLOCK[1]
        elif bare.startswith("<!--"):
            awaited = "" if "-->" in bare else "-->"
            kept.append((number, bare.partition("-->")[2].strip()))
        elif (opening := _unclosed_private(line)) is not None:
            awaited = "</private>"
            kept.append((number, line[:opening].rstrip("-* ")))
        else:
            kept.append((number, line))
    if awaited:
        message = f"No `{awaited}` closes this, so the rest was not read. Add it, and import again."
        unclosed.append(Rejected(since, message))
    return kept


def _unclosed_private(line: str) -> int | None:
    """Gives where a private part opens that the line does not close."""
    rest = re.split("</private>", line, flags=re.I)[-1]
    opening = re.search("(?<!`)<private>", rest, re.I)
    return len(line) - len(rest) + opening.start() if opening else None


def _kind(text: str) -> str | None:
    """What sounds like a task, a fault or a deed is a rule here, unless it has a marker."""
    is_misheard = kinds.infer_kind(text) in (*TO_BE_DONE, "intent", "milestone", "note")
    return "pattern" if is_misheard and not kinds.marked_kind(text) else None


def _globs(front: dict[str, Any]) -> list[str]:
    """They come as a list, or as text with commas, which may also stand inside braces."""
    given: Any = next((front[name] for name in _GLOBS if front.get(name)), [])
    texts = [given.strip("[]")] if isinstance(given, str) else given
    found = (
        glob.strip() for text in texts if isinstance(text, str) for glob in _GLOB.findall(text)
    )
    globs = [glob for glob in found if len(glob) <= conversion.MAX_NAME][:MOST_GLOBS]
    return [] if set(globs) & set(_EVERY_FILE) else globs


def _folder(file: NoteFile) -> list[str]:
    """A file below the root speaks for its own folder."""
    base = places.base_of(Path(file.path))
    if not base or not file.checkout or Path(file.checkout) not in base.parents:
        return []
    return [f"{base.relative_to(file.checkout)}/**"]
