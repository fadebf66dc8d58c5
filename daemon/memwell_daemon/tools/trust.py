"""`trust`: letting linters run in a checkout. No model is offered this."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

import anyio
import msgspec

from memwell.errors import invalid
from memwell_daemon.code import folders
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice
from memwell_daemon.lint import errors, trust
from memwell_daemon.lint.trust import Trust
from memwell_daemon.projects import locations
from memwell_daemon.store.database import Db
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, with_warnings


class ChangeTrust(msgspec.Struct, kw_only=True):
    project: Annotated[str, about("A name or an absolute path. Default: this folder")] | None = None
    command: Annotated[str, about("Run this in place of the built-in linters")] | None = None
    search_path: Annotated[str, about("The PATH in which to look for linters")] | None = None
    revoke: bool = False


class TrustChanged(msgspec.Struct):
    project: str
    folder: str | None
    trusted: bool
    command: str | None
    warnings: list[Notice]


async def change_trust(call: Call, asked: ChangeTrust) -> TrustChanged:
    lint = call.services.code.lint
    if asked.revoke:
        changed = await call.write(lambda db: _revoke(db, call, asked))
        if changed.folder:
            cache = lint.cache_of(Path(changed.folder))
            await anyio.to_thread.run_sync(shutil.rmtree, cache, True)
    else:
        if asked.command is not None:
            _check_command(asked.command)
        changed = await call.write(lambda db: _grant(db, call, asked))
    lint.forget_warnings()
    return changed


def _grant(db: Db, call: Call, asked: ChangeTrust) -> TrustChanged:
    project, notices = call.target(db, asked.project)
    root = folders.folder_of(db, call.caller, project.seq)
    if not root or not (where := locations.place_at(root)):
        hint = "Run this in the project's folder, or give that folder's path."
        raise invalid("project", f"is {project.name}, which has no folder on this machine", hint)
    before = trust.of(db, where)
    if before and before.command != asked.command:
        errors.close_project(db, project)
    trust.grant(db, where, Trust(project, asked.command, asked.search_path))
    return TrustChanged(project.name, str(root), True, asked.command, notices)


def _revoke(db: Db, call: Call, asked: ChangeTrust) -> TrustChanged:
    project = call.permits(db).require(call.scope(db, asked.project).name, "admin")
    trust.revoke(db, project)
    errors.close_project(db, project)
    root = folders.folder_of(db, call.caller, project.seq)
    return TrustChanged(project.name, str(root) if root else None, False, None, [])


def _check_command(command: str) -> None:
    try:
        words = shlex.split(command)
    except ValueError:
        words = []
    if not words or "\0" in command or {"|", "&&", "||", ";", ">"}.intersection(words):
        hint = "Give one program and its arguments; no shell reads it, so use a script for more."
        raise invalid("command", "is not a command", hint)


def render(changed: TrustChanged) -> str:
    text = f"linters {'may' if changed.trusted else 'no longer'} run in {changed.project}"
    return with_warnings(text, changed.warnings)


TRUST = Operation(
    name="trust",
    description="Let linters, which run a project's own code, run in its checkout; or revoke that.",
    arguments=ChangeTrust,
    handler=change_trust,
    render=render,
    access="owner",
    tool_set="local",
)
