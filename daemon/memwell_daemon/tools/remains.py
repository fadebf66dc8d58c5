"""What still holds erased words and the command that removes each; and `erase_copies`."""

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
    "memory", "superseded", "turn", "exchange", "checkpoint", "scratch", "fact", "instruction",
    "waiting", "file", "backup", "export", "hub", "project",
]  # fmt: skip
MEMORIES = ("memory", "superseded", "turn", "exchange")

_ERASE_BACKUPS = "memctl backup --erase"
_ON_THE_HUB = "until the next round; PostgreSQL's own log and backups keep the words longer"
_IN_THE_LOG = "the log keeps a replaced description until its project is erased"
_CALLED: dict[Sort, str] = {
    "superseded": "superseded memory",
    "checkpoint": "checkpoints of",
    "scratch": "scratch notes of",
    "waiting": "waiting records of",
    "hub": "on the hub:",
    "project": "description of",
}


class Holder(msgspec.Struct, omit_defaults=True):
    sort: Sort
    name: str  # an id or a file. Checkpoints and scratch notes go by their session
    command: str | None = None  # that removes the words, if the user can
    note: str | None = None


class Traces(msgspec.Struct):
    """What can be known of something only before it is erased."""

    texts: list[str] = []
    elders: list[str] = []
    holders: list[Holder] = []


def traces_of(db: Db, call: Call, doomed: Sequence[Revision]) -> Traces:
    ids = [revision.memory for revision in doomed]
    elders = revisions.superseded_by(db, ids)
    hubs = filter(None, (_hub(db, each.memory, each.project) for each in doomed))
    texts = copies.texts_of(copies.every_revision(db, ids))
    return Traces(texts, elders, [*_files(db, call, ids), *hubs])


def traces_of_record(db: Db, id: str, project: int, texts: list[str]) -> Traces:
    """Gives the traces of a fact or a session, which says these texts."""
    return Traces(texts, holders=[hub] if (hub := _hub(db, id, project)) else [])


def holders_of(db: Db, call: Call, traces: Traces) -> list[Holder]:
    """Looks, after an erasure, for whatever the database knows to have the words still.

    Call it in the erasure's own write, so that the receipt has the list for a call that is resent.
    """
    holders = [*_in_database(db, call, traces), *traces.holders]
    return list({(holder.sort, holder.name): holder for holder in holders}.values())


async def in_files(call: Call, subjects: Sequence[str]) -> list[Holder]:
    """Lists the home's backups and exports that have one of the subjects."""
    home = call.services.home

    def holder(sort: Sort, path: Path, note: str | None = None) -> Holder:
        if call.caller.identity.sees_paths:
            return Holder(sort, str(path), f"rm {shlex.quote(str(path))}", note)
        name = str(path.relative_to(home.folder))
        note = "; ".join(filter(None, [note, "run it in Memwell's home"]))
        return Holder(sort, name, f"rm {shlex.quote(name)}", note)

    def look() -> list[Holder]:
        found = [
            holder("backup", path, why)
            if why
            else Holder("backup", holder("backup", path).name, _ERASE_BACKUPS)
            for path, why in erasure.backups_holding(home, subjects)
        ]
        exports = erasure.exports_holding(home.folder / paths.EXPORTS, subjects)
        return found + [holder("export", path) for path in exports]

    return await anyio.to_thread.run_sync(look) if subjects else []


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
    left = copies.remaining(db, traces.texts, readable)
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
        Holder("instruction", id, f"memctl instructions remove {id}") for id in left.instructions
    ]
    holders += [
        Holder(_sort_of(r), r.memory, f"memctl forget --erase {r.memory}") for r in memories
    ]
    for name in dict.fromkeys([*left.projects, *left.once_described]):
        command = shlex.join(["memctl", "project", "describe", name, ""])
        holders += [
            Holder("project", name, command if name in left.projects else None, _IN_THE_LOG)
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
    if not call.caller.identity.sees_paths:
        return [Holder("file", Path(file.path).name, None, note) for file in files]
    return [Holder("file", f.path, f"${{EDITOR:-vi}} {shlex.quote(f.path)}", note) for f in files]


def _hub(db: Db, subject: str, project: int) -> Holder | None:
    standing = spaces.shared(db, subject)
    space = spaces.by_id(db, standing.space) if standing else None
    if standing and not space:
        return Holder("hub", subject, None, "until you join its project again")
    if space and sharing.is_erased_only_here(db, subject):
        return Holder("hub", subject, None, "ask its author or an admin to erase it")
    if not space and spaces.carrying(db, project):
        space = next((each for each in spaces.select(db) if each.is_devices), None)
    return Holder("hub", space.name, "memctl sync now", _ON_THE_HUB) if space else None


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
        await call.truncate_wal()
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
