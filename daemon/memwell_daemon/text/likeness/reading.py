"""Reads a note as a claim: its words, its polarity, its reason and what it turns down."""

import re
from typing import NamedTuple

from memwell_daemon.text import caches
from memwell_daemon.text.likeness import lexicon
from memwell_daemon.text.terms import composed

READ_CHARACTERS = 2000

_HAN_WORDS = "使用|采用|监听|禁止|禁用|启用|关闭|开启|现在|已经|迁移|而不是"
_WORD = re.compile(
    rf"{_HAN_WORDS}|[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:[./:@-][^\W\u3040-\u9fff]+)*[+#]*"
)
_ASSIGNS = re.compile(r": |=")
_REASON = re.compile(r" (?:because|since|so that) |因为")
_REJECTED = re.compile(
    r"(?:\b(?:instead of|rather than)|, not|(?<=\w )over(?= \S+$)|而不是) ?([^,;]{1,40})"
    r"|\bfrom (\S+(?: \S+)?) (?=to )|\breplaced (\S+) (?=with |by )|从([^,，]{1,20}?)(?=改|迁移|换)"
)
_NAME = re.compile(r"`[^`]{1,60}`|(?<=[\w,] )[A-Z]\w+|(?<!\w)\w+[/_.]\w[\w/.-]*")


class Word(NamedTuple):
    stem: str
    before: str  # the stem of the word or link before it, past any filler
    after: str
    is_subject: bool  # it comes before the note's verb


class Reading(NamedTuple):
    words: tuple[Word, ...]  # without filler, links, negations and what the note turns down
    vocabulary: frozenset[str]
    names: frozenset[str]  # of people, products, files and the like
    rejected: frozenset[str]
    reason: frozenset[str]
    is_negated: bool
    is_question: bool
    is_event: bool  # it opens like "Released", and so tells of one time


def read(text: str) -> Reading:
    return _read(composed(text[: READ_CHARACTERS * 2])[:READ_CHARACTERS])


@caches.until_erasure(128)
def _read(text: str) -> Reading:
    plain = text.lower().replace("’", "'").replace("can't", "cannot").replace("won't", "not")
    claim, *reason = _REASON.split(plain.replace("n't", " not").strip(" .!\n"), maxsplit=1)
    # Splitting on groups leaves the kept text at every fifth place.
    parts = _REJECTED.split(claim)
    rejected = _stems(" ".join(part for at, part in enumerate(parts) if at % 5 and part))
    said = _WORD.findall(_ASSIGNS.sub(" is ", " ".join(parts[::5])))
    stems = [_stem(word) for word in said if word not in lexicon.NEGATIONS]
    negations = len(said) - len(stems) + sum(stem in lexicon.OPPOSITES for stem in stems)
    words = _words([lexicon.OPPOSITES.get(stem, stem) for stem in stems])
    vocabulary = frozenset(word.stem for word in words)
    opening = next((word for word in said if word not in ("we", "i")), "")
    return Reading(
        words=words,
        vocabulary=vocabulary,
        names=_stems(" ".join(_NAME.findall(text)).lower()),
        rejected=rejected - vocabulary,
        reason=_stems("".join(reason)),
        is_negated=negations % 2 == 1,
        is_question=plain.rstrip().endswith(("?", "？")),
        is_event=opening.endswith("ed") and _stem(opening) in vocabulary - lexicon.USING,
    )


def _words(stems: list[str]) -> tuple[Word, ...]:
    row = ["", *(s for s in stems if s not in lexicon.FILLER and s not in lexicon.CHANGES), ""]
    verb = next((at for at, s in enumerate(row) if s in lexicon.LINKS or s in lexicon.VERBS), 0)
    return tuple(
        Word(stem, row[at - 1], row[at + 1], at < verb)
        for at, stem in enumerate(row)
        if stem and stem not in lexicon.LINKS
    )


@caches.until_erasure(4096)
def _stem(word: str) -> str:
    return lexicon.stem(lexicon.SPELLINGS.get(word, word))


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(_stem, _WORD.findall(text))) - lexicon.FILLER - lexicon.LINKS


def is_number(stem: str) -> bool:
    return stem.removeprefix("v")[:1].isdigit()
