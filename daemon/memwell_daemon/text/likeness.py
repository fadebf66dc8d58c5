"""Tells whether two notes repeat or contradict each other. The first rule that applies decides.

Two notes contradict when they are the same claim but for one value, or for a negation. Any other
difference may be one of subject, so such look-alikes are left alone.
"""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from memwell_daemon.text import caches, lexicon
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

Relation = Literal["duplicate", "contradiction"]

ALIKE = 0.78  # the nearness of two vectors from which their notes may say the same
_SHORT = 8  # words; in a longer note, a negation may belong to any part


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


class Pair:
    """Two readings, and the words that only one of them has."""

    def __init__(self, a: Reading, b: Reading, nearness: float) -> None:
        self.a, self.b, self.nearness = a, b, nearness
        self.shared = a.vocabulary & b.vocabulary
        self.only_a, self.only_b = (
            [w for w in note.words if w.stem not in self.shared and w.stem not in lexicon.USING]
            for note in (a, b)
        )
        self.differing = {word.stem for word in self.only_a + self.only_b}

    def swapped(self, ignoring: frozenset[str] = frozenset()) -> list[Word]:
        """Gives the two words, if the notes differ in just one each."""
        own = [[w for w in only if w.stem not in ignoring] for only in (self.only_a, self.only_b)]
        return own[0] + own[1] if len(own[0]) == len(own[1]) == 1 else []

    @property
    def are_claims(self) -> bool:
        """Tells whether both are claims. Two denials can both hold, and so can two events."""
        return not any(note.is_negated or note.is_event for note in (self.a, self.b))

    @property
    def has_one_order(self) -> bool:
        a, b = ([w.stem for w in note.words if w.stem in self.shared] for note in (self.a, self.b))
        return list(dict.fromkeys(a)) == list(dict.fromkeys(b))


def _turns_down(pair: Pair) -> bool:
    return any(
        one.rejected
        and not other.is_negated
        and one.rejected <= other.vocabulary <= one.rejected | one.vocabulary | lexicon.VERBS
        for one, other in ((pair.a, pair.b), (pair.b, pair.a))
    )


def _is_elsewhere(pair: Pair) -> bool:
    return not pair.shared or not pair.differing.isdisjoint(lexicon.SCOPES)


def _has_another_number(pair: Pair) -> bool:
    swapped = pair.swapped(ignoring=lexicon.UNITS | {"port", "version"})
    return pair.are_claims and bool(swapped) and all(map(_is_amount, swapped))


def _is_amount(word: Word) -> bool:
    """Tells a number that is a value from one that is a name, as in "worker 2"."""
    if not is_number(word.stem) or not word.before:
        return False
    if word.before in lexicon.ALTERNATIVES:
        return word.after in {"", *lexicon.LINKS}  # a version
    is_measure = word.after in lexicon.UNITS or word.stem[-1].isalpha()
    is_setting = word.before in lexicon.LINKS - {"for"} | lexicon.VERBS | lexicon.SETTINGS
    is_before_noun = word.after not in {"", *lexicon.LINKS}
    is_count = word.stem.isdigit() and is_before_noun and word.before not in lexicon.NUMBERED
    return is_measure or ((is_setting or is_count) and not word.is_subject)


def _has_another_choice(pair: Pair) -> bool:
    swapped = pair.swapped()
    families = {lexicon.ALTERNATIVES.get(word.stem) for word in swapped}
    if not pair.are_claims or len(families) != 1 or None in families:
        return False
    # In "the Python SDK" and "tests for MySQL", the name tells what the note is about.
    return all(
        word.before in lexicon.USING
        or (word.before not in ("", "for", "support") and word.after in {"", *lexicon.LINKS})
        for word in swapped
    )


def _has_another_owner(pair: Pair) -> bool:
    swapped = pair.swapped()
    is_owner = all(not word.before and word.after in lexicon.OWNING for word in swapped)
    return pair.are_claims and bool(swapped) and is_owner


def _has_another_setting(pair: Pair) -> bool:
    swapped = pair.swapped()
    is_setting = any(w.stem in lexicon.SETTINGS and w.after == "is" for w in pair.a.words[-2:-1])
    is_value = all(word.before == "is" and not word.after for word in swapped)
    return pair.are_claims and bool(swapped) and is_setting and is_value


def _has_another_place(pair: Pair) -> bool:
    def ends_in_place(note: Reading, own: list[Word]) -> bool:
        if not own or tuple(own) != note.words[-len(own) :] or len(own) == len(note.words):
            return False
        if own[0].before == "在":
            return len(own) <= 3  # characters
        last_shared = note.words[-len(own) - 1]
        is_kept = not lexicon.KEEPING.isdisjoint((last_shared.stem, last_shared.after))
        return len(own) == 1 and own[0].before in ("in", "at") and is_kept

    sides = (pair.a, pair.only_a), (pair.b, pair.only_b)
    return pair.are_claims and all(ends_in_place(*side) for side in sides)


def _denies(pair: Pair) -> bool:
    return pair.a.is_negated != pair.b.is_negated and not pair.differing


def _trades_roles(pair: Pair) -> bool:
    a, b = ([word.stem for word in note.words] for note in (pair.a, pair.b))
    moved = [at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y]
    return not pair.differing and len(moved) == 2 and moved[1] - moved[0] > 1


def _repeats(pair: Pair) -> bool:
    a, b = pair.a, pair.b
    return (
        a.is_negated == b.is_negated
        and not (pair.only_a and pair.only_b)
        and len(pair.only_a + pair.only_b) * 4 <= len(pair.shared)
        and not any(map(is_number, pair.differing))
        and len(a.reason ^ b.reason) <= len(a.reason & b.reason)
    )


def _is_reworded(pair: Pair) -> bool:
    """Vectors miss a changed name or number, and a sentence that is reused for another subject."""
    named = pair.a.names | pair.b.names
    return (
        pair.nearness >= ALIKE
        and not any(stem in named or is_number(stem) for stem in pair.differing)
        and len(pair.differing & lexicon.ALTERNATIVES.keys()) < 2
        and not pair.has_one_order
    )


def _denies_in_other_words(pair: Pair) -> bool:
    is_short = max(len(pair.a.words), len(pair.b.words)) <= _SHORT
    return pair.a.is_negated != pair.b.is_negated and is_short and _is_reworded(pair)


def _repeats_in_other_words(pair: Pair) -> bool:
    return pair.a.is_negated == pair.b.is_negated and _is_reworded(pair)


class Rule(NamedTuple):
    name: str
    applies: Callable[[Pair], bool]
    relation: Relation | None
    example: tuple[str, str]  # which the tests hold it to


RULES = (
    Rule("a question", lambda pair: pair.a.is_question != pair.b.is_question, None,
         ("Are retries enabled?", "Retries are not enabled")),
    Rule("what one holds, the other turns down", _turns_down, "contradiction",
         ("We use npm", "Use pnpm, not npm")),
    Rule("another environment, or nothing in common", _is_elsewhere, None,
         ("Tests run on Linux", "Tests run on Windows")),
    Rule("another number", _has_another_number, "contradiction",
         ("The API listens on 8081", "The API now listens on port 8082")),
    Rule("another choice", _has_another_choice, "contradiction",
         ("We install with npm", "We install with pnpm")),
    Rule("another owner", _has_another_owner, "contradiction",
         ("Ann owns billing", "Bob owns billing")),
    Rule("another value of a setting", _has_another_setting, "contradiction",
         ("The default branch is master", "The default branch is main")),
    Rule("another place", _has_another_place, "contradiction",
         ("The docs are in Notion", "The docs are in Confluence")),
    Rule("a denial", _denies, "contradiction",
         ("Retries are enabled", "Retries are disabled")),
    Rule("traded roles", _trades_roles, None,
         ("The gateway calls billing", "Billing calls the gateway")),
    Rule("the same words", _repeats, "duplicate",
         ("Always run the linter before committing", "Run the linter before you commit")),
    Rule("a denial in other words", _denies_in_other_words, "contradiction",
         ("The backup does not cover uploads", "Uploads are part of the backup")),
    Rule("the same in other words", _repeats_in_other_words, "duplicate",
         ("The database is backed up every night", "Each night we copy the database")),
)  # fmt: skip


def rule_for(new: str, old: str, nearness: float = 0.0) -> Rule | None:
    pair = Pair(read(new), read(old), nearness)
    return next((rule for rule in RULES if rule.applies(pair)), None)


def compare(new: str, old: str, nearness: float = 0.0) -> Relation | None:
    """Relates two notes. `nearness` is that of their vectors, where they have any."""
    rule = rule_for(new, old, nearness)
    return rule.relation if rule else None
