"""Every operation. MCP, the command line and the reference all come from this list."""

import logging
import time
from collections.abc import Collection
from typing import Any

import anyio
import msgspec

from memwell.errors import MemwellError
from memwell.gate import Profile
from memwell_daemon.backup import backups
from memwell_daemon.core.access import OWNER, Identity
from memwell_daemon.store.database import explained
from memwell_daemon.text.content import as_json
from memwell_daemon.tools import (
    backlog,
    backup,
    browse,
    bulk,
    capture,
    captured,
    check,
    checkpoint,
    diagnose,
    evaluate,
    explore,
    fact,
    feedback,
    forget,
    gate,
    get,
    hook,
    imports,
    instructions,
    link,
    merge,
    models,
    news,
    next_brief,
    patrol,
    project,
    recall,
    recall_block,
    remains,
    remember,
    search,
    sessions,
    slips,
    status,
    subjects,
    surroundings,
    sync,
    token,
    told,
    transcript,
    trust,
    ui,
)
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import TOOLS, Operation, with_warnings

Offered = dict[str, Operation[Any, Any]]

OPERATIONS: list[Operation[Any, Any]] = [
    recall.RECALL,
    remember.REMEMBER,
    search.SEARCH,
    get.GET,
    remember.REVISE,
    forget.FORGET,
    checkpoint.CHECKPOINT,
    capture.CAPTURE,
    explore.EXPLORE,
    link.LINK,
    fact.FACT,
    feedback.FEEDBACK,
    recall_block.RECALL_BLOCK,
    gate.GATE,
    evaluate.EVAL,
    status.STATUS,
    forget.FORGET_MATCHING,
    merge.UNMERGE,
    fact.ERASE_FACT,
    remains.ERASE_COPIES,
    project.PROJECT,
    patrol.PATROL,
    diagnose.DIAGNOSE,
    backlog.BACKLOG,
    backup.BACKUP,
    backup.EXPORT,
    imports.IMPORT,
    hook.HOOK,
    transcript.TRANSCRIPT,
    instructions.INSTRUCTIONS,
    sessions.SESSION,
    sync.SYNC,
    trust.TRUST,
    token.TOKEN,
    ui.UI,
    browse.OVERVIEW,
    browse.BROWSE,
    captured.CAPTURED,
    bulk.BULK,
    surroundings.SURROUNDINGS,
    next_brief.NEXT_BRIEF,
    told.TOLD,
    subjects.SUBJECTS,
    check.CHECK,
    models.MODELS,
    models.REINDEX,
]

log = logging.getLogger(__name__)


def offered(
    tool_sets: Collection[str],
    read_only: bool,
    profile: Profile | None = None,
    identity: Identity = OWNER,
) -> Offered:
    base = TOOLS[profile]
    sets = {*base.sets, *tool_sets, *(("core", "admin", "chat") if "all" in tool_sets else ())}
    return {
        operation.name: operation
        for operation in OPERATIONS
        if (operation.tool_set in sets or operation.name in base.also)
        and (operation.access == "read" or not read_only)
        and operation.is_open_to(identity)
    }


async def run(available: Offered, name: str, given: dict[str, Any], call: Call) -> str:
    """Runs an operation and returns its reply. Raises: MemwellError, whatever goes wrong."""
    if not (operation := available.get(name)):
        raise _not_offered(available, name, call.caller.identity)
    started = time.perf_counter()
    if operation is not status.STATUS:  # a health check asks that all day
        call.services.idle_patrol.note_call()
    try:
        asked = slips.parsed(operation, given, call.caller.is_typed)
        identity, only_reads = call.caller.identity, operation.only_reads
        level = "read" if only_reads and only_reads(asked) else operation.access
        if only_reads and level != "read" and not operation.is_wholly_open_to(identity):
            message = f"This use of {name} needs {level} access."
            raise MemwellError("forbidden", message, "You may only look things up with it.")
        call = msgspec.structs.replace(
            call,
            level="admin" if level == "owner" else level,
            may_write=any(
                other.access != "read" and other.is_wholly_open_to(identity)
                for other in available.values()
            ),
            is_local=trust.TRUST.name in available,
        )
        result = await operation.handler(call, asked)
        told = await news.add(call, result)
        if call.as_json:
            return as_json(result)
        return with_warnings(operation.render(result), [*told, *slips.doubts(asked)])
    except Exception as error:
        if isinstance(known := explained(error), MemwellError):
            log.debug("%s was refused: %s", name, known.code)
            if known.code == backups.DAMAGE:
                known = await anyio.to_thread.run_sync(
                    backups.with_way_back, call.services.home, known
                )
            message, hint = map(call.without_paths, (known.message, known.hint))
            raise MemwellError(known.code, message, hint, known.field) from None
        log.error("%s failed", name, exc_info=error)
        message = f"{name} failed with an unexpected {type(error).__name__}."
        raise MemwellError("internal", message, "`memctl logs` shows where.") from None
    finally:
        ms, services = (time.perf_counter() - started) * 1000, call.services
        services.traffic.note(name, call.caller, ms, services.roster.presence.shims)
        log.debug("%s took %.1f ms", name, ms)


def _not_offered(available: Offered, name: str, identity: Identity) -> MemwellError:
    hint = f"Use one of: {', '.join(available)}."
    for operation in OPERATIONS:
        if operation.name == name and not operation.is_open_to(identity):
            if operation.access == "owner":
                message = f"Only the owner may call {name}, on the daemon's own machine."
            else:
                message = f"{name} needs {operation.access} access."
            if operation.tool_set == "local":  # a hook or a command, which has no other choice
                hint = "On the daemon's machine, `memctl token list` shows each token's grants."
            return MemwellError("forbidden", message, hint)
    return MemwellError("unknown_tool", f"No tool here is named {name[:60]!r}.", hint)
