"""`recall`: opening a session, and what an agent should know before it starts."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import anyio
import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.arguments import about
from memwell_daemon.graph import outline
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects import projects
from memwell_daemon.search import finding
from memwell_daemon.search.when import When
from memwell_daemon.sessions import instructions, selection, sessions, situation
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.parts import models_in_search
from memwell_daemon.tools.parts.filtering import ProjectNames
from memwell_daemon.tools.replies import staleness
from memwell_daemon.tools.replies.briefing import Brief

DEFAULT_BUDGET = 1500
COMPACT_BUDGET = 500
KEPT_TASK_TOKENS = 100
LEAST_FOR_OUTLINE = 600  # in a smaller budget, memories need all the room


class Recall(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    task: Annotated[str, about("What you are about to do", max_length=4000)] | None = None
    budget: Annotated[int, about(f"Tokens. Default {DEFAULT_BUDGET}", ge=1, le=100_000)] | None = (
        None
    )
    compact: Annotated[bool, about("Terse")] = False
    explain: bool = False
    session: Annotated[Name, about("One to resume")] | None = None


class Recalled(msgspec.Struct):
    project: str
    session: str | None  # a read-only caller has none
    text: str


async def recall(call: Call, asked: Recall) -> Recalled:
    trouble = None
    try:
        if call.may_write:
            await call.write(partial(_open, call=call, asked=asked))
    except MemwellError as error:
        if error.code != "storage":
            raise
        call.session, trouble = None, f"No session was opened. {error}"  # reading still works
    if call.session and call.services.follower.is_busy:  # with a dead agent's transcript, perhaps
        await anyio.to_thread.run_sync(call.services.follower.wait, call.session.project)
    catch_up: Callable[[], None] = call.services.entity_index.catch_up
    if asked.task:
        catch_up = partial(models_in_search.await_fresh, call.services)
    return await call.read(partial(brief, call=call, asked=asked, trouble=trouble), first=catch_up)


def brief(db: Db, call: Call, asked: Recall, trouble: str | None = None) -> Recalled:
    """For `call.session`, which counts as having been shown it."""
    roster, session, place = call.services.roster, call.session, call.caller.place
    scope = call.scope(db, asked.project)
    tokens = asked.budget or (COMPACT_BUDGET if asked.compact else DEFAULT_BUDGET)
    written = Brief(scope.name, tokens, is_compact=asked.compact, explains=asked.explain)
    if session:
        written.add(f"Your session: {session.id}")
    if trouble:
        written.add(trouble)
    for notice in call.take_news(db, written.room // 2):
        written.add(notice.message)
    written.add_instructions(instructions.of(db, scope.projects))
    branch = (session and session.branch) or (place and place.branch) or None
    written.add_situation(situation.of(db, roster, scope.own, session, branch))
    if tokens >= LEAST_FOR_OUTLINE and not asked.compact:
        for line in outline.lines(db, scope.own):
            written.add(line, "named most often")

    wanted = Filter(projects=scope.projects, now=now_ms(), not_kinds=selection.NEVER)
    sections = selection.sections(db, wanted, _for_task(db, call, wanted, asked.task), tokens)
    loaded = selection.load(db, sections, wanted.now)
    written.add_memories(
        sections, [staleness.hits_of(call, db, found, wanted.now) for found in loaded]
    )
    if not any(loaded):
        written.add("No memories yet.")
    if session:
        roster.attention.show(db, session.id, {hit.id: hit.revision for hit in written.shown})
    return Recalled(scope.name, session.id if session else None, written.text)


def _open(db: Db, call: Call, asked: Recall) -> None:
    call.scope(db, asked.project)  # a name that is not known must not become a project
    call.services.roster.sweep(db)
    project = asked.project or call.caller.project or ""
    if {",", "*"} & set(project) and not asked.session:
        return  # a look across projects is no stretch of work in one
    call.session = None  # its latest may be in another project
    try:
        session, _ = call.open_session(db, asked.project, asked.session)
    except MemwellError as error:
        if error.code != "forbidden":
            raise
        return  # where it may only read, it gets the brief without a session
    if task := budget.one_line(redact(asked.task or "")[0]):
        session.task = budget.preview(task, KEPT_TASK_TOKENS)
        sessions.save(db, session)
    if asked.session and not asked.project:
        asked.project = projects.by_seq(db, session.project).name


def _for_task(db: Db, call: Call, wanted: Filter, task: str | None) -> list[int]:
    if not task or not (asked := When(task)).has_words:
        return []
    space, _ = models_in_search.space(db, call)
    found = finding.find(db, asked, wanted, selection.PER_SECTION, space, call.services.postings)
    relevant = [candidate.seq for candidate in found.ranked if candidate.seq in found.relevant]
    return relevant[: selection.PER_SECTION]


RECALL = Operation(
    name="recall",
    description=(
        "Call this first in every conversation: opens your session, and gives where the work "
        "stands and what is known about the project."
    ),
    arguments=Recall,
    handler=recall,
    render=lambda recalled: recalled.text,
    access="read",
)
