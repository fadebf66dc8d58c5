"""`instructions`: the user's standing instructions. No model is offered this."""

from typing import Annotated

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice
from memwell_daemon.memories.arguments import Name
from memwell_daemon.memories.fields import redaction_notices
from memwell_daemon.sessions import instructions
from memwell_daemon.sessions.instructions import Instruction
from memwell_daemon.store.database import Db
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.redaction import redact
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings


class ChangeInstructions(msgspec.Struct, kw_only=True):
    project: str | None = None
    add: Annotated[str, about("Its text", max_length=1000)] | None = None
    remove: Annotated[Name, about("Its id")] | None = None
    approve: Annotated[Name, about("The id of a teammate's")] | None = None


class Instructions(msgspec.Struct):
    project: str
    instructions: list[Instruction]  # all that apply there
    added: str | None
    warnings: list[Notice]
    waiting: list[Instruction]  # teammates', which apply once they are approved


async def change_instructions(call: Call, asked: ChangeInstructions) -> Instructions:
    def listed(db: Db, added: str | None, warnings: list[Notice]) -> Instructions:
        scope = call.scope(db, asked.project, "read")
        given, waiting = (
            instructions.of(db, scope.projects),
            instructions.waiting(db, scope.projects),
        )
        return Instructions(scope.name, given, added, warnings, waiting)

    def write(db: Db) -> Instructions:
        if asked.remove is not None:
            instructions.remove(db, _required(db, call, asked.remove, "remove"), call.caller.author)
        if asked.approve is not None:
            instructions.approve(db, _required(db, call, asked.approve, "approve"))
        if asked.add is None:
            return listed(db, None, [])
        text, secrets = redact(asked.add)
        if not text.strip():
            raise invalid("add", "is empty", "Say what every agent should do.")
        project, notices = call.target(db, asked.project)
        id = instructions.add(db, project.seq, one_line(text), call.caller.author)
        return listed(db, id, notices + redaction_notices(secrets))

    if asked.add is None and asked.remove is None and asked.approve is None:
        return await call.read(lambda db: listed(db, None, []))
    changed = await call.write(write)
    if asked.remove:
        await call.truncate_wal()
    return changed


def _required(db: Db, call: Call, id: str, field: str) -> str:
    id, readable = id.strip(), call.readable(db)
    for given in instructions.of(db, readable) + instructions.waiting(db, readable):
        if given.id == id:
            call.permits(db).require(given.project, call.level, field)
            return id
    message = f"No standing instruction has the id {id[:40]!r}."
    raise MemwellError("not_found", message, "`memctl instructions` lists them.", field)


def render(listed: Instructions) -> str:
    lines = [f"{given.id} [{given.project}] {given.text}" for given in listed.instructions]
    lines += [f"{w.id} [{w.project}, by {w.person}, not approved] {w.text}" for w in listed.waiting]
    return with_warnings("\n".join(lines) or "No standing instructions.", listed.warnings)


INSTRUCTIONS = Operation(
    name="instructions",
    description="List, add, approve or remove the standing instructions that every brief carries.",
    arguments=ChangeInstructions,
    handler=change_instructions,
    render=render,
    access="admin",
    tool_set="local",
)
