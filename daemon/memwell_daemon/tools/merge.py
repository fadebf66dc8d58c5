"""`revise`'s merging of duplicates, and `unmerge`."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Revision
from memwell_daemon.memories import duplicates
from memwell_daemon.memories.arguments import Name, Revise
from memwell_daemon.store import redirects
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation


class Unmerge(msgspec.Struct):
    ids: Annotated[
        list[Name], about("Duplicates, or a canonical memory for all of its own", max_length=1000)
    ]


class Unmerged(msgspec.Struct):
    ids: list[str]


def merge_into(db: Db, call: Call, canonical: Revision, named: Sequence[str]) -> list[str]:
    """Merges duplicates, each `ID` or `ID@REVISION`. Returns those not merged there before."""
    merged = []
    for written in named:
        id, _, expected = written.partition("@")
        duplicate = call.memory(db, id, "merge")
        if expected and expected != str(duplicate.number):
            message = f"{duplicate.memory} is at revision {duplicate.number}."
            raise MemwellError("conflict", message, "`get` it, and decide again.", "merge")
        if duplicates.merge(db, canonical, duplicate, call.caller.author, call.caller.identity):
            merged.append(duplicate.memory)
    return merged


def inherit(db: Db, call: Call, canonical: Revision, merged: list[str], stated: Revise) -> Revision:
    """Gives the canonical memory its duplicates' pin, labels and longer life, unless stated."""
    theirs = [call.memory(db, id, "merge") for id in merged]
    gains = duplicates.inherited(canonical, theirs)
    if not (gains := {n: value for n, value in gains.items() if getattr(stated, n) is None}):
        return canonical
    gained = Revise(id=canonical.memory, **gains)
    return call.services.writer.revise(db, call.caller, canonical, gained).revision


async def unmerge(call: Call, asked: Unmerge) -> Unmerged:
    if not asked.ids:
        raise invalid("ids", "is empty", "Pass the ids of merged memories.")

    def write(db: Db) -> Unmerged:
        ids = dict.fromkeys(found for id in asked.ids for found in _duplicates(db, call, id))
        ended = []
        for id in ids:
            ended += duplicates.unmerge(db, call.memory(db, id, "ids"), call.caller.author)
        for merge in ended:
            kept = call.memory(db, merge.canonical, "ids")
            if kept.state == "active" and (losses := duplicates.disinherited(db, kept, merge)):
                call.services.writer.revise(db, call.caller, kept, Revise(id=kept.memory, **losses))
        return Unmerged(list(ids))

    return await call.write_once(write, Unmerged)


def _duplicates(db: Db, call: Call, id: str) -> list[str]:
    named = call.memory(db, id, "ids")
    if redirects.merged_into(db, named):
        return [named.memory]
    if merged := redirects.duplicates(db, named.memory):
        return merged
    raise invalid("ids", f"names {named.memory}, which is in no merge", "`get` shows its merges.")


UNMERGE = Operation(
    name="unmerge",
    description="Undo a merge: a duplicate gets back its state and its links.",
    arguments=Unmerge,
    handler=unmerge,
    render=lambda done: f"unmerged {', '.join(done.ids)}",
    access="admin",
    tool_set="admin",
)
