"""Everything that `memctl` prints. Results go to stdout; all else goes to stderr."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NoReturn, TextIO

from memwell.errors import MemwellError

Result = dict[str, Any]  # as `memwell.client` has it, which a plain search does not import

INTERRUPTED = 130
CLOSED_PIPE = 141  # what a shell reports for SIGPIPE
UNLIMITED_WIDTH = 100_000
NARROW_COLUMN = 32  # a wider one wraps too, or it would push the others off the screen

as_json = False

# Among a result's warnings, but no cause for alarm.
_NEWS = ("project_created", "project_restored", "project_joined", "stays_personal")
# Control characters, and those that make a terminal reorder what follows.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(result: Any, text: str | Callable[[], str]) -> None:
    """Prints a result: as JSON under --json, or else `text` and the result's warnings."""
    if as_json:
        print_json(result)
        return
    if shown := text if isinstance(text, str) else text():
        say(shown)
    if isinstance(result, Mapping):
        for warning in result.get("warnings") or ():
            note(f"{'' if warning['code'] in _NEWS else 'warning: '}{warning['message']}")


def say(text: str) -> None:
    """Prints a line on stdout, unless that is kept for JSON."""
    if not as_json:
        _write(sys.stdout, safe(text))


def note(text: str) -> None:
    """Prints a line on stderr."""
    _write(sys.stderr, safe(text))


def print_json(value: Any) -> None:
    is_unicode = sys.stdout and sys.stdout.encoding.lower() == "utf-8"
    indent = 2 if is_terminal(sys.stdout) else None
    text = json.dumps(value, ensure_ascii=not is_unicode, indent=indent, default=str)
    _write(sys.stdout, _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def fail(error: MemwellError, status: int = 1) -> NoReturn:
    """Reports an error, and exits."""
    if as_json:
        print_json({"error": error.as_dict()})
    else:
        note(f"memctl: {error}")
    sys.exit(status)


def safe(text: str) -> str:
    """Shows what a terminal would otherwise obey."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], wrap: str = "") -> str:
    """Aligns columns. In a terminal, the one headed `wrap` (or the last) gives way to the rest."""
    texts = [["" if cell is None else safe(str(cell)) for cell in row] for row in rows]
    if not is_terminal(sys.stdout) and all(map(_needs_no_measuring, [headers, *texts])):
        return _padded([headers, *texts] if any(headers) else texts)
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, show_header=any(headers))
    wrapped = headers.index(wrap) if wrap else len(headers) - 1
    cells = [[Text(text) for text in row] for row in texts]
    for index, header in enumerate(headers):
        is_narrow = all(row[index].cell_len <= NARROW_COLUMN for row in cells)
        grid.add_column(Text(header), no_wrap=is_narrow and index != wrapped, overflow="fold")
    for row in cells:
        grid.add_row(*row)
    width = None if is_terminal(sys.stdout) else UNLIMITED_WIDTH
    lines = Console(width=width).render_lines(grid, pad=False)
    return "\n".join("".join(piece.text for piece in line).rstrip() for line in lines)


def _needs_no_measuring(row: Sequence[str]) -> bool:
    """Tells whether a row can do without Rich, which takes longer to import than a search."""
    return "".join(row).isprintable() and "".join(row[:-1]).isascii()


def _padded(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def details(values: Mapping[str, object]) -> str:
    """Puts a label and its value on each line. Empty values are left out."""
    shown = {label: value for label, value in values.items() if value not in (None, "")}
    width = max(map(len, shown), default=0)
    return "\n".join(f"{label:{width}}  {one_line(str(value))}" for label, value in shown.items())


def one_line(text: str, longest: int | None = None) -> str:
    line = " ".join(text.split())
    return line if longest is None or len(line) <= longest else line[: longest - 1] + "…"


def counted(count: int, one: str, many: str | None = None) -> str:
    """Writes a number with its noun, as in `2 memories`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def local_time(iso: str | None, *, day_only: bool = False) -> str:
    if not iso:
        return ""
    try:
        iso = datetime.fromisoformat(iso).astimezone().isoformat(" ")
    except (ValueError, OverflowError):  # at the calendar's very ends, UTC has to do
        iso = iso.replace("T", " ")
    return iso[: 10 if day_only else 16]


@contextmanager
def progress(label: str) -> Iterator[Callable[[float, str], None]]:
    """Shows a bar on stderr, if a terminal. Yields a function of the share done and a message."""
    if not is_terminal(sys.stderr):
        yield lambda share, message: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[message]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(safe(label), total=None, message="")
        yield lambda share, message: bar.update(
            task, completed=share, total=1 if share else None, message=safe(message)
        )


def confirm(question: str, yes: bool) -> None:
    """Returns only if the user agrees, or `yes` says that they have."""
    if yes:
        return
    if not is_terminal(sys.stdin):
        message = f'There is no terminal to ask "{question}"'
        raise MemwellError("needs_confirmation", message, "Pass --yes to go ahead.")
    if not agrees(question):
        raise MemwellError("cancelled", "Cancelled.", "Nothing was changed.")


def agrees(question: str) -> bool:
    """Asks in the terminal."""
    _write(sys.stderr, f"{safe(question)} [y/N] ", end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _write(stream: TextIO | None, text: str, end: str = "\n") -> None:
    if stream is None:
        return
    try:
        stream.write(text + end)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # for the flush at exit
        sys.exit(CLOSED_PIPE)
