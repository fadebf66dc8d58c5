"""What is wrong with a store, and what it holds. Pure, like the planners."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

import msgspec

from memwell_daemon.memories.checks import NOT_STATEMENTS, OVERSIZED_TOKENS
from memwell_daemon.patrol.actions import Rules
from memwell_daemon.patrol.corpus import Corpus, Note, by_scope
from memwell_daemon.patrol.planners import duplicates, expiry, plans
from memwell_daemon.text import budget, likeness
from memwell_daemon.text.times import DAY_MS

Severity = Literal["high", "medium", "info"]

MOST_EVIDENCE = 20
CODES: dict[str, tuple[Severity, str]] = {
    "empty": ("high", "The table holds no memories."),
    "broken_links": ("high", "Links lead to memories that do not exist; `--apply` ends them."),
    "unfinished_pass": ("high", "A batch of turns was never finished; take it again."),
    "bad_importance": ("high", "Importance is not a number on the table's scale."),
    "bad_time": ("high", "The time cannot be read, so these never age."),
    "bad_id": ("high", "Rows lack an id or share one, so patrol leaves them alone."),
    "conflicts": ("medium", "Pairs may contradict each other; keep one, or mark them distinct."),
    "duplicates": ("medium", "Pairs say nearly the same; merge them."),
    "stale": ("medium", "The code that they describe has changed; verify or revise them."),
    "doubted": ("medium", "Feedback has called them into doubt; see `memctl review`."),
    "overdue": ("medium", "Their review date has passed; see `memctl review`."),
    "guessed_expiry": ("medium", "Their expiry may have been guessed; see `memctl review`."),
    "oversized": ("medium", "Replies show only a part of them; split them."),
    "bad_deadline": ("medium", 'Intents say "valid until" with no date that can be read.'),
    "bare_entities": ("info", "No memory mentions these entities; `--apply` drops them."),
    "expired": ("info", "Their time is up; `--apply` archives them."),
    "narration": ("info", "An earlier version captured these; `--apply` archives them."),
    "capsules_due": ("info", "`--apply` condenses them into capsules."),
    "decay_due": ("info", "`--apply` lowers their importance or archives them."),
}
_DUE = {
    "expiry": "expired",
    "narration": "narration",
    "capsules": "capsules_due",
    "decay": "decay_due",
}
_AGES = {"under a week": 7, "under a month": 30, "under a year": 365}


class Finding(msgspec.Struct):
    severity: Severity
    code: str
    message: str
    count: int
    evidence: list[str]  # the first ids, or pairs of ids


class Summary(msgspec.Struct):
    """Of the active memories."""

    memories: int
    by_kind: dict[str, int]
    by_age: dict[str, int]
    by_project: dict[str, int]
    by_use: dict[str, int]


class Diagnosis(msgspec.Struct):
    project: str
    clean: bool  # no finding is above info
    findings: list[Finding]
    summary: Summary


def diagnose(
    project: str, corpus: Corpus, rules: Rules, known: Mapping[str, Sequence[str]]
) -> Diagnosis:
    """Lists the findings. `known` is the evidence, by code, that only the store can give."""
    evidence = {code: dict.fromkeys(known.get(code, ())) for code in CODES}
    for code, item in _evidence(corpus, rules):
        evidence[code][item] = None
    findings = [
        Finding(CODES[code][0], code, CODES[code][1], len(items), list(items)[:MOST_EVIDENCE])
        for code, items in evidence.items()
        if items
    ]
    clean = all(finding.severity == "info" for finding in findings)
    return Diagnosis(project, clean, findings, _summary(corpus.notes, rules.now))


def pair(one: str, other: str) -> str:
    """Names two memories as one piece of evidence, in either order alike."""
    return " ".join(sorted((one, other)))


def _evidence(corpus: Corpus, rules: Rules) -> Iterator[tuple[str, str]]:
    yield from (("broken_links", link) for link in corpus.broken_links)
    yield from (("bare_entities", entity) for entity in corpus.bare_entities)
    yield from (("unfinished_pass", note.id) for note in plans.left_behind(corpus, rules.now))
    for note in corpus.notes:
        is_long = budget.tokens(note.text[: OVERSIZED_TOKENS * 4 + 1]) > OVERSIZED_TOKENS
        if is_long and note.is_prose and note.kind not in NOT_STATEMENTS:
            yield "oversized", note.id
        if expiry.has_unreadable_deadline(note, rules.now):
            yield "bad_deadline", note.id
    merged = set()
    for action in plans.plan(corpus, rules):
        if action.step in _DUE:
            yield from ((_DUE[action.step], id) for id in action.ids)
        elif action.verb == "merge":
            merged.update(action.ids)
            yield from (("duplicates", pair(id, action.into or "")) for id in action.ids)
    current = [n for n in plans.in_force(corpus.notes, rules) if n.id not in merged]
    yield from _rivals(current, corpus.apart)


def _rivals(notes: list[Note], apart: set[frozenset[str]]) -> Iterator[tuple[str, str]]:
    """Imported memories, and another program's, were never checked as they were written."""
    for statements in by_scope(duplicates.statements_in(notes)):
        for new, old in duplicates.close_pairs(statements, duplicates.LEAST_OVERLAP):
            is_settled = frozenset((new.id, old.id)) in apart or (new.key and old.key)
            if is_settled or not duplicates.are_of_one_occasion(new, old):
                continue
            if verdict := likeness.compare(new.text, old.text):
                yield "duplicates" if verdict == "duplicate" else "conflicts", pair(new.id, old.id)


def _summary(notes: list[Note], now: int) -> Summary:
    def age(note: Note) -> str:
        if note.written_at is None:
            return "undated"
        days = (now - note.written_at) // DAY_MS
        return next((label for label, limit in _AGES.items() if days < limit), "a year or more")

    def use(note: Note) -> str:
        return "never" if not note.uses else "1 to 4 times" if note.uses < 5 else "5 times or more"

    def counted(labels: Iterable[str]) -> dict[str, int]:
        return dict(Counter(labels).most_common())

    return Summary(
        len(notes),
        counted(note.kind for note in notes),
        counted(map(age, notes)),
        counted(note.scope for note in notes),
        counted(map(use, notes)),
    )
