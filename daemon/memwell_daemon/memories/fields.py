"""From what a caller stated to the fields of a revision: checked, redacted and filled in."""

from collections.abc import Collection
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Any

import msgspec

from memwell.errors import MemwellError, invalid, too_large
from memwell_daemon.core.arguments import parse_json
from memwell_daemon.core.caller import Place
from memwell_daemon.core.records import KIND, MAX_BYTES, Fields, Notice
from memwell_daemon.memories import members
from memwell_daemon.memories.arguments import FieldArguments
from memwell_daemon.text import budget, kinds
from memwell_daemon.text.content import as_json, text_of
from memwell_daemon.text.redaction import redact_json, redact_under
from memwell_daemon.text.terms import composed, fold, normalise
from memwell_daemon.text.times import parse_ms

_AS_GIVEN = ("importance", "confidence", "origin", "pinned", "personal")
_LINES = ("title", "thread", "speaker", "window")
_COLLECTIONS = ("tags", "sources", "files", "metadata")
_TIMES = ("observed_at", "valid_from", "valid_to", "expires_at", "review_at")
_FREE_TEXT = ("content", "key", "kind", *_LINES, *_COLLECTIONS)


def changes_of(
    stated: FieldArguments, place: Place | None, before: Fields | None = None
) -> tuple[dict[str, Any], list[Notice]]:
    """Returns the fields that the caller gave, as they will be stored.

    `before` is what they revise.
    """
    given = {
        name: value
        for name in (*_AS_GIVEN, *_FREE_TEXT, *_TIMES)
        if (value := getattr(stated, name, None)) is not None
    }
    if "content" in given:
        given["content"] = content_of(stated)
    _check_size(given)
    labels = [given.get(name, getattr(before, name, None)) for name in ("key", "title")]
    notices = _redact(given, [] if stated.is_credential else list(filter(None, labels)))
    if stated.is_credential and "content" in given:
        given["content"] = _withheld(given["content"])
    for name in given.keys() & _LINES:
        given[name] = _label(given[name]) or None
    for name in given.keys() & _TIMES:
        is_cleared = given[name].strip().lower() in ("", "never", "none")
        given[name] = None if is_cleared else parse_ms(name, given[name])
    if stated.private_to is not None:
        given["private_to"] = members.normal("private_to", stated.private_to)
    if "key" in given:
        given["key"] = normal_key(given["key"]) or None
    if kind := given.pop("kind", "").strip():
        given["kind"] = normal_kind(kind)
    if "tags" in given:
        given["tags"] = list({fold(tag): _label(tag) for tag in given["tags"]}.values())
    if "files" in given:
        given["files"] = [_within_project(file, place) for file in given["files"]]
    if isinstance(content := given.get("content"), str) and not content.strip():
        raise invalid("content", "is empty", "Say what to remember, outside <private> tags.")
    return given, notices


def first(given: dict[str, Any], now: int, is_imported: bool = False) -> Fields:
    """Makes a new memory, with whatever was left out inferred. A guessed kind brings no expiry."""
    fields = Fields(**given)
    if "kind" not in given:
        is_turn = fields.thread or fields.speaker
        fields.kind = "turn" if is_turn else kinds.infer_kind(text_of(fields.content))
    if "importance" not in given:
        fields.importance = kinds.default_importance(fields.kind)
    if "origin" not in given and (fields.speaker or "").lower() == "user":
        fields.origin = "user"
    is_stated = _is_kind_stated(fields, given)
    if has_default := is_stated and "expires_at" not in given and not is_imported:
        fields.expires_at = _default_expiry(fields.kind, now)
    fields.may_expire = _may_expire(fields, is_stated)
    if has_default and fields.pinned:
        fields.expires_at = None  # until it is unpinned
    return _checked(fields)


def following(given: dict[str, Any], before: Fields, now: int) -> Fields:
    """Makes the next revision. What was left out carries over."""
    fields = msgspec.structs.replace(before, **given)
    if composed(as_json(fields.content)) == composed(as_json(before.content)):
        fields.content = before.content
    elif "from_file" not in given:  # it is its reviser's text now
        fields.from_file = None
        if before.is_followed and fields.personal is None:
            fields.personal = True
    if fields.is_followed:
        fields.origin = "agent"
    is_stated = before.may_expire or _is_kind_stated(fields, given)
    has_expired = before.expires_at is not None and before.expires_at <= now
    has_new_lifetime = fields.kind != before.kind and (
        kinds.default_lifetime(before.kind) or before.expires_at is None
    )
    if "expires_at" not in given and (has_expired or has_new_lifetime):
        fields.expires_at = _default_expiry(fields.kind, now) if is_stated else None
    has_same_end = (fields.kind, fields.expires_at) == (before.kind, before.expires_at)
    if "expires_at" in given or not has_same_end or fields.kind == "intent":
        fields.may_expire = _may_expire(fields, is_stated)
    _check_size({name: getattr(fields, name) for name in _FREE_TEXT})
    return _checked(fields)


def normal_key(key: str) -> str:
    return budget.one_line(normalise(key))


def normal_kind(kind: str) -> str:
    if not KIND.fullmatch(normal := "-".join(composed(kind).lower().split())):
        raise invalid("kind", "must be one word of at most 40 letters", "Try `fact` or `decision`.")
    return normal


def redaction_notices(found: Collection[str]) -> list[Notice]:
    message = f"Left out before storing: {', '.join(sorted(found))}."
    return [Notice("redacted", message)] if found else []


def content_of(stated: FieldArguments) -> Any:
    content = stated.content
    if stated.content_type == "json" and isinstance(content, str):
        return parse_json("content", content)
    if isinstance(content, str) and budget.is_cut(content):
        message = "`content` is a cut preview, and storing it would lose the rest."
        raise MemwellError("cut_content", message, "`get` the whole memory first.", "content")
    return content


def _label(text: str) -> str:
    return composed(budget.one_line(text))


def _check_size(given: dict[str, Any]) -> None:
    content = given.get("content")
    encoded = content.encode() if isinstance(content, str) else msgspec.json.encode(content)
    if len(encoded) > MAX_BYTES:
        raise too_large("content", "1 MiB", "Store it as several memories, or import the file.")
    if given.get("metadata") and len(msgspec.json.encode(given["metadata"])) > MAX_BYTES:
        raise too_large("metadata", "1 MiB", "Keep metadata small; it is not searched.")


def _redact(given: dict[str, Any], labels: list[str]) -> list[Notice]:
    found: dict[str, None] = {}
    for name in given.keys() & _FREE_TEXT:
        given[name], secrets = redact_json(given[name])
        found |= dict.fromkeys(secrets)
    for label in labels if isinstance(given.get("content"), str) else ():
        given["content"], secrets = redact_under(label, given["content"])
        found |= dict.fromkeys(secrets)
    return redaction_notices(found)


def _withheld(content: Any) -> Any:
    """Where no secret has been recognised in a credential, any part of it may be the secret."""
    return content if "[redacted:" in text_of(content) else "[redacted:credential]"


def _within_project(file: str, place: Place | None) -> str:
    path = PurePosixPath(file)
    return str(path.relative_to(place.root) if place and path.is_relative_to(place.root) else path)


def _is_kind_stated(fields: Fields, given: dict[str, Any]) -> bool:
    content = fields.content
    is_marked = isinstance(content, str) and kinds.marked_kind(content) == fields.kind
    return is_marked or "kind" in given


def _may_expire(fields: Fields, is_kind_stated: bool) -> bool:
    """An intent ends at the deadline in its text, which patrol reads."""
    if fields.kind == "intent":
        return is_kind_stated
    return fields.expires_at is not None and kinds.default_lifetime(fields.kind) is not None


def _default_expiry(kind: str, now: int) -> int | None:
    lifetime = kinds.default_lifetime(kind)
    return now + lifetime // timedelta(milliseconds=1) if lifetime else None


def _checked(fields: Fields) -> Fields:
    start, end = fields.valid_from, fields.valid_to
    if start is not None and end is not None and end <= start:
        raise invalid("valid_to", "is not after `valid_from`", "Correct one of them.")
    return fields
