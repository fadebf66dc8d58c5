"""`fact`: adding, ending and looking up dated facts. `erase_fact` is for the user alone."""

from typing import Annotated, ClassVar, Literal

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon import ledger
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import ID, Notice
from memwell_daemon.graph import facts
from memwell_daemon.ledger.events import Erased, FactAdded
from memwell_daemon.ledger.graph import key_for
from memwell_daemon.memories.arguments import Name
from memwell_daemon.projects import projects
from memwell_daemon.store.database import Db
from memwell_daemon.text import budget
from memwell_daemon.text.times import now_ms, parse_ms
from memwell_daemon.tools import arguments, fact_lines, remains
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.fact_lines import FactShown
from memwell_daemon.tools.operation import Operation, with_warnings
from memwell_daemon.tools.views.view import more

_PARTS = ("subject", "predicate", "object")
PAGE = {"text": 50, "json": 1000}


class Fact(msgspec.Struct, kw_only=True):
    action: (
        Annotated[
            Literal["add", "end", "query"], about("Default: add if all three parts are given")
        ]
        | None
    ) = None
    subject: Annotated[Name, about("In a query, either side")] | None = None
    predicate: Name | None = None
    object: Name | None = None
    replace: Annotated[bool, about("End the predicate's other values")] = False
    valid_from: str | None = None
    valid_to: str | None = None
    confidence: arguments.Confidence | None = None
    source: Annotated[Name, about("A memory's id, or a URL")] | None = None
    id: Annotated[Name, about("A fact to end")] | None = None
    valid_at: Annotated[str, about("A date, or 'all'. Default: now")] | None = None
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0
    project: str | None = None


class Facts(msgspec.Struct, omit_defaults=True):
    QUOTES: ClassVar = ("facts",)

    status: Literal["created", "unchanged", "ended", "erased", "found"]
    project: str
    warnings: list[Notice]
    id: str | None = None
    ended: list[str] = []
    facts: list[FactShown] | None = None  # those found, or those that were ended
    next_offset: int | None = None
    remaining: list[remains.Holder] = []  # what still holds an erased fact's words


class EraseFact(msgspec.Struct):
    id: Name


def _action(asked: Fact) -> str:
    is_stated = asked.object and (asked.subject or asked.predicate)
    return asked.action or ("add" if is_stated else "query")


async def fact(call: Call, asked: Fact) -> Facts:
    if (action := _action(asked)) == "query":
        return await call.read(lambda db: _query(db, call, asked))
    change = _add if action == "add" else _end
    return await call.write_once(lambda db: change(db, call, asked), Facts)


def _add(db: Db, call: Call, asked: Fact) -> Facts:
    warnings: list[Notice] = []
    subject = _required("subject", arguments.text(asked.subject, warnings))
    predicate = arguments.relation("predicate", _required("predicate", asked.predicate))
    # With its predicate, so that a password is seen for what it is.
    said = arguments.text(f"{predicate}: {asked.object or ''}", warnings) or ""
    value = _required("object", said.partition(": ")[2])
    source = arguments.text(asked.source, warnings)
    if source and ID.fullmatch(source.lower()):
        source = call.memory(db, source, "source").memory
    project, notices = call.target(db, asked.project)
    period = arguments.validity(asked.valid_from, asked.valid_to)
    stated = FactAdded(
        project.id, subject, predicate, value, asked.confidence, source, *period, asked.replace
    )
    outcome = facts.add(db, project.seq, stated, call.caller.author)
    if outcome.rivals:
        message = (
            f"{predicate} has other values too ({', '.join(outcome.rivals[:5])}). "
            "If this one takes their place, call again with replace=true."
        )
        warnings.append(Notice("other_values", message, outcome.rivals[:5]))
    status: Literal["created", "unchanged"] = "created" if outcome.is_new else "unchanged"
    ended = _by_ids(db, call, outcome.ended)
    return Facts(
        status, project.name, [*warnings, *notices], outcome.id, outcome.ended, ended or None
    )


def _end(db: Db, call: Call, asked: Fact) -> Facts:
    named = [_by_id(db, call, asked.id)] if asked.id else _by_parts(db, call, asked)
    ended = []
    for found in named:
        # By its id, a fact that has ended can be given another date.
        is_redated = asked.id and asked.valid_to
        if (
            is_redated
            or found.valid_to is None
            or found.valid_to > max(now_ms(), found.valid_from or 0)
        ):
            facts.end(
                db, found.id, arguments.ending(asked.valid_to, found.valid_from), call.caller.author
            )
            ended.append(found.id)
    project = projects.by_seq(db, named[0].project).name
    return Facts(
        "ended" if ended else "unchanged", project, [], None, ended, _by_ids(db, call, ended)
    )


def _by_parts(db: Db, call: Call, asked: Fact) -> list[facts.Fact]:
    subject = _required("subject", asked.subject)
    predicate = arguments.relation("predicate", _required("predicate", asked.predicate))
    project, _ = call.target(db, asked.project)
    found = facts.values(db, project.seq, subject, predicate)
    if asked.object:
        found = [fact for fact in found if fact.object_key == key_for(asked.object)]
    if not found:
        message = f"{project.name} holds no such fact."
        raise MemwellError("not_found", message, "Query its subject, and end it by `id`.")
    return found


def _by_id(db: Db, call: Call, id: str) -> facts.Fact:
    permits = call.permits(db)
    for found in facts.by_ids(db, [id.strip().lower()]):
        if permits.allows(found.project):
            permits.check(found.project, call.level, "id")
            return found
    message = f"No fact has the id {id[:40]!r}."
    raise MemwellError("not_found", message, "Use an id that a query gave.", "id")


def _by_ids(db: Db, call: Call, ids: list[str]) -> list[FactShown]:
    return fact_lines.shown(db, call, facts.by_ids(db, ids[: PAGE["text"]]))


def _query(db: Db, call: Call, asked: Fact) -> Facts:
    if asked.id:
        [found] = fact_lines.shown(db, call, [_by_id(db, call, asked.id)])
        return Facts("found", found.project, [], facts=[found])
    scope, size = call.scope(db, asked.project), PAGE["json" if call.as_json else "text"]
    is_history = (asked.valid_at or "").strip().lower() == "all"
    moment = None if is_history else parse_ms("valid_at", asked.valid_at or "+0m", end_of_day=True)
    wanted = facts.Wanted(
        scope.projects,
        moment,
        [key_for(asked.subject)] if asked.subject else None,
        arguments.relation("predicate", asked.predicate) if asked.predicate else None,
        key_for(asked.object) if asked.object else None,
    )
    if asked.subject and not facts.find(db, facts.Wanted(scope.projects, keys=wanted.keys), 1):
        wanted.keys = facts.keys_of_full_names(db, scope.projects, [asked.subject])
    page = facts.find(db, wanted, size + 1, asked.offset)
    following = asked.offset + size if len(page) > size else None
    shown = fact_lines.shown(db, call, page[:size])
    return Facts("found", scope.name, [], facts=shown, next_offset=following)


def _required(field: str, value: str | None) -> str:
    if not value or not value.strip():
        raise invalid(field, "is required", "A fact reads like: Alice works_on billing.")
    return value


async def erase_fact(call: Call, asked: EraseFact) -> Facts:
    def write(db: Db) -> Facts:
        found = _by_id(db, call, asked.id)
        stated = f"{found.subject} {found.predicate.replace('_', ' ')} {found.object}"
        traces = remains.traces_of_record(db, found.id, found.project, [stated, found.object])
        ledger.record(db, found.id, Erased(), call.caller.author)
        project, left = projects.by_seq(db, found.project), remains.holders_of(db, call, traces)
        return Facts("erased", project.name, [], found.id, remaining=left)

    erased = await call.write_once(write, Facts)
    await call.truncate_wal()
    erased.remaining += await remains.in_files(call, [erased.id or ""])
    return erased


def render(reply: Facts) -> str:
    lines = "\n".join(fact_lines.line(fact, reply.project) for fact in reply.facts or ())
    listed = budget.fence(lines, reply.project) if lines else ""
    if reply.status == "found":
        return (listed or f"No such facts in {reply.project}.") + more(reply.next_offset)
    if reply.id:
        verb = "already stored as" if reply.status == "unchanged" else reply.status
        text = f"{verb} fact {reply.id} in {reply.project}" + ("; it ends:" if listed else "")
    else:
        text = f"ended {', '.join(reply.ended)}" if reply.ended else "already ended"
    said = filter(None, [text, listed, *remains.lines(reply.remaining)])
    return with_warnings("\n".join(said), reply.warnings)


FACT = Operation(
    name="fact",
    description="Keep or look up what is true for a time, such as: Alice works_on billing.",
    arguments=Fact,
    handler=fact,
    only_reads=lambda asked: _action(asked) == "query",
    render=render,
    access="write",
    needs=lambda given: _PARTS if given.get("action") in ("add", "end") else (),
    limited_by=lambda asked: _PARTS if asked.action == "end" and not asked.id else (),
)
ERASE_FACT = Operation(
    name="erase_fact",
    description="Destroy a fact that should never have been stored.",
    arguments=EraseFact,
    handler=erase_fact,
    render=render,
    access="admin",
    tool_set="local",
    is_destructive=True,
)
