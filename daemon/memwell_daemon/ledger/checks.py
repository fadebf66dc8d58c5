"""Why a record from another store cannot be applied, whatever else arrives."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.arguments import check_value
from memwell_daemon.core.records import GLOBAL_ID, KIND, MAX_BYTES, Fields
from memwell_daemon.ledger import events
from memwell_daemon.store.changes import Record
from memwell_daemon.text import project_names
from memwell_daemon.text.times import DAY_MS, iso, now_ms, to_ms

FAR_FUTURE_MS = 5 * 365 * DAY_MS  # a clock that is only set to the wrong year loses nothing

# A logical clock that is dragged to its end would make every later record unreadable.
_FURTHEST_MS = 1000 * 365 * DAY_MS
_TIMES = range(*(to_ms(datetime(year, 1, 1, tzinfo=UTC)) for year in (999, 9999)))


def event_of(record: Record) -> Any:
    """Decodes what the record says.

    Raises: ValueError, with the reason to set it aside.
    """
    if record.action not in events.ACTIONS:
        raise ValueError(f"The action {record.action[:40]!r} is not known here. Upgrade Memwell.")
    if record.recorded_at > now_ms() + FAR_FUTURE_MS:
        raise ValueError(f"It is dated {iso(record.recorded_at)[:10]}. Check both clocks.")
    try:
        _check_values(msgspec.json.decode(record.data or "{}", type=dict[str, Any]))
        _check_event(record, event := events.decode(record))
    except (ValueError, MemwellError) as error:
        cause = error.message.rstrip(".") if isinstance(error, MemwellError) else error
        raise ValueError(f"It is malformed: {cause}. Export the file again.") from None
    return event


def problem_with(record: Record) -> str | None:
    """Says why the record would be set aside, as far as that shows without the log."""
    try:
        event_of(record)
    except ValueError as problem:
        return str(problem)
    return None


def _check_values(data: dict[str, Any]) -> None:
    for name, value in data.items():
        check_value(name, value)
        if name != "content" and isinstance(value, int) and value not in _TIMES:
            raise ValueError(f"`{name}` is out of range")


def _check_event(record: Record, event: object) -> None:
    if record.logical_ms > now_ms() + _FURTHEST_MS:
        raise ValueError("its logical clock is out of range")
    if record.subject == GLOBAL_ID and record.action != "project":
        raise ValueError("`global` is a project, and always stays")
    match event:
        case Fields(content=content):
            encoded = content.encode() if isinstance(content, str) else msgspec.json.encode(content)
            if max(len(encoded), len(msgspec.json.encode(event.metadata))) > MAX_BYTES:
                raise ValueError("it is over the limit of 1 MiB")
            if not KIND.fullmatch(event.kind) or not 1 <= event.importance <= 5:
                raise ValueError("its kind or its importance is out of range")
        case events.ProjectSaved(merged_into=None):
            for name in [event.name or "", *event.aliases]:
                project_names.checked(name, "name")
        case events.FeedbackGiven(digest=str(digest)):
            bytes.fromhex(digest)
