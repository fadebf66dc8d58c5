"""The memories that someone should look at again."""

from collections.abc import Sequence

from memwell_daemon.core.records import Revision
from memwell_daemon.graph import feedback
from memwell_daemon.graph.feedback import DOUBTS, Standing
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import EACH, Db, each, numbers
from memwell_daemon.store.filters import Filter


def due(db: Db, projects: Sequence[int], now: int) -> list[tuple[Revision, Standing]]:
    """Lists what needs review: the doubted before the overdue, and the most important first."""
    query = f"""SELECT json_group_array(seq) FROM (
        SELECT seq FROM revisions
        WHERE project IN {EACH} AND review_at <= ?
        UNION SELECT seq FROM revisions
        WHERE memory IN (SELECT memory FROM feedback WHERE signal IN {DOUBTS}))"""
    seqs = numbers(db, query, each(projects), now)
    found = revisions.by_seq(db, filters.passing(db, Filter(projects=projects, now=now), seqs))
    judged = zip(found, feedback.standings(db, found, now), strict=True)
    return sorted(
        ((revision, standing) for revision, standing in judged if standing.reasons),
        key=lambda pair: (pair[1].reasons == ["overdue"], -pair[0].fields.importance, pair[0].seq),
    )
