"""`eval`: replaying recall, judge and policy cases."""

import time
from contextlib import closing
from typing import Annotated, Any

import anyio
import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.chat import cases
from memwell_daemon.chat.cases import Case, RecallCase, Suite
from memwell_daemon.core import arguments
from memwell_daemon.core.arguments import about
from memwell_daemon.core.caller import Caller
from memwell_daemon.memories import checks, writes
from memwell_daemon.memories.arguments import Remember
from memwell_daemon.projects import scope
from memwell_daemon.search.searcher import Searcher
from memwell_daemon.store import migrations
from memwell_daemon.store.database import Db
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.times import iso, now_ms
from memwell_daemon.tools import recall_block
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.recall_block import RecallBlock

_CALLER = Caller(author="eval", project="eval")


class Evaluate(msgspec.Struct, kw_only=True):
    cases: Annotated[str, about("JSON Lines. Default: the built-in cases")] | None = None
    suite: Suite | None = None
    examples: Annotated[bool, about("Give the built-in cases too, to copy from")] = False


class Replayed(msgspec.Struct):
    suite: str
    name: str
    passed: bool
    faults: list[str]


class Evaluated(msgspec.Struct, omit_defaults=True):
    cases: list[Replayed]
    examples: str = ""


async def evaluate(call: Call, asked: Evaluate) -> Evaluated:
    built_in = cases.BUILT_IN.read_text(encoding="utf-8")
    listed = await anyio.to_thread.run_sync(lambda: list(cases.read(asked.cases or built_in)))
    replayed = []
    for line, case in listed:
        if asked.suite in (None, case.suite):
            try:
                faults = await _faults(call, case)
            except (MemwellError, msgspec.ValidationError) as error:
                raise cases.bad_case(line, error) from None
            replayed.append(Replayed(case.suite, case.name, not faults, faults))
    return Evaluated(replayed, built_in if asked.examples else "")


async def _faults(call: Call, case: Case) -> list[str]:
    if not isinstance(case, RecallCase):
        return await anyio.to_thread.run_sync(cases.faults_of_gate, case)
    asked = arguments.parse(RecallBlock, case.ask)
    if case.memories is not None:
        searcher = call.services.searcher
        text = await anyio.to_thread.run_sync(_from_its_own_memories, searcher, case, asked)
    elif case.later:
        raise invalid("later", "needs `memories`", "Add them.")
    else:
        # As a reader, so that replaying a case does not count as a use of its memories.
        reader = msgspec.structs.replace(call, may_write=False)
        text = (await recall_block.recall_block(reader, asked, with_news=False)).text
    return cases.faults_of_block(text, case.expect)


def _from_its_own_memories(searcher: Searcher, case: RecallCase, asked: RecallBlock) -> str:
    """In a store that never reaches the disk, and by keyword alone, so that every run agrees."""
    with closing(Db(":memory:")) as db:
        migrations.migrate(db)
        _store(db, case.memories or [])
        if case.later:
            asked = msgspec.structs.replace(asked, known_at=iso(now_ms()))
            time.sleep(0.002)  # a record's time is in milliseconds
            _store(db, case.later)
        own = scope.for_reading(db, _CALLER, None)
        return recall_block.from_store(db, searcher.for_another_store(db), _CALLER, own, asked).text


def _store(db: Db, memories: list[str | dict[str, Any]]) -> None:
    project, _ = scope.for_writing(db, _CALLER, None)
    for memory in memories:
        stated = arguments.parse(
            Remember, {"content": memory} if isinstance(memory, str) else memory
        )
        checks.check(db, writes.remember(db, project, writes.draft(stated, _CALLER)))


def render(evaluated: Evaluated) -> str:
    lines = []
    for suite in dict.fromkeys(case.suite for case in evaluated.cases):
        passed = [case.passed for case in evaluated.cases if case.suite == suite]
        lines.append(f"{suite}: {sum(passed)} of {len(passed)} pass")
    lines += [
        one_line(f"FAIL {case.suite}/{case.name}: {'; '.join(case.faults)}")
        for case in evaluated.cases
        if not case.passed
    ]
    return "\n".join([*(lines or ["No cases."]), evaluated.examples]).strip()


EVAL = Operation(
    name="eval",
    description="Replay recorded cases of the recall block, the judge and the gate's policy.",
    arguments=Evaluate,
    handler=evaluate,
    render=render,
    access="read",
    tool_set="chat",
)
