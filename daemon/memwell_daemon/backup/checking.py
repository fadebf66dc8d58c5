"""From a line of an export to a record that is safe to apply. This needs no database."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.backup import export_lines, project_table
from memwell_daemon.backup.actions import ACTIONS
from memwell_daemon.backup.export_lines import End, Header, Line, Versioned
from memwell_daemon.backup.records import Record
from memwell_daemon.core.arguments import check_value
from memwell_daemon.core.records import Fields
from memwell_daemon.index import entries
from memwell_daemon.index.entries import Entries
from memwell_daemon.memories import fields
from memwell_daemon.projects import projects
from memwell_daemon.text.redaction import redact_json
from memwell_daemon.text.times import to_ms

_TIMES = range(*(to_ms(datetime(year, 1, 1, tzinfo=UTC)) for year in (999, 9999)))
_CLOCKS = range(to_ms(datetime(3000, 1, 1, tzinfo=UTC)))
_AGAIN = "Export the file again."


class Checked(msgspec.Struct, array_like=True):
    line: int
    record: Record
    entries: Entries | None
    was_redacted: bool


def header(text: bytes | None) -> Header:
    """The version is read by itself first, since a later one may change the rest."""
    try:
        version = msgspec.json.decode(text or b"", type=Versioned).memwell_export
        if version <= export_lines.VERSION:
            return msgspec.json.decode(text or b"", type=Header)
    except (ValueError, RecursionError):
        raise invalid("path", "does not begin with an export's header", _AGAIN) from None
    message = f"The export has format {version}, which is newer than this Memwell."
    raise MemwellError("newer_format", message, "Upgrade Memwell; nothing was imported.")


def stated_count(text: bytes | None) -> int | None:
    """The number of records that an export's last line gives. None for any other line."""
    if not text or b'"records"' not in text:
        return None
    try:
        return msgspec.json.decode(text, type=End).records
    except (ValueError, RecursionError):
        return None


def record(number: int, text: bytes | None) -> Checked:
    """Raises: MemwellError."""
    try:
        line = msgspec.json.decode(text or b"", type=Line)
        secrets = _redact(line)
        data = _data(line)
    except (ValueError, RecursionError) as error:
        raise MemwellError("invalid_argument", f"This is no record: {error}.", _AGAIN) from None
    derived = None
    if isinstance(data, Fields):
        derived = entries.derive(data, data.observed(to_ms(line.at)))
    return Checked(number, line.as_record(), derived, bool(secrets))


def _data(line: Line) -> Any:
    if to_ms(line.at) not in _CLOCKS:
        raise ValueError("its time is out of range")
    if line.action == "erase" and line.subject != project_table.GLOBAL:
        return msgspec.convert(line.data, None)
    if line.action not in ACTIONS:
        message = f"The action {line.action[:40]!r} is not known here."
        raise MemwellError("invalid_argument", message, "Upgrade Memwell, and import it again.")
    data = msgspec.convert(line.data, ACTIONS[line.action].data)
    for name, value in (line.data or {}).items():
        check_value(name, value)
        if name != "content" and isinstance(value, int) and value not in _TIMES:
            raise ValueError(f"`{name}` is out of range")
    if isinstance(data, Fields):
        fields.check_stored(data)
    elif isinstance(data, project_table.Stated) and not data.merged_into:
        for name in [data.name or "", *data.aliases]:
            projects.checked(name, "name")
    return data


def _redact(line: Line) -> list[str]:
    """An export holds no secrets, but a file that was edited may."""
    found: list[str] = []
    for name, value in (line.data or {}).items():
        clean, secrets = redact_json(value)
        if line.data and secrets:
            line.data[name] = clean
            found += secrets
    return found
