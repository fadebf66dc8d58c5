"""Forgiving access to JSON records, since no client promises their shape."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from memwell_daemon.importers.parsing.lines import MAX_RECORD_BYTES, numbered_lines
from memwell_daemon.importers.rows import Progress, Skipped

Fields = dict[str, Any]

OVER_LONG = f"a record over {MAX_RECORD_BYTES >> 20} MiB"
BROKEN = "a broken or cut record"
UNKNOWN = "an unknown kind of record"

_SURROGATE = re.compile("[\ud800-\udfff]")
_LATEST_EPOCH_SECONDS = 1e11


class Record(msgspec.Struct, frozen=True):
    line: int
    position: int  # counts records, so blank lines do not move it
    fields: Fields


def json_lines(path: Path, progress: Progress | None = None) -> Iterator[Record | Skipped]:
    for position, (line, data) in enumerate(numbered_lines(path, progress), 1):
        yield parse_record(line, position, data)


def parse_record(line: int, position: int, data: bytes | None) -> Record | Skipped:
    if data is None:
        return Skipped(line, OVER_LONG)
    fields = decode(data)
    return Record(line, position, fields) if isinstance(fields, dict) else Skipped(line, BROKEN)


def decode(data: bytes) -> object:
    """The JSON value, or None."""
    try:
        try:
            return msgspec.json.decode(data)
        except ValueError:
            # JavaScript writes lone surrogates, which only the slower decoder accepts.
            return json.loads(data.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None


def string(value: object) -> str:
    """The value as text that can be stored, or "" if it is not a string."""
    if not isinstance(value, str):
        return ""
    text = value.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def identifier(value: object) -> str:
    return str(value) if isinstance(value, int) else string(value)


def mapping(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Fields]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def moment(value: object) -> datetime | None:
    """Reads ISO 8601 (UTC unless it says otherwise), and epoch seconds or milliseconds."""
    try:
        if isinstance(value, int | float):
            seconds = value / 1000 if value > _LATEST_EPOCH_SECONDS else value
            return datetime.fromtimestamp(seconds, UTC) if seconds > 0 else None
        at = datetime.fromisoformat(string(value).strip().upper())
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def stem(path: Path) -> str:
    return string(Path(path.name.removesuffix(".zst")).stem)
