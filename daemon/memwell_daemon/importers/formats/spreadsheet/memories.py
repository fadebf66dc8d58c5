"""A memory for each row. Columns that are not `remember`'s arguments become its metadata."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memwell.errors import MemwellError
from memwell_daemon.core.arguments import parse_json
from memwell_daemon.importers.formats import jsonl
from memwell_daemon.importers.formats.contents import opening
from memwell_daemon.importers.formats.spreadsheet import cells, table
from memwell_daemon.importers.formats.spreadsheet.table import Cells, Layout
from memwell_daemon.importers.rows import Read, Rejected, Source
from memwell_daemon.text.times import Order

NAME = "csv"

_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def recognises(path: Path) -> bool:
    suffix = path.suffix.lower()
    if not path.is_file() or suffix in (".csv", ".tsv", *_WORKBOOKS):
        return path.is_file()
    if suffix not in ("", ".txt", ".tab") or opening(path).startswith((b"{", b"[")):
        return False
    layout = table.layout_of(path)  # of what was piped in, or saved by a spreadsheet as text
    return layout is not None and sum(map(bool, layout.arguments)) > 1


def rows(source: Source) -> Iterator[Read]:
    if opening(source.path).startswith(_WORKBOOK_MAGIC):
        message = f"{source.path.name} is a workbook."
        raise MemwellError("invalid_argument", message, "Save it as CSV, and import that.", "path")
    layout = table.require_layout(source.path)
    order = cells.order_of(_times(source.path, layout))
    identities = jsonl.Identities()
    for row in table.body(source.path, layout, source.progress):
        if isinstance(row, Rejected):
            yield row
            continue
        try:
            yield identities.row(row.line, _arguments(row, layout, order))
        except MemwellError as error:
            yield Rejected(row.line, str(error))


def _times(path: Path, layout: Layout) -> Iterator[str]:
    columns = [at for at, argument in enumerate(layout.arguments) if argument in cells.TIMES]
    for row in table.body(path, layout) if columns else ():
        if isinstance(row, Cells):
            yield from (row.values[at] for at in columns if at < len(row.values))


def _arguments(row: Cells, layout: Layout, order: Order | None) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    others: dict[str, str] = {}
    for heading, argument, cell in zip(layout.headings, layout.arguments, row.values, strict=False):
        if not argument:
            others |= {heading.lower(): cell} if heading and cell else {}
        elif (value := cells.value(argument, cell, order)) is not None:
            arguments[argument] = value
    if others:
        given = parse_json("metadata", arguments.get("metadata", "{}"))
        arguments["metadata"] = others | given if isinstance(given, dict) else given
    return arguments
