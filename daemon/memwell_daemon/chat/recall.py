"""The recall block: the memories that bear on a chat message, ready for a prompt."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec

from memwell_daemon.chat import messages
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice
from memwell_daemon.index.words import Words
from memwell_daemon.search import hits, pipeline, query, sequels, when
from memwell_daemon.search.confidence import ON_THE_SUBJECT
from memwell_daemon.search.lanes import Lanes
from memwell_daemon.search.pipeline import Ranking, Request
from memwell_daemon.search.query import Term
from memwell_daemon.search.ranking import Match, Result
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.search.statistics import Statistics
from memwell_daemon.search.when import When
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import block
from memwell_daemon.text.content import text_of
from memwell_daemon.text.terms import WORD, forms, is_unspaced, words
from memwell_daemon.text.times import from_ms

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

SPARE = 8  # for those that turn out to be echoes, or true no longer
SINGLED_OUT = 2
AS_WELL = 0.05  # in coverage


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


class Recollection(NamedTuple):
    entries: list[block.Entry]  # the best first
    topic: list[str]  # the words of the context that it was anchored on
    notices: list[Notice]


class Chat(msgspec.Struct, frozen=True):
    """What one member may be told. Every memory comes through `wanted`: no link is followed."""

    db: Db
    searcher: Searcher
    caller: Caller
    wanted: Filter
    limit: int

    def recall(self, message: str, context: Sequence[str], instruction: str) -> Recollection:
        """Finds the memories that bear on a message, with the help of the messages before it."""
        said = messages.own_words(message, instruction)
        found, topic = self._search(said, context) if said else (None, [])
        if not found:
            return Recollection([], [], [])
        heard = [said, message, *map(without_speaker, context[-CONTEXT_MESSAGES:])]
        return Recollection(self._entries(found, heard), topic, found.notices)

    def _search(self, said: str, context: Sequence[str]) -> tuple[Ranking | None, list[str]]:
        is_question, subject, topic = messages.is_question(said), messages.subject_words(said), None
        # Only a question asks about a date; "nice weather today" does not.
        dates = when.read(said, None, from_ms(self.wanted.moment)) if is_question else When(said)
        dates.rest = messages.as_query(dates.rest)
        if context:
            known = Topics(self.db, self.wanted, self.searcher.words)
            if not (own := known.of(said)) or own.role != Role.NAME:
                topic = known.latest(context, besides=subject)
        if not topic:
            return self._relevant(dates, is_question) if subject or dates.periods else None, []
        if not messages.is_follow_up(said):
            # "When is the deadline?" stays on the topic, unless other memories answer it better.
            anywhere = self._relevant(dates, is_question)
            within = self._relevant(dates, is_question, topic.holders)
            # Among so few, a chance likeness passes for relevance.
            _keep_worded(within, also=anywhere.matches)
            if within.matches and _coverage(within) >= _coverage(anywhere) - AS_WELL:
                return within, topic.words
            if anywhere.matches or len(subject) > 1 or not is_question:
                return anywhere, []
        dates.rest = " ".join([dates.rest, *topic.words])
        return self._ranked(dates, topic.holders, include_weak=True), topic.words

    def _relevant(self, dates: When, is_question: bool, among: list[int] | None = None) -> Ranking:
        found = self._ranked(dates, among)
        # A remark is owed no guess. A paraphrase singles a memory out, where chance ties many.
        is_clear = found.verdict.chance >= ON_THE_SUBJECT and len(found.matches) <= SINGLED_OUT
        if not is_question and not is_clear:
            _keep_worded(found)
        return found

    def _ranked(self, dates: When, among: list[int] | None, include_weak: bool = False) -> Ranking:
        request = Request(
            query=dates.rest,
            wanted=msgspec.structs.replace(self.wanted, among=among),
            caller=self.caller,
            limit=self.limit + SPARE,
            dates=dates,
            include_weak=include_weak,
        )
        return pipeline.search(self.db, self.searcher, request)

    def _entries(self, found: Ranking, heard: Sequence[str]) -> list[block.Entry]:
        """A host that stores each turn must not be told what has just been said."""
        echoes = [words(text[: messages.READ_CHARACTERS]) for text in heard]
        matches = [
            match
            for match in found.matches
            if match.hit.kind != "turn"
            or words(match.hit.text[: messages.READ_CHARACTERS]) not in echoes
            if (end := match.revision.fields.valid_to) is None or end > self.wanted.moment
        ][: self.limit]
        sequels.widen(matches)
        chosen: list[Result] = [*matches, *sequels.brought_by(matches)]
        entries = []
        for match in chosen:
            hit, focus = match.hit, found.focus(match)
            # A rival that is not here may be one that this member must not know of.
            hit.contradicts = [other.hit.id for other in chosen if other.hit.id in hit.contradicts]
            lead = "".join(f"{part}: " for part in (hit.speaker, hit.title) if part)
            text, at, observed_at = (
                lead + hit.text,
                focus and focus + len(lead),
                match.revision.observed_at,
            )
            entries.append(
                block.Entry(hit.id, hit.kind, observed_at, text, hits.marks(hit), at, hit.later)
            )
        return entries


def _keep_worded(found: Ranking, also: Sequence[Match] = ()) -> None:
    """Keeps the matches that share a word with the message, or are in `also`, and their rivals."""
    worded = [match for match in found.matches if match.candidate.signals["coverage"]]
    kept = {id for match in [*worded, *also] for id in (match.hit.id, *match.hit.contradicts)}
    found.matches = [match for match in found.matches if match.hit.id in kept]


def _coverage(found: Ranking) -> float:
    return max((match.candidate.signals["coverage"] for match in found.matches), default=0.0)
