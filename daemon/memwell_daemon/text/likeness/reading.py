"""Reads a note as a claim: its subject, its polarity, its reason and what it turns down."""

import re
from functools import lru_cache
from typing import NamedTuple

from memwell_daemon.text.likeness import lexicon
from memwell_daemon.text.terms import composed

READ_CHARACTERS = 2000

_HAN_WORDS = "使用|采用|监听|禁止|禁用|启用|关闭|开启|现在|已经|迁移|而不是"
_WORD = re.compile(
    rf"{_HAN_WORDS}|[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:[./:@-][^\W\u3040-\u9fff]+)*[+#]*"
)
_REASON = re.compile(r" (?:because|since|so that) |因为")
_REJECTED = re.compile(
    r"(?:\b(?:instead of|rather than)|, not|(?<=\w )over(?= \S+$)|而不是) ?([^,;]{1,40})"
    r"|\bfrom (\S+(?: \S+)?) (?=to )|\breplaced (\S+) (?=with |by )|从([^,，]{1,20}?)(?=改|迁移|换)"
)


class Reading(NamedTuple):
    words: tuple[str, ...]  # Without filler, links, negations and what the note turns down.
    vocabulary: frozenset[str]
    subject: frozenset[str]
    purpose: frozenset[str]  # What follows "for", which narrows a note as its subject does.
    rejected: frozenset[str]
    reason: frozenset[str]
    negated: bool
    is_statement: bool


def read(text: str) -> Reading:
    return _read(composed(text)[:READ_CHARACTERS])


@lru_cache(maxsize=128)
def _read(text: str) -> Reading:
    text = text.lower().replace("’", "'").replace("can't", "cannot").replace("won't", "not")
    claim, *reason = _REASON.split(text.replace("n't", " not").strip(" .!\n"), maxsplit=1)
    # Splitting on groups leaves the kept text at every fifth place.
    parts = _REJECTED.split(claim)
    rejected = _tokens(" ".join(part for at, part in enumerate(parts) if at % 5 and part))
    words: list[str] = []
    subject = None
    negations = 0
    for raw in _WORD.findall(" ".join(parts[::5])):
        if raw in lexicon.NEGATIONS:
            negations += 1
            continue
        word = _normal(raw)
        if word in lexicon.OPPOSITES:
            word, negations = lexicon.OPPOSITES[word], negations + 1
        if subject is None and (word in lexicon.LINKS or word in lexicon.VERBS):
            subject = frozenset(words)
        if word not in lexicon.FILLER and word not in lexicon.LINKS and word not in lexicon.CHANGES:
            words.append(word)
    vocabulary = frozenset(words)
    purpose = " ".join(claim.partition(" for ")[2].split()[:2])
    return Reading(
        words=tuple(words),
        vocabulary=vocabulary,
        subject=subject or frozenset(),
        purpose=frozenset(w for w in _tokens(purpose) if not is_number(w)),
        rejected=rejected - vocabulary,
        reason=_tokens("".join(reason)),
        negated=negations % 2 == 1,
        is_statement=subject is not None,
    )


@lru_cache(maxsize=4096)
def _normal(word: str) -> str:
    return lexicon.stem(lexicon.SPELLINGS.get(word, word))


def _tokens(text: str) -> frozenset[str]:
    return frozenset(map(_normal, _WORD.findall(text))) - lexicon.FILLER - lexicon.LINKS


def is_number(word: str) -> bool:
    return word.removeprefix("v")[:1].isdigit()
