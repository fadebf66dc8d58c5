"""The words of a memory that say what it is about."""

import re
from collections import Counter
from collections.abc import Iterable

from memwell_daemon.text import caches
from memwell_daemon.text.languages import ENGLISH, STOP_WORDS
from memwell_daemon.text.terms import fold, is_unspaced, stem, words

OPENING = 600  # characters

_NAME = re.compile(
    r"(?:\b(?:[Tt]he|an?|[Oo]ur|of|in|on|for|about|with) (?!the )|\w (?=[A-Z]))(\w+)"
)
_EMPTY_WORDS = STOP_WORDS[ENGLISH].union(
    (word for listed in STOP_WORDS.values() for word in listed if len(word) > 2),
    """today yesterday tomorrow morning afternoon evening day week month now still thing things
    something nothing note notes got get went made make one two new out up off over around
    redacted 今天 昨天 明天 一个 这个 那个 可以 已经 没有 什么 时候""".split(),  # noqa: SIM905
)
_EMPTY_CHARACTERS = frozenset("的了是在和与及我你他她它们这那就都也还又把被吗呢吧啊")


def terms_of(text: str) -> tuple[str, ...]:
    """Lists the distinct terms of a text's opening."""
    return tuple(dict.fromkeys(filter(None, map(term, words(text[:OPENING])))))


@caches.until_erasure(1 << 17)
def term(word: str) -> str:
    """Gives a word's term, which is empty if the word tells nothing."""
    if word in _EMPTY_WORDS or (len(word) < 2 and not word.isdigit()):
        return ""
    if is_unspaced(word):
        return word if _EMPTY_CHARACTERS.isdisjoint(word) else ""
    return stem(word, ENGLISH)


def names_in(text: str) -> set[str]:
    """Finds the terms used as names: with a capital, or after an article or a preposition."""
    return {term(fold(name)) for name in _NAME.findall(text, 0, OPENING)}


def spellings(texts: Iterable[str]) -> dict[str, str]:
    """Maps each term to the word that these texts most often write for it."""
    counted = Counter(word for text in texts for word in words(text[:OPENING]))
    return {term(word): word for word, _ in reversed(counted.most_common())}


def overlap(one: Iterable[str], other: Iterable[str]) -> float:
    """Gives the share of all their terms that both have."""
    ours, theirs = set(one), set(other)
    return len(ours & theirs) / (len(ours | theirs) or 1)
