"""Finds the table in a CSV file: its delimiter, its header and its rows."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memwell.errors import MemwellError
from memwell_daemon.importers.parsing.lines import text_lines
from memwell_daemon.importers.rows import Progress, Rejected
from memwell_daemon.memories.arguments import Remember

DELIMITERS = ",;\t|"
LINES_TO_TRY = 50
MAX_CELL = 2 << 20

# Other headings for `remember`'s arguments, the surest first.
_ALIASES = {
    "content": "memory text note notes body observation fact message description",
    "title": "name subject",
    "kind": "type category memory_type",
    "tags": "tag labels keywords categories",
    "observed_at": "date created_at created timestamp time datetime date_created observed",
    "expires_at": "expires expiry",
    "sources": "source url",
    "files": "file",
}
_OWN = set(Remember.__struct_fields__) - {"supersedes", "expected_revision", "session", "window"}


class Cells(NamedTuple):
    line: int
    values: list[str]


class Layout(NamedTuple):
    delimiter: str
    line: int  # of the header
    headings: list[str]  # as written
    arguments: list[str | None]  # what each column gives to `remember`, if anything


def layout_of(path: Path) -> Layout | None:
    """The header is the row that names the most arguments. None unless `content` is one."""
    head = list(islice(text_lines(path), LINES_TO_TRY))
    candidates = [
        Layout(delimiter, row.line, row.values, _arguments(row.values))
        for delimiter in DELIMITERS
        for row in _cells(head, delimiter)
        if isinstance(row, Cells)
    ]
    best = max(candidates, key=_likelihood, default=None)
    if not best or "content" not in best.arguments:
        return None
    if len(best.headings) == 1:  # with one column, a comma is part of the text
        return best._replace(delimiter="\x1f")
    return best


def require_layout(path: Path) -> Layout:
    if not (layout := layout_of(path)):
        message = f"No row near the top of {path.name} has a column for the memories' text."
        hint = "Add a header row, and name that column `content`."
        raise MemwellError("invalid_argument", message, hint, "path")
    named = [_plain(heading) for heading in layout.headings]
    if twice := next((name for name in layout.arguments if name and named.count(name) > 1), None):
        message = f"Line {layout.line} has two columns named `{twice}`."
        raise MemwellError("invalid_argument", message, "Rename or remove one.", "path")
    return layout


def body(
    path: Path, layout: Layout, progress: Progress | None = None
) -> Iterator[Cells | Rejected]:
    """Without empty rows, and without the header where it is repeated."""
    for row in _cells(text_lines(path, progress), layout.delimiter):
        if row.line <= layout.line:
            continue
        if isinstance(row, Rejected):
            yield row
        elif any(row.values[len(layout.headings) :]):
            counts = f"{len(row.values)} cells, and the header has {len(layout.headings)}"
            hint = f"Put quotes around text that holds {layout.delimiter!r}."
            yield Rejected(row.line, f"The row has {counts}. {hint}")
        elif any(row.values) and row.values not in (layout.headings, ["```"]):
            yield row


def _cells(lines: Iterable[tuple[int, str]], delimiter: str) -> Iterator[Cells | Rejected]:
    """A quote that is never closed costs its own row, and not the ones that follow."""
    csv.field_size_limit(MAX_CELL)
    source, again = iter(lines), deque[tuple[int, str]]()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while numbered := again.popleft() if again else next(source, None):
            taken.append(numbered)
            yield numbered[1] + "\n"

    while True:
        taken.clear()
        try:
            values = next(
                csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            if not (values := _padded(taken[0][1], delimiter)):
                hint = 'Close it, write "" for a quote inside a cell, and keep a cell under 1 MiB.'
                yield Rejected(taken[0][0], f"A quote is left open or is out of place. {hint}")
                continue
        yield Cells(taken[0][0], [value.strip() for value in values])


def _padded(line: str, delimiter: str) -> list[str]:
    """The cells of a line whose only fault is spaces after a closing quote."""
    tight = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line)
    try:
        return next(csv.reader([tight], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return []


def _arguments(headings: list[str]) -> list[str | None]:
    names = [_plain(heading) for heading in headings]
    arguments = [name if name in _OWN else None for name in names]
    for argument, aliases in _ALIASES.items():
        alias = next((alias for alias in aliases.split() if alias in names), None)
        if alias and argument not in arguments:
            arguments[names.index(alias)] = argument
    return arguments


def _likelihood(layout: Layout) -> tuple[int, bool, bool, int]:
    """A title may be `Notes`, and a cell below the header may be `note`."""
    named = set(layout.arguments) - {None}
    return len(named), "content" in named, len(layout.headings) > 1, -layout.line


def _plain(heading: str) -> str:
    """Observed At, observedAt, OBSERVED-AT and `Observed at (UTC)` are one heading."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", heading[:100])
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))
