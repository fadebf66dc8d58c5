"""Codex: JSON Lines of `{timestamp, type, payload}`. The earliest logs hold bare payloads."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import field

from memwell_daemon.importers.readers.json_records import (
    BROKEN,
    UNKNOWN,
    Fields,
    Record,
    decode,
    identifier,
    json_lines,
    mapping,
    mappings,
    moment,
    stem,
    string,
)
from memwell_daemon.importers.readers.lines import DamagedFile
from memwell_daemon.importers.rows import Skipped
from memwell_daemon.importers.transcripts.content import (
    joined,
    opening_tags,
    text_blocks,
    without_elements,
)
from memwell_daemon.importers.transcripts.events import (
    SAID,
    Command,
    Conversation,
    Event,
    Reader,
    TodoList,
    Turn,
    answer,
    global_id,
    hold,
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
_SHELL_TOOLS = ("shell", "shell_command", "exec_command", "container.exec")
_ENDED = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.M)
_RUNNING = re.compile(r"^Process running with session ID (\w+)$", re.M)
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


def reader(path: Path) -> "Codex":
    return Codex(Conversation(CLIENT, stem(path)))


def events(records: Iterable[Record | Skipped], default_id: str) -> Iterator[Event]:
    return Codex(Conversation(CLIENT, default_id)).read(records)


class Codex(Reader):
    is_described: bool = False
    is_subagent: bool = False
    exchange: str = ""  # Codex's `turn_id`: one prompt and all that answers it
    messages_in: dict[str, int] = field(default_factory=dict)  # by exchange
    # By call id, or by the id of a running process.
    awaited_commands: dict[str, str] = field(default_factory=dict)
    # By call id, and then by their own.
    awaited_questions: dict[str, dict[str, str]] = field(default_factory=dict)
    logs_commands: bool = False  # in events of their own, which the calls' outputs only repeat

    def events(self, record: Record) -> Iterator[Event]:
        self.is_subagent |= record.position == 1 and _is_subagent(record.fields)
        if self.is_subagent:
            return
        kind = string(record.fields.get("type"))
        payload = mapping(record.fields.get("payload", record.fields))
        if kind == "session_meta" or _is_bare_header(record.fields):
            self._describe(payload)
        elif kind == "turn_context" or payload.get("type") == "task_started":
            self.exchange = global_id(payload.get("turn_id"))
        elif payload.get("type") in ("task_complete", "turn_aborted"):
            self.exchange = ""
        elif payload.get("type") in ("exec_command_end", "item_completed"):
            yield from self._ended(mapping(payload.get("item", payload)))
        elif kind == "response_item" or "payload" not in record.fields:
            yield from self._item(record, payload)
        elif kind not in _WRAPPERS:
            yield Skipped(record.line, UNKNOWN)

    def _describe(self, header: Fields) -> None:
        # A fork repeats its parent's header after its own.
        if not self.is_described:
            self.is_described = True
            self.conversation = Conversation(
                CLIENT,
                string(header.get("id")) or self.conversation.id,
                folder=string(header.get("cwd")) or None,
                branch=string(mapping(header.get("git")).get("branch")) or None,
            )

    def _item(self, record: Record, item: Fields) -> Iterator[Event]:
        kind = string(item.get("type"))
        if kind == "message" or (not kind and "role" in item):
            yield from self._message(record, item)
        elif kind in _CALLS:
            self._await(item)
            yield from _call(item)
        elif kind == "function_call_output":
            yield from self._result(record, item)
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
            if any(
                mapping(f.get("metadata")).get("compaction_output") for f in (record.fields, item)
            ):
                return
            if text := joined(map(_prompt if role == "user" else _reply, text_blocks(content))):
                at = moment(record.fields.get("timestamp"))
                yield Turn(self.conversation, own, role, text, at)

    def _await(self, call: Fields) -> None:
        name, key = call.get("name"), string(call.get("call_id"))
        arguments = mapping(decode(string(call.get("arguments")).encode()))
        if name == "request_user_input":
            questions = mappings(arguments.get("questions"))
            asked = {string(each.get("id")): string(each.get("question")) for each in questions}
            hold(self.awaited_questions, key, asked)
        elif name in _SHELL_TOOLS:
            command = _command_line(arguments.get("command") or arguments.get("cmd"))
            hold(self.awaited_commands, key, command)
        elif name == "write_stdin":
            running = self.awaited_commands.pop(identifier(arguments.get("session_id")), "")
            hold(self.awaited_commands, key, running)

    def _result(self, record: Record, item: Fields) -> Iterator[Event]:
        key, output = string(item.get("call_id")), joined(text_blocks(item.get("output")))
        if questions := self.awaited_questions.pop(key, None):
            if text := _answers(questions, output):
                own = turn_id(self.conversation, key, record.position) + SAID
                at = moment(record.fields.get("timestamp"))
                yield Turn(self.conversation, own, "user", text, at)
        elif (command := self.awaited_commands.pop(key, "")) and not self.logs_commands:
            header, _, printed = output.partition("Output:\n")
            older = mapping(decode(output.encode()))
            if isinstance(code := mapping(older.get("metadata")).get("exit_code"), int):
                yield Command(command, string(older.get("output")) if code else None)
            elif ended := _ENDED.search(header):
                yield Command(command, None if ended[1] == "0" else printed)
            elif running := _RUNNING.search(header):
                hold(self.awaited_commands, running[1], command)

    def _ended(self, item: Fields) -> Iterator[Command]:
        command, code = _command_line(item.get("command")), item.get("exit_code")
        is_agents = item.get("source") != "user_shell" and item.get("status") != "declined"
        if command and isinstance(code, int) and is_agents:
            self.logs_commands = True
            yield Command(command, string(item.get("aggregated_output")) if code else None)

    def _message_id(self, record: Record, item: Fields) -> str:
        """Prefers what a fork copies: the message's own id, then its place in the exchange."""
        if own := global_id(item.get("id")):
            return own
        if not self.exchange:
            return turn_id(self.conversation, None, record.position)
        hold(self.messages_in, self.exchange, self.messages_in.get(self.exchange, 0) + 1)
        return f"{self.exchange}:#{self.messages_in[self.exchange]}"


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


def _command_line(given: object) -> str:
    """Gives a command as it would be typed, without the shell that was started for it."""
    if not isinstance(given, list):
        return string(given)
    words = [string(word) for word in given]
    is_script = len(words) >= 3 and words[-2] in ("-lc", "-c", "-Command")
    return words[-1] if is_script and "sh" in Path(words[0]).name else shlex.join(words)


def _answers(questions: dict[str, str], output: str) -> str:
    given = mapping(mapping(decode(output.encode())).get("answers"))
    answers = []
    for key, question in questions.items():
        said = text_blocks(mapping(given.get(key)).get("answers"))
        answers.append(answer(question, joined(text.removeprefix("user_note: ") for text in said)))
    return joined(answers)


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
