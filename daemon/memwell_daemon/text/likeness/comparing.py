"""Sets two claims side by side."""

import re
from typing import Literal

from memwell_daemon.text.likeness import lexicon
from memwell_daemon.text.likeness.reading import Reading, is_number, read

Relation = Literal["duplicate", "contradiction"]

ALIKE = 0.78
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


def compare(new: str, old: str, nearness: float = 0.0) -> Relation | None:
    """Relates two notes. `nearness` is that of their vectors, which miss a changed number."""
    if (kind := _compare_words(new, old)) or nearness < ALIKE:
        return kind
    has_same_numbers = set(_NUMBER.findall(new)) == set(_NUMBER.findall(old))
    return compare_paraphrases(new, old) if has_same_numbers else None


def _compare_words(new: str, old: str) -> Relation | None:
    a, b = read(new), read(old)
    shared = a.vocabulary & b.vocabulary
    if _overturns(a, b) or _overturns(b, a):
        return "contradiction"
    if not shared or len(shared) * 3 < max(len(a.vocabulary), len(b.vocabulary)):
        return None
    only_a = [word for word in a.words if word not in shared]
    only_b = [word for word in b.words if word not in shared]
    if only_a and only_b and _swaps_a_value(a, b, only_a, only_b):
        return None if a.negated or b.negated else "contradiction"
    extra = only_a + only_b
    if any(word in lexicon.SCOPES or is_number(word) for word in extra):
        return None
    if a.negated != b.negated:
        is_same_claim = not (only_a and only_b) and len(extra) * 2 <= len(shared)
        return "contradiction" if is_same_claim else None
    if only_a and only_b and (a.subject != b.subject or len(shared) < 8):
        return None
    is_close = len(extra) * 4 <= len(shared) and _reasons_agree(a, b) and not _roles_differ(a, b)
    return "duplicate" if is_close else None


def compare_paraphrases(new: str, old: str) -> Relation | None:
    """For two notes that a model finds alike, though their words do not."""
    if any(text.rstrip().endswith(("?", "？")) for text in (new, old)):
        return None  # a question is much like its answer, and claims nothing
    a, b = read(new), read(old)
    only_a, only_b = a.vocabulary - b.vocabulary, b.vocabulary - a.vocabulary
    if (only_a | only_b) & lexicon.SCOPES:
        return None
    if any(_are_alternatives(x, y) for x in only_a for y in only_b):
        return None if a.negated or b.negated else "contradiction"
    # The same sentence with a word or two exchanged tells of something else.
    if len(a.words) == len(b.words) and sum(map(str.__ne__, a.words, b.words)) <= 2:
        return None
    return "contradiction" if a.negated != b.negated else "duplicate"


def _overturns(a: Reading, b: Reading) -> bool:
    """One note turns down ("from X to", "instead of X") just what the other one holds."""
    if not a.rejected or b.negated or not a.rejected & b.vocabulary:
        return False
    rest = b.vocabulary - a.rejected - lexicon.VERBS
    return not (rest - a.vocabulary) & lexicon.SCOPES and len(rest & a.vocabulary) * 2 >= len(rest)


def _swaps_a_value(a: Reading, b: Reading, only_a: list[str], only_b: list[str]) -> bool:
    shared = a.vocabulary & b.vocabulary
    only_a = [word for word in only_a if word not in lexicon.USING]
    only_b = [word for word in only_b if word not in lexicon.USING]
    if not only_a or not only_b or max(_width(only_a), _width(only_b)) > 3:
        return False
    if lexicon.SCOPES.intersection(only_a) and lexicon.SCOPES.intersection(only_b):
        return False
    if a.purpose.intersection(only_a) and b.purpose.intersection(only_b):
        return False
    first_a, first_b = only_a[0], only_b[0]
    is_single = len(only_a) == len(only_b) == 1
    at = a.words.index(first_a)
    previous = a.words[at - 1] if at else ""
    if a.subject.intersection(only_a) or b.subject.intersection(only_b):
        is_version = previous in lexicon.ALTERNATIVES and is_number(first_a)
        return is_single and (is_version or (at > 0 and _are_alternatives(first_a, first_b)))
    if any(map(is_number, only_a)) and any(map(is_number, only_b)):
        is_label = previous in lexicon.NUMBERED
        return not is_label and at > 0 and (a.is_statement or (is_single and len(shared) <= 4))
    if any(_are_alternatives(x, y) for x in only_a for y in only_b):
        return a.is_statement or is_single
    if at == 0 and shared & lexicon.OWNING:
        return _width(only_a) <= 2 and a.words[len(only_a) :] == b.words[len(only_b) :]
    if first_a in lexicon.ALTERNATIVES and first_b in lexicon.ALTERNATIVES:
        return False  # Tools for different jobs.
    ends_both = a.words[-1] == only_a[-1] and b.words[-1] == only_b[-1]
    is_one_value = ends_both and max(_width(only_a), _width(only_b)) <= 1
    has_topic = bool(a.subject) or len(shared - lexicon.USING) >= 1
    follows_verb = previous in a.subject or previous in lexicon.VERBS or at == len(a.subject) + 1
    return (
        is_one_value
        and a.is_statement
        and has_topic
        and follows_verb
        and not shared & lexicon.SEVERAL
    )


def _width(words: list[str]) -> float:
    """How many words these are; a Chinese word has about two characters."""
    return sum(0.5 if word >= "\u3040" else 1 for word in words)


def _are_alternatives(a: str, b: str) -> bool:
    return lexicon.ALTERNATIVES.get(a, -1) == lexicon.ALTERNATIVES.get(b)


def _reasons_agree(a: Reading, b: Reading) -> bool:
    return len(a.reason ^ b.reason) <= len(a.reason & b.reason)


def _roles_differ(a: Reading, b: Reading) -> bool:
    """The same words, but two of them have traded places: "A calls B", "B calls A"."""
    if len(a.words) != len(b.words):
        return False
    moved = [at for at, (x, y) in enumerate(zip(a.words, b.words, strict=True)) if x != y]
    return len(moved) == 2 and moved[1] - moved[0] > 1 and a.vocabulary == b.vocabulary
