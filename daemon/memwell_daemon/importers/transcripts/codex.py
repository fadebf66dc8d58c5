"""Codex: JSON Lines of `{timestamp, type, payload}`. The earliest logs hold bare payloads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from memwell_daemon.importers.readers.json_records import (
    BROKEN,
    UNKNOWN,
    Fields,
    Record,
    decode,
    json_lines,
    mapping,
    mappings,
    moment,
    stem,
    string,
)
from memwell_daemon.importers.readers.lines import DamagedFile
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts.content import (
    joined,
    opening_tags,
    text_blocks,
    without_elements,
)
from memwell_daemon.importers.transcripts.events import (
    Conversation,
    Event,
    TodoList,
    Turn,
    global_id,
    patched_files,
    turn_id,
)
from memwell_daemon.importers.transcripts.locations import User, session_files

CLIENT = "codex"

_WRAPPERS = {
    *("session_meta", "response_item", "event_msg", "turn_context", "compacted", "world_state"),
    *("inter_agent_communication", "inter_agent_communication_metadata", "token_usage_record"),
    *("dynamic_tools_updated", "security_risk_score", "retained_context"),
}
_CALLS = ("function_call", "custom_tool_call")
_IGNORED_ITEMS = (
    *("reasoning", "agent_message", "ghost_snapshot", "additional_tools", "configuration_update"),
    *("compaction", "context_compaction"),
)
_INJECTED_OPENINGS = ("# AGENTS.md", "</image>", "Warning: apply_patch was requested")
_INJECTED = opening_tags(
    *("environment_context", "INSTRUCTIONS", "user_instructions", "skill", "turn_aborted"),
    *("user_shell_command", "user_action", "subagent_notification", "hook_prompt", "image"),
    *("recommended_plugins", "goal_context", "codex_internal_context"),
)
_CITATIONS = opening_tags("oai-mem-citation")
_AFTER_IDE_CONTEXT = "## My request for Codex:"
# The app's heading is one that people write too, so it counts only after the app's own opening.
_APP_CONTEXT = re.compile(
    r"\A\s*(?:# Context from my IDE|# Files mentioned by the user|<in-app-browser-context)"
    r".*?\n## My request:",
    re.DOTALL,
)
_SCRIPTED_FIELD = re.compile(
    r"""\b(step|status)["']?\s{0,8}:\s{0,8}(["'`])((?:\\.|(?!\2)[^\\]){0,1000})\2"""
)


def find(user: User) -> Iterator[Path]:
    root = user.folder("CODEX_HOME", ".codex")
    for folder in (root / "sessions", root / "archived_sessions"):
        found = session_files(folder, "**/rollout-*.jsonl", "**/rollout-*.jsonl.zst")
        yield from (path for path in found if not _is_subagents_log(path))


def wrote(fields: Fields) -> bool:
    wrapped = string(fields.get("type")) in _WRAPPERS and isinstance(fields.get("payload"), dict)
    return wrapped or _is_bare_header(fields)


def read(path: Path, progress: Progress | None) -> Iterator[Event]:
    return events(json_lines(path, progress), stem(path))


def events(records: Iterable[Record | Skipped], default_id: str) -> Iterator[Event]:
    rollout = _Rollout(default_id)
    for record in records:
        if isinstance(record, Skipped):
            yield record
        elif record.position == 1 and _is_subagent(record.fields):
            return
        else:
            yield from rollout.events(record)


class _Rollout:
    def __init__(self, default_id: str) -> None:
        self._conversation = Conversation(CLIENT, default_id)
        self._described = False
        self._exchange = ""  # Codex's `turn_id`: one prompt and all that answers it
        self._messages_in: Counter[str] = Counter()

    def events(self, record: Record) -> Iterator[Event]:
        kind = string(record.fields.get("type"))
        payload = mapping(record.fields.get("payload", record.fields))
        if kind == "session_meta" or _is_bare_header(record.fields):
            self._describe(payload)
        elif kind == "turn_context" or payload.get("type") == "task_started":
            self._exchange = global_id(payload.get("turn_id"))
        elif payload.get("type") in ("task_complete", "turn_aborted"):
            self._exchange = ""
        elif kind == "response_item" or "payload" not in record.fields:
            yield from self._item(record, payload)
        elif kind not in _WRAPPERS:
            yield Skipped(record.line, UNKNOWN)

    def _describe(self, header: Fields) -> None:
        # A fork repeats its parent's header after its own.
        if not self._described:
            self._described = True
            self._conversation = Conversation(
                CLIENT,
                string(header.get("id")) or self._conversation.id,
                folder=string(header.get("cwd")) or None,
                branch=string(mapping(header.get("git")).get("branch")) or None,
            )

    def _item(self, record: Record, item: Fields) -> Iterator[Event]:
        kind = string(item.get("type"))
        if kind == "message" or (not kind and "role" in item):
            yield from self._message(record, item)
        elif kind in _CALLS:
            yield from _call(item)
        elif not (
            kind in _IGNORED_ITEMS or kind.endswith(("_call", "_output")) or "record_type" in item
        ):
            yield Skipped(record.line, UNKNOWN)

    def _message(self, record: Record, item: Fields) -> Iterator[Event]:
        role, content = item.get("role"), item.get("content")
        if not isinstance(content, str | list):
            yield Skipped(record.line, BROKEN)
        elif role in ("user", "assistant"):
            own = self._message_id(record, item)
            if text := joined(map(_prompt if role == "user" else _reply, text_blocks(content))):
                at = moment(record.fields.get("timestamp"))
                yield Turn(self._conversation, own, role, text, at)

    def _message_id(self, record: Record, item: Fields) -> str:
        """Prefers what a fork copies: the message's own id, then its place in the exchange."""
        if own := global_id(item.get("id")):
            return own
        if not self._exchange:
            return turn_id(self._conversation, None, record.position)
        self._messages_in[self._exchange] += 1
        return f"{self._exchange}:#{self._messages_in[self._exchange]}"


def _is_subagent(first_record: Fields) -> bool:
    return "subagent" in mapping(mapping(first_record.get("payload")).get("source"))


def _is_subagents_log(path: Path) -> bool:
    try:
        first = next(json_lines(path), None)
    except (OSError, DamagedFile):
        return False  # whoever reads the file will report why it cannot be read
    return isinstance(first, Record) and _is_subagent(first.fields)


def _is_bare_header(fields: Fields) -> bool:
    return fields.keys() >= {"id", "timestamp", "instructions"}


def _prompt(text: str) -> str:
    if text.lstrip().startswith(_INJECTED_OPENINGS):
        return ""
    request = _APP_CONTEXT.sub("", text).split(_AFTER_IDE_CONTEXT, 1)[-1]
    return without_elements(request, _INJECTED)


def _reply(text: str) -> str:
    return without_elements(text, _CITATIONS)


def _call(item: Fields) -> Iterator[Event]:
    source = string(item.get("arguments")) or string(item.get("input"))
    if item.get("name") == "update_plan":
        steps = mapping(decode(source.encode())).get("plan")
        if isinstance(steps, list):
            yield TodoList().write(mappings(steps))
    elif item.get("name") == "exec" and (steps := _scripted_steps(source)):
        yield TodoList().write(steps)
    yield from patched_files(source)


def _scripted_steps(script: str) -> list[Fields]:
    """In code mode the plan is a JavaScript literal, which is seldom valid JSON."""
    _, call, arguments = script.rpartition("tools.update_plan(")
    steps: list[Fields] = []
    for key, _, quoted in _SCRIPTED_FIELD.findall(arguments) if call else []:
        if not steps or key in steps[-1]:
            steps.append({})
        steps[-1][key] = decode(f'"{quoted}"'.encode()) or quoted.replace("\\'", "'")
    return steps
