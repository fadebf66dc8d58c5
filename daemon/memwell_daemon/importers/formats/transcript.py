"""Reads transcript files for an import or a hook, going on from where the last reading stopped."""

from collections.abc import Generator, Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from memwell.errors import MemwellError
from memwell_daemon.importers import transcripts
from memwell_daemon.importers.rows import Mark, Read, Rejected, Row, Skipped, Source
from memwell_daemon.importers.transcripts import Command, Plan, Step, Turn, conversations
from memwell_daemon.importers.transcripts.exchanges import Exchanges
from memwell_daemon.importers.transcripts.marks import signature
from memwell_daemon.importers.transcripts.progress import ProgressTracker
from memwell_daemon.text.redaction import redact

UNRECOGNISED = "a file with no conversation"


def rows(client: str, source: Source) -> Iterator[Read]:
    """Yields a transcript's turns. With `source.marks`, only the new ones, and then a new mark."""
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

        def progress(share: float, done: int = done) -> None:
            source.progress((done + share) / len(paths))

        try:
            if client := transcripts.recognise(path):
                one = source._replace(path=path, progress=progress, project=None)
                for row in rows(client, one):
                    yield _filed(row, source.project, path) if isinstance(row, Row) else row
            else:
                yield Skipped(0, UNRECOGNISED)
        except OSError as error:
            yield Rejected(0, f"It cannot be read: {error.strerror}.", str(path))
        except MemwellError as error:
            yield Rejected(0, str(error), str(path))


def _filed(row: Row, otherwise: str | None, path: Path) -> Row:
    """The folder that the command runs in says nothing about a transcript from elsewhere."""
    if not row.place and not otherwise:
        row.arguments["project"] = "global"
    return row._replace(file=str(path))


def _rows_after(client: str, source: Source, known: Mark | None) -> Generator[Read, None, bool]:
    """False, with nothing yielded, if the file no longer begins as `known` says."""
    path, tracker, exchanges = source.path, ProgressTracker(), Exchanges(source.project)
    mark = Mark(str(path), signature(path) or "")
    at = datetime.fromtimestamp(path.stat().st_mtime, UTC)  # for a client that records no times
    stored = known.turns if known else 0
    for event in transcripts.read(path, client, source.progress):
        if isinstance(event, Turn):
            text, secrets = conversations.cleaned(event.text)
            event = replace(event, text=text, at=(at := event.at or at))
            mark.turns, mark.last_turn = mark.turns + 1, redact(event.id)[0]
            if known and mark.turns == stored and mark.last_turn != known.last_turn:
                return False
            if mark.turns > stored:
                yield from conversations.rows_of(event, secrets, source.project)
        elif isinstance(event, Plan):
            event = Plan([Step(conversations.cleaned(s.text)[0], s.status) for s in event.steps])
        elif isinstance(event, Command):
            event = Command(redact(event.text)[0], event.error and redact(event.error)[0])
        elif isinstance(event, Skipped) and mark.turns >= stored:
            yield event
        yield from exchanges.see(event, mark.turns > stored)
        if source.marks is not None:
            tracker.see(event)
    if mark.turns < stored:
        return False
    yield from exchanges.flush()
    if source.marks is not None:
        mark.handover = tracker.handover()
        yield mark
    return True
