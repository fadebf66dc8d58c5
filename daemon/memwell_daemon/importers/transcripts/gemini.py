"""Gemini CLI: a log whose later lines replace and undo earlier ones, or one older JSON object."""

import heapq
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from memwell_daemon.importers.readers.json_records import (
    UNKNOWN,
    Fields,
    Record,
    decode,
    identifier,
    json_lines,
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
    joined,
    opening_tags,
    text_blocks,
    without_elements,
)
from memwell_daemon.importers.transcripts.events import (
    Conversation,
    Event,
    Role,
    TodoList,
    Turn,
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


def read(path: Path, progress: Progress | None) -> Iterator[Event]:
    """Yields a log's events.

    It reads twice: first to learn which messages survive, then for their text.
    """
    first_half = progress and (lambda share: progress(share / 2))
    second_half = progress and (lambda share: progress(0.5 + share / 2))
    if is_document(path):
        header: Fields = outer_strings(file_chunks(path, first_half))
        conversation = _conversation(path, header)
        events = _document_events(conversation, objects(file_chunks(path, second_half), depth=2))
    else:
        header, ranks = _replay(json_lines(path, first_half))
        events = _log_events(_conversation(path, header), json_lines(path, second_half), ranks)
    if header.get("kind") != "subagent":
        yield from events


def _document_events(
    conversation: Conversation, records: Iterable[Record | Skipped]
) -> Iterator[Event]:
    for record in records:
        yield from [record] if isinstance(record, Skipped) else _events(conversation, record)


def _replay(records: Iterable[Record | Skipped]) -> tuple[Fields, dict[int, int]]:
    """The header, and each surviving message's rank by the count of messages logged before it."""
    header: Fields = {}
    latest: dict[str, int] = {}
    copies = _Copies()
    logged = 0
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


def _log_events(
    conversation: Conversation, records: Iterable[Record | Skipped], ranks: dict[int, int]
) -> Iterator[Event]:
    # A message that was rewritten late keeps its first place, so those after it wait.
    waiting: list[tuple[int, list[Event]]] = []
    logged = due = 0
    for record in records:
        if isinstance(record, Skipped):
            yield record
            continue
        for message in _messages(record.fields):
            if logged in ranks:
                events = _events(conversation, Record(record.line, logged, message))
                heapq.heappush(waiting, (ranks[logged], list(events)))
            logged += 1
            while waiting and (waiting[0][0] <= due or len(waiting) > _MAX_HELD_MESSAGES):
                rank, ready = heapq.heappop(waiting)
                due = max(due, rank + 1)
                yield from ready
    for _, ready in sorted(waiting):
        yield from ready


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
    if text and text != _REPLY_TO_SUMMARY:
        own = turn_id(conversation, message.get("id"), record.position)
        yield Turn(conversation, own, role, text, moment(message.get("timestamp")))
    for call in mappings(message.get("toolCalls")):
        arguments = mapping(call.get("args"))
        if call.get("status") in ("error", "cancelled"):
            continue
        if call.get("name") == "write_todos":
            yield TodoList().write(mappings(arguments.get("todos")))
        elif call.get("name") in ("write_file", "replace"):
            yield from edited_file(arguments)


def _prompt(content: object) -> str:
    typed = joined(text_blocks(content)).partition(_BEFORE_ATTACHED_FILES)[0]
    text = without_elements(typed, _INJECTED)
    return "" if SLASH_COMMAND.match(text) or text.startswith(_INJECTED_OPENINGS) else text


def _conversation(path: Path, header: Fields) -> Conversation:
    return Conversation(
        CLIENT,
        string(header.get("sessionId")) or stem(path),
        folder=_folder(path.absolute().parent.parent) or None,
        title=string(header.get("summary")) or None,
    )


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
