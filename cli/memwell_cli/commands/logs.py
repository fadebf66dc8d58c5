"""`logs`."""

import os
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, BinaryIO

import typer
from typer import Option

from memwell.paths import Home
from memwell_cli import output

POLL_S = 0.2

app = typer.Typer()


@app.command()
def logs(
    lines: Annotated[int, Option("--lines", "-n", metavar="N", min=0, help="The last N.")] = 50,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on printing new lines.")] = False,
) -> None:
    """Print the daemon's log. It never holds a memory's text."""
    path = Home().log
    file = _opened(path)
    last = _last(lines, file, path)
    if not follow:
        output.show({"path": str(path), "lines": last}, "\n".join(last))
        if not file and not output.as_json:
            output.note(f"There is no log yet at {path}.")
        return
    for batch in (last, _following(file, path)):
        for line in batch:
            output.show({"line": line}, line)


def _last(wanted: int, file: BinaryIO | None, path: Path) -> list[str]:
    """Reaches back into rotated logs when the current one is short."""
    found = _lines(file.read()) if file else []
    for number in count(1):
        if len(found) >= wanted or not (older := _opened(Path(f"{path}.{number}"))):
            break
        with older:
            found = _lines(older.read()) + found
    return found[max(len(found) - wanted, 0) :]


def _following(file: BinaryIO | None, path: Path) -> Iterator[str]:
    unfinished = b""
    while True:
        is_rotated = not file or not _is_at(file, path)  # asked first, so that no line is missed
        if file:
            whole, _, unfinished = (unfinished + file.read()).rpartition(b"\n")
            yield from _lines(whole)
        if is_rotated:
            if file:
                file.close()
            if file := _opened(path):
                continue
        time.sleep(POLL_S)


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        found = path.stat()
    except FileNotFoundError:
        return False
    return os.path.samestat(found, os.fstat(file.fileno())) and found.st_size >= file.tell()


def _opened(path: Path) -> BinaryIO | None:
    try:
        return path.open("rb")
    except FileNotFoundError:
        return None


def _lines(data: bytes) -> list[str]:
    return data.decode(errors="replace").splitlines()
