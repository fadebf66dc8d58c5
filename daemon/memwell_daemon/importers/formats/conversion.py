"""From another tool's loose fields to `remember`'s arguments."""

from typing import Any

from memwell_daemon.core.records import KINDS, TO_BE_DONE, digest
from memwell_daemon.importers.readers.json_records import decode, string
from memwell_daemon.importers.rows import Rejected, Row, Triple
from memwell_daemon.memories.arguments import MAX_TAGS
from memwell_daemon.text import kinds

MAX_NAME = 256
A_PROMPT = "a prompt; `memctl import --agents` reads whole transcripts"
A_SESSION = "a session's own record, which holds no memory"
_OWN_KINDS = set(KINDS) - {"turn", "credential"}
_OTHER_KINDS = {"error": "bug", "task": "todo", "discovery": "fact"}
_DEEDS = {"bugfix": "milestone", "session_summary": "note"}  # these keep their type as a tag


def given(**arguments: Any) -> dict[str, Any]:
    """Returns `remember`'s arguments, without the empty ones."""
    return {name: value for name, value in arguments.items() if value not in (None, "", [], {})}


def parsed(value: object) -> object:
    """Decodes a list or an object that a column holds as JSON text."""
    is_json = isinstance(value, str) and value.lstrip().startswith(("[", "{"))
    return (decode(string(value).encode()) if is_json else value) if value else None


def strings(value: object) -> list[str]:
    """Reads strings from a list, its JSON text, or text with commas."""
    value = parsed(value) or string(value).strip("[]{}")
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [text for item in items if item is not None and (text := string(str(item)).strip())]


def tags(*groups: object) -> list[str]:
    found = dict.fromkeys(tag.lstrip("#")[:MAX_NAME] for group in groups for tag in strings(group))
    return list(filter(None, found))[:MAX_TAGS]


def labels(label: object, *groups: object) -> dict[str, Any]:
    """Returns a row's kind and tags.

    A tool's own type becomes the kind where Memwell has one like it, and else a tag.
    """
    name = string(label).strip().lower()
    kind = name if name in _OWN_KINDS else _OTHER_KINDS.get(name)
    return given(kind=kind or _DEEDS.get(name), tags=tags([] if kind else [name], *groups))


def as_knowledge(arguments: dict[str, Any]) -> dict[str, Any]:
    """Keeps what another tool knew from passing for an open bug or todo by its wording alone."""
    text = string(arguments.get("content"))
    is_misheard = "kind" not in arguments and kinds.infer_kind(text) in TO_BE_DONE
    return (
        arguments | {"kind": "fact"} if is_misheard and not kinds.marked_kind(text) else arguments
    )


def title(value: object) -> str:
    return " ".join(string(value).split())[:MAX_NAME]


def fingerprint(*texts: object) -> str:
    """Hashes texts, alike however their lines end and are wrapped."""
    words = "\0".join(" ".join(str(text).split()) for text in texts)
    return digest(words.encode(errors="replace")).hex()


def key(tool: str, name: str) -> str:
    return short_key(f"{tool}:{name}")


def short_key(whole: str) -> str:
    """Shortens a key that is too long: it keeps its start, and ends in a hash."""
    if len(whole) <= MAX_NAME:
        return whole
    hashed = digest(whole.encode(errors="replace")).hex()
    return whole[: MAX_NAME - len(hashed)] + hashed


def relation(tool: str, line: int, *parts: object) -> Row | Rejected:
    """Turns a relation into a sentence, so that search finds it, and a fact that rests on it."""
    subject, predicate, object = names = [spoken(part) for part in parts]
    if not all(names):
        return Rejected(line, "The relation lacks an end or its type. Fill that in.")
    arguments = {"content": " ".join(names), "kind": "fact"}
    identity = f"{tool}:{fingerprint(*names)}"
    return Row(line, identity, arguments, ties=[Triple(subject, predicate, object)])


def spoken(name: object) -> str:
    """Turns a name's underscores into spaces.

    The MCP reference server's prompt has models write Alice_Smith and works_at.
    """
    return title(string(name).replace("_", " "))
