"""What a write's reply warns of. The check goes by words alone, so that it waits for no model."""

from collections import defaultdict

import msgspec

from memwell_daemon.core.records import CONVERSATION, Notice, Revision
from memwell_daemon.graph import conflicts
from memwell_daemon.graph.conflicts import Conflict
from memwell_daemon.memories.writes import Outcome
from memwell_daemon.search import workplace
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget, likeness
from memwell_daemon.text.languages import STOP_WORDS
from memwell_daemon.text.terms import stem, words
from memwell_daemon.text.times import now_ms

NOT_STATEMENTS = (*CONVERSATION, "chunk", "credential", "snippet")
LONGEST_STATEMENT = 2000  # characters
OVERSIZED_TOKENS = 1000
MAX_TERMS = 6
POSTINGS = 48  # the newest, of each term
MAX_COMPARED = 8
MAX_WARNINGS = 3


def check(db: Db, outcome: Outcome) -> bool:
    """Logs its conflicts and adds the warnings. True if it wrote a statement to compare."""
    revision, before = outcome.revision, outcome.replaced
    is_revision = before is not None and before.memory == revision.memory
    if outcome.status == "duplicate" or (
        before and is_revision and _says_the_same(revision, before)
    ):
        return False
    if is_revision:
        conflicts.drop(db, revision.memory)
    outcome.notices += _oversized(revision)
    if not is_statement(revision):
        return False
    found = [
        Conflict(*by_age(revision, other), kind, "words", now_ms())
        for other in _sharing_words(db, revision)
        if may_conflict(revision, other)
        and (kind := likeness.compare(revision.fields.content, other.fields.content))
    ]
    logged = [conflict for conflict in found if conflicts.log(db, conflict)]
    outcome.notices += map(conflicts.notice, logged[:MAX_WARNINGS])
    return True


def is_statement(revision: Revision) -> bool:
    content = revision.fields.content
    is_short = isinstance(content, str) and len(content) <= LONGEST_STATEMENT
    return is_short and revision.fields.kind not in NOT_STATEMENTS


def neighbourhood(revision: Revision) -> Filter:
    member = revision.fields.private_to
    return Filter(
        projects=[revision.project], now=now_ms(), not_kinds=NOT_STATEMENTS, member=member
    )


def may_conflict(one: Revision, other: Revision) -> bool:
    """Tells whether two memories could conflict, whatever they say.

    Two keys name two facts, and statements of different times or packages can both be true.
    """
    if one.memory == other.memory or not is_statement(other):
        return False
    if one.fields.private_to != other.fields.private_to:
        return False
    if workplace.is_from_apart(one, other.fields.folder):
        return False
    return not (one.fields.key and other.fields.key) and not (
        _ends_before(one, other) or _ends_before(other, one)
    )


def by_age(one: Revision, other: Revision) -> tuple[str, str]:
    """Gives the newer memory, and the older."""
    older, newer = sorted((one, other), key=lambda revision: (revision.observed_at, revision.seq))
    return newer.memory, older.memory


def _says_the_same(one: Revision, other: Revision) -> bool:
    a, b = one.fields, other.fields
    return (a.content, a.valid_from, a.valid_to) == (b.content, b.valid_from, b.valid_to)


def _ends_before(one: Revision, other: Revision) -> bool:
    end = one.fields.valid_to
    return end is not None and end <= (other.fields.valid_from or other.observed_at)


def _oversized(revision: Revision) -> list[Notice]:
    content, kind = revision.fields.content, revision.fields.kind
    if not isinstance(content, str) or kind in NOT_STATEMENTS:
        return []
    if budget.tokens(content[: OVERSIZED_TOKENS * 4 + 1]) <= OVERSIZED_TOKENS:
        return []
    message = (
        f"It is {len(content)} characters long, and replies will show only a part. Store its "
        f"points as memories of their own, then `forget` {revision.memory}."
    )
    return [Notice("oversized", message, [revision.memory])]


def _sharing_words(db: Db, revision: Revision) -> list[Revision]:
    """Reads a fixed number of postings, so that the cost does not grow with the store."""
    language = db.execute("SELECT language FROM revisions WHERE seq = ?", (revision.seq,)).get
    stop_words = STOP_WORDS.get(language, ())
    telling = [word for word in words(revision.fields.content[:400]) if word not in stop_words]
    longest = sorted(dict.fromkeys(telling), key=len, reverse=True)[:MAX_TERMS]
    rows = db.execute(
        """SELECT (SELECT json_group_array(rowid) FROM (
            SELECT rowid FROM terms WHERE terms MATCH value ORDER BY rowid DESC LIMIT ?
        )) FROM json_each(?)""",
        (POSTINGS, each(f'"{stem(word, language)}"' for word in longest)),
    )
    votes: defaultdict[int, float] = defaultdict(float)
    fully_read = 0
    for (postings,) in rows:
        for seq in (seqs := msgspec.json.decode(postings)):
            votes[seq] += 1 + 0.1 / len(seqs)  # a rare word settles a tie
        fully_read += len(seqs) < POSTINGS
    votes.pop(revision.seq, None)
    alike = [seq for seq, vote in votes.items() if vote >= fully_read // 2]
    best = sorted(alike, key=lambda seq: (votes[seq], seq), reverse=True)[: POSTINGS * 2]
    if not best:
        return []
    return revisions.by_seq(db, filters.passing(db, neighbourhood(revision), best)[:MAX_COMPARED])
