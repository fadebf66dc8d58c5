"""How many points better an older note may match, and still be overtaken by its later note.

A later note may just as well say the same of something else. The query's words help to tell.
"""

import re
from collections.abc import Collection
from itertools import pairwise

from memwell_daemon.index.subjects import LIKELY, PROBABLE
from memwell_daemon.search.ranking import CLEARLY_BETTER
from memwell_daemon.text.terms import telling
from memwell_daemon.text.updates import without_change

IF_TOLD, IF_UNTOLD = 12.0, 8.0  # where it tells of a change; where it only has other words
ALIKE, PARALLEL, TWIN = 0.4, 0.5, 0.6  # the share of their words that two notes have in common
LONGEST = 500  # characters; a longer note says more than one later note would replace

_FOR = re.compile(r"(?<!\S)(\S+) (?:for|of) (?:the )?(\S+)")


def if_told(chance: float, older: str, newer: str, asked: Collection[str]) -> float:
    """Gives the points for a note that tells of a change.

    Asked about the web app, "The admin app now listens on 3001" gets none.
    """
    if chance < LIKELY or len(older) > LONGEST:
        return 0.0
    if not asked:
        return IF_TOLD
    older, newer = without_change(older), without_change(newer)
    ours, theirs = (_without_numbers(telling(text)) for text in (older, newer))
    if _likeness(ours, theirs) < TWIN:
        return IF_TOLD
    asked_of = _narrowed(older, ours.intersection(asked) - theirs)
    return 0.0 if asked_of & _narrowed(newer, theirs - ours) else IF_TOLD


def if_untold(chance: float, older: str, newer: str, asked: Collection[str]) -> float | None:
    """Gives the points for a note that tells of no change, or None if it is beside the point.

    Asked about Atlas, "Omar leads the Borealis project" is that.
    """
    if not asked:
        return 0.0
    ours, theirs = set(telling(older)), set(telling(newer))
    alike = _likeness(_without_numbers(ours), _without_numbers(theirs))
    lacks_what_is_asked = not (ours - theirs).isdisjoint(asked)
    if lacks_what_is_asked and alike >= ALIKE and theirs - ours:
        return 0.0 if chance >= LIKELY or alike < PARALLEL else None
    least = PROBABLE if lacks_what_is_asked or theirs.isdisjoint(asked) else LIKELY
    is_exchanged = ours - theirs and theirs - ours
    if chance < least or len(older) > LONGEST or not is_exchanged:
        return 0.0
    return CLEARLY_BETTER if alike >= ALIKE else IF_UNTOLD


def _without_numbers(terms: Collection[str]) -> set[str]:
    return {term for term in terms if not term[0].isdigit()}


def _likeness(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)


def _narrowed(text: str, by: set[str]) -> set[str]:
    """Gives the terms that any of these narrow, as in "web app" and "limit for uploads"."""
    pairs = [*pairwise(text.split()), *(pair[::-1] for pair in _FOR.findall(text))]
    return {
        term for one, other in pairs if by.intersection(telling(one)) for term in telling(other)
    }
