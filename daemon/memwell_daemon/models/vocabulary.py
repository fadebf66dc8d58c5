"""Keeps from a model the characters that it does not know.

A tokenizer turns all of them into one token, so any two such texts would seem to say the same.
"""

import re
from typing import Any, NamedTuple

from memwell_daemon.text.terms import MAX_TERM_LENGTH, WORD

ENOUGH = 0.5  # of a text, from which a model's opinion of it is worth having
STRAY = 0.25  # of a word: so few unknown characters leave the rest of it readable

_UNKNOWN_TOKENS = ("[UNK]", "<unk>")
_PART = re.compile(rf"{WORD.pattern}|[^\x00-\x7f]")


class Reading(NamedTuple):
    text: str  # with a space for each unknown character, so that the others keep their places
    share: float  # of its words that is left, by their bytes, as a Han character says more than `e`


def read(tokenizer: Any, text: str) -> Reading:
    """Gives a text as a model with this tokenizer can read it."""
    unknown = {tokenizer.token_to_id(token) for token in _UNKNOWN_TOKENS}

    def known_of(part: re.Match[str]) -> str:
        written = part[0]
        if written.isascii() and len(written) <= MAX_TERM_LENGTH:
            return written
        first = tokenizer.encode(written, add_special_tokens=False)
        left = list(written)
        for encoding in (first, *first.overflowing):
            for id, (start, stop) in zip(encoding.ids, encoding.offsets, strict=True):
                if id in unknown:
                    left[start:stop] = " " * (stop - start)
        return " " * len(left) if left.count(" ") > STRAY * len(left) else "".join(left)

    if (known := _PART.sub(known_of, text)) == text:
        return Reading(text, 1.0)
    kept = _size(WORD.findall(known))
    # A long hash is unknown too, but takes nothing from the sentence around it.
    lost = _size([w for w in WORD.findall(text) if not w.isascii()])
    lost -= _size([w for w in WORD.findall(known) if not w.isascii()])
    return Reading(known, kept / (kept + lost) if kept else 0.0)


def _size(words: list[str]) -> int:
    return len("".join(words).encode())
