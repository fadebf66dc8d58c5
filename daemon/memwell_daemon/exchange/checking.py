"""From a line of an export to a record that is safe to apply. This needs no database."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.arguments import check_value
from memwell_daemon.core.records import Fields
from memwell_daemon.core.redaction import redact_json
from memwell_daemon.core.times import to_ms
from memwell_daemon.exchange import project_table, records
from memwell_daemon.exchange.actions import ACTIONS
from memwell_daemon.exchange.records import Header, Line, Record
from memwell_daemon.memories import entries, fields
from memwell_daemon.memories.entries import Entries
from memwell_daemon.workspace import projects

_TIMES = range(*(to_ms(datetime(year, 1, 1, tzinfo=UTC)) for year in (999, 9999)))
_CLOCKS = range(to_ms(datetime(3000, 1, 1, tzinfo=UTC)))
_AGAIN = "Export the file again."


class Checked(msgspec.Struct, array_like=True):
    line: int
    record: Record
    entries: Entries | None
    was_redacted: bool


def header(text: bytes | None) -> Header:
    try:
        found = msgspec.json.decode(text or b"", type=Header)
    except ValueError:
        raise invalid("path", "does not begin with an export's header", _AGAIN) from None
    if found.memwell_export > records.VERSION:
        message = f"The export has format {found.memwell_export}, which is newer than this Memwell."
        raise MemwellError("newer_format", message, "Upgrade Memwell; nothing was imported.")
    return found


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
