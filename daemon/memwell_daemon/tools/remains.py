"""What still holds erased words and the command that removes each; and `erase_copies`."""

import asyncio
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import anyio
import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon import ledger
from memwell_daemon.backup import erasure
from memwell_daemon.backup.erasure import Skipped
from memwell_daemon.capture import copies
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import CAPSULE, CONVERSATION, EXCHANGE, Revision
from memwell_daemon.ledger import events, inbox
from memwell_daemon.memories import sharing
from memwell_daemon.memories.arguments import Name
from memwell_daemon.store import changes, note_files, revisions, spaces
from memwell_daemon.store.database import Db
from memwell_daemon.tools import paths
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation

Sort = Literal[
    "memory", "superseded", "turn", "exchange", "checkpoint", "scratch", "fact", "waiting",
    "file", "backup", "export", "hub",
]  # fmt: skip
MEMORIES = ("memory", "superseded", "turn", "exchange")

_ERASE_BACKUPS = "memctl backup --erase"
_ON_THE_HUB = "until the next round; PostgreSQL's own log and backups keep the words longer"
_CALLED: dict[Sort, str] = {
    "superseded": "superseded memory",
    "checkpoint": "checkpoints of",
    "scratch": "scratch notes of",
    "waiting": "waiting records of",
    "hub": "on the hub:",
}


class Holder(msgspec.Struct, omit_defaults=True):
    sort: Sort
    name: str  # an id or a file. Checkpoints and scratch notes go by their session
    command: str | None = None  # that removes the words, if the user can
    note: str | None = None


class Traces(msgspec.Struct):
    """What can be known of memories only before they are erased."""

    revisions: list[Revision] = []
    elders: list[str] = []
    holders: list[Holder] = []


def traces_of(db: Db, call: Call, doomed: Sequence[Revision]) -> Traces:
    ids = [revision.memory for revision in doomed]
    elders = revisions.superseded_by(db, ids)
    holders = [*_files(db, call, ids), *filter(None, (_hub(db, each) for each in doomed))]
    return Traces(copies.every_revision(db, ids), elders, holders)


async def holders_of(call: Call, traces: Traces) -> list[Holder]:
    """Looks, once the memories are erased, for whatever still has their words."""
    if not traces.revisions:
        return []
    inside = await call.read(lambda db: _in_database(db, call, traces))
    outside = await in_files(call, list({revision.memory for revision in traces.revisions}))
    return list({(h.sort, h.name): h for h in [*inside, *traces.holders, *outside]}.values())


async def in_files(call: Call, subjects: Sequence[str]) -> list[Holder]:
    """Lists the home's backups and exports that have one of the subjects."""
    home = call.services.home

    def holder(sort: Sort, path: Path, note: str | None = None) -> Holder:
        if _sees_paths(call):
            return Holder(sort, str(path), f"rm {shlex.quote(str(path))}", note)
        name = str(path.relative_to(home.folder))
        return Holder(sort, name, f"rm {shlex.quote(name)}", "run it in Memwell's home")

    def look() -> list[Holder]:
        found = [
            holder("backup", path, why)
            if why
            else Holder("backup", holder("backup", path).name, _ERASE_BACKUPS)
            for path, why in erasure.backups_holding(home, subjects)
        ]
        exports = erasure.exports_holding(home.folder / paths.EXPORTS, subjects)
        return found + [holder("export", path) for path in exports]

    return await anyio.to_thread.run_sync(look)


def lines(holders: Sequence[Holder]) -> list[str]:
    """Words them for an agent, which leaves the commands to the user."""
    ids = [holder.name for holder in holders if holder.sort in ("memory", "turn", "exchange")]
    said = [f"the same words are still in: {', '.join(ids)}"] if ids else []
    if holders:
        said.append("tell the user what remains, and how to remove it:")
    for holder in holders:
        what = f"{_CALLED.get(holder.sort, holder.sort)} {holder.name}"
        what += f" ({holder.note})" if holder.note else ""
        said.append(f"- {what}: `{holder.command}`" if holder.command else f"- {what}")
    return said


def _in_database(db: Db, call: Call, traces: Traces) -> list[Holder]:
    readable = call.readable(db)
    left = copies.remaining(db, traces.revisions, readable)
    named = (
        revisions.current(db, id) for id in [*traces.elders[: copies.MOST_NAMED], *left.memories]
    )
    memories = [found for found in named if found and found.project in readable]
    # Each comes before what would take it along, so that the commands work in this order.
    memories.sort(key=lambda r: (r.fields.kind == "turn", r.fields.kind not in (EXCHANGE, CAPSULE)))
    holders = [Holder("checkpoint", id, f"memctl sessions erase {id}") for id in left.sessions]
    holders += [Holder("scratch", id, f"memctl sessions erase {id}") for id in left.scratch]
    holders += [Holder("fact", id, f"memctl fact erase {id}") for id in left.facts]
    holders += [
        Holder(_sort_of(r), r.memory, f"memctl forget --erase {r.memory}") for r in memories
    ]
    if call.caller.identity.reads_everything:  # a waiting record has no project yet
        holders += [
            Holder("waiting", id, f"memctl forget --erase --waiting {id}") for id in left.waiting
        ]
    return holders + _files(db, call, [found.memory for found in memories])


def _sort_of(memory: Revision) -> Sort:
    if memory.fields.kind in CONVERSATION:
        return "turn" if memory.fields.kind == "turn" else "exchange"
    return "superseded" if memory.state == "superseded" else "memory"


def _files(db: Db, call: Call, memories: Sequence[str]) -> list[Holder]:
    note = "Memwell never changes it, so delete the words by hand"
    files = [file for memory in memories for file in note_files.holding(db, memory)]
    if not _sees_paths(call):
        return [Holder("file", Path(file.path).name, None, note) for file in files]
    return [Holder("file", f.path, f"${{EDITOR:-vi}} {shlex.quote(f.path)}", note) for f in files]


def _hub(db: Db, memory: Revision) -> Holder | None:
    standing = spaces.shared(db, memory.memory)
    space = spaces.by_id(db, standing.space) if standing else None
    if standing and not space:
        return Holder("hub", memory.memory, None, "until you join its project again")
    if space and sharing.is_erased_only_here(db, memory.memory):
        return Holder("hub", memory.memory, None, "ask its author or an admin to erase it")
    if not space and spaces.carrying(db, memory.project):
        space = next((each for each in spaces.select(db) if each.is_devices), None)
    return Holder("hub", space.name, "memctl sync now", _ON_THE_HUB) if space else None


def _sees_paths(call: Call) -> bool:
    return not (call.caller.identity.is_remote or call.caller.identity.is_confined)


class EraseCopies(msgspec.Struct, kw_only=True):
    backups: Annotated[bool, about("Erase from the home's backups all that is erased here")] = False
    waiting: Annotated[list[Name], about("Destroy the waiting records of these ids")] = []


class CopiesErased(msgspec.Struct):
    waiting: list[str]
    backups: list[str]
    skipped: list[Skipped]  # backups that may still hold what is erased


async def erase_copies(call: Call, asked: EraseCopies) -> CopiesErased:
    if not (asked.backups or asked.waiting):
        raise invalid("backups", "or `waiting` is required", "Say which copies to erase.")

    def write(db: Db) -> CopiesErased:
        ids = list(dict.fromkeys(id.strip().lower() for id in asked.waiting))
        for id in ids:
            if not (taken := inbox.take(db, "subject = ?", id)):
                hint = "Pass an id that erasing has named as waiting."
                raise MemwellError("not_found", f"No record of {id} is waiting.", hint, "waiting")
            if not changes.history(db, id):  # or the next import would bring it back
                ledger.receive(db, events.tombstone(id, taken[0].project))
        return CopiesErased(ids, [], [])

    erased = await call.write_once(write, CopiesErased)
    if asked.waiting:
        await asyncio.wrap_future(call.services.database.truncate_wal())
    if asked.backups:
        graves = await call.read(erasure.graves)
        erased.backups, erased.skipped = await anyio.to_thread.run_sync(
            erasure.erase_from_backups, call.services.home, graves
        )
    return erased


def _render(erased: CopiesErased) -> str:
    said = [f"erased the waiting records of {id}" for id in erased.waiting]
    said += [f"erased from {path}" for path in erased.backups]
    said += [f"left {skipped.path}: {skipped.why}" for skipped in erased.skipped]
    return "\n".join(said) or "no backup holds what is erased"


ERASE_COPIES = Operation(
    name="erase_copies",
    description="Erase from the home's backups what is erased here, or destroy waiting records.",
    arguments=EraseCopies,
    handler=erase_copies,
    render=_render,
    access="owner",
    tool_set="local",
    is_destructive=True,
)
