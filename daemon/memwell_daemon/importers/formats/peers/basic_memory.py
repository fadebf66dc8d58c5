"""basic-memory's Markdown notes: their prose, their observations and their relations."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memwell_daemon.importers.formats import columns, conversion
from memwell_daemon.importers.readers import markdown
from memwell_daemon.importers.readers.json_records import Fields, string
from memwell_daemon.importers.readers.lines import text_lines
from memwell_daemon.importers.rows import Read, Rejected, Row, Source
from memwell_daemon.text.redaction import kinds_left_out, redact_document
from memwell_daemon.text.times import iso

NAME = "basic-memory"
NOTES_TO_TRY = 20

# A category is a word or more: no checkbox's mark, footnote, time or date, nor the text of a link.
_OBSERVATION = re.compile(
    r"^\s*+[-*+] \[(?![^\]]*\d[:/.-]\d)([^\W\d_][^\[\]()]*)(?<!\[[a-zA-Z])\] +(\S.*)"
)
_RELATION = re.compile(r'\s*[-*+] ++("?)([\w -]{0,60}?)"? *+\[\[([^\]]+)\]\] *+(\(.*\))? *')
_RELATIONS_HEADING = re.compile(r"#+ +(relations?|relationships|related|links)\W*", re.I)
_WRAPPED = re.compile(r"\s+(?![-*+] |\d+[.)] |[>|]|```|~~~)\S.*")
_COLOUR = re.compile(r"[\da-f]{3}|[\da-f]{6}|[\da-f]{8}", re.I)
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
    try:
        body = [line.rstrip() for number, line in text_lines(note) if number > start]
    except OSError as error:
        yield Rejected(0, f"It cannot be read: {error.strerror}.", string(str(note)))
        return
    clean = redact_document("\n".join(body)).split("\n")
    # A row is known by its words as they were written, as in earlier releases.
    as_written = _of_body(body, start, front, title) if body and clean != body else ()
    written = {_place(row): row for row in as_written if isinstance(row, Row)}
    for row in _of_body(clean, start, front, title):
        if isinstance(row, Row) and (place := _place(row)) and (same := written.get(place)):
            secrets = kinds_left_out(row.arguments["content"])
            yield row._replace(identity=same.identity, formerly=same.formerly, secrets=secrets)
        else:
            yield row


def _place(row: Row) -> tuple[int, str | None] | None:
    """Tells a note's observations and its prose apart. A line may have several relations."""
    return None if row.ties else (row.line, row.arguments.get("key"))


def _of_body(body: list[str], start: int, front: Fields, title: str) -> Iterator[Row | Rejected]:
    name = string(front.get("permalink")) or title
    at = columns.written_at(front)
    shared = {"title": title, "observed_at": at and iso(at)}
    prose, is_listing_relations = list[str](), False
    for index, line, is_code in _unwrapped(body):
        number = start + 1 + index
        if is_code:
            prose.append(line)
            continue
        if line.startswith("#"):
            is_listing_relations = bool(_RELATIONS_HEADING.fullmatch(line))
        relation = _RELATION.fullmatch(line)
        if relation and (is_listing_relations or _is_relations_name(relation[1], relation[2])):
            yield _relation(number, title, *relation.group(2, 3, 4))
            continue
        yield from (_relation(number, title, "", link) for link in _WIKI_LINK.findall(line))
        if not (observation := _OBSERVATION.fullmatch(line)):
            prose.append(line)
            continue
        category, said = observation.groups()
        hashed = [tag for tag in _TAG.findall(said) if not _COLOUR.fullmatch(tag)]
        labels = conversion.labels(category, hashed, front.get("tags"))
        arguments = conversion.given(content=" ".join(said.split()), **shared, **labels)
        former = _formerly_stored(_OBSERVATION.sub(r"\2", body[index]))
        now, before = _identity(name, category, said), _identity(name, category, former)
        formerly = None if before == now else before
        yield Row(number, now, conversion.as_knowledge(arguments), formerly=formerly)
    if text := _without_empty_sections(prose):
        labels = conversion.labels(front.get("type"), front.get("tags"))
        arguments = conversion.given(
            content=text, key=conversion.key(NAME, name), **shared, **labels
        )
        yield Row(
            start + 1,
            _identity(name, text),
            conversion.as_knowledge(arguments),
        )


def _identity(note: str, *texts: str) -> str:
    return f"{NAME}:{note}:{conversion.fingerprint(*texts)}"


def _unwrapped(body: list[str]) -> Iterator[tuple[int, str, bool]]:
    """Yields each line's index, its text and whether it is code. An observation is one line."""
    code, index = markdown.code_lines(body), 0
    while index < len(body):
        stop = index + 1
        if index not in code and _OBSERVATION.fullmatch(body[index]):
            while stop < len(body) and _WRAPPED.fullmatch(body[stop]):
                stop += 1
        yield index, " ".join(body[index:stop]), index in code
        index = stop


def _is_relations_name(quote: str, words: str) -> bool:
    """`needs`, `part_of` and `"goes with"` name a relation. `See` and `we met at` are prose."""
    return bool(quote) or (" " not in words and (not words.istitle() or "_" in words))


def _relation(
    line: int, title: str, relation: str, link: str, context: str | None = None
) -> Row | Rejected:
    row = conversion.relation(NAME, line, title, relation or "links to", link.split("|")[0])
    if context and isinstance(row, Row):
        row.arguments["content"] += f" {context}"
    return row


def _formerly_stored(said: str) -> str:
    """Gives the text that format 1 knew an observation by: without its hashes and closing tags."""
    sentence, bracket, context = said.rpartition(" (") if said.endswith(")") else (said, "", "")
    words = sentence.split()
    while len(words) > 1 and _TAG.fullmatch(words[-1]):
        words.pop()
    return _TAG.sub(r"\1", " ".join(words) + bracket + context)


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
