"""`explore`: looking around."""

from functools import partial
from typing import Any

from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.views import (
    conflicts,
    graph,
    projects,
    review,
    session_timeline,
    sessions,
    stats,
    timeline,
)
from memwell_daemon.tools.views.view import Explore, View

LONGEST_AWAITED_BACKLOG = 5000  # changes not yet read for entities: about a second's work

VIEWS: dict[str, View[Any]] = {
    "projects": projects.VIEW,
    "sessions": sessions.VIEW,
    "conflicts": conflicts.VIEW,
    "timeline": session_timeline.VIEW,
    "story": timeline.VIEW,
    "graph": graph.VIEW,
    "review": review.VIEW,
    "stats": stats.VIEW,
}
Explored = (
    projects.Projects
    | sessions.Sessions
    | conflicts.Conflicts
    | session_timeline.SessionTimeline
    | timeline.Story
    | graph.Graph
    | review.Review
    | stats.Stats
)


async def explore(call: Call, asked: Explore) -> Explored:
    view: View[Explored] = VIEWS[_chosen(asked)]
    catch_up = partial(call.services.searcher.entity_index.catch_up, LONGEST_AWAITED_BACKLOG)
    return await call.read(lambda db: view.read(db, call, asked), first=catch_up)


def _chosen(asked: Explore) -> str:
    if (asked.id or asked.entity) and asked.view in (None, "timeline"):
        return "story" if asked.view else "graph"
    return asked.view or "projects"


def render(result: Explored) -> str:
    return next(view for view in VIEWS.values() if view.result is type(result)).render(result)


EXPLORE = Operation(
    name="explore",
    description=(
        "Look around. graph: what is linked to an id or entity. timeline: of an id, entity or "
        "session. review: what is doubted or overdue. stats: counts and main entities."
    ),
    arguments=Explore,
    handler=explore,
    render=render,
    access="read",
)
