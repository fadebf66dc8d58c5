"""`next_brief`: what `recall` would tell an agent that began work now. It opens no session."""

from typing import Annotated

import msgspec

from memwell_daemon.code import checkouts, folders
from memwell_daemon.core.arguments import about
from memwell_daemon.core.caller import Place
from memwell_daemon.graph import outline
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects import projects
from memwell_daemon.projects.scope import Scope
from memwell_daemon.sessions import brief, situation
from memwell_daemon.sessions.roster import COMMAND_LINE
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.filters import ProjectNames
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.recall import Budget, Task, tokens_for

LATEST_SESSIONS = 50  # whose branches and agents are offered


class NextBrief(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    branch: Annotated[Name, about("Default: the one that is checked out")] | None = None
    agent: Annotated[Name, about("Default: the latest in the project")] | None = None
    task: Task | None = None
    budget: Budget | None = None
    compact: bool = False
    explain: bool = False


class Foreseen(msgspec.Struct):
    project: str
    text: str
    branch: str | None
    own_branch: str | None  # that which the project's folder has checked out
    branches: list[str]
    checked_out: list[str]  # of those, in the main folder or a worktree
    agent: str | None
    agents: list[str]


async def next_brief(call: Call, asked: NextBrief) -> Foreseen:
    def read(db: Db) -> Foreseen:
        scope = _one_project(db, call, asked.project)
        sessions = situation.latest_sessions(db, scope.own, LATEST_SESSIONS)
        root = folders.folder_of(db, call.caller, scope.own[0]) if scope.own else None
        places = checkouts.of(root) if root else []
        checked_out = [place.branch for place in places if place.branch]
        known = [*checked_out, *(session.branch for session in sessions if session.branch)]
        branches = list(dict.fromkeys([*known, *(checkouts.branches(root) if root else ())]))
        agents = list(dict.fromkeys(s.agent for s in sessions if s.agent != COMMAND_LINE))
        own_branch = places[0].branch if places else None
        branch = asked.branch if asked.branch in branches else own_branch
        agent = asked.agent if asked.agent in agents else next(iter(agents), None)
        options = brief.Options(
            scope=scope,
            caller=msgspec.structs.replace(call.caller, place=_on(branch, places)),
            session=Session(brief.NO_ID_YET, 0, agent or "", "open", now_ms(), branch=branch),
            tokens=tokens_for(asked.budget, asked.compact),
            task=asked.task or "",
            is_compact=asked.compact,
            explains=asked.explain,
        )
        text = brief.compose(db, call.services.searcher, call.services.roster, options)
        return Foreseen(scope.name, text, branch, own_branch, branches, checked_out, agent, agents)

    return await call.read(read, first=call.services.searcher.catch_up)


def _one_project(db: Db, call: Call, asked: str | None) -> Scope:
    """An agent works in one project. Of several, this takes the one last worked in."""
    scope = call.scope(db, asked)
    if not scope.own:
        return scope
    worked_in = [session.project for session in situation.latest_sessions(db, scope.own, 1)]
    seq = (worked_in or outline.latest_written(db, scope.own) or scope.own)[0]
    return call.scope(db, projects.by_seq(db, seq).name)


def _on(branch: str | None, places: list[Place]) -> Place | None:
    """Gives the checkout that has this branch, or else the first as if it had."""
    own = [place for place in places if place.branch == branch] or places
    return msgspec.structs.replace(own[0], branch=branch) if own else None


NEXT_BRIEF = Operation(
    name="next_brief",
    description="The brief that an agent would get now, on a branch. It opens no session.",
    arguments=NextBrief,
    handler=next_brief,
    render=as_json,
    access="read",
    tool_set="viewer",
)
