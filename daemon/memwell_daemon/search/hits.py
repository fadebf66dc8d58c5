"""A memory as one line of a list, and fitting such lines into a budget."""

from collections.abc import Container, Mapping, Sequence
from datetime import datetime

import msgspec

from memwell_daemon.code.anchors.drift import Drift
from memwell_daemon.core.records import CHUNK, EXCHANGE, Fields, Revision, State
from memwell_daemon.graph import capsules, conflicts, facts, feedback
from memwell_daemon.projects import projects
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget, exchanges
from memwell_daemon.text.content import as_json, text_of
from memwell_daemon.text.times import iso

SHORTEST_PREVIEW = 30
SHOWN_TAGS = 4
SHOWN_CHANGES = 2
SHOWN_RIVALS = 3


class Hit(msgspec.Struct, omit_defaults=True):
    id: str
    text: str
    kind: str
    project: str
    score: float
    revision: int
    observed_at: str
    state: State = "active"
    superseded_by: str | None = None
    capsule: str | None = None  # that which holds it, and through which it was found
    is_json: bool = False  # `text` has a line for each leaf of the JSON that was stored
    title: str | None = None
    key: str | None = None
    tags: list[str] = []
    pinned: bool = False
    thread: str | None = None
    speaker: str | None = None
    private_to: str | None = None
    person: str | None = None  # the teammate who wrote it
    later: list[str] = []  # later notes on its subject, which may have made it untrue
    earlier: list[str] = []  # the notes in this reply whose later note it is
    by_former_words: bool = False  # it was found by the wording that it replaced
    contradicts: list[str] = []
    review: list[str] = []  # such as "user says incorrect", "overdue" or "facts ended"
    lines: str | None = None  # of a chunk, in its file
    stale: bool = False
    changed: list[str] = []  # what makes it stale
    moved: list[str] = []  # code that it names, and that now has another name
    date_match: str | None = None  # content or observation
    explain: dict[str, float] | None = None  # each signal's share of the score


def hits_of(
    db: Db, revisions: Sequence[Revision], now: int, drifts: Mapping[str, Drift] | None = None
) -> list[Hit]:
    """Describes revisions with their whole text. `drifts` say whose code has changed."""
    if not revisions:
        return []
    names = projects.names(db, (revision.project for revision in revisions))
    rivals = conflicts.rivals(db, (revision.memory for revision in revisions))
    archived = [revision.memory for revision in revisions if revision.state == "archived"]
    holders = capsules.holders(db, archived) if archived else {}
    hits = [
        Hit(
            id=revision.memory,
            text=text_of(revision.fields.content),
            kind=revision.fields.kind,
            project=names[revision.project],
            score=0.0,
            revision=revision.number,
            observed_at=iso(revision.observed_at),
            state=revision.state_at(now),
            superseded_by=revision.superseded_by,
            capsule=holders.get(revision.memory),
            is_json=revision.fields.kind != EXCHANGE
            and not isinstance(revision.fields.content, str),
            title=revision.fields.title,
            key=None if revision.fields.kind == CHUNK else revision.fields.key,
            tags=revision.fields.tags,
            pinned=revision.fields.pinned,
            thread=revision.fields.thread,
            speaker=revision.fields.speaker,
            private_to=revision.fields.private_to,
            person=revision.person,
            lines=_lines(revision),
            review=review,
            contradicts=rivals.get(revision.memory, []),
        )
        for revision, review in zip(revisions, review_marks(db, revisions, now), strict=True)
    ]
    for hit in hits:
        if drifts and (drift := drifts.get(hit.id)):
            hit.stale, hit.changed, hit.moved = bool(drift.stale), drift.stale, drift.moved
    return hits


def readable(fields: Fields) -> str:
    """Gives a memory's text for a list, where no query chooses among an exchange's sentences."""
    exchange = exchanges.parse(fields.content) if fields.kind == EXCHANGE else None
    return (exchange and exchanges.told_whole(exchange)) or text_of(fields.content)


def review_marks(db: Db, revisions: Sequence[Revision], now: int) -> list[list[str]]:
    """Gives, for each revision, whose text it is, and what feedback and facts say of it."""
    ended = facts.all_ended(db, [revision.memory for revision in revisions], now)
    return [
        [f"text of {revision.fields.from_file}"] * revision.fields.is_followed
        + ([f"{said.verdict.speaker} says {said.verdict.signal}"] if said.verdict else [])
        + ["overdue"] * said.is_overdue
        + ["facts ended"] * (revision.memory in ended)
        for revision, said in zip(revisions, feedback.assessments(db, revisions, now), strict=True)
    ]


def fit(
    hits: Sequence[Hit],
    project: str,
    tokens: int,
    longest: int,
    foci: Sequence[int] = (),
    *,
    is_json: bool = False,
    whole: Container[str] = (),
) -> list[Hit]:
    """Cuts hits to fit `tokens`. Short texts leave their room to long ones, up to `longest`.

    No note is kept without those of its later notes that are among the hits. The texts of those
    whose ids are in `whole` have been fitted already.
    """

    def cost(hit: Hit, text: str) -> int:
        cut = msgspec.structs.replace(hit, text=text)
        return budget.tokens(as_json(cut) if is_json else line(cut, project)) + 1

    sizes = [min(budget.tokens(hit.text[: longest * 4 + 1]), longest) for hit in hits]
    if max(sizes, default=0) < longest and sum(cost(hit, hit.text) for hit in hits) <= tokens:
        return list(hits)
    marked = [cost(hit, "…" + budget.cut_mark(len(hit.text))) for hit in hits]
    for at in (at for at, hit in enumerate(hits) if hit.id in whole):
        sizes[at], marked[at] = 0, cost(hits[at], hits[at].text)
    least = [mark + min(size, SHORTEST_PREVIEW) for mark, size in zip(marked, sizes, strict=True)]
    kept = budget.choose([(hit.id, hit.later) for hit in hits], least, tokens)
    allowance = budget.fair_share(
        [sizes[at] for at in kept], tokens - sum(marked[at] for at in kept), longest
    )
    fitted = []
    for index in kept:
        hit, focus, limit = hits[index], foci[index] if foci else 0, allowance
        room = min(tokens, marked[index] + allowance)
        if hit.id in whole:
            tokens -= marked[index]
            fitted.append(hit)
            continue
        # Escapes make a text longer in the reply than it is by itself.
        while (
            over := cost(hit, text := budget.preview(hit.text, limit, focus)) - room
        ) > 0 and limit:
            limit = max(limit - over, limit // 2)
        tokens -= room + over
        fitted.append(msgspec.structs.replace(hit, text=text))
    return fitted


def line(hit: Hit, project: str) -> str:
    """Writes a hit as one line that begins with its id."""
    labels = [hit.kind, day(hit)]
    labels += [f"in {hit.project}"] if hit.project != project else []
    labels += [f"key {hit.key}"] if hit.key else []
    labels += [" ".join(f"#{tag}" for tag in hit.tags[:SHOWN_TAGS])] if hit.tags else []
    labels += [f"lines {hit.lines}"] if hit.lines else []
    labels += marks(hit)
    if hit.date_match:
        labels.append("names the date" if hit.date_match == "content" else "observed then")
    lead = "".join(f"{part}: " for part in (hit.speaker, hit.title) if part)
    text = budget.one_line(f"{hit.id} [{', '.join(labels)}] {lead}{hit.text}")
    if hit.explain is None:
        return text
    shares = " ".join(f"{name} {share:+.2f}" for name, share in hit.explain.items())
    return f"{text}\n  score {hit.score:.2f} = {shares}"


def day(hit: Hit) -> str:
    return datetime.fromisoformat(hit.observed_at).astimezone().date().isoformat()


def marks(hit: Hit) -> list[str]:
    """Lists what a reader must know before trusting a hit."""
    found = by_teammate(hit.person)
    found += [f"private to {hit.private_to}"] if hit.private_to else []
    if hit.capsule:
        found.append(f"in capsule {hit.capsule}")
    elif hit.state != "active":
        found.append(f"superseded by {hit.superseded_by}" if hit.superseded_by else hit.state)
    if hit.later:
        found.append(f"see the later {' '.join(hit.later)}")
    if hit.earlier:
        found.append(f"later than {' '.join(hit.earlier[:SHOWN_RIVALS])}")
    if hit.by_former_words:
        found.append("replaces what matched")
    if hit.contradicts:
        found.append(f"conflicts with {' '.join(hit.contradicts[:SHOWN_RIVALS])}")
    if hit.stale:
        found.append(f"stale: {'; '.join(hit.changed[:SHOWN_CHANGES])}")
    return found + hit.review + hit.moved[:SHOWN_CHANGES]


def by_teammate(person: str | None) -> list[str]:
    return [f"by teammate {person}"] if person else []


def _lines(revision: Revision) -> str | None:
    lines = revision.fields.metadata.get("lines") if revision.fields.kind == CHUNK else None
    return lines[:20] if isinstance(lines, str) else None
