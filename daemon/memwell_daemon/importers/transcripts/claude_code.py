"""Claude Code: JSON Lines in which tool results also arrive as `user` records."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from memwell_daemon.importers.readers.json_records import (
    BROKEN,
    UNKNOWN,
    Fields,
    Record,
    identifier,
    json_lines,
    mapping,
    mappings,
    moment,
    stem,
    string,
)
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts.content import (
    element_text,
    joined,
    opening_tags,
    text_blocks,
    without_elements,
)
from memwell_daemon.importers.transcripts.events import (
    MAX_STEPS,
    Command,
    Conversation,
    Edit,
    Event,
    Role,
    TodoList,
    Turn,
    answer,
    edited_file,
)
from memwell_daemon.importers.transcripts.locations import User, session_files

CLIENT = "claude-code"

_BOOKKEEPING = {
    *("system", "summary", "progress", "queue-operation", "file-history-snapshot", "last-prompt"),
    *("mode", "permission-mode", "agent-name", "agent-color", "agent-setting", "tag", "started"),
    *("result", "pr-link", "frame-link", "relocated", "worktree-state", "bridge-session"),
    *("atis-latch", "attribution-snapshot", "content-replacement", "custom-title", "ai-title"),
    *("api-request", "api-request-route", "api-request-shape", "api-request-blob"),
    *("call-started", "tools-used", "cost-state", "file-history-delta"),
}
_HIDDEN_FLAGS = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_OTHER_SENDERS = ("task-notification", "coordinator", "peer")
_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_INJECTED = opening_tags(
    *("system-reminder", "task-notification", "teammate-message", "user-prompt-submit-hook"),
    *("local-command-[a-z]{1,20}", "bash-(?:input|stdout|stderr)", "ide_[a-z_]{1,20}"),
)
_ANSWERED = "User has answered your questions: "
_ANSWER = re.compile(r'"(.+?)"="(.*?)"(?=, "|\. You can now continue|\.?\s*$)', re.S)
_REFUSED = re.compile(r"The user doesn't want to proceed .{0,300}?the user said:\s*(.+)", re.S)
_FAILED = re.compile(r"Exit code \d+\s*")
_TASK_CREATED = re.compile(r"Task #(\w+) created")


def find(user: User) -> Iterator[Path]:
    found = session_files(user.folder("CLAUDE_CONFIG_DIR", ".claude"), "projects/*/*.jsonl")
    # Older versions put subagents' logs beside the session's.
    return (path for path in found if not path.name.startswith("agent-"))


def wrote(fields: Fields) -> bool:
    kind = string(fields.get("type"))
    if kind in ("user", "assistant"):
        return "content" in mapping(fields.get("message"))
    return kind in _BOOKKEEPING and not fields.keys().isdisjoint(("leafUuid", "sessionId"))


def read(path: Path, progress: Progress | None) -> Iterator[Event]:
    return events(json_lines(path, progress), stem(path))


def events(records: Iterable[Record | Skipped], default_id: str) -> Iterator[Event]:
    session = _Session(default_id)
    for record in records:
        yield from [record] if isinstance(record, Skipped) else session.events(record)
    yield from session.unanswered_edits()


class _Session:
    def __init__(self, default_id: str) -> None:
        self._conversation = Conversation(CLIENT, default_id)
        self._named_by_user = False
        self._todos = TodoList()
        self._tasks_created = 0
        self._task_keys: dict[str, str] = {}  # by the number that the client gave the task
        self._awaited_tasks: dict[str, str] = {}  # by call id
        self._awaited_edits: dict[str, list[Edit]] = {}  # by call id: the user may refuse them
        self._awaited_commands: dict[str, str] = {}  # by call id
        self._awaited_question: str | None = None  # any other tool could print an "answer"

    def events(self, record: Record) -> Iterator[Event]:
        fields = record.fields
        kind = string(fields.get("type"))
        if any(fields.get(flag) is True for flag in _HIDDEN_FLAGS):
            return
        self._describe(fields)
        if kind in ("user", "assistant"):
            yield from self._message(record, "user" if kind == "user" else "assistant")
        elif kind == "attachment":
            attachment = mapping(fields.get("attachment"))
            if _is_queued_prompt(attachment):
                yield from self._turn(record, "user", _prompt(attachment.get("prompt")))
        elif kind not in _BOOKKEEPING:
            yield Skipped(record.line, UNKNOWN)

    def unanswered_edits(self) -> Iterator[Edit]:
        for edits in self._awaited_edits.values():
            yield from edits
        self._awaited_edits.clear()

    def _describe(self, fields: Fields) -> None:
        known = self._conversation
        branch = string(fields.get("gitBranch")) or known.branch
        title = string(fields.get("customTitle"))
        self._named_by_user |= bool(title)
        if not self._named_by_user:
            title = string(fields.get("aiTitle"))
        self._conversation = replace(
            known,
            id=string(fields.get("sessionId")) or known.id,
            # `cwd` follows the agent's shell; the first one is the project.
            folder=known.folder or string(fields.get("cwd")) or None,
            branch=None if branch == "HEAD" else branch,
            title=title or known.title,
        )

    def _message(self, record: Record, role: Role) -> Iterator[Event]:
        message = mapping(record.fields.get("message"))
        content = message.get("content")
        if not isinstance(content, str | list):
            yield Skipped(record.line, BROKEN)
        elif role == "user" and not _from_another_agent(record.fields):
            yield from self._turn(record, role, _prompt(content))
        elif role == "assistant" and message.get("model") != "<synthetic>":
            yield from self._turn(record, role, joined(text_blocks(content)))
        said = []
        for block in mappings(content):
            if block.get("type") == "tool_use":
                yield from self._call(block)
            elif block.get("type") == "tool_result":
                said += self._said_in(block)
                yield from self._result(block)
        yield from self._turn(record, "user", joined(said), "#said")

    def _turn(self, record: Record, role: Role, text: str, part: str = "") -> Iterator[Event]:
        if text:
            yield from self.unanswered_edits()
            own = string(record.fields.get("uuid")) or f"{self._conversation.id}:#{record.position}"
            at = moment(record.fields.get("timestamp"))
            yield Turn(self._conversation, own + part, role, text, at)

    def _call(self, block: Fields) -> Iterator[Event]:
        name, call = block.get("name"), string(block.get("id"))
        arguments = mapping(block.get("input"))
        if name in _EDIT_TOOLS:
            if len(self._awaited_edits) > MAX_STEPS or call in self._awaited_edits:
                yield from self.unanswered_edits()
            self._awaited_edits[call] = edited_file(arguments)
        elif name == "AskUserQuestion":
            self._awaited_question = call
        elif name == "Bash":
            if len(self._awaited_commands) > MAX_STEPS:
                self._awaited_commands.clear()
            self._awaited_commands[call] = string(arguments.get("command"))
        elif name == "TodoWrite" and isinstance(arguments.get("todos"), list):
            yield self._todos.write(mappings(arguments["todos"]))
        elif name == "TaskCreate":
            self._tasks_created += 1
            key = self._awaited_tasks[call] = str(self._tasks_created)
            self._todos.put(key, arguments)
            yield self._todos.plan()
        elif name == "TaskUpdate":
            number = identifier(arguments.get("taskId"))
            change = {field: arguments.get(field) for field in ("subject", "status")}
            self._todos.put(self._task_keys.get(number, number), change)
            yield self._todos.plan()

    def _said_in(self, result: Fields) -> list[str]:
        """Gives the user's words in a tool's result: answers, or the reason for a refusal."""
        call, output = string(result.get("tool_use_id")), _output(result)
        if call == self._awaited_question:
            pairs = _ANSWER.findall(output) if output.startswith(_ANSWERED) else ()
            return [answer(question, said) for question, said in pairs]
        refused = result.get("is_error") and _REFUSED.match(output)
        return [_prompt(refused[1])] if refused else []

    def _result(self, block: Fields) -> Iterator[Event]:
        call = string(block.get("tool_use_id"))
        edits = self._awaited_edits.pop(call, [])
        key = self._awaited_tasks.pop(call, None)
        command = self._awaited_commands.pop(call, "")
        if command and not block.get("is_error"):
            yield Command(command)
        elif command and (failed := _FAILED.match(output := _output(block))):
            yield Command(command, output[failed.end() :])
        if not block.get("is_error"):
            yield from edits
            if key and (created := _TASK_CREATED.match(_output(block))):
                self._task_keys[created[1]] = key
        elif key:
            self._todos.put(key, {"status": "deleted"})
            yield self._todos.plan()


def _output(block: Fields) -> str:
    return joined(text_blocks(block.get("content")))


def _is_queued_prompt(attachment: Fields) -> bool:
    return (
        attachment.get("type") == "queued_command"
        and attachment.get("commandMode") in (None, "prompt")
        and not attachment.get("isMeta")
        and not _from_another_agent(attachment)
    )


def _from_another_agent(fields: Fields) -> bool:
    origin = mapping(fields.get("origin"))
    return origin.get("kind") in _OTHER_SENDERS or bool(origin.get("senderTaskId"))


def _prompt(content: object) -> str:
    return joined(_as_typed(without_elements(text, _INJECTED)) for text in text_blocks(content))


def _as_typed(text: str) -> str:
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = element_text(text, "command-args")
        return f"{element_text(text, 'command-name')} {arguments}" if arguments else ""
    return "" if text.startswith(("[Request interrupted", "Stop hook feedback:")) else text
