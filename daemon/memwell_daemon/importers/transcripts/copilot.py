"""Copilot CLI: JSON Lines of `{type, data, id, timestamp}`, in a folder for each session."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from memwell_daemon.importers.readers.json_records import (
    BROKEN,
    UNKNOWN,
    Fields,
    Record,
    decode,
    mapping,
    moment,
    stem,
    string,
)
from memwell_daemon.importers.rows import Skipped
from memwell_daemon.importers.transcripts.content import opening_tags, without_elements
from memwell_daemon.importers.transcripts.events import (
    SAID,
    Command,
    Conversation,
    Edit,
    Event,
    Reader,
    Role,
    TodoList,
    Turn,
    answer,
    edited_file,
    hold,
    patched_files,
    turn_id,
)
from memwell_daemon.importers.transcripts.locations import User, session_files

CLIENT = "copilot"

# The part of a type before its dot. Each release adds types to these families.
_FAMILIES = {
    *("session", "user", "assistant", "tool", "system", "hook", "subagent", "skill", "abort"),
    *("permission", "model", "command", "external_tool", "pending_messages", "user_input"),
    *("elicitation", "exit_plan_mode", "capabilities", "mcp"),
}
_OPENING = ("session.start", "user.message", "assistant.message")
_INJECTED = opening_tags(
    *("current_datetime", "reminder", "system_reminder", "system_notification", "skill-context")
)
_ENDED = re.compile(r"\n?<(?:exited|shellId: \S{1,80} completed) with exit code (-?\d+)>\s*$")
_ANSWERED = re.compile(r"User (?:responded|selected):\s*(.+)", re.S)
_REFUSED = re.compile(r"The user rejected this tool call\.\s*User feedback:\s*(.+)", re.S)
_CHECKBOX = re.compile(r"^ *[-*] \[([ xX])\] (.+)", re.M)


def find(user: User) -> Iterator[Path]:
    root = user.folder("COPILOT_HOME", ".copilot") / "session-state"
    yield from session_files(root, "*/events.jsonl", "*.jsonl")


def wrote(fields: Fields) -> bool:
    return fields.get("type") in _OPENING and isinstance(fields.get("data"), dict)


def reader(path: Path) -> "Copilot":
    name = string(path.absolute().parent.name) if stem(path) == "events" else stem(path)
    return Copilot(Conversation(CLIENT, name))


class _Call(Struct):
    """What a call comes to if it succeeds."""

    command: str = ""
    question: str | None = None
    edits: list[Edit] = []


class Copilot(Reader):
    awaited: dict[str, _Call] = field(default_factory=dict)  # by call id

    def events(self, record: Record) -> Iterator[Event]:
        kind, data = string(record.fields.get("type")), mapping(record.fields.get("data"))
        if kind.partition(".")[0] not in _FAMILIES:
            yield Skipped(record.line, UNKNOWN)
        elif record.fields.get("agentId") or data.get("parentToolCallId"):
            return  # a subagent's
        elif kind in ("session.start", "session.resume", "session.context_changed"):
            self._describe(data)
        elif kind in ("user.message", "assistant.message"):
            yield from self._message(record, kind, data)
        elif kind == "session.task_complete":
            yield from self._turn(record, "assistant", string(data.get("summary")))
        elif kind == "tool.execution_start":
            yield from self._call(data)
        elif kind == "tool.execution_complete":
            yield from self._result(record, data)

    def _describe(self, data: Fields) -> None:
        known, context = self.conversation, mapping(data.get("context", data))
        self.conversation = replace(
            known,
            id=string(data.get("sessionId")) or known.id,
            folder=known.folder or string(context.get("cwd")) or None,
            branch=string(context.get("branch")) or known.branch,
        )

    def _message(self, record: Record, kind: str, data: Fields) -> Iterator[Event]:
        text = string(data.get("content"))
        if kind == "assistant.message":
            yield from self._turn(record, "assistant", text)
        elif not isinstance(data.get("content"), str):
            yield Skipped(record.line, BROKEN)
        elif data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
            yield from self._turn(record, "user", without_elements(text, _INJECTED))

    def _turn(self, record: Record, role: Role, text: str, part: str = "") -> Iterator[Turn]:
        if text := text.strip():
            own = turn_id(self.conversation, record.fields.get("id"), record.position) + part
            yield Turn(self.conversation, own, role, text, moment(record.fields.get("timestamp")))

    def _call(self, data: Fields) -> Iterator[Event]:
        name, given, call = data.get("toolName"), data.get("arguments"), _Call()
        arguments = mapping(given) or mapping(decode(string(given).encode()))
        if name in ("bash", "powershell"):
            call.command = string(arguments.get("command"))
        elif name == "ask_user":
            call.question = string(arguments.get("question") or arguments.get("message"))
        elif name in ("create", "edit", "str_replace_editor"):
            call.edits = edited_file(arguments) if arguments.get("command") != "view" else []
        elif name == "apply_patch":
            texts = map(string, arguments.values() or [given])
            call.edits = [edit for text in texts for edit in patched_files(text)]
        elif name == "update_todo":
            yield TodoList().write(_checklist(string(arguments.get("todos"))))
        if call != _Call():
            hold(self.awaited, string(data.get("toolCallId")), call)

    def _result(self, record: Record, data: Fields) -> Iterator[Event]:
        call = self.awaited.pop(string(data.get("toolCallId")), _Call())
        output = string(mapping(data.get("result")).get("content"))
        if data.get("success") is False:
            if refused := _REFUSED.match(string(mapping(data.get("error")).get("message"))):
                yield from self._turn(record, "user", refused[1], SAID)
        elif call.question is not None and (said := _ANSWERED.match(output)):
            yield from self._turn(record, "user", answer(call.question, said[1]), SAID)
        elif call.command and (ended := _ENDED.search(output)):
            yield Command(call.command, None if ended[1] == "0" else output[: ended.start()])
        else:
            yield from call.edits


def _checklist(text: str) -> list[Fields]:
    return [
        {"content": item, "status": "pending" if mark == " " else "completed"}
        for mark, item in _CHECKBOX.findall(text)
    ]
