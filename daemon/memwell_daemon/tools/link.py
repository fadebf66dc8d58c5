"""`link`: adding and ending relations between memories."""

from typing import Annotated, ClassVar, Literal

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import TO_BE_DONE, Notice, Revision
from memwell_daemon.graph import inferred, links
from memwell_daemon.ledger import events
from memwell_daemon.memories import sharing, states, writes
from memwell_daemon.memories.arguments import Name
from memwell_daemon.patrol import condenser
from memwell_daemon.store import redirects
from memwell_daemon.store.database import Db
from memwell_daemon.tools import arguments
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings

Status = Literal["created", "unchanged", "ended"]

_OF_MERGES = ("merged_into", "merged")


class Link(msgspec.Struct, kw_only=True):
    source: Name
    relation: Annotated[Name, about("resolves, implements, depends_on, or your own")]
    target: Name
    action: Literal["add", "end"] = "add"
    confidence: arguments.Confidence | None = None
    valid_from: str | None = None
    valid_to: str | None = None
    source_revision: arguments.SeenRevision | None = None
    target_revision: arguments.SeenRevision | None = None


class Linked(msgspec.Struct):
    QUOTES: ClassVar = ("relation",)

    status: Status
    source: str
    relation: str | None
    target: str
    still_open: bool = False  # the bug or todo that it resolves
    warnings: list[Notice] = []


async def link(call: Call, asked: Link) -> Linked:
    relation = arguments.relation("relation", asked.relation)
    if relation in _OF_MERGES:
        raise invalid("relation", "is kept for merges", "Use `revise` with `merge`.")

    def write(db: Db) -> Linked:
        source = _seen(db, call, "source", asked.source, asked.source_revision)
        target = _seen(db, call, "target", asked.target, asked.target_revision)
        if source.memory == target.memory:
            raise invalid("target", "is the same memory as `source`", "Name two memories.")
        replaced = None
        if relation == "supersedes":
            status, replaced = _supersede(db, asked, source, target, call.caller.author)
        else:
            stated = events.Linked(source.memory, relation, target.memory, asked.confidence)
            status = (_add if asked.action == "add" else _end)(
                db, asked, stated, call.caller.author
            )
        is_open = target.state == "active" and target.fields.kind in TO_BE_DONE
        is_resolved = relation == "resolves" and asked.action == "add"
        ends = source.memory, relation, target.memory
        return Linked(status, *ends, is_open and is_resolved, sharing.losses(db, source, replaced))

    return msgspec.structs.replace(await call.write_once(write, Linked), relation=relation)


def _seen(db: Db, call: Call, field: str, id: str, expected: int | None) -> Revision:
    named = call.memory(db, id, field)
    writes.check_expected(expected, named, f"{field}_revision")
    return redirects.followed(db, named)


def _add(db: Db, asked: Link, stated: events.Linked, author: str) -> Status:
    stated.valid_from, stated.valid_to = arguments.validity(asked.valid_from, asked.valid_to)
    has_terms = any(v is not None for v in (stated.confidence, stated.valid_from, stated.valid_to))
    before = [link for link in links.between(db, stated) if link.is_open]
    if not has_terms and links.between(db, stated, only_lasting=True):
        return "unchanged"
    id, is_new = links.add(db, stated, author)
    if stated.confidence is not None:
        period = stated.valid_from, stated.valid_to
        for link in before:
            if link.id != id and (link.valid_from, link.valid_to) == period:
                links.end(db, link.id, arguments.ending(None, link.valid_from), author)
    return "created" if is_new else "unchanged"


def _end(db: Db, asked: Link, stated: events.Linked, author: str) -> Status:
    if not links.between(db, stated):
        _require_inferred(db, stated)
        links.add(db, stated, author)  # an ended link keeps it from being inferred again
    ending = [link for link in links.between(db, stated) if link.is_open]
    for link in ending:
        links.end(db, link.id, arguments.ending(asked.valid_to, link.valid_from), author)
    return "ended" if ending else "unchanged"


def _require_inferred(db: Db, stated: events.Linked) -> None:
    pair = {stated.source, stated.target}
    guesses = [link for around in inferred.around(db, list(pair)).values() for link in around]
    if not any({k.source, k.target} == pair and k.relation == stated.relation for k in guesses):
        message = f"No link says that {stated.source} {stated.relation} {stated.target}."
        raise MemwellError("not_found", message, "`explore` with view=graph shows its links.")


def _supersede(
    db: Db, asked: Link, source: Revision, target: Revision, author: str
) -> tuple[Status, Revision | None]:
    """Changes the target's state, as `remember` would. Also gives the note that was replaced."""
    for field in ("confidence", "valid_from", "valid_to"):
        if getattr(asked, field) is not None:
            raise invalid(field, "does not go with supersedes", "`revise` the source to set it.")
    if asked.action == "end":
        if target.superseded_by != source.memory:
            return "unchanged", None
        states.reactivate(db, target, author)
        return "ended", None
    if target.superseded_by == source.memory:
        return "unchanged", None
    if asked.target_revision and target.superseded_by:  # or its unseen successor would go
        message = f"{target.memory} has been superseded by {target.superseded_by}."
        raise MemwellError("conflict", message, "`get` that one, and decide again.", "target")
    if source.state != "active":
        message = f"{source.memory} is {source.state}, so it cannot replace another."
        hint = "Restore it first, with `forget` and action=restore."
        raise MemwellError("conflict", message, hint, "source")
    if source.project != target.project:
        hint = "Use another relation, and `forget` the old one."
        raise invalid("target", "is in another project, which supersedes cannot cross", hint)
    replaced = states.supersede(db, target.memory, source, author)
    condenser.release_superseded(db, source, author)
    return "created" if replaced else "unchanged", replaced


def render(linked: Linked) -> str:
    verb = "linked" if linked.status == "created" else linked.status
    text = f"{verb}: {linked.source} {linked.relation} {linked.target}"
    if linked.still_open:
        text += f'\nIt stays open until revise(id="{linked.target}", done=true).'
    return with_warnings(text, linked.warnings)


LINK = Operation(
    name="link",
    description=(
        "Add or end a relation between two memories, by id. To settle a conflict: source "
        "supersedes target, or they are distinct."
    ),
    arguments=Link,
    handler=link,
    render=render,
    access="write",
)
