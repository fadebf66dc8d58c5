"""CLAUDE.md, AGENTS.md and their like: each rule becomes a memory, titled by its headings."""

import re
from collections.abc import Iterator
from pathlib import Path

from memwell import place
from memwell_daemon.core.records import TO_BE_DONE
from memwell_daemon.importers.formats import contents, conversion
from memwell_daemon.importers.readers import markdown
from memwell_daemon.importers.readers.lines import text_lines
from memwell_daemon.importers.rows import Read, Rejected, Row, Skipped, Source
from memwell_daemon.text import kinds

NAME = "instructions"

_FILE = re.compile(r"(claude|agents|gemini)(\.\w+)?\.md|copilot-instructions\.md", re.I)
_OWN_BLOCK = "<!-- memwell:start -->", "<!-- memwell:end -->"
_INCLUDE = re.compile(r"(@\S+\s*)+")
_AGENTS_FOLDERS = (".claude", ".codex", ".gemini")


def recognises(path: Path) -> bool:
    return path.is_file() and bool(_FILE.fullmatch(path.name))


def rows(source: Source) -> Iterator[Read]:
    project = None if source.project else _project(source.path)
    unclosed: list[Rejected] = []
    for line, headings, text in markdown.statements(list(_without_comments(source, unclosed))):
        if _INCLUDE.fullmatch(text):
            yield Skipped(line, "the name of another file, which can be imported too")
            continue
        title = conversion.title(" › ".join(h for h in headings if not _FILE.fullmatch(h)))
        arguments = conversion.given(
            content=text, title=title, project=project, origin="user", kind=_kind(text)
        )
        yield Row(line, f"{NAME}:{conversion.fingerprint(text)}", arguments | {"tags": [NAME]})
    yield from unclosed


def _kind(text: str) -> str | None:
    """What sounds like a task or a fault is a rule here, unless it has a marker."""
    return (
        "pattern" if kinds.infer_kind(text) in TO_BE_DONE and not kinds.marked_kind(text) else None
    )


def _project(path: Path) -> str | None:
    """The repository that the file lies in; global, for an agent's own."""
    folder = path.parent
    if folder.name in _AGENTS_FOLDERS and folder.parent == Path.home():
        return "global"
    where = place.describe(folder) or {}
    return where.get("root") if where.get("git_dir") else None


def _without_comments(source: Source, unclosed: list[Rejected]) -> Iterator[tuple[int, str]]:
    """Set-up's own block goes too, and so does front matter."""
    lines = [line for _, line in text_lines(source.path, source.progress)]
    awaited, since, code = "", 0, markdown.code_lines(lines)
    for number, line in enumerate(lines, 1):
        bare, since = line.strip(), since if awaited else number
        if awaited:
            awaited = "" if awaited in bare else awaited
        elif number - 1 in code:
            yield number, line
        elif bare == _OWN_BLOCK[0]:
            awaited = _OWN_BLOCK[1]
        elif bare.startswith("<!--"):
            awaited = "" if "-->" in bare else "-->"
            yield number, bare.partition("-->")[2].strip()
        elif number == 1 and bare == "---" and b"---" in contents.opening(source.path)[3:2000]:
            awaited = "---"
        else:
            yield number, line
    if awaited:
        message = f"No `{awaited}` closes this, so the rest was not read. Add it, and import again."
        unclosed.append(Rejected(since, message))
