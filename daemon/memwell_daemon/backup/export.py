"""Writes an export, from one view of the database. This runs as a child process."""

import getpass
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

import apsw
import msgspec

from memwell import __version__
from memwell.errors import MemwellError
from memwell_daemon.backup import markdown, shareable
from memwell_daemon.backup.lines import VERSION, End, Header, as_line
from memwell_daemon.core.records import EXPORT_TITLE
from memwell_daemon.projects import projects, remotes
from memwell_daemon.runtime import child
from memwell_daemon.store import changes, snapshots, spaces
from memwell_daemon.store.changes import TEAMMATE
from memwell_daemon.store.database import Db, each, each_at, explained
from memwell_daemon.text.times import iso, now_ms

Format = Literal["jsonl", "markdown"]

REPORT_EVERY = 2000

_CHOSEN = f"IN {each_at(1)}"
_MEMORIES = f"SELECT memory FROM revisions WHERE project {_CHOSEN}"
# By sort: the subjects that belong to the chosen projects.
SUBJECTS = {
    "project": f"SELECT id FROM projects WHERE coalesce(merged_into, seq) {_CHOSEN}",
    "memory": _MEMORIES,
    "link": f"""SELECT id FROM links
        WHERE stated_source IN ({_MEMORIES}) AND stated_target IN ({_MEMORIES})""",
    "merge": f"SELECT id FROM merges WHERE duplicate IN ({_MEMORIES})",
    "feedback": f"SELECT id FROM feedback WHERE memory IN ({_MEMORIES})",
    "fact": f"SELECT id FROM facts WHERE project {_CHOSEN}",
    "session": f"SELECT id FROM sessions WHERE project {_CHOSEN}",
    "instruction": f"SELECT id FROM instructions WHERE project {_CHOSEN}",
}


class Request(msgspec.Struct):
    database: str
    path: str
    aside: str  # what is written, to take the path's place once it is whole
    format: Format
    projects: list[int] | None  # None: all
    is_shareable: bool = False


class Written(msgspec.Struct):
    share: float = 0.0
    memories: int = 0
    records: int = 0
    bytes: int = 0
    reworded: list[str] = []  # in a shareable export, the notes that have earlier wordings


def lines(db: Db, chosen: list[int] | None, written: Written) -> Iterator[bytes]:
    """Writes the log in the order of arrival, in which no record comes before what it rests on.

    Every export has all tombstones, since what was erased may have been in any project by then.
    """
    listed = [p for p in projects.select(db) if chosen is None or p.seq in chosen]
    header = Header(VERSION, f"memwell {__version__}", iso(now_ms()))
    header.project = None if chosen is None else ",".join(project.name for project in listed)
    header.remotes = {p.id: found for p in listed if (found := remotes.of(db, p.seq))}
    yield msgspec.json.encode(header) + b"\n"
    subjects = " UNION ALL ".join(SUBJECTS.values())
    where = f"?1 IS NULL OR action = 'erase' OR subject IN ({subjects})"
    # Only numbers are sorted, so that no text spills into a temporary file.
    query = f"SELECT seq, count(*) OVER () FROM changes WHERE {where} ORDER BY seq"
    for seq, count in db.execute(query, (None if chosen is None else each(chosen),)):
        [record] = changes.select(db, "seq = ?", seq)
        written.records += 1
        written.share = written.records / count
        yield as_line(record)
    for record in changes.select(db, "awaits IS NOT NULL", table="inbox") if chosen is None else ():
        written.records += 1
        yield as_line(record)
    yield msgspec.json.encode(End(written.records)) + b"\n"
    counted = f"SELECT count(*) FROM revisions WHERE number = 1 AND project {_CHOSEN}"
    written.memories = db.execute(counted, (each(project.seq for project in listed),)).get


def shareable_lines(db: Db, chosen: list[int] | None, written: Written) -> Iterator[bytes]:
    """Writes what a team would get of the projects, as it would get it."""
    listed = projects.select(db, "seq != ?", projects.GLOBAL)
    listed = [project for project in listed if chosen is None or project.seq in chosen]
    leaving = {project.id: shareable.subjects_of(db, project.seq) for project in listed}
    listed = [project for project in listed if chosen or leaving[project.id]]
    header = Header(VERSION, f"memwell {__version__}", iso(now_ms()))
    header.shared_by = person = spaces.role(db) or getpass.getuser()
    header.projects = {project.id: project.name for project in listed}
    yield msgspec.json.encode(header) + b"\n"
    query = """SELECT seq FROM changes WHERE project IN (
        SELECT id FROM projects WHERE seq = ?1 OR merged_into = ?1) ORDER BY seq"""
    for done, project in enumerate(listed, 1):
        is_shared = leaving[project.id].__contains__
        for (seq,) in db.execute(query, (project.seq,)):
            [record] = changes.select(db, "seq = ?", seq)
            if is_shared(record.subject) or record.action == "erase":
                record = shareable.as_shared(db, record, project.id, is_shared)
                record.person = TEAMMATE + (record.teammate or person)
                written.records += 1
                if record.action == "revise" and record.id == record.subject:
                    written.memories += 1
                    if shareable.earlier_wordings(db, record.subject):
                        written.reworded.append(record.subject)
                yield as_line(record)
        written.share = done / len(listed)
    yield msgspec.json.encode(End(written.records)) + b"\n"


def unwritable(path: str, error: OSError) -> MemwellError:
    """Makes the error for an export that cannot be written."""
    message = f"{path} cannot be written: {error.strerror}."
    return MemwellError("storage", message, "Check the path and the free space.")


def _pages(db: Db, chosen: list[int] | None, written: Written) -> Iterator[bytes]:
    for text, is_memory in markdown.pages(db, chosen):
        written.memories += is_memory
        yield text.encode()


def _refuse_to_replace(path: Path) -> None:
    if not path.exists():
        return
    with path.open("rb") as file:
        head = file.read(100)
    if head and not head.startswith((b'{"memwell_export":', EXPORT_TITLE.encode())):
        message = f"{path} exists, and is not an export."
        raise MemwellError("conflict", message, "Choose another name, or move it away.", "path")


def _write(request: Request) -> None:
    path, written = Path(request.path), Written()
    _refuse_to_replace(path)
    produce = lines if request.format == "jsonl" else _pages
    produce = shareable_lines if request.is_shareable else produce
    with closing(snapshots.open_to_read(Path(request.database))) as db:
        db.execute("BEGIN")
        with open(request.aside, "wb") as file:
            for number, piece in enumerate(produce(db, request.projects, written), 1):
                written.bytes += file.write(piece)
                if number % REPORT_EVERY == 0:
                    child.emit(written)
    child.emit(written)


def main(given: dict[str, Any]) -> None:
    request = msgspec.convert(given, Request)
    try:
        _write(request)
    except OSError as error:
        raise unwritable(request.path, error) from None
    except apsw.Error as error:
        raise explained(error) from None


if __name__ == "__main__":
    child.serve(main)
