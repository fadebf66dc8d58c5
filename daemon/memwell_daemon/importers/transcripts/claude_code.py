"""Claude Code: JSON Lines in which tool results also arrive as `user` records."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from memwell_daemon.importers.readers.json_records import (
    BROKEN,
    UNKNOWN,
    Fields,
    Record,
    identifier,
    mapping,
    mappings,
    moment,
    stem,
    string,
)
from memwell_daemon.importers.rows import Skipped
from memwell_daemon.importers.transcripts.content import (
    element_text,
    joined,
    opening_tags,
    pasted,
    text_blocks,
    without_elements,
)
from memwell_daemon.importers.transcripts.events import (
    MAX_STEPS,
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
_CLIENTS_OWN = (
    *("[Request interrupted", "Stop hook feedback:", "Operation stopped by hook:"),
    *("Read the output file to retrieve the result:", "Full transcript available at:"),
    "This session is being continued from a previous conversation",
)
_SILENCE = "No response requested."  # the client's, in the agent's name
_PASTE = re.compile(r'<(pasted_content(?: id="\w{1,20}")?)>(.*?)(?:</\1>|\Z)', re.S)
_ANSWERED = re.compile(
    r"User has answered your|Your questions have been answered|The user answered"
)
# It also matches a pair that is never closed, and so does not try again at each later quote.
_ANSWER = re.compile(
    r'"(.+?)(?:"="|\Z)(.*?)(?:(")(?=, "|\. You can now |\. Read the |\.?\s*$)|\Z)', re.S
)
_REFUSED = re.compile(
    r"(?:The user doesn't want to proceed|Permission for this tool use was denied)"
    r".{0,400}?[Tt]he user said:\s*(.+)",
    re.S,
)
_AFTER_REASON = "\n\nNote: The user's next message"
# When a user leaves a list of questions early, the client gives a reason in their name.
_LEFT_QUESTIONS = ("The user wants to clarify", "The user has indicated")
_EARLY_ANSWER = re.compile(r'^ *- "(.+)"\n +Answer: (.+)', re.M)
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


def reader(path: Path) -> "ClaudeCode":
    return ClaudeCode(Conversation(CLIENT, stem(path)))


def events(records: Iterable[Record | Skipped], default_id: str) -> Iterator[Event]:
    return ClaudeCode(Conversation(CLIENT, default_id)).read(records)


class ClaudeCode(Reader):
    is_named_by_user: bool = False
    todos: TodoList = field(default_factory=TodoList)
    tasks_created: int = 0
    # By the number that the client gave the task.
    task_keys: dict[str, str] = field(default_factory=dict)
    awaited_tasks: dict[str, str] = field(default_factory=dict)  # by call id
    # By call id: the user may refuse them.
    awaited_edits: dict[str, list[Edit]] = field(default_factory=dict)
    awaited_commands: dict[str, str] = field(default_factory=dict)  # by call id
    # By call id: any other tool could print an "answer".
    awaited_questions: dict[str, bool] = field(default_factory=dict)
    queue: list[str] = field(default_factory=list)  # what the user has typed while the agent works
    # What has left the queue, and has no record of its own so far.
    unlogged: list[Turn] = field(default_factory=list)

    def read(self, records: Iterable[Record | Skipped]) -> Iterator[Event]:
        yield from super().read(records)
        for edits in self.awaited_edits.values():
            yield from edits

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
        elif kind == "queue-operation":
            self._follow_queue(record)
        elif kind not in _BOOKKEEPING:
            yield Skipped(record.line, UNKNOWN)

    def _unanswered_edits(self) -> Iterator[Edit]:
        for edits in self.awaited_edits.values():
            yield from edits
        self.awaited_edits.clear()

    def _follow_queue(self, record: Record) -> None:
        """Some versions log a message that the agent took in mid-turn only as it is queued."""
        operation, text = record.fields.get("operation"), _prompt(record.fields.get("content"))
        if operation == "enqueue":
            is_typed = not text.startswith(("{", "/")) and not _from_another_agent(record.fields)
            self.queue = [*self.queue, text if is_typed else ""][-MAX_STEPS:]
        elif operation == "popAll":  # back into the editor
            self.queue.clear()
        elif self.queue:
            text = self.queue.pop(self.queue.index(text) if text and text in self.queue else 0)
            if text and operation == "remove":
                own = f"{self.conversation.id}:#{record.position}"
                at = moment(record.fields.get("timestamp"))
                self.unlogged.append(Turn(self.conversation, own, "user", text, at))

    def _describe(self, fields: Fields) -> None:
        known = self.conversation
        branch = string(fields.get("gitBranch")) or known.branch
        title = string(fields.get("customTitle"))
        self.is_named_by_user |= bool(title)
        if not self.is_named_by_user:
            title = string(fields.get("aiTitle"))
        self.conversation = replace(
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
            yield from self.unlogged
            self.unlogged = []
            yield from self._turn(record, role, joined(text_blocks(content)).removeprefix(_SILENCE))
        said = []
        for block in mappings(content):
            if block.get("type") == "tool_use":
                yield from self._call(block)
            elif block.get("type") == "tool_result":
                said += self._said_in(block, mapping(record.fields.get("toolUseResult")))
                yield from self._result(block)
        yield from self._turn(record, "user", joined(said), SAID)

    def _turn(self, record: Record, role: Role, text: str, part: str = "") -> Iterator[Event]:
        if role == "user" and text:
            self.unlogged = [turn for turn in self.unlogged if turn.text not in text]
            self.queue = ["" if queued == text else queued for queued in self.queue]
        if text:
            yield from self._unanswered_edits()
            own = string(record.fields.get("uuid")) or f"{self.conversation.id}:#{record.position}"
            at = moment(record.fields.get("timestamp"))
            yield Turn(self.conversation, own + part, role, text, at)

    def _call(self, block: Fields) -> Iterator[Event]:
        name, call = block.get("name"), string(block.get("id"))
        arguments = mapping(block.get("input"))
        if name in _EDIT_TOOLS:
            if len(self.awaited_edits) > MAX_STEPS or call in self.awaited_edits:
                yield from self._unanswered_edits()
            self.awaited_edits[call] = edited_file(arguments)
        elif name == "AskUserQuestion":
            hold(self.awaited_questions, call, True)
        elif name in ("Bash", "PowerShell"):
            if not arguments.get("run_in_background"):  # which succeeds by starting
                hold(self.awaited_commands, call, string(arguments.get("command")))
        elif name == "TodoWrite" and isinstance(arguments.get("todos"), list):
            yield self.todos.write(mappings(arguments["todos"]))
        elif name == "TaskCreate":
            self.tasks_created += 1
            key = self.awaited_tasks[call] = str(self.tasks_created)
            self.todos.put(key, arguments)
            yield self.todos.plan()
        elif name == "TaskUpdate":
            number = identifier(arguments.get("taskId"))
            change = {key: arguments.get(key) for key in ("subject", "status")}
            self.todos.put(self.task_keys.get(number, number), change)
            yield self.todos.plan()

    def _said_in(self, result: Fields, details: Fields) -> list[str]:
        """Gives the user's words in a tool's result: answers, or the reason for a refusal."""
        was_question = self.awaited_questions.pop(string(result.get("tool_use_id")), False)
        if not result.get("is_error"):
            return _answers(_output(result), details) if was_question else []
        if not (refused := _REFUSED.match(_output(result))):
            return []
        reason = refused[1].partition(_AFTER_REASON)[0]
        if reason.startswith(_LEFT_QUESTIONS):
            return [answer(question, said) for question, said in _EARLY_ANSWER.findall(reason)]
        return [_prompt(reason)]

    def _result(self, block: Fields) -> Iterator[Event]:
        call = string(block.get("tool_use_id"))
        edits = self.awaited_edits.pop(call, [])
        key = self.awaited_tasks.pop(call, None)
        command = self.awaited_commands.pop(call, "")
        if command and not block.get("is_error"):
            yield Command(command)
        elif command and (failed := _FAILED.match(output := _output(block))):
            yield Command(command, output[failed.end() :])
        if not block.get("is_error"):
            yield from edits
            if key and (created := _TASK_CREATED.match(_output(block))):
                hold(self.task_keys, created[1], key)
        elif key:
            self.todos.put(key, {"status": "deleted"})
            yield self.todos.plan()


def _output(block: Fields) -> str:
    return joined(text_blocks(block.get("content")))


def _answers(output: str, details: Fields) -> list[str]:
    """Prefers the record's own fields to the sentence that the client made of them."""
    chosen = mapping(details.get("answers"))
    if not chosen and _ANSWERED.match(output):
        chosen = {asked: said for asked, said, closed in _ANSWER.findall(output) if closed}
    notes = mapping(details.get("annotations"))
    return [
        answer(string(question), joined(map(string, (chosen.get(question), note))))
        for question in chosen | notes
        for note in [mapping(notes.get(question)).get("notes")]
    ]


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
    typed = [_as_typed(without_elements(text, _INJECTED)) for text in text_blocks(content)]
    sources = (mapping(block.get("source")) for block in mappings(content))
    attached = [string(source.get("data")) for source in sources if source.get("type") == "text"]
    return joined([*typed, *map(pasted, attached)])


def _as_typed(text: str) -> str:
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = element_text(text, "command-args")
        return f"{element_text(text, 'command-name')} {arguments}" if arguments else ""
    if text.startswith(_CLIENTS_OWN):
        return ""
    return _PASTE.sub(lambda paste: f"\n{pasted(paste[2])}\n", text)
