"""Adds up what a text's wording says for each kind."""

import re
from collections.abc import Iterable
from itertools import product
from typing import Any

from memwell_daemon.text.kinds.cues import CUES
from memwell_daemon.text.kinds.defaults import LIFETIMES
from memwell_daemon.text.kinds.shapes import HOW_TO, OPENINGS, OPENS_WITH_NOUN

READ_CHARACTERS = 600  # a long text says what it is at the start, and stray cues add up after that
BARE_ORDER = 3  # the score as a todo of what only opens with a verb

_OPENING = re.compile("|".join(f"({pattern})" for _, _, pattern in OPENINGS), re.I)
_HAN = re.compile("([\u3400-\u9fff])")
_SPACED = [(". ", " ^ "), ("! ", " ^ "), ("\n", " ^ "), ("; ", " ^ "), (": ", " : "), (", ", " ; ")]
_PUNCTUATION = bytes.maketrans(b'"`()*?!', b"       ")
_WIDE = str.maketrans({"’": "'", "，": ", ", "：": ": ", "。": ". ", "—": ", ", "！": ". "})


def kind_scores(text: str) -> dict[str, int]:
    """The summed weight of the cues for each kind. A cue counts once."""
    text = text[:READ_CHARACTERS]
    scores: dict[str, int] = {}
    only_hints: dict[str, bool] = {}
    for cue in _cues_in(text):
        for kind, weight in cue.items():
            scores[kind] = scores.get(kind, 0) + weight
            only_hints[kind] = weight == 1 and only_hints.get(kind, True)
    # Cues of weight 1 are everyday words: alone they need a crowd, and never make a note expire.
    for kind in filter(only_hints.get, scores):
        scores[kind] = 0 if kind in LIFETIMES else scores[kind] - 1
    if shape := _OPENING.match(text):
        kind, weight, _ = OPENINGS[shape.groups().index(shape[0])]
        scores[kind] = max(weight, scores.get(kind, 0))
    if scores.get("todo") == BARE_ORDER and OPENS_WITH_NOUN.match(text):
        del scores["todo"]
    if scores.get("todo") == BARE_ORDER and HOW_TO.match(text):
        scores["pattern"] = scores.get("pattern", 0) + scores.pop("todo")
    if "fix" in scores:
        scores["milestone"] = scores.get("milestone", 0) + scores.pop("fix") + scores.get("bug", 0)
    if against := scores.pop("standing", 0):
        for kind in scores.keys() & LIFETIMES:
            scores[kind] -= against
    return scores


def _cues_in(text: str) -> Iterable[dict[str, int]]:
    words = [*_words(text), "\n"]  # The last word is in no phrase, so every walk ends.
    cues: dict[int, dict[str, int]] = {}
    heard_up_to = 0
    for end, node in enumerate(map(_TREE.get, words), 1):
        longest = None
        while node:
            if end > heard_up_to and "" in node:
                longest, heard_up_to = node[""], end
            node, end = node.get(words[end]), end + 1
        if longest:
            cues[id(longest)] = longest
    return cues.values()


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = _HAN.sub(r" \1 ", text.translate(_WIDE))
    text = f"^ {text.lower().lstrip('-*• ').rstrip('.')} ^"
    for mark, spaced in _SPACED:
        text = text.replace(mark, spaced)
    return text.encode(errors="replace").translate(_PUNCTUATION).decode().split()


def _phrase_tree() -> dict[str, Any]:
    """Phrases nested word by word, with their (kind, weight) pairs under the empty word."""
    tree: dict[str, Any] = {}
    for kind, by_weight in CUES.items():
        for weight, phrases in by_weight.items():
            for phrase in re.sub(r"\s+\|", "|", phrases).split(","):
                for words in product(*(choice.split("|") for choice in phrase.split())):
                    node = tree
                    for word in _HAN.sub(r" \1 ", " ".join(words)).split():
                        node = node.setdefault(word, {})
                    node.setdefault("", {}).setdefault(kind, weight)
    return tree


_TREE = _phrase_tree()
