"""Consolidation: of the recent memories that share a theme, the best becomes a pattern."""

from collections.abc import Iterator
from typing import Any

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.patrol import vocabulary
from memwell_daemon.patrol.actions import Action, versions
from memwell_daemon.patrol.corpus import Note, by_scope, oldest_first
from memwell_daemon.text import budget
from memwell_daemon.text.redaction import redact

WINDOW = 50  # the newest passing memories of each scope
PASSING_KINDS = ("note", "fact")
LEAST_OVERLAP = 0.34
HIGHEST_IMPORTANCE = 4
MAX_THEME = 80
THEME_WORDS = 3


class Pick(msgspec.Struct, forbid_unknown_fields=True):
    """One item of a plan, which may come from an agent."""

    id: str | int
    theme: str
    also: list[str | int] = []  # where else it was seen. Default: wherever its words are


def window(notes: list[Note]) -> list[Note]:
    """Picks each scope's latest passing notes, in which to look for themes."""
    passing = [note for note in notes if note.kind in PASSING_KINDS and note.is_prose]
    return [note for scope in by_scope(passing) for note in oldest_first(scope)[-WINDOW:]]


def parse(given: Any) -> list[Pick]:
    try:
        return msgspec.convert(given, list[Pick])
    except msgspec.ValidationError as error:
        hint = 'Write it as [{"id": ID, "theme": "a few words", "also": [ID]}].'
        raise invalid("themes", f"is not a plan ({error})", hint) from None


def suggest(notes: list[Note]) -> Iterator[Pick]:
    """Suggests memories that are much alike, and were written on different days."""
    for left in by_scope(window(notes)):
        while left:
            best = left.pop()
            alike = [n for n in left if vocabulary.overlap(best.terms, n.terms) >= LEAST_OVERLAP]
            if all(note.day == best.day for note in alike):
                continue
            left[:] = [note for note in left if note not in alike]
            spelt = vocabulary.spellings([best.text])
            common = sorted(best.terms, key=lambda t: -sum(t in note.terms for note in alike))
            theme = " ".join(spelt[term] for term in common[:THEME_WORDS])[:MAX_THEME]
            yield Pick(best.id, theme, [note.id for note in alike])


def plan(notes: list[Note], picks: list[Pick] | None) -> list[Action]:
    """Turns the chosen themes into actions.

    One bad item voids the whole plan. Raises: MemwellError.
    """
    recent = {note.id: note for note in window(notes)}
    actions: dict[str, Action] = {}
    for number, pick in enumerate(suggest(notes) if picks is None else picks, 1):
        if (id := str(pick.id)) in actions:
            raise _void(number, f"names {id} again")
        for named in map(str, (id, *pick.also)):
            if named not in recent:
                raise _void(number, f"names {named[:40]}, which is not among the recent memories")
        theme, best = budget.one_line(redact(pick.theme)[0]), recent[id]
        if not theme or len(theme) > MAX_THEME:
            raise _void(number, f"needs a theme of 1 to {MAX_THEME} characters")
        if not (others := _recurrences(best, pick, recent)):
            raise _void(number, "has a theme that was seen only once")
        actions[id] = Action(
            "themes",
            "promote",
            [id],
            f"its theme was seen {len(others) + 1} times",
            versions(best, *others),
            importance=max(best.importance, min(best.importance + 1, HIGHEST_IMPORTANCE)),
            topic=theme,
        )
    return list(actions.values())


def _recurrences(best: Note, pick: Pick, recent: dict[str, Note]) -> list[Note]:
    others = [note for note in recent.values() if note.scope == best.scope and note is not best]
    theme = set(vocabulary.terms_of(pick.theme))
    if also := set(map(str, pick.also)):
        related = theme.union(best.terms)
        return [note for note in others if note.id in also and not related.isdisjoint(note.terms)]
    if theme.isdisjoint(best.terms):
        return []
    return [note for note in others if len(theme.intersection(note.terms)) * 2 >= len(theme)]


def _void(number: int, problem: str) -> MemwellError:
    hint = "Nothing was changed. `memctl patrol themes` lists the memories to choose from."
    return invalid("themes", f"is void: item {number} {problem}", hint)
