"""`forget` and `forget_matching`: archiving, restoring and erasing."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Literal

import anyio
import msgspec

from memwell.errors import invalid
from memwell_daemon.capture import copies
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Revision
from memwell_daemon.memories import sharing, states, writes
from memwell_daemon.memories.arguments import Name
from memwell_daemon.patrol import condenser
from memwell_daemon.sessions import scratch
from memwell_daemon.store import filters, redirects, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools import arguments, hits, remains
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.filters import FilterArguments, filter_of
from memwell_daemon.tools.hits import Hit
from memwell_daemon.tools.operation import Operation, counted
from memwell_daemon.tools.remains import Holder

Action = Literal["archive", "restore", "erase"]

PER_SLICE = {"archive": 200, "restore": 200, "erase": 20}
SAMPLE = 20
MOST_IDS = 1000  # in one call, and of the matches whose copies are looked for
_DONE = {"archive": "archived", "restore": "restored", "erase": "erased"}


class Forget(msgspec.Struct, kw_only=True):
    ids: Annotated[list[Name], about("The id scratch clears your scratch", max_length=MOST_IDS)]
    action: Annotated[Action, about("Default: archive. Only erase cannot be undone")] = "archive"
    expected_revision: arguments.SeenRevision | None = None


class Copies(msgspec.Struct, omit_defaults=True):
    memories: list[str] = []
    sessions: list[str] = []


class Forgotten(msgspec.Struct, omit_defaults=True):
    action: Action
    ids: list[str]
    unchanged: list[str]
    unmerged: list[str] = []  # the duplicates of erased memories, which remain
    copies: Copies | None = None  # the ids of the memories and sessions in `remaining`
    remaining: list[Holder] = []  # what still holds the erased words
    only_here: list[str] = []  # teammates' notes, which the others keep
    scratch: list[str] = []  # those of `ids` that were scratch notes, and are gone for good


class ForgetMatching(FilterArguments, kw_only=True):
    action: Action = "archive"
    dry_run: Annotated[bool, about("Default: true, which only shows what matches")] = True


class Matched(msgspec.Struct, omit_defaults=True):
    action: Action
    dry_run: bool
    project: str
    count: int
    sample: list[Hit]  # in a dry run
    copies: Copies | None = None
    remaining: list[Holder] = []
    only_here: list[str] = []


async def forget(call: Call, asked: Forget) -> Forgotten:
    if not asked.ids:
        raise invalid("ids", "is empty", "Pass the ids that `search` gave.")

    if asked.expected_revision and len(set(asked.ids)) > 1:
        raise invalid("expected_revision", "goes with one id", "Make a call for each memory.")

    def chosen(db: Db) -> tuple[list[str], list[Revision]]:
        is_restoring = asked.action == "restore"
        notes, ids = ([], asked.ids) if is_restoring else scratch.clear(db, call.session, asked.ids)
        found = [call.memory(db, id, "ids") for id in ids]
        for revision in found:
            writes.check_expected(asked.expected_revision, revision)
        return notes, found

    return await forget_chosen(call, asked.action, chosen)


async def forget_chosen(
    call: Call, action: Action, chosen: Callable[[Db], tuple[list[str], list[Revision]]]
) -> Forgotten:
    """Forgets what `chosen` picks in the write: the scratch notes it cleared, and the memories."""

    def write(db: Db) -> Forgotten:
        notes, named = chosen(db)
        found = {revision.memory: revision for revision in named}
        doomed = list(found.values()) if action == "erase" else []
        traces = remains.traces_of(db, call, doomed) if doomed else None
        merged = [id for canonical in found for id in redirects.duplicates(db, canonical)]
        only_here = _only_here(db, doomed)
        done = apply(db, list(found.values()), action, call)
        unchanged = [id for id in found if id not in done]
        unmerged = [id for id in merged if action == "erase" and id not in found]
        left = remains.holders_of(db, call, traces) if traces else []
        return Forgotten(action, notes + done, unchanged, unmerged, None, left, only_here, notes)

    async with _scrubbing(call, action):
        forgotten = await call.write_once(write, Forgotten)
    if action == "erase":
        forgotten.remaining += await remains.in_files(call, forgotten.ids)
    forgotten.copies = _copies_among(forgotten.remaining)
    return forgotten


async def forget_matching(call: Call, asked: ForgetMatching) -> Matched:
    if asked.state is None and asked.action != "archive":
        asked.state = "archived" if asked.action == "restore" else "all"

    def read(db: Db) -> tuple[Filter, list[int], Matched]:
        scope = call.scope(db, asked.project)
        wanted = filter_of(asked, scope.own, now_ms())  # global only where it is named
        wanted = msgspec.structs.replace(wanted, through_capsules=True)
        if wanted.privacy == "own":  # what is private must not outlive an erasure
            wanted = msgspec.structs.replace(wanted, privacy="any")
        seqs = filters.listed(db, wanted, "recent", -1)
        sample = hits.hits_of(db, revisions.by_seq(db, seqs[:SAMPLE]), wanted.now)
        shown = hits.fit(call, sample, scope.name, 10**9, 30) if asked.dry_run else []
        return wanted, seqs, Matched(asked.action, asked.dry_run, scope.name, len(seqs), shown)

    wanted, seqs, matched = await call.read(read)
    if asked.dry_run:
        return matched
    doomed = seqs[:MOST_IDS] if asked.action == "erase" else []
    erased = await call.read(lambda db: revisions.by_seq(db, doomed))
    matched.only_here = await call.read(lambda db: _only_here(db, erased))
    traces = await call.read(lambda db: remains.traces_of(db, call, erased))
    matched.count = await forget_all(call, wanted, asked.action)
    matched.remaining = await call.read(lambda db: remains.holders_of(db, call, traces))
    matched.remaining += await remains.in_files(call, [revision.memory for revision in erased])
    matched.copies = _copies_among(matched.remaining)
    return matched


async def forget_all(call: Call, wanted: Filter, action: Action) -> int:
    """Forgets a slice at a time, so that other writers are not held up."""
    seqs = await call.read(lambda db: filters.listed(db, wanted, "recent", -1))

    def write(db: Db, some: list[int]) -> list[str]:
        unchanged_since = revisions.by_seq(db, filters.passing(db, wanted, some))
        if action == "restore":  # only an unmerge brings back a duplicate
            unchanged_since = [r for r in unchanged_since if not redirects.merged_into(db, r)]
        return apply(db, unchanged_since, action, call)

    count, step = 0, PER_SLICE[action]
    for start in range(0, len(seqs), step * 50):
        async with _scrubbing(call, action):
            for at in range(start, min(start + step * 50, len(seqs)), step):
                count += len(await call.write(partial(write, some=seqs[at : at + step])))
        await call.progress(count / len(seqs), f"{count} {_DONE[action]}")
    return count


def _only_here(db: Db, doomed: Sequence[Revision]) -> list[str]:
    return [note.memory for note in doomed if sharing.is_erased_only_here(db, note.memory)]


def _copies_among(holders: Sequence[Holder]) -> Copies | None:
    memories = [holder.name for holder in holders if holder.sort in remains.MEMORIES]
    sessions = [holder.name for holder in holders if holder.sort == "checkpoint"]
    return Copies(memories, sessions) if memories or sessions else None


def apply(db: Db, found: Sequence[Revision], action: Action, call: Call) -> list[str]:
    """Returns the ids that changed."""
    author = call.caller.author
    if action == "erase":
        copies.erase_checkpoints_quoting(db, call.services.roster, found, author, call.permits(db))
        found = copies.with_statements(db, found)
        wordings = copies.every_revision(db, (revision.memory for revision in found))
        copies.clear_working_copies(db, wordings, call.permits(db))
        with condenser.remade(db, found):
            for revision in found:
                states.erase(db, revision.memory, author)
        return [revision.memory for revision in found]
    change = states.archive if action == "archive" else writes.restore
    done = [revision.memory for revision in found if change(db, revision, author)]
    released = condenser.release(db, (revision.memory for revision in found), author)
    return list(dict.fromkeys(done + released))


@asynccontextmanager
async def _scrubbing(call: Call, action: Action) -> AsyncIterator[None]:
    """An erasure reaches the log and the vector index too, even if its caller leaves."""
    with anyio.CancelScope(shield=True):
        yield
        if action == "erase":
            await call.truncate_wal()


def render(forgotten: Forgotten) -> str:
    memories = [id for id in forgotten.ids if id not in forgotten.scratch]
    lines = [f"{_DONE[forgotten.action]} {', '.join(memories)}"] if memories else []
    if forgotten.scratch:
        lines.append(f"dropped from scratch for good: {', '.join(forgotten.scratch)}")
    if forgotten.unchanged:
        state = "active" if forgotten.action == "restore" else "out of search"
        lines.append(f"already {state}: {', '.join(forgotten.unchanged)}")
    if forgotten.unmerged:
        lines.append(f"unmerged, and not erased: {', '.join(forgotten.unmerged)}")
    lines += _only_here_lines(forgotten.only_here)
    return "\n".join(lines + remains.lines(forgotten.remaining)) or "scratch was empty"


def _only_here_lines(ids: list[str]) -> list[str]:
    how = "erased only here, as only their author or an admin erases teammates' notes for all"
    return [f"{how}: {', '.join(ids)}"] if ids else []


def render_matched(matched: Matched) -> str:
    amount = f"{counted(matched.count, 'memory', 'memories')} in {matched.project}"
    if not matched.dry_run:
        left = _only_here_lines(matched.only_here) + remains.lines(matched.remaining)
        return "\n".join([f"{_DONE[matched.action]} {amount}", *left])
    lines = "\n".join(hits.line(hit, matched.project) for hit in matched.sample)
    summary = f"would {matched.action} {amount}; dry_run=false does it"
    return f"{summary}\n{budget.fence(lines, matched.project)}" if lines else summary


FORGET = Operation(
    name="forget",
    description="Archive memories that no longer apply, restore them, or erase them for good.",
    arguments=Forget,
    handler=forget,
    render=render,
    access="write",
    is_destructive=True,
)
FORGET_MATCHING = Operation(
    name="forget_matching",
    description="Archive, restore or erase every memory of a project that matches a filter.",
    arguments=ForgetMatching,
    handler=forget_matching,
    render=render_matched,
    # Leaving a filter out would widen what is destroyed.
    verbatim=frozenset(FilterArguments.__struct_fields__) - {"state", "min_importance"},
    limited_by=lambda asked: () if asked.dry_run else FilterArguments.__struct_fields__,
    access="admin",
    tool_set="admin",
    is_destructive=True,
)
