"""The recall block: the memories that bear on a chat message, ready for a prompt."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon.chat import messages, topics
from memwell_daemon.chat.topics import Role, Topics
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import Notice
from memwell_daemon.search import hits, pipeline, sequels, when
from memwell_daemon.search.confidence import ON_THE_SUBJECT
from memwell_daemon.search.pipeline import Ranking, Request
from memwell_daemon.search.ranking import Match, Result
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.search.when import When
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import block
from memwell_daemon.text.terms import words
from memwell_daemon.text.times import from_ms

SPARE = 8  # for those that turn out to be echoes, or true no longer
SINGLED_OUT = 2
AS_WELL = 0.05  # in coverage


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
        heard = [said, message, *map(topics.without_speaker, context[-topics.CONTEXT_MESSAGES :])]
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
