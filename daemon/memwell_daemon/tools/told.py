"""`told`: what a session was told and when, and what has become of each memory since."""

from typing import Annotated, Literal

import msgspec

from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import State
from memwell_daemon.memories.arguments import Name
from memwell_daemon.sessions import instructions
from memwell_daemon.sessions.injections import MOMENTS, Moment
from memwell_daemon.store import redirects, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import iso, now_ms
from memwell_daemon.tools import hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation


class Told(msgspec.Struct, kw_only=True):
    session: Name
    limit: Annotated[int, about("Occasions. Default 20", ge=1, le=200)] = 20
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0


class Item(msgspec.Struct, omit_defaults=True):
    id: str
    fate: State | Literal["revised", "merged", "erased", "instruction"]
    text: str = ""  # of the revision that was given
    title: str | None = None
    kind: str | None = None
    successor: str | None = None  # what has superseded it, or what it was merged into


class Occasion(msgspec.Struct):
    at: str
    moment: Moment
    is_subagent: bool
    items: list[Item]


class Occasions(msgspec.Struct):
    occasions: list[Occasion]  # the latest first
    has_more: bool


async def told(call: Call, asked: Told) -> Occasions:
    def read(db: Db) -> Occasions:
        session, end = call.named_session(db, asked.session), asked.offset + asked.limit
        found = call.services.roster.attention.injected(db, [session.id], MOMENTS, end + 1)[::-1]
        standing = {each.id: each.text for each in instructions.of(db, call.readable(db))}

        def items(numbers: dict[str, int]) -> list[Item]:
            described = (
                Item(id, "instruction", standing[id]) if id in standing else _item(db, call, id, n)
                for id, n in numbers.items()
            )
            return [item for item in described if item]

        occasions = [
            Occasion(iso(each.at), each.moment, each.is_subagent, items(each.numbers))
            for each in found[asked.offset : end]
        ]
        return Occasions(occasions, len(found) > end)

    return await call.read(read)


def _item(db: Db, call: Call, id: str, number: int) -> Item | None:
    """Gives None for what the caller may not know of."""
    if not (current := revisions.current(db, id)):
        return Item(id, "erased") if call.caller.identity.reads_everything else None
    if not (permits := call.permits(db)).allows(current.project):
        return None
    given = (revisions.by_number(db, id, number) or current).fields
    text = hits.preview(call, hits.readable(given))
    item = Item(id, current.state_at(now_ms()), text, given.title, given.kind)
    if canonical := redirects.merged_into(db, current):
        item.fate = "merged"
    elif item.fate == "active" and current.fields.content != given.content:
        item.fate = "revised"
    if (successor := canonical or current.superseded_by) and not permits.hides(successor):
        item.successor = successor
    return item


TOLD = Operation(
    name="told",
    description="The memories that a session was given unasked: in briefs, and by hooks.",
    arguments=Told,
    handler=told,
    render=as_json,
    access="read",
    tool_set="viewer",
)
