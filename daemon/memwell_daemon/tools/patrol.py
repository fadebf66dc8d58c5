"""`patrol`: planning upkeep, applying it and undoing it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TypeVar

import anyio
import msgspec

from memwell.errors import MemwellError
from memwell_daemon.core.access import EVERY_PROJECT
from memwell_daemon.core.records import Notice, new_id
from memwell_daemon.patrol import changes, compaction, journal, reports, run_snapshots, survey
from memwell_daemon.patrol.actions import Rules
from memwell_daemon.patrol.arguments import Patrol
from memwell_daemon.patrol.compaction import Compacted
from memwell_daemon.patrol.reports import Plan, Runs, Shown, Tally, Themes, Undone
from memwell_daemon.patrol.survey import Part, Request, Wanted
from memwell_daemon.projects import projects
from memwell_daemon.store import snapshots
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.tools.call import Call, following
from memwell_daemon.tools.operation import Operation, counted, with_warnings

T = TypeVar("T")
Patrolled = Plan | Themes | Undone | Runs | Compacted

NAMED_IDS = 5
_LIMITS = ("project", "steps", "themes", "only")


async def patrol(call: Call, asked: Patrol) -> Patrolled:
    """Plans, applies or undoes. It needs no receipt, as doing so twice changes nothing more."""
    services = call.services
    match asked.action:
        case "undo":
            return await _undo(call, asked.named_run())
        case "runs":
            return await call.read(
                lambda db: reports.of_runs(db, asked.run, asked.limit, _its_runs(db, call))
            )
        case "compact":
            if call.caller.identity.is_confined:
                hint = "The user can run `memctl patrol compact`."
                raise MemwellError("forbidden", "compact needs admin access everywhere.", hint)
            compact = partial(compaction.compact, services.database, services.home.database)
            return await anyio.to_thread.run_sync(compact, lambda: False)
    wanted: Wanted = "actions" if asked.action == "apply" else asked.action
    if asked.action == "apply":
        await _count_uses(call)
    request = await request_for(call, wanted, asked.project, asked.rules(services.settings.patrol))
    request.limit, request.picks, request.only = asked.limit, asked.picks(), asked.only
    if asked.action == "apply":
        return await _apply_in_turn(call, request)
    found = await surveyed(request)
    if found.themes:
        return found.themes
    assert found.plan
    return found.plan


async def _apply_in_turn(call: Call, request: Request) -> Plan:
    """Leaves out the projects that another machine is patrolling, or may be."""
    asked, stack = request.projects, ExitStack()
    try:
        turn = call.services.sync.patrolling(asked)
        request.projects = await anyio.to_thread.run_sync(stack.enter_context, turn)
        found = await surveyed(request)
        assert found.plan
        await _apply(call, found.plan, found)
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(stack.close)
    names = await call.read(lambda db: projects.names(db, set(asked) - set(request.projects)))
    if names:
        message = (
            f"Left out {', '.join(names.values())}: another machine is patrolling, the hub is "
            "away, or you may only read. See `memctl sync status`, and try again later."
        )
        found.plan.warnings.append(Notice("not_patrolled", message))
    return found.plan


async def request_for(call: Call, wanted: Wanted, project: str | None, rules: Rules) -> Request:
    scope = await call.read(lambda db: call.scope(db, project or EVERY_PROJECT))
    database = str(call.services.home.database)
    return Request(
        wanted=wanted, database=database, name=scope.name, projects=scope.own, rules=rules
    )


async def surveyed(request: Request) -> Part:
    async with following(survey.parts(request)) as parts:
        return survey.joined([part async for part in parts])


async def _apply(call: Call, plan: Plan, found: Part) -> None:
    plan.applied = Tally(skipped=plan.outdated)
    if not found.actions:
        return
    home, run = call.services.home, new_id()
    source = snapshots.open_to_read(home.database)
    snapshot = await anyio.to_thread.run_sync(run_snapshots.take, source, home.patrol, run)
    plan.snapshot = call.without_paths(str(snapshot))
    await _count_uses(call)
    apply = partial(
        changes.apply_some, run=run, author=call.caller.author, identity=call.caller.identity
    )
    plan.applied.add(await _in_slices(call, found.actions, apply))
    plan.run = run if plan.applied.done else None


async def _count_uses(call: Call) -> None:
    """They are written in batches. Writes keep their order, so an empty one waits for these."""
    call.services.uses.flush()
    await call.write(lambda db: None)


async def _undo(call: Call, id: str) -> Undone:
    run = await call.read(lambda db: journal.require(db, id, _its_runs(db, call)))
    groups = await call.read(lambda db: journal.to_undo(db, run.id))
    undo = partial(changes.undo_some, author=call.caller.author)
    return Undone(run.id, await _in_slices(call, groups, undo))


def _its_runs(db: Db, call: Call) -> list[str] | None:
    """None for all. A run may span projects, so a confined caller has only its own."""
    if not call.caller.identity.is_confined:
        return None
    projects = [project.seq for project in call.permits(db).select("admin")]
    return journal.runs_within(db, projects, call.caller.author)


async def _in_slices(
    call: Call, items: Sequence[T], work: Callable[[Db, Sequence[T], int], tuple[int, Tally]]
) -> Tally:
    def write(db: Db, start: int) -> tuple[int, Tally]:
        return work(db, items, start)

    at, tally = 0, Tally()
    while at < len(items):
        at, some = await call.write(partial(write, start=at))
        tally.add(some)
        await call.progress(at / len(items), f"{tally.done} done")
    return tally


def render(result: Patrolled) -> str:
    match result:
        case Plan():
            return with_warnings(_plan_text(result), result.warnings)
        case Undone(run, tally):
            return "\n".join([f"undid {counted(tally.done, 'change')} of {run}", *_skips(tally)])
        case Runs(runs, entries):
            lines = [
                f"{r.id} {r.started_at} by {r.author}: {r.changes} changes, {r.undone} undone"
                for r in runs
            ]
            lines += [f"{entry.verb} {entry.subject}: {entry.reason}" for entry in entries]
            return "\n".join(lines) or "No run has been recorded."
        case Themes(project, memories, suggested):
            lines = [budget.one_line(f"{m.id} [{m.scope}, {m.day}] {m.text}") for m in memories]
            lines += [f"suggested: {msgspec.json.encode(pick).decode()}" for pick in suggested]
            listed = budget.fence("\n".join(lines), project)
            advice = (
                "For each theme seen twice, pass its best memory in `themes`, with action=apply."
            )
            return f"{listed}\n{advice}"
    return f"compacted from {result.bytes_before >> 10} KB to {result.bytes_after >> 10} KB"


def _plan_text(plan: Plan) -> str:
    steps = ", ".join(f"{step} {count}" for step, count in plan.counts.items())
    lines = [f"{counted(plan.total, 'action')} in {plan.project}{f': {steps}' if steps else ''}"]
    if plan.actions:
        lines.append(budget.fence("\n".join(map(_action_line, plan.actions)), plan.project))
    if more := plan.total - len(plan.actions):
        lines.append(f"and {more} more")
    if not plan.applied:
        return "\n".join([*lines, "Nothing was written; action=apply does it."])
    undo = f'; action=undo with run="{plan.run}" reverses it' if plan.run else ""
    return "\n".join([*lines, f"applied {plan.applied.done}{undo}", *_skips(plan.applied)])


def _action_line(action: Shown) -> str:
    more = len(action.ids) - NAMED_IDS
    ids = " ".join(action.ids[:NAMED_IDS]) + (f" and {more} more" if more > 0 else "")
    preview = budget.preview(action.preview, reports.PREVIEW_TOKENS * 2)
    return budget.one_line(f"{action.fingerprint}: {action.verb} {ids} ({action.reason}) {preview}")


def _skips(tally: Tally) -> list[str]:
    named = [f"{' '.join(skip.ids[:NAMED_IDS])}: {skip.why}" for skip in tally.skips if skip.ids]
    return [f"skipped {tally.skipped}", *named[:NAMED_IDS]] if tally.skipped else []


PATROL = Operation(
    name="patrol",
    description=(
        "Plan, apply or undo upkeep: expiry, duplicates, capsules of old notes, decay and orphans."
    ),
    arguments=Patrol,
    handler=patrol,
    render=render,
    access="admin",
    tool_set="admin",
    may_be_empty=frozenset({"only"}),
    limited_by=lambda asked: _LIMITS if asked.action == "apply" else (),
)
