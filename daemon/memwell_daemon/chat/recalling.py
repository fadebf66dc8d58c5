"""The memories that bear on a chat message."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon.chat import talk, topics
from memwell_daemon.chat.topics import Role, Topics
from memwell_daemon.core.records import Revision
from memwell_daemon.graph import conflicts
from memwell_daemon.index.space import Space
from memwell_daemon.search import excerpts, finding, precedence, when
from memwell_daemon.search.finding import Found
from memwell_daemon.search.statistics import PostingsCache
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.content import text_of
from memwell_daemon.text.terms import words
from memwell_daemon.text.times import from_ms

SPARE = 8  # for those that turn out to be echoes, or true no longer
SINGLED_OUT = 2
AS_WELL = 0.05  # in coverage


class Recollection(NamedTuple):
    memories: list[tuple[Revision, int]]  # the best first, each with the place that matters in it
    topic: list[str]  # the words of the context that it was anchored on


class Recalling:
    """Every memory comes through the one filter: no link, neighbour or rival is followed."""

    def __init__(
        self, db: Db, wanted: Filter, limit: int, space: Space | None, postings_cache: PostingsCache
    ) -> None:
        self._db = db
        self._wanted = wanted
        self._limit = limit
        self._space = space
        self._postings_cache = postings_cache

    def recollect(self, message: str, context: Sequence[str], instruction: str) -> Recollection:
        if not (said := talk.own_words(message, instruction)):
            return Recollection([], [])
        found, topic = self._search(said, context)
        heard = [said, message, *map(topics.without_speaker, context[-topics.CONTEXT_MESSAGES :])]
        return Recollection(self._chosen(found, heard) if found else [], topic)

    def _search(self, said: str, context: Sequence[str]) -> tuple[Found | None, list[str]]:
        is_question = talk.is_question(said)
        subject, asked, topic = talk.subject_words(said), self._read(said, is_question), None
        if context:
            known = Topics(self._db, self._wanted, self._postings_cache)
            if not (own := known.of(said)) or own.role != Role.NAME:
                topic = known.latest(context, besides=subject)
        if not topic:
            return self._find(asked, is_question) if subject or asked.periods else None, []
        if not talk.is_follow_up(said):
            # "When is the deadline?" stays on the topic, unless other memories answer it better.
            anywhere = self._find(asked, is_question)
            within = self._find(asked, is_question, topic.holders)
            if within:  # among so few, a chance likeness passes for relevance
                within.relevant &= _worded(within) | (anywhere.relevant if anywhere else set())
            if within and within.relevant and _coverage(within) >= _coverage(anywhere) - AS_WELL:
                return within, topic.words
            if anywhere or len(subject) > 1 or not is_question:
                return anywhere, []
        asked.rest = " ".join([asked.rest, *topic.words])
        found = self._ranked(asked, topic.holders)
        found.relevant = {candidate.seq for candidate in found.ranked}
        return found, topic.words

    def _read(self, said: str, is_question: bool) -> when.When:
        """Only a question asks about a date; "nice weather today" does not."""
        asked = when.When(said)
        if is_question:
            asked = when.read(said, None, from_ms(self._wanted.moment))
        return msgspec.structs.replace(asked, rest=talk.as_query(asked.rest))

    def _find(
        self, asked: when.When, is_question: bool, among: Sequence[int] | None = None
    ) -> Found | None:
        """None if nothing is relevant."""
        found = self._ranked(asked, among)
        # A remark is owed no guess. A paraphrase singles a memory out, where chance ties many.
        is_clear = found.confidence == "strong" and len(found.relevant) <= SINGLED_OUT
        if not is_question and not is_clear:
            found.relevant &= _worded(found)
        return found if found.relevant else None

    def _ranked(self, asked: when.When, among: Sequence[int] | None) -> Found:
        wanted, count = msgspec.structs.replace(self._wanted, among=among), self._limit + SPARE
        return finding.find(self._db, asked, wanted, count, self._space, self._postings_cache)

    def _chosen(self, found: Found, heard: Sequence[str]) -> list[tuple[Revision, int]]:
        """A host that stores each turn must not be told what has just been said."""
        ids = (revision.memory for revision in found.revisions.values())
        precedence.apply(found, conflicts.rivals(self._db, ids))
        echoes = [words(text[: talk.READ_CHARACTERS]) for text in heard]
        known_at, chosen = self._wanted.known_at, []
        for candidate in (c for c in found.ranked if c.seq in found.relevant):
            revision = found.revisions[candidate.seq]
            text, end = text_of(revision.fields.content), revision.fields.valid_to
            is_echo = (
                revision.fields.kind == "turn" and words(text[: talk.READ_CHARACTERS]) in echoes
            )
            if not is_echo and (end is None or end > self._wanted.moment):
                if known_at is not None:
                    revisions.rewind(self._db, revision, known_at)
                chosen.append((revision, excerpts.focus(text, candidate, found.question)))
        return chosen[: self._limit]


def _worded(found: Found) -> set[int]:
    return {candidate.seq for candidate in found.ranked if candidate.signals["coverage"]}


def _coverage(found: Found | None) -> float:
    relevant = [c for c in found.ranked if c.seq in found.relevant] if found else []
    return max((candidate.signals["coverage"] for candidate in relevant), default=0.0)
