"""Gemini CLI: a log whose later lines replace and undo earlier ones, or one older JSON object."""

import heapq
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from memwell_daemon.importers.readers.json_records import (
    UNKNOWN,
    Fields,
    Record,
    decode,
    identifier,
    mapping,
    mappings,
    moment,
    objects,
    outer_strings,
    stem,
    string,
)
from memwell_daemon.importers.readers.lines import file_chunks
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts.content import (
    SLASH_COMMAND,
    element_text,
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
    Role,
    TodoList,
    Turn,
    answer,
    edited_file,
    turn_id,
)
from memwell_daemon.importers.transcripts.locations import User, session_files

CLIENT = "gemini"

_HEADER_KEYS = ("sessionId", "kind", "summary")
_NOTICES = ("info", "warning", "error")
_INJECTED = opening_tags("session_context", "hook_context", "state_snapshot")
_INJECTED_OPENINGS = ("System: Please continue", "This is the Gemini CLI. We are setting up")
_REPLY_TO_SUMMARY = "Got it. Thanks for the additional context!"  # the client's, not the model's
_BEFORE_ATTACHED_FILES = "--- Content from referenced files ---"
_MAX_HELD_MESSAGES = 256
_STEERING = "User steering update:"  # wraps what was typed while the agent worked
_ENDED = re.compile(
    r"(?:\nError: \(none\))?\nExit Code: (-?\d+)(?=\n(?:Signal|Background|Process Group)|\Z)"
)
_PLAN_REFUSED = re.compile(r"Plan rejected\. User feedback: (.+)\n\nThe plan is stored at", re.S)


def find(user: User) -> Iterator[Path]:
    root = user.folder("GEMINI_CLI_HOME", "") / ".gemini"
    yield from session_files(root, "tmp/*/chats/session-*.jsonl", "tmp/*/chats/session-*.json")


def wrote(fields: Fields) -> bool:
    return fields.keys() >= {"sessionId", "projectHash"} or "lastUpdated" in mapping(
        fields.get("$set")
    )


def is_document(path: Path) -> bool:
    """Tells whether this is the older format, whose one object holds all the messages."""
    opening = next(file_chunks(path), b"").lstrip()
    before_messages, found, _ = opening.partition(b'"messages"')
    braces = before_messages.count(b"{"), before_messages.count(b"}")
    return bool(found) and braces == (1, 0) and opening.startswith(b"{")


def reader(path: Path) -> "Gemini":
    folder = _folder(path.absolute().parent.parent)
    return Gemini(Conversation(CLIENT, stem(path), folder or None))


def read_document(path: Path, progress: Progress | None) -> Iterator[Event]:
    gemini = reader(path)
    gemini.describe(outer_strings(file_chunks(path)))
    for record in () if gemini.is_subagent else objects(file_chunks(path, progress), depth=2):
        yield from [record] if isinstance(record, Skipped) else gemini.events(record)


class Gemini(Reader):
    is_subagent: bool = False
    logged: int = 0  # messages, each time that they were written
    # The ids of the last few, which the client may write again.
    latest: list[str] = field(default_factory=list)

    def read(self, records: Iterable[Record | Skipped]) -> Iterator[Event]:
        """Goes through the records twice: to learn which messages survive, and for their text."""
        header, ranks = _replay(records, self.logged)
        self.describe(header)
        if not self.is_subagent:
            yield from self._in_order(records, ranks)

    def can_go_on(self, records: Iterable[Record | Skipped]) -> bool:
        return not any(self._rewrites(r.fields) for r in records if isinstance(r, Record))

    def describe(self, header: Fields) -> None:
        self.is_subagent |= header.get("kind") == "subagent"
        self.conversation = replace(
            self.conversation,
            id=string(header.get("sessionId")) or self.conversation.id,
            title=string(header.get("summary")) or self.conversation.title,
        )

    def events(self, record: Record) -> Iterator[Event]:
        return _events(self.conversation, record)

    def _rewrites(self, fields: Fields) -> bool:
        return (
            "$rewindTo" in fields
            or "removeIds" in mapping(fields.get("$patch"))
            or "messages" in _patch(fields)
            or identifier(fields.get("id")) in self.latest
        )

    def _in_order(
        self, records: Iterable[Record | Skipped], ranks: dict[int, int]
    ) -> Iterator[Event]:
        # A message that was rewritten late keeps its first place, so those after it wait.
        waiting: list[tuple[int, list[Event]]] = []
        due = 0
        for record in records:
            if isinstance(record, Skipped):
                yield record
                continue
            for message in _messages(record.fields):
                if self.logged in ranks:
                    events = self.events(Record(record.line, self.logged, message))
                    heapq.heappush(waiting, (ranks[self.logged], list(events)))
                self.logged += 1
                if key := identifier(message.get("id")):
                    self.latest = [*self.latest[-_MAX_HELD_MESSAGES:], key]
                while waiting and (waiting[0][0] <= due or len(waiting) > _MAX_HELD_MESSAGES):
                    rank, ready = heapq.heappop(waiting)
                    due = max(due, rank + 1)
                    yield from ready
        for _, ready in sorted(waiting):
            yield from ready


def _replay(records: Iterable[Record | Skipped], logged: int) -> tuple[Fields, dict[int, int]]:
    """The header, and each surviving message's rank by the count of messages logged before it."""
    header: Fields = {}
    latest: dict[str, int] = {}
    copies = _Copies()
    for record in records:
        if isinstance(record, Skipped):
            continue
        for copy in copies.shown_by(record.fields):
            latest.pop(copy, None)
        patch = _patch(record.fields)
        header |= {key: patch[key] for key in _HEADER_KEYS if key in patch}
        if isinstance(patch.get("messages"), list):
            latest.clear()
        rewind_to = identifier(record.fields.get("$rewindTo"))
        while rewind_to in latest:
            latest.popitem()
        for message in _messages(record.fields):
            key = identifier(message.get("id")) or f"#{logged}"
            latest[key] = logged
            copies.note(key, message)
            logged += 1
    return header, {serial: rank for rank, serial in enumerate(latest.values())}


class _Copies:
    """To shorten its history, the client logs what it keeps anew, and then removes the old ids.

    The old messages were said all the same, so they stay and the copies go.
    """

    def __init__(self) -> None:
        self._words: dict[str, int] = {}
        self._recent: set[str] = set()

    def note(self, key: str, message: Fields) -> None:
        if text := "".join(text_blocks(message.get("content"))).strip():
            self._words[key] = hash((string(message.get("type")), text))
            self._recent.add(key)

    def shown_by(self, fields: Fields) -> list[str]:
        ids = mapping(fields.get("$patch")).get("removeIds")
        if not isinstance(ids, list):
            return []
        removed = set(map(identifier, ids))
        kept, self._recent = self._recent - removed, set()
        said_before = {self._words.get(key) for key in removed}
        return [key for key in kept if self._words[key] in said_before]


def _patch(fields: Fields) -> Fields:
    """What a record sets on the session: the header sets everything."""
    return fields if "projectHash" in fields else mapping(fields.get("$set"))


def _messages(fields: Fields) -> list[Fields]:
    if fields.keys().isdisjoint(("$set", "$patch", "$rewindTo", "projectHash")):
        return [fields]
    return mappings(_patch(fields).get("messages"))


def _events(conversation: Conversation, record: Record) -> Iterator[Event]:
    message = record.fields
    role: Role
    if message.get("type") == "user":
        role, text = "user", _prompt(message.get("displayContent") or message.get("content"))
    elif message.get("type") == "gemini":
        role, text = "assistant", "".join(text_blocks(message.get("content"))).strip()
    else:
        if message.get("type") not in _NOTICES:
            yield Skipped(record.line, UNKNOWN)
        return
    own = turn_id(conversation, message.get("id"), record.position)
    at = moment(message.get("timestamp"))
    if text and text != _REPLY_TO_SUMMARY:
        yield Turn(conversation, own, role, text, at)
    calls = mappings(message.get("toolCalls"))
    for call in calls:
        yield from _done_by(call)
    if said := joined(map(_said_to, calls)):
        yield Turn(conversation, own + SAID, "user", said, at)


def _done_by(call: Fields) -> Iterator[Event]:
    name, arguments = call.get("name"), mapping(call.get("args"))
    if name == "run_shell_command" and call.get("status") in ("success", "error"):
        output, command = _output(call), string(arguments.get("command"))
        if (ended := _ENDED.search(output)) and ended[1] != "0":
            yield Command(command, output[: ended.start()].partition("Output: ")[2])
        elif command and call["status"] == "success" and not arguments.get("is_background"):
            yield Command(command)
    elif call.get("status") in ("error", "cancelled"):
        return
    elif name == "write_todos":
        yield TodoList().write(mappings(arguments.get("todos")))
    elif name in ("write_file", "replace"):
        yield from edited_file(arguments)


def _said_to(call: Fields) -> str:
    """Gives the user's words in a tool's result: answers, or the reason for refusing a plan."""
    if call.get("name") == "ask_user":
        given = mapping(mapping(decode(_output(call).encode())).get("answers"))
        questions = enumerate(mappings(mapping(call.get("args")).get("questions")))
        return joined(
            answer(string(q.get("question")), string(given.get(str(n)))) for n, q in questions
        )
    refused = call.get("name") == "exit_plan_mode" and _PLAN_REFUSED.match(_output(call))
    return refused[1] if refused else ""


def _output(call: Fields) -> str:
    results = (mapping(part.get("functionResponse")) for part in mappings(call.get("result")))
    responses = (mapping(result.get("response")) for result in results)
    text = joined(string(each.get("output") or each.get("error")) for each in responses)
    return element_text(text, "untrusted_context") or text


def _prompt(content: object) -> str:
    typed = joined(text_blocks(content)).partition(_BEFORE_ATTACHED_FILES)[0]
    text = without_elements(typed, _INJECTED)
    if text.startswith(_STEERING):
        return element_text(text, "user_input")
    return "" if SLASH_COMMAND.match(text) or text.startswith(_INJECTED_OPENINGS) else text


def _folder(store: Path) -> str:
    """The project behind `.gemini/tmp/NAME`, where NAME is a short name or the path's hash."""
    if root := _contents(store / ".project_root"):
        return string(root.decode(errors="replace"))
    registry = mapping(decode(_contents(store.parent.parent / "projects.json")))
    for key, name in mapping(registry.get("projects")).items():
        folder = string(key)
        if store.name in (name, sha256(folder.encode()).hexdigest()):
            return folder
    return ""


def _contents(path: Path) -> bytes:
    try:
        return b"".join(file_chunks(path)).strip()
    except OSError:
        return b""
