"""Guesses a text's kind. The guess sorts a memory, and never makes it expire."""

import re
from collections.abc import Sequence

from memwell_daemon.text.kinds.markers import marked_kind
from memwell_daemon.text.kinds.phrases import Phrases
from memwell_daemon.text.kinds.rules import FIXED, LOOSE, PLAIN, Rule
from memwell_daemon.text.kinds.snippets import is_mostly_code

READ_CHARACTERS = 600  # a long text says what it is at the start
_CREDENTIAL_WORDS = 12  # A note this short that held a secret was about little else.
_SENTENCE_END = re.compile(r"[.!] |[\n。]")


class _Table:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._phrases = Phrases([rule.phrases for rule in rules])
        self._shapes = [(at, re.compile(rule.shape)) for at, rule in enumerate(rules) if rule.shape]

    def first_for(self, text: str) -> Rule | None:
        found = list(self._phrases.found_in(text))
        enough = (at for at in set(found) if found.count(at) >= self._rules[at].least)
        best = min(enough, default=len(self._rules))
        best = next((at for at, shape in self._shapes if at < best and shape.match(text)), best)
        return self._rules[best] if best < len(self._rules) else None


_PLAIN, _LOOSE = _Table(PLAIN), _Table(LOOSE)


def infer_kind(text: str) -> str:
    text = text[:READ_CHARACTERS].strip()
    if marked := marked_kind(text):
        return "milestone" if marked == "bug" and rule_for(text) is FIXED else marked
    if is_mostly_code(text):
        return "snippet"
    if text.endswith(("?", "？")):
        return "note"
    kind = rule.kind if (rule := rule_for(text)) else "note"
    is_bare_secret = "[redacted:" in text and len(text.split()) <= _CREDENTIAL_WORDS
    return "credential" if is_bare_secret and kind in ("fact", "note") else kind


def rule_for(text: str) -> Rule | None:
    """Gives the first rule that applies to a text's wording."""
    text = text[:READ_CHARACTERS].lower().replace("’", "'").lstrip("-*• ")
    return _PLAIN.first_for(text) or _LOOSE.first_for(_SENTENCE_END.split(text, maxsplit=1)[0])
