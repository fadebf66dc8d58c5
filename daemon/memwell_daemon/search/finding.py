"""A search from end to end, short of the reranker."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.core.records import ID, Revision
from memwell_daemon.index.space import Space
from memwell_daemon.search import chunks, confidence, linkage
from memwell_daemon.search.candidates import Candidate, best_first
from memwell_daemon.search.confidence import Confidence
from memwell_daemon.search.gathering import Gathering
from memwell_daemon.search.question import Question
from memwell_daemon.search.statistics import PostingsCache
from memwell_daemon.search.when import When
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db, numbers
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.terms import fold, normalise

KEPT = 16  # at least, for the steps that may still change their order
MAX_NAMESAKES = 100


class Found(msgspec.Struct):
    question: Question
    confidence: Confidence
    ranked: list[Candidate]  # the best first
    relevant: set[int]
    revisions: dict[int, Revision]


def named(db: Db, query: str, wanted: Filter) -> list[int]:
    """The revisions whose id, key or title the query is."""
    name = one_line(normalise(query))
    projects = ", ".join(map(str, wanted.projects))
    sql = f"""SELECT json_group_array(seq) FROM (
        SELECT seq FROM revisions WHERE memory = ?
        UNION ALL SELECT seq FROM revisions WHERE project IN ({projects}) AND key = ?
        UNION ALL SELECT seq FROM revisions WHERE project IN ({projects}) AND title = ?)"""
    seqs = numbers(db, sql, name if ID.fullmatch(name) else None, name, fold(one_line(query)))
    newest_first = sorted(set(seqs), reverse=True)
    return filters.passing(db, wanted, newest_first)[:MAX_NAMESAKES] if seqs else []


def find(
    db: Db,
    asked: When,
    wanted: Filter,
    count: int,
    space: Space | None,
    postings_cache: PostingsCache,
    kept: int = KEPT,
) -> Found:
    wanted = msgspec.structs.replace(wanted, through_capsules=True)
    gathering = Gathering(db, asked, wanted, space, postings_cache)
    gathering.collect(count)
    ranked = gathering.ranked()
    judged, relevant = confidence.judge(ranked, gathering)
    chunks.give_way(relevant)
    linkage.weigh(db, wanted, ranked)
    best = _best(best_first(ranked), best_first(relevant), max(count, kept))
    loaded = {revision.seq: revision for revision in revisions.by_seq(db, (c.seq for c in best))}
    return Found(gathering.question, judged, best, {c.seq for c in relevant}, loaded)


def _best(
    ranked: Sequence[Candidate], relevant: Sequence[Candidate], count: int
) -> list[Candidate]:
    kept = {candidate.seq for candidate in [*ranked[:count], *relevant[:count]]}
    return [candidate for candidate in ranked if candidate.seq in kept]
