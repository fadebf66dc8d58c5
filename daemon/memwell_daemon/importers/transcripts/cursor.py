"""Cursor: JSON Lines of `{role, message}` with no ids and no tool results, or plain text."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from msgspec import field

from memwell_daemon.importers.readers.json_records import (
    OVER_LONG,
    UNKNOWN,
    Fields,
    Record,
    decode,
    mapping,
    mappings,
    stem,
    string,
)
from memwell_daemon.importers.readers.lines import MAX_RECORD_BYTES, file_chunks, split_lines
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts.content import (
    element_text,
    joined,
    opening_tags,
    text_blocks,
    without_elements,
)
from memwell_daemon.importers.transcripts.events import (
    Conversation,
    Event,
    Reader,
    TodoList,
    Turn,
    edited_file,
    patched_files,
    turn_id,
)
from memwell_daemon.importers.transcripts.locations import User, session_files

CLIENT = "cursor"

_ROLES = ("user", "assistant")
_TODO_TOOLS = ("TodoWrite", "todo_write")
_EDIT_TOOLS = (
    *("Write", "Edit", "MultiEdit", "StrReplace", "EditNotebook", "Delete"),
    *("write", "edit_file", "search_replace"),
)
_INJECTED = opening_tags(
    *("user_info", "rules", "git_status", "attached_files", "open_and_recently_viewed_files"),
    *("system_reminder", "system_notification", "hooks_context", "timestamp", "image_files"),
)
# Tuesday, Mar 3, 2026, 9:15 AM (UTC+1)
_TIMESTAMP = re.compile(
    r"<timestamp>\s*(?:\w+, )?(?P<month>[A-Z][a-z]{2})\w* (?P<day>\d+, \d{4}),?(?: at)? "
    r"(?P<time>\d+:\d\d)(?::\d\d)?\s(?P<half>[AP]M) "
    r"\((?:UTC|GMT)(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?\)"
)
_SPEAKER_LINES = {b"user:": "user", b"assistant:": "assistant", b"A:": "assistant"}
_ASIDES = (b"[Thinking]", b"[Tool call]", b"[Tool result]")


def find(user: User) -> Iterator[Path]:
    for folder in sorted(user.home.glob(".cursor/projects/*/agent-transcripts")):
        found = session_files(folder, "*/*.jsonl", "*.jsonl", "*/*.txt", "*.txt")
        yield from (path for path in found if path.parent.name != "subagents")


def wrote(fields: Fields) -> bool:
    return fields.get("role") in _ROLES and "content" in mapping(fields.get("message"))


def is_plain_text(path: Path) -> bool:
    opening = b"".join(islice(file_chunks(path), 2))
    return opening.split(maxsplit=1)[:1] == [b"user:"] and b"<user_query>" in opening


def reader(path: Path) -> "Cursor":
    return Cursor(Conversation(CLIENT, stem(path), folder=_folder(path)))


def read_plain_text(path: Path, progress: Progress | None) -> Iterator[Event]:
    return reader(path).read(_plain_records(path, progress))


class Cursor(Reader):
    todos: TodoList = field(default_factory=TodoList)

    def events(self, record: Record) -> Iterator[Event]:
        if wrote(record.fields):
            yield from _events(self.conversation, record, self.todos)
        elif record.fields.get("type") != "turn_ended":
            yield Skipped(record.line, UNKNOWN)


def _events(conversation: Conversation, record: Record, todos: TodoList) -> Iterator[Event]:
    role, content = record.fields["role"], record.fields["message"]["content"]
    text, at = joined(text_blocks(content)), None
    if role == "user":
        at = _said_at(text.partition("<user_query>")[0])
        text = element_text(text, "user_query") or without_elements(text, _INJECTED)
    else:
        # Cursor leaves this mark where the model's reasoning was.
        text = text.removesuffix("[REDACTED]").strip()
    if text:
        yield Turn(conversation, turn_id(conversation, None, record.position), role, text, at)
    for block in mappings(content):
        if block.get("type") in ("tool_use", "tool_call"):
            yield from _call(block.get("name"), block.get("input"), todos)


def _said_at(context: str) -> datetime | None:
    if not (stamp := _TIMESTAMP.search(context)):
        return None
    offset = timedelta(hours=int(stamp["hours"] or 0), minutes=int(stamp["minutes"] or 0))
    try:
        written = " ".join(stamp.group("month", "day", "time", "half"))
        at = datetime.strptime(written, "%b %d, %Y %I:%M %p").replace(tzinfo=UTC)
        return at + offset if stamp["sign"] == "-" else at - offset
    except (ValueError, OverflowError):
        return None


def _call(name: object, given: object, todos: TodoList) -> Iterator[Event]:
    arguments = mapping(given) or mapping(decode(string(given).encode()))
    if name in _TODO_TOOLS:
        yield todos.write(mappings(arguments.get("todos")), merge=bool(arguments.get("merge")))
    elif name in _EDIT_TOOLS:
        yield from edited_file(arguments)
    elif name == "ApplyPatch":
        for text in arguments.values() or [given]:
            yield from patched_files(string(text))


def _plain_records(path: Path, progress: Progress | None) -> Iterator[Record | Skipped]:
    """Recasts each speaker's lines as a record. An aside's further lines are indented."""
    role, said, first_line, position, in_aside = "", bytearray(), 0, 0, False
    for number, line in enumerate(split_lines(file_chunks(path, progress)), 1):
        if line is None:
            yield Skipped(number, OVER_LONG)
        elif speaker := _SPEAKER_LINES.get(line.rstrip()):
            if role:
                yield _plain_record(first_line, position, role, said)
            role, said, first_line, position = speaker, bytearray(), number, position + 1
            in_aside = False
        else:
            in_aside = line.startswith(_ASIDES) or (in_aside and not line[:1].strip())
            if not in_aside and len(said) <= MAX_RECORD_BYTES:
                said += line + b"\n"
    yield _plain_record(first_line, position, role, said)


def _plain_record(line: int, position: int, role: str, said: bytearray) -> Record | Skipped:
    if len(said) > MAX_RECORD_BYTES:
        return Skipped(line, OVER_LONG)
    message = {"content": said.decode(errors="replace")}
    return Record(line, position, {"role": role, "message": message})


def _folder(path: Path) -> str | None:
    """The existing folder that `projects/SLUG/agent-transcripts` is named after."""
    for parent in path.absolute().parents:
        if parent.name == "agent-transcripts":
            root, slug = "/", _slug(parent.parent.name)
            if os.name == "nt":
                drive, _, slug = slug.partition("-")
                root = f"{drive.upper()}:\\"
            return next(_folders_with_slug(root, slug), None) if slug else None
    return None


def _folders_with_slug(root: str, slug: str) -> Iterator[str]:
    # A dash may have been a separator or any punctuation, so only the disk can tell.
    try:
        names = sorted(os.listdir(root))
    except OSError:
        return
    for name in names:
        child, start = os.path.join(root, name), _slug(name)
        if slug == start and os.path.isdir(child):
            yield child
        elif slug.startswith(f"{start}-"):
            yield from _folders_with_slug(child, slug.removeprefix(f"{start}-"))


def _slug(name: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", name).strip("-")
