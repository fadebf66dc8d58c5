"""Finds many phrases in one pass over a text's words.

Commas part phrases, and `a|b` offers a choice of words. `^` stands for the edge of a sentence,
and `;` for a comma.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

_WORD = re.compile(r"[\u3400-\u9fff^;:]|[^\s\u3400-\u9fff^;:\"`()*?!]+")
_EDGE = re.compile(r"[.!;](?:\s|$)|[\n。！]")
_COMMA = re.compile(r", |[，—]")


class Phrases:
    def __init__(self, lists: Sequence[str]) -> None:
        # Phrases nest word by word. Under the empty word are the lists that have the phrase.
        self._tree: dict[str, Any] = {}
        for number, listed in enumerate(lists):
            for phrase in filter(None, "|".join(map(str.strip, listed.split("|"))).split(",")):
                for words in product(*(choice.split("|") for choice in phrase.split())):
                    node = self._tree
                    for word in _WORD.findall(" ".join(words)):
                        node = node.setdefault(word, {})
                    node.setdefault("", set()).add(number)

    def found_in(self, text: str) -> Iterator[int]:
        """Yields the number of the list for each phrase that a text in lower case has."""
        words = _WORD.findall(f"^ {_COMMA.sub(' ; ', _EDGE.sub(' ^ ', text))} ^")
        words.append(" ")  # which is in no phrase, so that every walk ends
        for end, node in enumerate(map(self._tree.get, words), 1):
            while node:
                if "" in node:
                    yield from node[""]
                node, end = node.get(words[end]), end + 1
