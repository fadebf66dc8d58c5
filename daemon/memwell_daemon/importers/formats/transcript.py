"""Reads transcript files for an import or a hook, going on from where the last reading stopped."""

from collections.abc import Generator, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memwell.errors import MemwellError
from memwell_daemon.importers import transcripts
from memwell_daemon.importers.readers.json_records import Position, Tail
from memwell_daemon.importers.rows import Mark, Read, Rejected, Row, Skipped, Source, Stint
from memwell_daemon.importers.transcripts import (
    Command,
    Event,
    Plan,
    Step,
    Turn,
    clients,
    conversations,
)
from memwell_daemon.importers.transcripts.exchanges import Exchanges
from memwell_daemon.importers.transcripts.marks import signature
from memwell_daemon.importers.transcripts.progress import ProgressTracker
from memwell_daemon.text.redaction import redact

UNRECOGNISED = "a file with no conversation"
REWRITTEN = "conflict"  # the code of the error that says that a bookmark is of no use
FIRST_TURNS, LATEST_TURNS = 20, 1000


class _Reading(msgspec.Struct):
    """Where a reading stands. Encoded, it is a mark's bookmark."""

    project: str | None
    reader: clients.AnyReader | None
    exchanges: Exchanges
    tracker: ProgressTracker = msgspec.field(default_factory=ProgressTracker)
    position: Position = msgspec.field(default_factory=Position)
    turns: int = 0
    started_at: datetime | None = None
    last: Turn | None = None  # without its text

    @property
    def last_turn(self) -> str:
        return redact(self.last.id)[0] if self.last else ""


def rows(client: str, source: Source) -> Iterator[Read]:
    """Yields a transcript's turns. With `source.marks`, only the new ones, and then a new mark.

    With a bookmark it reads only what the file has gained. If the file has changed in another way
    it raises, before anything is yielded, since the caller may not want to read it all there.
    """
    known = (source.marks or {}).get(str(source.path))
    if not (yield from _rows_after(client, source, known)):
        yield from _rows_after(client, source, None)


def rows_of_agents(source: Source) -> Iterator[Read]:
    """Reads every transcript that the agents keep under the user's home folder."""
    paths = list(transcripts.find_transcripts(source.path, source.environ or {}))
    for done, path in enumerate(paths):
        known = (source.marks or {}).get(str(path))
        if known and known.signature == signature(path):
            continue
        for row in rows_of_one(source._replace(project=None), path, done, len(paths)):
            yield _filed(row, source.project, path)


def rows_of_one(source: Source, path: Path, done: int, count: int) -> Iterator[Read]:
    """Reads one of `count` files that may be transcripts. A bad one costs only itself."""

    def progress(share: float) -> None:
        source.progress((done + share) / count)

    try:
        if client := transcripts.recognise(path):
            yield from rows(client, source._replace(path=path, progress=progress))
        else:
            yield Skipped(0, UNRECOGNISED)
    except OSError as error:
        yield Rejected(0, f"It cannot be read: {error.strerror}.", str(path))
    except MemwellError as error:
        yield Rejected(0, str(error), str(path))


def _filed(row: Read, otherwise: str | None, path: Path) -> Read:
    """The folder that the command runs in says nothing about a transcript from elsewhere."""
    if isinstance(row, Stint) and not row.place and not otherwise:
        row.project = "global"
    if isinstance(row, Row) and not row.place and not otherwise:
        row.arguments["project"] = "global"
    return row._replace(file=str(path)) if isinstance(row, Row) else row


def _rows_after(client: str, source: Source, known: Mark | None) -> Generator[Read, None, bool]:
    """False, with nothing yielded, if the file no longer begins as `known` says."""
    mark = Mark(str(source.path), signature(source.path) or "")
    reading, tail = _opened(client, source, known)
    if reading.reader and tail:
        events = reading.reader.read(tail)
    else:
        events = transcripts.read(source.path, client, source.progress)
    stored = known.turns if known else 0
    for event, secrets in _cleaned(_abridged(events, reading, stored), source.path):
        is_new = reading.turns >= stored
        if isinstance(event, Turn):
            reading.turns, reading.last = reading.turns + 1, replace(event, text="")
            reading.started_at = reading.started_at or event.at
            if known and reading.turns == stored and reading.last_turn != known.last_turn:
                return False
            if is_new:
                before = reading.exchanges.before
                yield from conversations.rows_of(event, secrets, source.project, before)
        elif isinstance(event, Skipped) and is_new:
            yield event
        yield from reading.exchanges.see(event, is_new)
        if client in clients.AGENTS:
            reading.tracker.see(event)
    if reading.turns < stored:
        return False
    yield from reading.exchanges.flush()
    yield from _stint(reading, source)
    if source.marks is not None:
        mark.turns, mark.last_turn = reading.turns, reading.last_turn
        if tail and tail.end.offset:
            reading.position = tail.end
            mark.offset, mark.bookmark = tail.end.offset, msgspec.json.encode(reading)
        yield mark
    return True


def _opened(client: str, source: Source, known: Mark | None) -> tuple[_Reading, Tail | None]:
    """Gives the reading to go on with, and what is left of the file if it can be read in parts."""
    path, project = source.path, source.project
    if not (known and known.bookmark):
        reading = _Reading(project, clients.reader(path, client), Exchanges(project))
        tail = Tail(path, reading.position, source.progress)
        return reading, tail if reading.reader and tail.is_possible() else None
    reading = msgspec.json.decode(known.bookmark, type=_Reading)
    tail = Tail(path, reading.position, source.progress)
    is_same = reading.project == project and tail.is_possible()
    if not (is_same and reading.reader and reading.reader.can_go_on(tail)):
        raise MemwellError(REWRITTEN, "The transcript has been rewritten.", "Read it all again.")
    return reading, tail


def _abridged(events: Iterable[Event], reading: _Reading, stored: int) -> Iterator[Event]:
    """Only counts the middle of a long transcript's stored turns. Its two ends tell enough."""
    for event in events:
        if not FIRST_TURNS <= reading.turns < stored - LATEST_TURNS:
            yield event
        elif isinstance(event, Turn):
            reading.turns += 1
            reading.exchanges = Exchanges(reading.project)


def _cleaned(events: Iterable[Event], path: Path) -> Iterator[tuple[Event, list[str]]]:
    """Yields each event without its secrets, and the kinds of those that a turn had."""
    changed_at, at = datetime.fromtimestamp(path.stat().st_mtime, UTC), None
    for event in events:
        secrets: list[str] = []
        if isinstance(event, Turn):
            text, secrets = conversations.cleaned(event.text)
            at = event.at or at  # some clients date only prompts, and some nothing
            event = replace(event, text=text, at=at or changed_at)
        elif isinstance(event, Plan):
            event = Plan([Step(conversations.cleaned(s.text)[0], s.status) for s in event.steps])
        elif isinstance(event, Command):
            event = Command(redact(event.text)[0], event.error and redact(event.error)[0])
        yield event, secrets


def _stint(reading: _Reading, source: Source) -> Iterator[Stint]:
    last, handover = reading.last, reading.tracker.handover()
    if handover and last and last.at and reading.started_at:
        row = conversations.row_at(last, "", {}, source.project)
        times = (int(at.timestamp() * 1000) for at in sorted([reading.started_at, last.at]))
        client, id = last.conversation.client, redact(last.conversation.id)[0][:200]
        where = row.branch, row.arguments["project"], row.place
        yield Stint(handover, str(source.path), client, id, next(times), next(times), *where)
