"""`backlog`: an agent takes a batch of turns, distils it, and says that it has finished."""

from memwell.errors import invalid
from memwell_daemon.patrol import batches
from memwell_daemon.patrol.arguments import Distil
from memwell_daemon.patrol.planners import backlog as planner
from memwell_daemon.patrol.planners.backlog import Turn
from memwell_daemon.patrol.reports import Backlog
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, counted


async def backlog(call: Call, asked: Distil) -> Backlog:
    def read(db: Db) -> tuple[str, str, list[Turn], int]:
        scope = call.scope(db, asked.project)
        if len(scope.own) > 1:
            raise invalid("project", "names several projects", "Distil one at a time.")
        seq = next(iter(scope.own), 0)
        return str(seq), scope.name, *batches.waiting(db, seq)

    def finish(db: Db) -> None:
        batch, ids = asked.finished()
        scope = batches.scope_of(db, batch)
        if not scope.isdigit() or not call.permits(db).allows(int(scope)):
            raise planner.unknown(batch)
        call.permits(db).check(int(scope), call.level, "batch")
        written = [call.memory(db, id, "memories") for id in ids]
        if any(revision.fields.kind == "turn" for revision in written):
            raise invalid("memories", "names a turn", "List what you made of the turns.")
        batches.finish(db, batch, {r.memory: r.recorded_at for r in written}, now_ms())

    if asked.action == "finish":
        await call.read(read)  # a bad project is refused before anything is finished
        await call.write(finish)
    scope, name, turns, count = await call.read(read)
    if asked.action == "finish":
        return Backlog(name, "finished", batches.FINISHED, count)
    return await call.write(
        lambda db: batches.status(db, scope, name, turns, count, now_ms(), asked.force)
    )


def render(result: Backlog) -> str:
    head = f"{result.status}: {result.reason}; {counted(result.waiting, 'turn')} waiting"
    if not result.batch:
        return head
    lines = [budget.one_line(f"{turn.id} {turn.speaker}: {turn.text}") for turn in result.turns]
    advice = (
        f'`remember` what is worth keeping, with tags=["{result.tag}"]. Then call this with '
        f'action=finish, batch="{result.batch}" and memories=[their ids], or memories=["none"].'
    )
    return "\n".join([head, budget.fence("\n".join(lines), result.project), advice])


BACKLOG = Operation(
    name="backlog",
    description="Take the oldest turns that nobody has distilled, or finish that batch.",
    arguments=Distil,
    handler=backlog,
    render=render,
    access="write",
    tool_set="admin",
    is_idempotent=False,
    may_be_empty=frozenset({"memories"}),
)
