"""The gates, then the judge, with the counters kept in step."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

import msgspec

from memwell.gate import gates, judge
from memwell.gate.counters import Counters, StoredCounters
from memwell.gate.gates import Check
from memwell.gate.judge import Answer, Judge, JudgeError, Prompt, Verdict
from memwell.gate.message import Message
from memwell.gate.policy import Policy

Action = Literal["send", "handoff", "tool_task", "drop", "candidate"]

# The throttle and the dice ration the judge, who has spoken by then.
_AFTER_THE_JUDGE = gates.GATES.keys() - {"throttle", "chance"}


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """
    Attributes:
        action: `send` the text; `handoff` a direct message to the main agent; start a `tool_task`
            in the background; `drop` the message; or, for a `candidate`, have `prompt` judged.
        wait_s: Until the gate that vetoed it opens, where that is known.
    """

    action: Action
    reason: str
    trace: list[Check]
    text: str = ""
    wait_s: int = 0
    prompt: Prompt | None = None


class Gate:
    """Safe to share between threads, and its counters between processes. It sends nothing.

    Args:
        judge: Takes a `Prompt`, and returns the model's answer, a dict or a `Verdict`.
        policy: By default the `chat` profile's.
        counters: By default stored in the home.
        clock: Gives the time. Its date is the day that the daily cap counts.
    """

    def __init__(
        self,
        judge: Judge | None = None,
        policy: Policy | None = None,
        counters: Counters | None = None,
        clock: Callable[[], datetime] = datetime.now,
    ) -> None:
        self._judge = judge
        self._policy = (policy or Policy()).checked()
        self._counters = counters or StoredCounters()
        self._clock = clock

    def decide(self, message: Message, memory: str | Callable[[], str] = "") -> Outcome:
        """Decides whether the agent should speak.

        `memory` is a recall block, or a function that is called for one if the gates pass.
        """
        is_direct = gates.is_direct(message, self._policy)
        with self._counters.held(message.group) as state:
            trace = gates.screen(message, self._policy, state, now := self._clock())
            state.add_message(is_own=False)
            if trace[-1].passed and not is_direct:
                state.consulted_at = now.timestamp()
        if not trace[-1].passed:
            return _dropped(trace)
        block = memory() if callable(memory) else memory
        prompt = judge.prompt_for(message, block, is_direct, self._policy.reply_chars)
        if not self._judge:
            return Outcome("candidate", "it is for a judge to decide", trace, prompt=prompt)
        try:
            answer = self._judge(prompt)
        except Exception as error:  # its message may quote the chat, or a key
            cause = str(error) if isinstance(error, JudgeError) else type(error).__name__
            return _dropped([*trace, Check("judge", False, f"the judge failed: {cause}")])
        return self._settle(message, answer, trace)

    def settle(self, message: Message, answer: Answer) -> Outcome:
        """Decides on a candidate whose prompt the caller has had judged."""
        return self._settle(message, answer, [])

    def _settle(self, message: Message, answer: Answer, trace: list[Check]) -> Outcome:
        try:
            verdict = judge.read(answer, self._policy.reply_chars)
        except JudgeError as error:
            return _dropped([*trace, Check("judge", False, f"the judge failed: {error}")])
        trace = [*trace, judged := _as_check(verdict)]
        if not judged.passed:
            return _dropped(trace)
        is_direct = gates.is_direct(message, self._policy)
        with self._counters.held(message.group) as state:
            # Another message may have been answered while the judge was thinking.
            now = self._clock()
            last = gates.screen(message, self._policy, state, now, only=_AFTER_THE_JUDGE)[-1]
            if not last.passed:
                return _dropped([*trace, last])
            state.add_message(is_own=True)
            if not is_direct:
                state.add_remark(message.topic, now)
        with_tools: Action = "handoff" if is_direct else "tool_task"
        action = with_tools if verdict.needs_tools else "send"
        return Outcome(action, judged.reason, trace, verdict.text)


def _as_check(verdict: Verdict) -> Check:
    why = f": {verdict.reason}" if verdict.reason else ""
    if not verdict.speak:
        return Check("judge", False, f"the judge says no{why}")
    if not verdict.text and not verdict.needs_tools:
        return Check("judge", False, "the judge has nothing to say")
    return Check("judge", True, f"the judge says yes{why}")


def _dropped(trace: list[Check]) -> Outcome:
    return Outcome("drop", trace[-1].reason, trace, wait_s=trace[-1].wait_s)
