"""`bulk`: one change to many memories, each as the caller saw it. The others are left out."""

from collections.abc import Callable
from typing import Annotated, Literal

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Origin, Revision, State
from memwell_daemon.graph import feedback
from memwell_daemon.memories.arguments import MAX_TAGS, Name, Revise
from memwell_daemon.store import changes, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json
from memwell_daemon.text.terms import fold
from memwell_daemon.text.times import now_ms
from memwell_daemon.tools import forget
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.forget import Forgotten
from memwell_daemon.tools.operation import Operation

MOST_MEMORIES = 100


class Seen(msgspec.Struct, frozen=True, omit_defaults=True):
    id: Name
    revision: Annotated[int, msgspec.Meta(ge=1, le=2**31)]
    state: State | None = None  # archiving and superseding make no new revision


class Bulk(msgspec.Struct, kw_only=True):
    action: Annotated[
        Literal["archive", "restore", "erase", "tag", "untag", "keep", "unkeep"],
        about("keep verifies them, and unkeep takes that back. Only erase cannot be undone"),
    ]
    memories: Annotated[list[Seen], msgspec.Meta(min_length=1, max_length=MOST_MEMORIES)]
    tag: Annotated[Name, about("For tag and untag")] | None = None


class LeftOut(msgspec.Struct):
    id: str
    reason: str


class Changed(msgspec.Struct):
    done: list[Seen]  # as they are now
    left_out: list[LeftOut]
    erased: Forgotten | None = None


async def bulk(call: Call, asked: Bulk) -> Changed:
    if asked.action in ("tag", "untag") and not (asked.tag or "").strip():
        raise invalid("tag", f"is required with {asked.action}", "Name the tag.")
    changed = Changed([], [])

    def each_seen(db: Db, change: Callable[[Revision], object]) -> None:
        for seen in dict.fromkeys(asked.memories):
            if call.caller.identity.reads_everything and changes.is_erased(db, seen.id):
                changed.left_out.append(LeftOut(seen.id, "It has been erased."))
                continue
            found = call.memory(db, seen.id, "memories")
            try:
                if found.number != seen.revision:
                    raise _refusal("It has been revised since it was shown.")
                if seen.state and seen.state != (state := found.state_at(now_ms())):
                    raise _refusal(f"It is {state} now.")
                with db:  # a savepoint, so that a refusal leaves nothing half done
                    change(found)
            except MemwellError as error:
                changed.left_out.append(LeftOut(seen.id, error.message))
            else:
                now = revisions.require(db, found.memory, "memories")
                changed.done.append(Seen(now.memory, now.number))

    def write(db: Db) -> Changed:
        each_seen(db, lambda found: _change(db, call, asked, found))
        return changed

    def doomed(db: Db) -> tuple[list[str], list[Revision]]:
        found: list[Revision] = []
        each_seen(db, found.append)
        return [], found

    if asked.action != "erase":
        return await call.write_once(write, Changed)
    changed.erased = await forget.forget_chosen(call, "erase", doomed)
    return changed


def _change(db: Db, call: Call, asked: Bulk, found: Revision) -> None:
    """Raises: MemwellError, also where there is nothing to change, so that an undo is exact."""
    author = call.caller.author
    origin: Origin = "user" if call.caller.identity.is_user else "agent"
    match asked.action:
        case "archive" | "restore" as action:
            if not forget.apply(db, [found], action, call):
                raise _refusal(f"It is {found.state} already.")
        case "tag" | "untag":
            tags = _retagged(found.fields.tags, (asked.tag or "").strip(), asked.action == "tag")
            call.services.writer.revise(db, call.caller, found, Revise(id=found.memory, tags=tags))
        case "keep":
            if found.state != "active":
                raise _refusal(f"It has been {found.state}.")
            feedback.add(db, found, "verified", origin=origin, author=author)
        case "unkeep":
            if not feedback.withdraw_verification(db, found.memory, origin, author):
                raise _refusal("Your last word on it is no verification.")


def _retagged(tags: list[str], tag: str, is_adding: bool) -> list[str]:
    others = [each for each in tags if fold(each) != fold(tag)]
    if is_adding != (others == tags):
        raise _refusal("It has that tag already." if is_adding else "It does not have that tag.")
    if is_adding and len(tags) >= MAX_TAGS:
        raise _refusal(f"It has {MAX_TAGS} tags, which is the most.")
    return [*tags, tag] if is_adding else others


def _refusal(reason: str) -> MemwellError:
    return MemwellError("conflict", reason, "Look at it again.", "memories")


BULK = Operation(
    name="bulk",
    description="Change several memories, and leave out each that is not at the revision given.",
    arguments=Bulk,
    handler=bulk,
    render=as_json,
    access="write",
    tool_set="viewer",
    is_destructive=True,
    is_idempotent=False,
)
