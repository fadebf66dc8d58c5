"""Replaces secrets with placeholders, and drops <private> passages, before anything is stored."""

import re
from typing import Any

from memwell_daemon.text import secret_names
from memwell_daemon.text.secret_values import Span
from memwell_daemon.text.secrets import SECRET_NAME, is_secret_field, kind_of, secrets_in

_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.I)
_PLACEHOLDER = re.compile(r"\[redacted:([\w-]{1,40})\]")
_MENTION = re.compile(r"[`'\"”’]|\ (?:tag|block|marker|element|section|syntax)s?\b", re.I)


def redact(text: str) -> tuple[str, list[str]]:
    """Returns the text without its secrets and private passages, and each kind that was found."""
    kinds: list[str] = []
    if "<" in text and _private_tags(text):
        text = _drop_private(text)
        kinds.append("private")
    # A placeholder changes what stands beside its neighbours, so repeat until nothing is new.
    while spans := secrets_in(text):
        text = _replaced(text, spans, kinds)
    return text, list(dict.fromkeys(kinds))


def redact_document(text: str) -> str:
    """Redacts a text that is about to be cut up, which may part a secret from its name.

    Each line keeps its number. A private passage that is never closed is left to `redact`.
    """
    if "<" in text:
        text = _replaced(text, _closed_private(text), [], keeps_lines=True)
    while spans := secrets_in(text):
        text = _replaced(text, spans, [], keeps_lines=True)
    return text


def kinds_left_out(text: str) -> list[str]:
    """Lists the kinds of secret that a redacted text has placeholders for."""
    return list(dict.fromkeys(_PLACEHOLDER.findall(text)))


def redact_under(label: str, text: str) -> tuple[str, list[str]]:
    """Redacts what is a secret only because of a name that stands elsewhere, such as its key."""
    kinds: list[str] = []
    return _replaced(text, secret_names.values_under(label, text), kinds), kinds


def _replaced(text: str, spans: list[Span], kinds: list[str], keeps_lines: bool = False) -> str:
    pieces, copied = [], 0
    for start, end, kind in sorted(spans, key=lambda span: span.start):
        if start >= copied:
            pieces += [text[copied:start], f"[redacted:{kind}]" if kind else ""]
            kinds.append(kind)
        if keeps_lines:
            pieces.append("\n" * text.count("\n", max(start, copied), end))
        copied = max(copied, end)
    return "".join(pieces) + text[copied:]


def redact_json(value: Any) -> tuple[Any, list[str]]:
    """Redacts every string and key, and whatever stands under a name such as "password"."""
    kinds: list[str] = []
    return _redact_node(value, None, kinds), list(dict.fromkeys(kinds))


def _redact_node(node: Any, name: re.Match[str] | None, kinds: list[str]) -> Any:
    if isinstance(node, dict):
        clean: dict[Any, Any] = {}
        for key, child in node.items():
            clean_key = first_choice = _redact_node(key, None, kinds)
            if clean_key in clean:  # Two secret keys share a placeholder; keep both values.
                clean_key = f"{first_choice} ({len(clean)})"
            inherited = name if key == "value" else None
            child_name = SECRET_NAME.search(str(key)[-40:]) or inherited
            label = _label_in(node) if str(key).lower() in secret_names.VALUE_LABELS else key
            clean[clean_key] = _under(label, _redact_node(child, child_name, kinds), kinds)
        return clean
    if isinstance(node, list | tuple):
        items = [_redact_node(child, name, kinds) for child in node]
        # In ["--token", X] and in a pair, a lone word names the item after it.
        labels = ["" if not isinstance(item, str) or " " in item else item for item in items]
        return [
            _under(label, item, kinds) for label, item in zip(["", *labels], items, strict=False)
        ]
    if isinstance(node, str):
        node, found = redact(node)
        kinds += found
    if name and is_secret_field(name, node):
        kinds.append(kind_of(name))
        return f"[redacted:{kinds[-1]}]"
    return node


def _label_in(node: dict[Any, Any]) -> str:
    """What an object such as {"name": "API_TOKEN", "value": X} calls its value."""
    keys = (key for key in node if str(key).lower() in secret_names.NAME_LABELS)
    return next((node[key] for key in keys if isinstance(node[key], str)), "")


def _under(label: Any, node: Any, kinds: list[str]) -> Any:
    if label and isinstance(label, str) and isinstance(node, str):
        node, found = redact_under(label, node)
        kinds += found
    return node


def without_private(value: Any) -> Any:
    """Returns text or JSON without its private passages, but with its secrets."""
    if isinstance(value, dict):
        return {without_private(key): without_private(child) for key, child in value.items()}
    if isinstance(value, list):
        return [without_private(child) for child in value]
    return _drop_private(value) if isinstance(value, str) else value


def _private_tags(text: str) -> list[re.Match[str]]:
    """A tag that is never closed hides all that follows, unless it is only being spoken of."""
    tags = list(_PRIVATE_TAG.finditer(text))
    closed_to = max((tag.start() for tag in tags if tag[1]), default=-1)
    return [t for t in tags if t.start() <= closed_to or not _MENTION.match(text, t.end())]


def _closed_private(text: str) -> list[Span]:
    """Finds the private passages that are closed. They have no kind, and so no placeholder."""
    spans, opened = [], list[int]()
    for tag in _PRIVATE_TAG.finditer(text):
        if tag[1] and opened:
            spans.append(Span(opened.pop(), tag.end(), ""))
        elif not tag[1] and not _MENTION.match(text, tag.end()):
            opened.append(tag.start())
    return spans


def _drop_private(text: str) -> str:
    kept, depth, resume = [], 0, 0
    for tag in _private_tags(text):
        if depth == 0:
            kept.append(text[resume : tag.start()])
        depth = max(0, depth - 1) if tag[1] else depth + 1
        resume = tag.end()
    text = "".join(kept) + (text[resume:] if depth == 0 else "")
    # The pieces may meet to spell a new tag.
    spelled = _private_tags(text)
    return text[: spelled[0].start()] if spelled else text
