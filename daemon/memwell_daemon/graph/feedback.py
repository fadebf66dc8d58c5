"""What users and agents have said about a revision, and the verdict that follows."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from memwell_daemon import ledger
from memwell_daemon.core.records import Origin, Revision, attributed, content_digest
from memwell_daemon.ledger.events import Erased, FeedbackGiven, Signal
from memwell_daemon.store import changes, filters, revisions
from memwell_daemon.store.database import EACH, Db, Value, each, numbers
from memwell_daemon.store.filters import Filter

DOUBTS = ("incorrect", "stale", "contradicted")
OF_RETRIEVAL = ("helpful", "not_helpful")


class Feedback(msgspec.Struct):
    id: str
    memory: str
    number: int
    signal: Signal
    origin: Origin
    note: str | None
    query: str | None
    author: str
    clock: int
    digest: bytes
    recorded_at: int
    person: str | None = None  # the teammate who gave it

    @property
    def speaker(self) -> str:
        return attributed(self.origin, self.person)


class Assessment(msgspec.Struct):
    verdict: Feedback | None = None
    dissent: Feedback | None = None  # an agent's later doubt of what the user verified
    is_overdue: bool = False
    has_guessed_expiry: bool = False  # and nobody has said that it still holds

    @property
    def doubt(self) -> Feedback | None:
        return self.verdict if self.verdict and self.verdict.signal in DOUBTS else None

    @property
    def reasons(self) -> list[str]:
        """Lists the reasons why it is on the review list."""
        doubted = [self.doubt.signal] if self.doubt else ["disputed"] if self.dissent else []
        return [
            *doubted,
            *["overdue"] * self.is_overdue,
            *["guessed_expiry"] * self.has_guessed_expiry,
        ]


def select(db: Db, where: str, *parameters: Value) -> list[Feedback]:
    columns = [*Feedback.__struct_fields__[:-1], changes.teammate_sql("feedback.id")]
    query = f"SELECT {', '.join(columns)} FROM feedback WHERE {where}"
    return [Feedback(*row) for row in db.execute(query, parameters)]


def assessments(db: Db, judged: Sequence[Revision], now: int) -> list[Assessment]:
    where = f"memory IN {EACH} AND signal NOT IN {OF_RETRIEVAL} ORDER BY memory, clock"
    said = defaultdict(list)
    for feedback in select(db, where, each(revision.memory for revision in judged)):
        said[feedback.memory].append(feedback)
    return [assess(revision, said.get(revision.memory, ()), now) for revision in judged]


def assess(revision: Revision, said: Sequence[Feedback], now: int) -> Assessment:
    """Sums up the feedback on a revision.

    The user's latest word decides, or else anyone's. `said` is oldest first.

    A word stands for as long as the content does, so that a new tag cannot shake it off.
    """
    if said:
        current = content_digest(revision.fields.content)
        said = [feedback for feedback in said if feedback.digest == current]
    deciding = [feedback for feedback in said if feedback.speaker == "user"] or said
    verdict = deciding[-1] if deciding else None
    is_disputed = verdict and verdict.signal == "verified" and said[-1].signal in DOUBTS
    due = revision.fields.review_at
    is_overdue = (
        due is not None
        and due <= now
        and not any(f.signal == "verified" and f.recorded_at >= due for f in said)
    )
    is_guessed = revision.has_guessed_expiry and not any(f.signal == "verified" for f in said)
    return Assessment(verdict, said[-1] if is_disputed else None, is_overdue, is_guessed)


def add(
    db: Db,
    revision: Revision,
    signal: Signal,
    *,
    origin: Origin,
    author: str,
    note: str | None = None,
    query: str | None = None,
) -> None:
    id = db.execute("SELECT id FROM changes WHERE seq = ?", (revision.seq,)).get
    judged = revision.memory, content_digest(revision.fields.content).hex()
    ledger.record(db, None, FeedbackGiven(id, signal, origin, note, query, *judged), author)


def withdraw_verification(db: Db, memory: str, origin: Origin, author: str) -> bool:
    """Erases this author's latest word on a memory, if that is `verified`.

    What others have said since stays. A teammate's viewer has the same author's name.
    """
    where = f"memory = ? AND author = ? AND signal NOT IN {OF_RETRIEVAL} ORDER BY clock DESC"
    own = (said for said in select(db, where, memory, author) if not said.person)
    if (last := next(own, None)) and (last.signal, last.origin) == ("verified", origin):
        ledger.record(db, last.id, Erased(), author)
        return True
    return False


def due_for_review(db: Db, projects: Sequence[int], now: int) -> list[tuple[Revision, Assessment]]:
    """Lists what needs review: the doubted before the rest, and the most important first."""
    query = f"""SELECT json_group_array(seq) FROM (
        SELECT seq FROM revisions
        WHERE project IN {EACH} AND review_at <= ?
        UNION SELECT seq FROM revisions WHERE project IN {EACH} AND has_guessed_expiry
        UNION SELECT seq FROM revisions
        WHERE memory IN (SELECT memory FROM feedback WHERE signal IN {DOUBTS}))"""
    seqs = numbers(db, query, each(projects), now, each(projects))
    found = revisions.by_seq(db, filters.passing(db, Filter(projects=projects, now=now), seqs))
    judged = zip(found, assessments(db, found, now), strict=True)
    return sorted(
        ((revision, assessment) for revision, assessment in judged if assessment.reasons),
        key=lambda pair: (
            not (pair[1].doubt or pair[1].dissent),
            -pair[0].fields.importance,
            pair[0].seq,
        ),
    )
