"""`subjects`: the notes on one subject over time, and the subjects that await a decision."""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Revision
from memwell_daemon.index.subjects import LIKELY, PLAUSIBLE
from memwell_daemon.memories.arguments import Name
from memwell_daemon.search.hits import Hit
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db, each, each_at
from memwell_daemon.text import budget
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools import hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.filters import ProjectNames
from memwell_daemon.tools.operation import Operation

MOST_NOTES = 30  # the latest, of one subject
TEXT_TOKENS = 1000

_PAIRS = f"(SELECT older, newer FROM subjects WHERE chance >= {PLAUSIBLE})"
_WAYS = ("older", "newer"), ("newer", "older")


class Subjects(msgspec.Struct, kw_only=True):
    id: Annotated[Name, about("A note. Default: every subject that is not settled")] | None = None
    also: Annotated[list[Name], about("Ids to count among that note's", max_length=64)] = []
    project: ProjectNames | None = None
    limit: Annotated[int, about("Subjects. Default 10", ge=1, le=100)] = 10
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0


class Note(msgspec.Struct):
    memory: Hit
    author: str
    is_distinct: bool  # it has been said to hold beside the subject's own note


class Subject(msgspec.Struct):
    id: str  # the note that the others are compared with
    notes: list[Note]  # oldest first, with that one


class Found(msgspec.Struct):
    subjects: list[Subject]
    has_more: bool = False


async def subjects(call: Call, asked: Subjects) -> Found:
    def read(db: Db) -> Found:
        if asked.id:
            return Found([_subject(db, call.memory(db, asked.id, "id"), asked.also)])
        latest = _unsettled(db, call.scope(db, asked.project).own, asked.limit + 1, asked.offset)
        found = [_subject(db, revision) for revision in latest[: asked.limit]]
        for subject in found:  # its later notes are settled, or it would not be here
            del subject.notes[[note.memory.id for note in subject.notes].index(subject.id) + 1 :]
        return Found(found, len(latest) > asked.limit)

    return await call.read(read, first=call.services.searcher.compare_fresh)


def _subject(db: Db, own: Revision, also: Iterable[str] = ()) -> Subject:
    """Gathers a note's neighbours, its rivals, and its chains of corrections and supersessions."""
    query = " UNION ".join(
        f"SELECT {other} FROM {table} WHERE {this} = ?1"
        for table in (_PAIRS, "conflicts")
        for this, other in _WAYS
    )
    ids = {id for (id,) in db.execute(query, (own.memory,))}
    for this, other in _WAYS:
        chain = f"""WITH RECURSIVE chain (id) AS (SELECT ? UNION SELECT {other} FROM chain
            JOIN subjects ON {this} = id AND chance >= {LIKELY} LIMIT {MOST_NOTES})
            SELECT id FROM chain"""
        ids.update(id for (id,) in db.execute(chain, (own.memory,)))
    ids |= {*also, *(revision.memory for revision in revisions.history(db, own.memory))}
    where = f"""r.memory IN {each_at(1)} AND r.replaced_at IS NULL AND +r.project = ?2
        AND +r.private_to IS ?3 AND r.state != 'archived' AND r.kind != 'turn'
        ORDER BY r.observed_at DESC, r.seq DESC LIMIT {MOST_NOTES}"""
    others = each(ids - {own.memory})
    found = [own, *revisions.select(db, where, others, own.project, own.fields.private_to)]
    found.sort(key=lambda revision: (revision.observed_at, revision.seq))
    notes = []
    for revision, hit in zip(found, hits.hits_of(db, found, now_ms()), strict=True):
        hit.text = budget.preview(hits.readable(revision.fields), TEXT_TOKENS)
        is_distinct = db.execute(f"SELECT {_distinct('?1', '?2')}", (own.memory, hit.id)).get
        notes.append(Note(hit, revision.author, bool(is_distinct)))
    return Subject(own.memory, notes)


def _unsettled(db: Db, projects: Iterable[int], limit: int, offset: int) -> list[Revision]:
    """Lists the notes that may replace an earlier one, unless a later one may replace them."""

    def is_open(this: str, other: str) -> str:
        return f"""EXISTS (SELECT 1 FROM {_PAIRS} p
            CROSS JOIN revisions o ON o.memory = p.{other} AND o.replaced_at IS NULL
            WHERE p.{this} = r.memory AND +o.project = r.project AND {_in_force("o")}
            AND +o.private_to IS r.private_to AND NOT {_distinct("o.memory", "r.memory")})"""

    # The inner LIMIT makes SQLite sort first, so it tests only as many notes as fill the page.
    query = f"""SELECT seq FROM (
            SELECT seq, memory, project, private_to FROM revisions r
            WHERE r.memory IN (SELECT newer FROM subjects) AND r.replaced_at IS NULL
            AND +r.project IN {each_at(2)} AND {_in_force("r")}
            ORDER BY r.observed_at DESC, r.seq DESC LIMIT -1) r
        WHERE {is_open("newer", "older")} AND NOT {is_open("older", "newer")} LIMIT ?3 OFFSET ?4"""
    rows = db.execute(query, (now_ms(), each(projects), limit, offset))
    return revisions.by_seq(db, [seq for (seq,) in rows])


def _in_force(r: str) -> str:
    return f"+{r}.state = 'active' AND {r}.kind != 'turn' AND coalesce({r}.expires_at > ?1, 1)"


def _distinct(one: str, other: str) -> str:
    return f"""EXISTS (SELECT 1 FROM links WHERE relation = 'distinct' AND ended_at IS NULL
        AND (source = {one} AND target = {other} OR source = {other} AND target = {one}))"""


SUBJECTS = Operation(
    name="subjects",
    description="The notes on one note's subject, or the subjects whose notes may be at odds.",
    arguments=Subjects,
    handler=subjects,
    render=as_json,
    access="read",
    tool_set="viewer",
)
