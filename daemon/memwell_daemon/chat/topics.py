"""What a chat has been about, as far as the memories know of it."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from memwell_daemon.chat import messages
from memwell_daemon.index.words import Words
from memwell_daemon.search import query
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.query import Term
from memwell_daemon.search.statistics import Statistics
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.content import text_of
from memwell_daemon.text.terms import WORD, forms, is_unspaced

CONTEXT_MESSAGES = 8
MOST_HOLDERS = 200  # a word that more memories hold singles nothing out
MOST_POSTINGS = 5000
WORDS_TRIED, WORDS_KEPT = 12, 3
SPELLINGS_READ, SPELLING_CHARACTERS = 3, 600

_SPEAKER = re.compile(r"^\s*(?:\[[^\]\n]+\]|<[^>\n]+>|[^\s:：]+(?: [^\s:：]+)?[:：](?!//|\d))")
_BEFORE_A_NOUN = re.compile(
    r"\b(?:the|an?|my|our|your|their|this|that|about|on|for|with|of|in|at) (?:[\w-]+ )?$", re.I
)
_NOT_NOUNS = ("ing", "ed", "ly")
_CALENDAR = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may|june|july"
    r"|august|september|october|november|december|\d+"
)


class Role(IntEnum):
    """There is no parser: capitals tell a name, and the word before tells a noun."""

    OTHER = 0
    NOUN = 1
    NAME = 2


class Topic(NamedTuple):
    role: Role
    words: list[str]
    holders: list[int]  # the revisions that are about it


class Topics:
    """Finds topics among what the filter lets through, so a hidden memory cannot sway them."""

    def __init__(self, db: Db, wanted: Filter, words: Words) -> None:
        self._db = db
        self._lanes = Lanes(db, words, wanted)
        self._statistics = Statistics(db, words, self._lanes.mask)

    def latest(self, context: Sequence[str], besides: Sequence[str]) -> Topic | None:
        """Finds the topic of the latest message that has a name or a noun which memories hold."""
        fallback = None
        for message in reversed(context[-CONTEXT_MESSAGES:]):
            topic = self.of(messages.own_words(without_speaker(message)), besides)
            if topic and topic.role > Role.OTHER:
                return topic
            fallback = fallback or topic
        return fallback

    def of(self, text: str, besides: Sequence[str] = ()) -> Topic | None:
        """Finds the topic of one message, leaving out the words in `besides`."""
        subject = [word for word in messages.subject_words(text) if word not in besides]
        terms = query.read(" ".join(subject), self._statistics).terms
        known = [t for t in terms if 0 < t.postings <= MOST_POSTINGS and not t.is_prefix]
        roles, found = _roles(text), []
        for term in sorted(known, key=lambda term: term.postings)[:WORDS_TRIED]:
            holders = self._lanes.by_keyword(
                [term], self._statistics.average_length, MOST_HOLDERS + 1
            )
            if 0 < len(holders) <= MOST_HOLDERS and not _CALENDAR.fullmatch(term.word):
                found.append(Topic(self._role(term, roles, holders), [term.word], holders))
        found = [t for t in found if t.role > Role.OTHER or not t.words[0].endswith(_NOT_NOUNS)]
        if not found:
            return None
        role = max(topic.role for topic in found)
        best = sorted((t for t in found if t.role == role), key=lambda t: len(t.holders))
        del best[WORDS_KEPT:]
        holders = list(dict.fromkeys(seq for topic in best for seq in topic.holders))
        if role < Role.NAME:  # "the PHP shop" is one thing, and "Priya and Atlas" are two
            holders = [s for s in holders if all(s in topic.holders for topic in best)] or holders
        return Topic(role, [topic.words[0] for topic in best], holders)

    def _role(self, term: Term, roles: dict[str, Role], holders: list[int]) -> Role:
        """Chat is often in lower case, so the memories' spelling counts too."""
        if is_unspaced(term.word):
            return Role.NOUN
        role = roles.get(term.word, Role.OTHER)
        if role == Role.NAME:
            return role
        spelt = revisions.by_seq(self._db, holders[:SPELLINGS_READ])
        texts = (text_of(revision.fields.content)[:SPELLING_CHARACTERS] for revision in spelt)
        return Role.NAME if any(_roles(t).get(term.word) == Role.NAME for t in texts) else role


def without_speaker(message: str) -> str:
    return _SPEAKER.sub("", message[:60], count=1) + message[60:]


def _roles(text: str) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for match in WORD.finditer(text):
        word, before = match[0], text[max(match.start() - 40, 0) : match.start()]
        opens_sentence = before.rstrip(" \"'(*-")[-1:] in ("", ".", "!", "?", ":", "\n")
        is_capitalised = not (word[1:] if opens_sentence else word).islower() and word[0].isupper()
        role = Role.NOUN if _BEFORE_A_NOUN.search(before) else Role.OTHER
        role = Role.NAME if is_capitalised and not text.isupper() else role
        for form in forms(word):
            roles[form] = max(role, roles.get(form, role))
    return roles
