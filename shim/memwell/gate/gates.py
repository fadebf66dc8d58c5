"""The eight gates. Each is a pure function of a message, a policy, a group's state and a time."""

import math
from collections.abc import Callable, Collection
from datetime import datetime
from typing import NamedTuple

import msgspec

from memwell.gate import cues
from memwell.gate.counters import RECENT_MESSAGES, GroupState
from memwell.gate.message import Message, digest
from memwell.gate.policy import Policy

SURE, LIKELY = 0.7, 0.55  # confidence in an addressee
EASY_SHARE, FULL_SHARE = 0.15, 0.35  # of the recent messages, that are the agent's


class Check(msgspec.Struct, frozen=True, omit_defaults=True):
    gate: str
    passed: bool
    reason: str
    wait_s: int = 0  # until this gate opens, where that is known


class _Scene(NamedTuple):
    message: Message
    policy: Policy
    state: GroupState
    now: datetime


class _Ruling(NamedTuple):
    passed: bool
    reason: str
    wait_s: int = 0


def is_direct(message: Message, policy: Policy) -> bool:
    is_addressee = cues.is_agent(message.addressee, policy.names)
    is_certain = is_addressee and not message.inferred and message.confidence >= SURE
    return message.direct or is_certain or cues.names_agent(message, policy.names)


def screen(
    message: Message,
    policy: Policy,
    state: GroupState,
    now: datetime,
    only: Collection[str] | None = None,
) -> list[Check]:
    """Returns the trace of each gate, up to the first that vetoes. A direct message skips them."""
    if is_direct(message, policy):
        return [Check("direct", True, "it is meant for the agent")]
    trace = []
    for name, gate in GATES.items():
        if only is None or name in only:
            trace.append(Check(name, *gate(_Scene(message, policy, state, now))))
            if not trace[-1].passed:
                break
    return trace


def _enabled(scene: _Scene) -> _Ruling:
    is_on = scene.policy.enabled
    return _Ruling(is_on, f"speaking unasked is {'on' if is_on else 'off'}")


def _addressee(scene: _Scene) -> _Ruling:
    message = scene.message
    if cues.is_agent(message.addressee, scene.policy.names):
        return _Ruling(True, "it may be meant for the agent")
    is_stated = message.addressee and not message.inferred and message.confidence >= SURE
    if is_stated or message.quoted.strip() or cues.opens_for_another(message):
        return _Ruling(False, "it is meant for someone else")
    if (weight := _weight(scene)) < 1:
        return _Ruling(True, f"it may be meant for someone else, so the odds are times {weight}")
    return _Ruling(True, "it is open to anyone")


def _hush(scene: _Scene) -> _Ruling:
    if cues.asks_for_quiet(scene.message):
        return _Ruling(False, "it asks for quiet")
    return _Ruling(True, "it does not ask for quiet")


def _daily_cap(scene: _Scene) -> _Ruling:
    made, cap = scene.state.remarks_on(scene.now), scene.policy.daily_cap
    return _Ruling(made < cap, f"{made} of {cap} remarks made today")


def _interval(scene: _Scene) -> _Ruling:
    return _rested("the last remark", scene.state.remarked_at, scene.policy.interval_s, scene.now)


def _same_topic(scene: _Scene) -> _Ruling:
    then = scene.state.topics.get(scene.message.topic)
    return _rested("the last remark on this", then, scene.policy.same_topic_s, scene.now)


def _throttle(scene: _Scene) -> _Ruling:
    then = scene.state.consulted_at
    return _rested("the last call of the judge", then, scene.policy.throttle_s, scene.now)


def _chance(scene: _Scene) -> _Ruling:
    message, policy = scene.message, scene.policy
    if policy.odds is not None:
        why, odds = "fixed odds", policy.odds
    elif policy.judge_decides:
        why, odds = "the judge decides", _weight(scene)
    else:
        why, odds = cues.cue(message)
        odds *= policy.eagerness * _weight(scene) * (_headroom(scene) if policy.minds_share else 1)
    if not 0 < odds < 1:
        return _Ruling(odds > 0, why if odds or why == "no cue" else f"{why}, at odds of 0")
    # Seeded, so that a replay agrees; and by the minute, so that no wording is unlucky for ever.
    seed = f"{message.group}\0{message.text}\0{scene.now.timestamp() // 60:.0f}"
    roll = int(digest(seed)[:8], 16) / 16**8
    return _Ruling(roll < odds, f"{why}: rolled {roll:.3f} at odds of {odds:.3f}")


def _rested(event: str, then: float | None, seconds: int, now: datetime) -> _Ruling:
    if not seconds or then is None:
        return _Ruling(True, "nothing to wait for" if seconds else "off")
    # Either way: messages come a little out of order, and a clock that is set back must not mute.
    gap = now.timestamp() - then
    wait = math.ceil(seconds - gap) if abs(gap) < seconds else 0
    return _Ruling(not wait, f"{abs(gap):.0f} s from {event}, of {seconds} needed", wait)


def _weight(scene: _Scene) -> float:
    message = scene.message
    if not message.addressee or cues.is_agent(message.addressee, scene.policy.names):
        return 1.0
    return 0.25 if message.confidence >= SURE else 0.4 if message.confidence >= LIKELY else 1.0


def _headroom(scene: _Scene) -> float:
    share = sum(scene.state.recent) / RECENT_MESSAGES
    return min(max((FULL_SHARE - share) / (FULL_SHARE - EASY_SHARE), 0.0), 1.0)


GATES: dict[str, Callable[[_Scene], _Ruling]] = {
    "enabled": _enabled,
    "addressee": _addressee,
    "hush": _hush,
    "daily_cap": _daily_cap,
    "interval": _interval,
    "same_topic": _same_topic,
    "throttle": _throttle,
    "chance": _chance,
}
