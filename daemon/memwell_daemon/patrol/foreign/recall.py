"""A block for a prompt from another program's rows. They have no vectors, so it goes by words."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec

from memwell_daemon.chat import talk
from memwell_daemon.core.arguments import about
from memwell_daemon.patrol import vocabulary
from memwell_daemon.patrol.corpus import ORDINARY
from memwell_daemon.store.foreign.rows import Row
from memwell_daemon.text import block
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.times import now_ms, parse_ms

LEAST_SHARE = 0.25  # of the query's words, by weight
SHARE_OF_BEST = 0.5
MOST_FOR_AN_ANCHOR = 60  # rows; a commoner word is no topic
PER_IMPORTANCE, SAME_GROUP, ANCHOR_LEADS = 0.02, 0.05, 0.1


class Recall(msgspec.Struct, kw_only=True):
    query: str
    context: list[str] = []
    user: str | None = None
    group: str | None = None
    known_at: str | None = None
    limit: Annotated[int, about("Memories", ge=1, le=block.MOST_ENTRIES)] = block.DEFAULT_LIMIT
    max_chars: Annotated[int, about("Characters", ge=block.LEAST_CHARS, le=block.MOST_CHARS)] = (
        block.DEFAULT_CHARS
    )


class Recalled(msgspec.Struct):
    text: str
    ids: list[str]


def block_for(
    asked: Recall, rows: Sequence[Row], capsules: Mapping[str, str | None], source: str
) -> Recalled:
    """`capsules` gives the capsule of each row that is in one."""
    known_at = parse_ms("known_at", asked.known_at, end_of_day=True)
    if not (message := talk.own_words(asked.query)):
        return Recalled("", [])
    held = [
        (row, vocabulary.terms_of(row.text("content")))
        for row in rows
        if _stood_at(row, known_at) and row.kind != "credential"
    ]
    frequency = Counter(term for _, terms in held for term in terms)
    wanted = _terms(message)
    anchor = _anchor(asked.context, wanted, frequency) if talk.is_follow_up(message) else None
    weights = {
        t: math.log((len(held) + 1) / (frequency[t] + 1)) + 0.1 for t in wanted if frequency[t]
    }
    # A word that no row has tells against them all, though less than a rare one tells for one.
    whole = sum(weights.values()) + (len(wanted) - len(weights)) * min(weights.values(), default=1)
    scored = []
    for row, terms in held:
        share = sum(weight for term, weight in weights.items() if term in terms) / (whole or 1)
        if anchor and anchor in terms:
            share += 1 + ANCHOR_LEADS / (1 + terms.index(anchor))
        if share >= (1 if anchor else LEAST_SHARE):
            share += PER_IMPORTANCE * (row.importance or ORDINARY)
            share += SAME_GROUP * (row.text("group") == asked.group)
            scored.append((share, row.time("created_at") or 0, row))
    scored.sort(key=lambda found: found[:2], reverse=True)
    best = [row for share, _, row in scored[: asked.limit] if share >= scored[0][0] * SHARE_OF_BEST]
    entries = [_entry(row, capsules) for row in best]
    return Recalled(*block.assemble(entries, source, asked.max_chars))


def _terms(message: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(vocabulary.term, talk.subject_words(message)))))


def _anchor(context: Sequence[str], wanted: list[str], frequency: Counter[str]) -> str | None:
    """The topic of the latest message that has one: a name before a plain word, then the rarest."""
    for earlier in reversed(context):
        said = talk.own_words(earlier)
        known = [
            t for t in _terms(said) if t not in wanted and 0 < frequency[t] <= MOST_FOR_AN_ANCHOR
        ]
        if known:
            names = vocabulary.names_in(said)
            return min(known, key=lambda t: (t not in names, frequency[t] < 2, frequency[t]))
    return None


def _stood_at(row: Row, known_at: int | None) -> bool:
    created_at, expires_at = row.time("created_at"), row.time("expires_at")
    if known_at is not None and (created_at is None or created_at > known_at):
        return False
    return expires_at is None or expires_at > (known_at or now_ms())


def _entry(row: Row, capsules: Mapping[str, str | None]) -> block.Entry:
    marks = [f"in capsule {capsules[row.id]}"] if row.id in capsules else []
    kind = "note" if marks else row.text("kind") or "note"
    text = redact(row.text("content")[: block.MOST_CHARS * 2])[0]
    return block.Entry(row.id, kind, row.time("created_at"), text, marks)
