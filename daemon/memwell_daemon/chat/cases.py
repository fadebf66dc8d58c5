"""Recorded cases, one JSON object a line, and replaying those that need no memories."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from memwell.errors import MemwellError, invalid
from memwell.gate import Action, Gate, GroupState, Message, Policy, Profile, TransientCounters
from memwell_daemon.core import arguments
from memwell_daemon.text.times import from_ms, parse_ms

Suite = Literal["recall", "judge", "policy"]

BUILT_IN = Path(__file__).with_name("cases.jsonl")
NOON = datetime(2026, 1, 8, 12, tzinfo=UTC)

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class _Strict(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A misspelt expectation would otherwise pass for ever."""


class _Case(_Strict, tag_field="suite", kw_only=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=200)]

    @property
    def suite(self) -> str:
        return str(self.__struct_config__.tag)


class Shown(_Strict):
    first: str | None = None  # in the first memory
    has: list[str] = []
    lacks: list[str] = []
    empty: bool | None = None


class RecallCase(_Case, tag="recall", kw_only=True):
    ask: dict[str, Any]  # `recall_block`'s arguments
    expect: Shown
    memories: list[str | dict[str, Any]] | None = None  # None: the user's own
    later: list[str | dict[str, Any]] = []  # stored after the moment that is asked about


class Decided(_Strict):
    action: Action
    gate: str | None = None  # the last in the trace
    text: str | None = None
    reason: str | None = None  # a part of it


class GateCase(_Case, kw_only=True):
    message: str | dict[str, Any]
    expect: Decided
    profile: Profile = "chat"
    policy: dict[str, Any] = {}
    state: dict[str, Any] = {}
    at: str | None = None


class PolicyCase(GateCase, tag="policy", kw_only=True):
    pass


class JudgeCase(GateCase, tag="judge", kw_only=True):
    answer: Any  # as recorded; null means that the judge must not be asked


Case = RecallCase | JudgeCase | PolicyCase


def read(text: str) -> Iterator[tuple[int, Case]]:
    """Parses JSON Lines into cases, each with its line's number."""
    seen = set()
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if not line.strip():
            continue
        try:
            case: Case = msgspec.convert(arguments.parse_json("case", line), Case)
        except (MemwellError, msgspec.ValidationError) as error:
            raise bad_case(number, error) from None
        if (case.suite, case.name) in seen:
            raise bad_case(number, ValueError(f"the name {case.name!r} is taken"))
        if case.expect == Shown():
            raise bad_case(number, ValueError("it expects nothing"))
        seen.add((case.suite, case.name))
        yield number, case


def bad_case(line: int, error: Exception) -> MemwellError:
    problem = (error.message if isinstance(error, MemwellError) else str(error)).rstrip(".")
    hint = "Correct it; `memctl eval --examples` prints cases to copy."
    return MemwellError("bad_case", f"Line {line} is not a sound case: {problem}.", hint, "cases")


def faults_of_block(text: str, expected: Shown) -> list[str]:
    """Lists how a block differs from what was expected. It never quotes the block."""
    first = [*text.splitlines(), "", ""][1]
    faults = [f"the block lacks {part!r}" for part in expected.has if part not in text]
    faults += [f"the block has {part!r}" for part in expected.lacks if part in text]
    if expected.first is not None and expected.first not in first:
        faults.append(f"the first memory lacks {expected.first!r}")
    if expected.empty is not None and expected.empty == bool(text):
        faults.append("the block is not empty" if text else "the block is empty")
    return faults


def faults_of_gate(case: JudgeCase | PolicyCase) -> list[str]:
    """Replays a case through the gate, and lists how the outcome differs from the expected."""
    given = {"text": case.message} if isinstance(case.message, str) else case.message
    message, state = _built(Message, given), _built(GroupState, case.state)
    if state.day and not _DAY.fullmatch(state.day):
        raise invalid("day", "must be written as 2026-01-08", "Correct it.")
    at = NOON if (ms := parse_ms("at", case.at)) is None else from_ms(ms, UTC)
    answer, calls = getattr(case, "answer", None), list[object]()

    def judge(prompt: object) -> Any:
        calls.append(prompt)
        return answer

    outcome = Gate(
        judge if isinstance(case, JudgeCase) else None,
        Policy.of(case.profile, **case.policy),
        TransientCounters({message.group: state}),
        lambda: at,
    ).decide(message)
    expected = case.expect
    found = {"action": outcome.action, "gate": outcome.trace[-1].gate, "text": outcome.text}
    faults = [
        f"the {name} is {value!r}, not {getattr(expected, name)!r}"
        for name, value in found.items()
        if getattr(expected, name) not in (None, value)
    ]
    if expected.reason is not None and expected.reason not in outcome.reason:
        faults.append(f"the reason {outcome.reason!r} lacks {expected.reason!r}")
    if len(calls) != (answer is not None):
        faults.append("the judge was asked" if calls else "the judge was not asked")
    return faults


def _built(struct: type[arguments.S], given: dict[str, Any]) -> arguments.S:
    if unknown := given.keys() - set(struct.__struct_fields__):
        raise msgspec.ValidationError(f"unknown field `{min(unknown)}`")
    return msgspec.convert(given, struct)
