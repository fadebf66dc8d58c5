"""How likely a sentence of a conversation is to matter weeks later.

The weights are log odds, from `python -m bench.sessions DATA --fit`.
"""

import math
import re
from typing import Literal, NamedTuple

from memwell_daemon.text.distil.sentences import Sentence

Speaker = Literal["user", "assistant"]


class Sign(NamedTuple):
    example: str  # the tests hold the pattern to it
    pattern: str
    of_heading: bool = False


SIGNS = {
    "names a cause": Sign(
        "The bug was that the cache outlived its key.",
        r"\bcaus(?:e[ds]?|ing)\b|\b(?:bug|issue|problem|fix|reason|insight|catch|trick|culprit)"
        r"(?: here)?(?: (?:was|is)\b|:)|\bturn(?:s|ed) out\b|\bdue to\b",
    ),
    "gives a reason": Sign(
        "It is slow, since each call forks.",
        r"\b(?:because|since|otherwise|so that|this means|which means)\b"
        r"|[,;—-] so\b|\bso (?:it|we)\b",
    ),
    "contrasts": Sign(
        "It reads the index instead of the tree.",
        r"\b(?:instead|rather than|no longer|any ?more|whereas|unlike)\b|[,—-] not\b",
    ),
    "objects": Sign("It builds, but only on Linux.", r"\b(?:but|however|actually)\b"),
    "denies": Sign("The driver doesn't retry.", r"n't\b|\b(?:not|never|cannot|without)\b"),
    "obliges": Sign(
        "Ids should be opaque.",
        r"\b(?:should|must|always|never|needs? to|ha(?:s|ve) to|make sure|requires?)\b",
    ),
    "limits": Sign("Only admins see it.", r"\b(?:only|each|every|default|per|explicitly|both)\b"),
    "speaks for the team": Sign("We ship on Mondays.", r"\b(?:we|our|us)\b"),
    "states a will": Sign(
        "I want one log file.",
        r"\bi(?:'d| would)? (?:\w+ )?(?:think|want|prefer\w*|rather|like|need)\b|\blet'?s\b",
    ),
    "picks or drops": Sign(
        "Keep the old name.", r"\b(?:use[sd]?|using|keep|remove|replace|rename|drop|switch)\b"
    ),
    "opens with no": Sign("No, it comes from the header.", r"^(?:no|nope|hmm+|wait|actually)\b"),
    "sums up": Sign(
        "Settled: percentages come first.",
        r"^(?:settled|agreed|amended|recap|got it|understood|noted|confirmed|decision|rule|final"
        r"|in short|bottom line|tl;?dr|to (?:recap|summari[sz]e|confirm))",
    ),
    "tells of the past": Sign("The flag was ignored.", r"\b(?:was|were|wasn't|had)\b"),
    "tells what it prevents": Sign(
        "That prevents a second charge.", r"\b(?:prevent|ensur|avoid|guarantee|break)\w*\b"
    ),
    "is a whole sentence": Sign("The queue is durable.", r"^(?:the|this|when|if|it|a|we|i|now) "),
    "names code": Sign("Call `close`.", r"`|\w_\w|(?-i:[a-z][A-Z])|\w/\w"),
    "asks": Sign("Is it ready?", r"\?\W*$"),
    "addresses the other": Sign("Can you push it?", r"\b(?:you|your|me)\b"),
    "gives a chore": Sign(
        "Commit and push.",
        r"\b(?:push|commit (?:it|this|that|and|the)|rebase|review|check|look|explain|show|run)\b",
    ),
    "lists a change": Sign(
        "Added a helper.",
        r"^(?:i(?:'ve)? )?(?:also )?"
        r"(?:added|updated|removed|created|changed|moved|renamed|fixed)\b",
    ),
    "reports on tests": Sign("All tests pass.", r"\btests?\b|\blint|(?-i:\bTest[A-Z])"),
    "offers": Sign("It might be simpler.", r"\b(?:could|would|might|maybe|consider|option)\b"),
    "leads in": Sign("It works like this:", r":$|^here(?:'s| is| are)\b"),
    "stands under a cause": Sign(
        "Root cause", r"\b(?:cause|problem|bug|why|fix(?:ed)?|context|solution|reason)\b", True
    ),
    "stands under a list of work": Sign(
        "Files changed",
        r"\b(?:tests?|files?|options?|scenario|steps?|plan|examples?|issues|strengths)\b",
        True,
    ),
}
MEASURES = (*SIGNS, "is listed", "length", "crowd", "bias")
WEIGHTS: dict[Speaker, list[float]] = {
    "user": [-0.1, 0.3, 0.3, 0.4, 0.1, 0.7, 0.8, 0.6, 0.3, 0.5, 1.1, 0.9, -0.5, -0.3, 0.2, -0.2,
             -0.9, -0.5, -0.2, 0.0, 0.1, -0.3, -0.6, 0.0, 0.0, 0.6, 0.8, -0.4, -1.5],
    "assistant": [0.9, 0.5, 0.6, 0.4, 0.5, 0.4, 0.3, 0.1, 0.0, 0.2, -0.4, 0.7, 0.4, 0.6, 0.1, 0.2,
                  -0.6, -1.0, -0.1, 0.0, -0.2, -0.5, -0.2, 1.2, -0.5, -0.4, 1.0, -0.4, -2.7],
}  # fmt: skip
FULL_LENGTH = 25  # words

_PROPOSES = re.compile(
    r"\b(?:i'll|i'd|i will|i would|we'll|let me|let's|my plan"
    r"|i (?:suggest|propose|recommend))\b",
    re.I,
)
_PATTERNS = {name: re.compile(sign.pattern, re.I) for name, sign in SIGNS.items()}


def shows(sign: str, text: str) -> bool:
    return bool(_PATTERNS[sign].search(text))


def proposes(text: str) -> bool:
    """Tells whether the agent says what it means to do, and not what it has found."""
    return bool(_PROPOSES.search(text.replace("’", "'")))


def explains(sentence: Sentence) -> bool:
    """Tells whether a sentence gives a cause or a reason, and orders nothing."""
    is_cause = any(shows(sign, sentence.text) for sign in ("names a cause", "gives a reason"))
    is_order = any(shows(sign, sentence.text) for sign in ("obliges", "addresses the other"))
    return is_cause and not is_order


def measure(sentence: Sentence, among: int) -> list[float]:
    """Gives the `MEASURES` of a sentence, which is one of `among` in its message."""
    text = sentence.text[:500].replace("’", "'")
    signs = [shows(name, sentence.heading if s.of_heading else text) for name, s in SIGNS.items()]
    length = math.log(min(len(text.split()), FULL_LENGTH) / FULL_LENGTH)
    return [*signs, sentence.is_listed, length, math.log(among), 1]


def odds(sentence: Sentence, among: int, speaker: Speaker) -> float:
    """Gives the log odds that a sentence holds something lasting."""
    return sum(x * w for x, w in zip(measure(sentence, among), WEIGHTS[speaker], strict=True))
