"""CSV, as spreadsheets and people save it: a memory for each row.

Columns that are not `remember`'s arguments become its metadata.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from memwell.errors import MemwellError
from memwell_daemon.core.arguments import parse_json
from memwell_daemon.importers.formats import columns, jsonl
from memwell_daemon.importers.formats.contents import opening
from memwell_daemon.importers.readers.lines import text_lines
from memwell_daemon.importers.rows import Progress, Read, Rejected, Source
from memwell_daemon.text.times import Order, parse_time

NAME = "csv"

_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


DELIMITERS = ",;\t|"
LINES_TO_TRY = 50
MAX_CELL = 2 << 20

TIMES = ("observed_at", "valid_from", "valid_to", "expires_at", "review_at")

_NOTHING = ("", "-", "—", "n/a", "#n/a", "na", "null", "none", "nan", "\\n")
_YES_NO = dict.fromkeys(("yes", "y", "x", "on", "t"), True) | dict.fromkeys(("no", "n", "off", "f"))
_NUMERIC = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)\b,?(.*)")
_SHORT_YEAR = re.compile(r"^(\d{1,2}[/. -]{1,2}\w{1,9}[/. -]{1,2})(\d\d)\b(?!:)")
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")  # days, as spreadsheets count them
_SERIAL_ZERO = datetime(1899, 12, 30)


class Cells(NamedTuple):
    line: int
    values: list[str]


class Layout(NamedTuple):
    delimiter: str
    line: int  # of the header
    headings: list[str]  # as written
    arguments: list[str | None]  # what each column gives to `remember`, if anything


def recognises(path: Path) -> bool:
    suffix = path.suffix.lower()
    if not path.is_file() or suffix in (".csv", ".tsv", *_WORKBOOKS):
        return path.is_file()
    if suffix not in ("", ".txt", ".tab") or opening(path).startswith((b"{", b"[")):
        return False
    layout = _layout_of(path)  # of what was piped in, or saved by a spreadsheet as text
    return layout is not None and sum(map(bool, layout.arguments)) > 1


def rows(source: Source) -> Iterator[Read]:
    if opening(source.path).startswith(_WORKBOOK_MAGIC):
        message = f"{source.path.name} is a workbook."
        raise MemwellError("invalid_argument", message, "Save it as CSV, and import that.", "path")
    layout = _require_layout(source.path)
    order = _order_of(_times(source.path, layout))
    identities = jsonl.Identities()
    for row in _body(source.path, layout, source.progress):
        if isinstance(row, Rejected):
            yield row
            continue
        try:
            yield identities.row(row.line, _arguments(row, layout, order))
        except MemwellError as error:
            yield Rejected(row.line, str(error))


def _times(path: Path, layout: Layout) -> Iterator[str]:
    dated = [at for at, argument in enumerate(layout.arguments) if argument in TIMES]
    for row in _body(path, layout) if dated else ():
        if isinstance(row, Cells):
            yield from (row.values[at] for at in dated if at < len(row.values))


def _arguments(row: Cells, layout: Layout, order: Order | None) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    others: dict[str, str] = {}
    for heading, argument, cell in zip(layout.headings, layout.arguments, row.values, strict=False):
        if not argument:
            others |= {heading.lower(): cell} if heading and cell else {}
        elif (value := _value(argument, cell, order)) is not None:
            arguments[argument] = value
    if others:
        given = parse_json("metadata", arguments.get("metadata", "{}"))
        arguments["metadata"] = others | given if isinstance(given, dict) else given
    return arguments


def _layout_of(path: Path) -> Layout | None:
    """The header is the row that names the most arguments. None unless `content` is one."""
    head = list(islice(text_lines(path), LINES_TO_TRY))
    candidates = [
        Layout(delimiter, row.line, row.values, columns.arguments_named(row.values))
        for delimiter in DELIMITERS
        for above, row in pairwise([None, *_cells(head, delimiter)])
        if isinstance(row, Cells) and not _is_data(row, above)
    ]
    best = max(candidates, key=_likelihood, default=None)
    if not best or "content" not in best.arguments:
        return None
    if len(best.headings) == 1:  # with one column, a comma is part of the text
        return best._replace(delimiter="\x1f")
    return best


def _is_data(row: Cells, above: Cells | Rejected | None) -> bool:
    """In a table with no header, a row whose kind is `fact` or `note` would pass for one."""
    filled = sum(map(bool, above.values)) if isinstance(above, Cells) else 0
    named = zip(row.values, columns.arguments_named(row.values), strict=True)
    headings = [cell.lower() for cell, argument in named if argument]
    return filled >= len(row.values) > 1 and headings in (["fact"], ["note"])


def _require_layout(path: Path) -> Layout:
    if not (layout := _layout_of(path)):
        message = f"No row near the top of {path.name} has a column for the memories' text."
        hint = "Add a header row, and name that column `content`."
        raise MemwellError("invalid_argument", message, hint, "path")
    named = [columns.plain(heading) for heading in layout.headings]
    if twice := next((name for name in layout.arguments if name and named.count(name) > 1), None):
        message = f"Line {layout.line} has two columns named `{twice}`."
        raise MemwellError("invalid_argument", message, "Rename or remove one.", "path")
    return layout


def _body(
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


def _likelihood(layout: Layout) -> tuple[int, bool, bool, int]:
    """A title may be `Notes`, and a cell below the header may be `note`."""
    named = set(layout.arguments) - {None}
    return len(named), "content" in named, len(layout.headings) > 1, -layout.line


def _value(argument: str, cell: str, order: Order | None) -> Any:
    """None for a cell that says nothing. Raises: MemwellError."""
    if argument in ("content", "title"):
        return cell or None
    if cell.lower() in _NOTHING:
        return None
    if argument in TIMES:
        return _time(argument, cell, order)
    if argument in ("tags", "files") and not cell.startswith("["):
        return [item.strip() for item in re.split(r"[,;|\n]", cell) if item.strip()]
    if argument == "pinned":
        return _YES_NO.get(cell.lower(), cell.lower()) or False
    if argument in ("importance", "confidence"):
        with suppress(ValueError):
            number = float(cell.rstrip("% \xa0").replace(",", ".")) / (100 if "%" in cell else 1)
            return int(number) if number.is_integer() else number
    return cell


def _order_of(cells: Iterable[str]) -> Order | None:
    """One date such as 25/03/2026 tells how to read 01/02/2026, unless another contradicts it."""
    orders: set[Order] = set()
    for found in filter(None, map(_NUMERIC.fullmatch, cells)):
        if int(found[1]) > 12:
            orders.add("day")
        if int(found[3]) > 12:
            orders.add("month")
    return orders.pop() if len(orders) == 1 else None


def _time(argument: str, cell: str, order: Order | None) -> str:
    """As ISO 8601, so that a row is the same row however its date is spelt."""
    text = _SHORT_YEAR.sub(_with_century, " ".join(cell.split()))
    if text.lower() == "never" or text.startswith(("+", "-")):
        return text.lower()
    if _SERIAL.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        text = (_SERIAL_ZERO + timedelta(seconds=seconds)).isoformat()
    if found := _NUMERIC.fullmatch(text):
        is_plain = found[2] == "." or int(found[1]) == int(found[3])
        if not (order := _order_of([text]) or order or ("day" if is_plain else None)):
            message = f"`{argument}` is {cell!r}, which may begin with the day or with the month."
            raise MemwellError("invalid_argument", message, "Write it as 2026-01-08.", argument)
    try:
        return parse_time(argument, text, order=order if found else None).astimezone().isoformat()
    except MemwellError as error:
        message = f"`{argument}` is {cell[:40]!r}, which is not a time."
        raise MemwellError(error.code, message, error.hint, argument) from None


def _with_century(found: re.Match[str]) -> str:
    return f"{found[1]}{datetime.strptime(found[2], '%y').year}"
