"""`explore`: looking around."""

from typing import Any

import msgspec

from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.views import conflicts, projects, session_timeline, sessions
from memwell_daemon.tools.views.view import Explore, View

VIEWS: dict[str, View[Any]] = {
    "projects": projects.VIEW,
    "sessions": sessions.VIEW,
    "conflicts": conflicts.VIEW,
    "timeline": session_timeline.VIEW,
}


async def explore(call: Call, asked: Explore) -> msgspec.Struct:
    view: View[msgspec.Struct] = VIEWS[asked.view]
    return await call.read(lambda db: view.read(db, call, asked))


def render(result: msgspec.Struct) -> str:
    return next(view for view in VIEWS.values() if view.result is type(result)).render(result)


EXPLORE = Operation(
    name="explore",
    description="Look around: the projects that exist.",
    arguments=Explore,
    handler=explore,
    render=render,
    access="read",
)
