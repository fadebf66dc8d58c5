"""Finds the secrets in a text.

Each pattern begins with one of its cues, plain substrings, and is tried only where that cue stands:
finding a substring is far cheaper than searching with a pattern.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from memwell_daemon.text.redaction.formats import FORMATS, PRIVATE_KEY, TOKEN_START
from memwell_daemon.text.redaction.places import PLACES, kind_of
from memwell_daemon.text.redaction.values import always

# Every token has 20 characters in a row without a space.
_RUNS = bytes(ord("x") if 32 < byte < 127 else ord(" ") for byte in range(256))
_TOKEN_RUN = b"x" * 20


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class _Rule(NamedTuple):
    kind: str
    pattern: str
    accepts: Callable[[str, re.Match[str]], bool]


def _by_cue(rules: list[tuple[str, _Rule]]) -> dict[str, list[_Rule]]:
    index: dict[str, list[_Rule]] = {}
    for cues, rule in rules:
        for cue in cues.split():
            index.setdefault(cue, []).append(rule)
    return index


_FORMAT_RULES = _by_cue(
    [("-----begin", _Rule("private-key", f"(?xs){PRIVATE_KEY}", always))]
    + [
        (cues, _Rule(kind, f"(?a){TOKEN_START}(?P<secret>{pattern})", always))
        for kind, cues, pattern in FORMATS
    ]
)
_PLACE_RULES = _by_cue(
    [(cues, _Rule(kind, f"(?xi){pattern}", accepts)) for kind, cues, accepts, pattern in PLACES]
)


def secrets_in(text: str) -> list[Span]:
    """Formats come first, since they name a secret better than its place does."""
    lowered = text.replace("İ", "i").lower()  # The one letter that grows when lowered.
    may_hold_token = "-----" in text or _TOKEN_RUN in text.encode(errors="replace").translate(_RUNS)
    return [
        span
        for rules in ((_FORMAT_RULES, _PLACE_RULES) if may_hold_token else (_PLACE_RULES,))
        for cue in rules
        if cue in lowered
        for rule in rules[cue]
        for span in _spans(rule, cue, text, lowered)
    ]


def _spans(rule: _Rule, cue: str, text: str, lowered: str) -> Iterator[Span]:
    position = 0
    while (position := lowered.find(cue, position)) >= 0:
        match = _compiled(rule.pattern).match(text, position)
        position += 1
        if not match:
            continue
        value, start = match["secret"], match.start("secret")
        if rule.accepts is not always and not match.groupdict().get("quote"):
            value = value.rstrip(".,;:)}")
        if rule.accepts(value, match):
            position = start + len(value)
            yield Span(start, position, rule.kind or kind_of(match))
        else:
            # A harmless value may end in the next name; looking back further is quadratic.
            position = max(position, match.end() - 80)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use, since compiling every rule would slow the daemon's start."""
    return re.compile(pattern)
