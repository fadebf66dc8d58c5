"""basic-memory's Markdown notes: their prose, their observations and their relations."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memwell_daemon.importers.formats import conversion
from memwell_daemon.importers.readers import markdown
from memwell_daemon.importers.readers.json_records import Fields, string
from memwell_daemon.importers.readers.lines import text_lines
from memwell_daemon.importers.rows import Read, Rejected, Row, Source

NAME = "basic-memory"
NOTES_TO_TRY = 20

# A category is not a checkbox's mark, nor the text of a link.
_OBSERVATION = re.compile(r"\s*[-*+] \[(?![ xX-]\])([^\[\]()]+)\] +(\S.*)")
_RELATION = re.compile(r'\s*[-*+] ++"?([\w -]{0,60}?)"? *+\[\[([^\]]+)\]\] *+(\(.*\))? *')
_WIKI_LINK = re.compile(r"\[\[([^\[\]]+)\]\]")
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")


def recognises(path: Path) -> bool:
    """Tells whether most of the notes are basic-memory's.

    A website's pages have permalinks too, but those have a layout, or no type.
    """
    fronts = [_front_matter(note)[0] for note in islice(_notes(path), NOTES_TO_TRY)]
    ours = [{"permalink", "type"} <= front.keys() and "layout" not in front for front in fronts]
    return sum(ours) * 2 > len(ours)


def rows(source: Source) -> Iterator[Read]:
    notes = list(_notes(source.path))
    for done, note in enumerate(notes):
        source.progress(done / len(notes))
        file = string(str(note.relative_to(source.path))) if source.path.is_dir() else None
        for row in _of_note(note):
            yield row._replace(file=file) if isinstance(row, Row) else row


def _notes(path: Path) -> Iterator[Path]:
    if path.is_file() and path.suffix.lower() in (".md", ".markdown"):
        yield path
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(n for n in folders if n[0] != "." and n != "node_modules")
        found = (Path(folder, name) for name in sorted(files) if name.lower().endswith(".md"))
        yield from (note for note in found if note.is_file() and not note.is_symlink())


def _front_matter(note: Path) -> tuple[Fields, int]:
    """With the number of its last line."""
    try:
        opening = islice(text_lines(note), markdown.MAX_FRONT_LINES)
        return markdown.front_matter([line for _, line in opening])
    except OSError:
        return {}, 0


def _of_note(note: Path) -> Iterator[Row | Rejected]:
    front, start = _front_matter(note)
    title = conversion.title(front.get("title")) or conversion.title(note.stem)
    name = string(front.get("permalink")) or title
    shared = {"title": title, "observed_at": front.get("modified") or front.get("created")}
    try:
        body = [line.rstrip() for number, line in text_lines(note) if number > start]
    except OSError as error:
        yield Rejected(0, f"It cannot be read: {error.strerror}.", string(str(note)))
        return
    prose, code = list[str](), markdown.code_lines(body)
    for number, line in enumerate(body, start + 1):
        if number - start - 1 in code:
            prose.append(line)
        elif relation := _RELATION.fullmatch(line):
            yield _relation(number, title, relation[1], relation[2])
        else:
            yield from (_relation(number, title, "", link) for link in _WIKI_LINK.findall(line))
            if not (observation := _OBSERVATION.fullmatch(line)):
                prose.append(line)
                continue
            category, said = observation.groups()
            labels = conversion.labels(category, _TAG.findall(said), front.get("tags"))
            content = " ".join(_TAG.sub(r"\1", _without_last_tags(said)).split())
            identity = f"{NAME}:{name}:{conversion.fingerprint(category, content)}"
            yield Row(number, identity, conversion.given(content=content, **shared, **labels))
    if text := _without_empty_sections(prose):
        labels = conversion.labels(front.get("type"), front.get("tags"))
        arguments = conversion.given(
            content=text, key=conversion.key(NAME, name), **shared, **labels
        )
        yield Row(start + 1, f"{NAME}:{name}:{conversion.fingerprint(text)}", arguments)


def _relation(line: int, title: str, relation: str, link: str) -> Row | Rejected:
    return conversion.relation(NAME, line, title, relation or "links to", link.split("|")[0])


def _without_last_tags(said: str) -> str:
    """Those that close the sentence, before its context, are labels. Others are its words."""
    sentence, bracket, context = said.rpartition(" (") if said.endswith(")") else (said, "", "")
    words = sentence.split()
    while len(words) > 1 and _TAG.fullmatch(words[-1]):
        words.pop()
    return " ".join(words) + bracket + context


def _without_empty_sections(lines: list[str]) -> str:
    """Taking out the observations and relations leaves their headings bare."""
    kept: list[str] = []
    titles = (block for block in markdown.blocks(lines) if block.type == "heading")
    levels = {title.start: title.marker.count("#") for title in titles if not title.depth}
    below = 1  # the level of the heading that follows, or 0 for text
    for at, line in reversed(list(enumerate(lines))):
        level = levels.get(at, 0)
        if not level or not below or below > level:
            kept.append(line)
            below = level if line.strip() else below
    return "\n".join(reversed(kept)).strip()
