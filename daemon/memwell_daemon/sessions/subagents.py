"""Tells subagents from the agents that start them, and keeps each one's context while it works."""

import threading
from collections.abc import Mapping
from typing import TypeVar

import msgspec

from memwell_daemon.core.caller import Caller
from memwell_daemon.sessions.injections import Context

T = TypeVar("T")

MOST_KEPT = 500  # contexts, and calls that are expected; the earliest give way
MAX_ID_LENGTH = 200


class Subagents:
    def __init__(self) -> None:
        self._contexts: dict[tuple[str, str], Context] = {}
        self._calls: dict[tuple[str, str], None] = {}
        self._lock = threading.Lock()

    def context(self, session: str, subagent: str) -> Context:
        with self._lock:
            found = self._contexts.pop((session, subagent), None) or Context({}, set())
            return _keep(self._contexts, (session, subagent), found)

    def compact(self, session: str, subagent: str) -> None:
        with self._lock:
            self._contexts.pop((session, subagent), None)

    def expect(self, caller: Caller, call: str) -> None:
        """Notes that a subagent is about to make the tool call that its client knows by this id."""
        with self._lock:
            _keep(self._calls, (caller.identity.name or "", call), None)

    def placed(self, caller: Caller, client_name: str, meta: Mapping[str, object]) -> Caller:
        """Adds what a call's `_meta` shows: its conversation, and whether a subagent makes it."""
        conversation, call = meta.get("sessionId"), meta.get("claudecode/toolUseId")
        if client_name.startswith("codex") and isinstance(conversation, str) and conversation:
            own_id = "".join(filter(str.isprintable, conversation[:MAX_ID_LENGTH]))
            is_subagent = meta.get("threadId", conversation) != conversation
            return msgspec.structs.replace(caller, conversation=own_id, is_subagent=is_subagent)
        if isinstance(call, str) and (caller.identity.name or "", call) in self._calls:
            return msgspec.structs.replace(caller, is_subagent=True)
        return caller


def _keep(kept: dict[tuple[str, str], T], key: tuple[str, str], value: T) -> T:
    kept[key] = value
    if len(kept) > MOST_KEPT:
        del kept[next(iter(kept))]
    return value
