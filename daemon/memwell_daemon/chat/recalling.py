"""The memories that bear on a chat message."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon.chat import talk, topics
from memwell_daemon.chat.topics import Role, Topics
from memwell_daemon.core.content import text_of
from memwell_daemon.core.records import Revision
from memwell_daemon.core.terms import words
from memwell_daemon.core.times import from_ms
from memwell_daemon.memories import conflicts
from memwell_daemon.search import excerpts, finding, precedence, when
from memwell_daemon.search.finding import Found
from memwell_daemon.search.space import Space
from memwell_daemon.search.statistics import Remembered
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter

SPARE = 8  # for those that turn out to be echoes, or true no longer
AS_WELL = 0.05  # in coverage


class Recollection(NamedTuple):
    memories: list[tuple[Revision, int]]  # the best first, each with the place that matters in it
    topic: list[str]  # the words of the context that it was anchored on


class Recalling:
    """Every memory comes through the one filter: no link, neighbour or rival is followed."""

    def __init__(
        self, db: Db, wanted: Filter, limit: int, space: Space | None, remembered: Remembered
    ) -> None:
        self._db = db
        self._wanted = wanted
        self._limit = limit
        self._space = space
        self._remembered = remembered

    def recollect(self, message: str, context: Sequence[str], instruction: str) -> Recollection:
        if not (said := talk.own_words(message, instruction)):
            return Recollection([], [])
        found, topic = self._search(said, context)
        heard = [said, message, *map(topics.without_speaker, context[-topics.CONTEXT_MESSAGES :])]
        return Recollection(self._chosen(found, heard) if found else [], topic)

    def _search(self, said: str, context: Sequence[str]) -> tuple[Found | None, list[str]]:
        subject, query, topic = talk.subject_words(said), talk.as_query(said), None
        if context:
            known = Topics(self._db, self._wanted, self._remembered)
            if not (own := known.of(said)) or own.role != Role.NAME:
                topic = known.latest(context, besides=subject)
        if not topic:
            return self._find(query, needs_dates=not subject), []
        if not talk.is_follow_up(said):
            # "When is the deadline?" stays on the topic, unless other memories answer it better.
            anywhere, within = self._find(query), self._find(query, topic.holders)
            if within and _coverage(within) >= _coverage(anywhere) - AS_WELL:
                return within, topic.words
            if anywhere or len(subject) > 1:
                return anywhere, []
        return self._on_topic(f"{query} {' '.join(topic.words)}", topic.holders), topic.words

    def _find(
        self, query: str, among: Sequence[int] | None = None, needs_dates: bool = False
    ) -> Found | None:
        """None if nothing is relevant."""
        asked = when.read(query, None, from_ms(self._wanted.moment))
        if needs_dates and not asked.periods:
            return None
        found = self._ranked(asked, among)
        return found if found.relevant else None

    def _on_topic(self, query: str, holders: Sequence[int]) -> Found:
        found = self._ranked(when.When(query), holders)
        found.relevant = {candidate.seq for candidate in found.ranked}
        return found

    def _ranked(self, asked: when.When, among: Sequence[int] | None) -> Found:
        wanted, count = msgspec.structs.replace(self._wanted, among=among), self._limit + SPARE
        return finding.find(self._db, asked, wanted, count, self._space, self._remembered)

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


def _coverage(found: Found | None) -> float:
    relevant = [c for c in found.ranked if c.seq in found.relevant] if found else []
    return max((candidate.signals["coverage"] for candidate in relevant), default=0.0)
