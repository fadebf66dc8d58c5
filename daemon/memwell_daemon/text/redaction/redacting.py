"""Puts placeholders where secrets were, in text and in JSON."""

import re
from typing import Any

from memwell_daemon.text.redaction.finding import secrets_in
from memwell_daemon.text.redaction.places import SECRET_NAME, kind_of
from memwell_daemon.text.redaction.private import drop_private, private_tags
from memwell_daemon.text.redaction.values import is_secret_field


def redact(text: str) -> tuple[str, list[str]]:
    """The text without its secrets and private passages, and each kind that was found."""
    kinds: list[str] = []
    if "<" in text and private_tags(text):
        text = drop_private(text)
        kinds.append("private")
    # A placeholder changes what stands beside its neighbours, so repeat until nothing is new.
    while spans := secrets_in(text):
        pieces, copied = [], 0
        for start, end, kind in sorted(spans, key=lambda span: span.start):
            if start >= copied:
                pieces += [text[copied:start], f"[redacted:{kind}]"]
                kinds.append(kind)
            copied = max(copied, end)
        text = "".join(pieces) + text[copied:]
    return text, list(dict.fromkeys(kinds))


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
            clean[clean_key] = _redact_node(child, child_name, kinds)
        return clean
    if isinstance(node, list | tuple):
        return [_redact_node(child, name, kinds) for child in node]
    if isinstance(node, str):
        node, found = redact(node)
        kinds += found
    if name and is_secret_field(name, node):
        kinds.append(kind_of(name))
        return f"[redacted:{kinds[-1]}]"
    return node
