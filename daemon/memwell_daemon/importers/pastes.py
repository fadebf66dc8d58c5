"""Finds the turns in a transcript that was handed over as text."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from memwell_daemon.core.records import digest
from memwell_daemon.importers.readers.json_records import (
    Fields,
    Record,
    decode,
    mapping,
    mappings,
    moment,
    string,
)
from memwell_daemon.importers.rows import Read
from memwell_daemon.importers.transcripts import (
    Conversation,
    Turn,
    claude_code,
    codex,
    conversations,
)
from memwell_daemon.importers.transcripts.content import element_text, joined, text_blocks
from memwell_daemon.importers.transcripts.events import Role
from memwell_daemon.importers.transcripts.exchanges import Exchanges

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "me"), "user"),
    **dict.fromkeys(
        ("assistant", "agent", "ai", "model", "claude", "chatgpt", "codex", "gemini"), "assistant"
    ),
}
_NAME = "|".join(_ROLES)
_SPEAKER = re.compile(
    rf"^(?:\**({_NAME})\** ?:\**|\[({_NAME})\]:?|#{{1,4}} ({_NAME}):?\r?$)", re.I | re.M
)
_FENCE = re.compile(r"(?<!\S)(`{3,}|~{3,})[\w+-]*[ \t\r]*$", re.M)
_LEAD_IN = re.compile(r"(?:[:：]|\b(?:sent|wrote|says?|said|got|pasted)(?: me)? this)$", re.I)


class Said(NamedTuple):
    role: Role
    text: str
    at: datetime | None = None
    secrets: Sequence[str] = ()  # the kinds that were left out, for its row to report


def turns_in(text: str) -> tuple[list[Said], list[str]]:
    """Returns the cleaned turns (none if it is no transcript) and the kinds of secret left out."""
    secrets: list[str] = []
    if not (turns := list(_from_json(text))):
        text, secrets = conversations.cleaned(text)
        turns = list(_from_speakers(text))
    cleaned = []
    for turn in turns:
        text, found = conversations.cleaned(turn.text)
        cleaned.append(turn._replace(text=text))
        secrets += found
    return cleaned, secrets


def rows(turns: list[Said], thread: str | None) -> Iterator[Read]:
    """Makes a row of each turn, named after all before it, so a longer copy adds only the new."""
    opening = digest(turns[0].text.encode()).hex() if turns else ""
    conversation = Conversation("", thread or opening)
    chain = conversation.id.encode()
    exchanges = Exchanges(None)
    for role, text, at, secrets in turns:
        chain = digest(chain + f"{role}\0{text}".encode())
        turn = Turn(conversation, chain.hex(), role, text, at)
        yield from conversations.rows_of(turn, list(secrets), None, exchanges.before)
        yield from exchanges.see(turn)
    yield from exchanges.flush()


def _from_speakers(text: str) -> Iterator[Said]:
    labels = list(_labels(text))
    # One label far down is a quotation.
    if len(labels) < 2 and not (labels and labels[0].start() == 0):
        return
    if preamble := text[: labels[0].start()].strip():
        yield Said("assistant", preamble)
    for label, end in zip(labels, [*(each.start() for each in labels[1:]), len(text)], strict=True):
        yield Said(_role(label), text[label.end() : end])


def _labels(text: str) -> Iterator[re.Match[str]]:
    """Yields the labels that open a turn, and not those that a turn quotes.

    Any label in a code fence is quoted. So is a user's that follows a lead-in, or is written
    otherwise than their first, since a stranger's words must not pass for theirs.
    """
    code, users, previous = list(_fenced(text))[::-1], "", None
    for label in _SPEAKER.finditer(text):
        while code and code[-1].stop <= label.start():
            code.pop()
        is_quoted = bool(code) and label.start() in code[-1]
        if _role(label) == "user" and not is_quoted:
            before = text[previous.end() : label.start()] if previous else ""
            users = users or label[0].strip()
            is_quoted = label[0].strip() != users or bool(_LEAD_IN.search(before.rstrip()[-30:]))
        previous = label
        if not is_quoted:
            yield label


def _fenced(text: str) -> Iterator[range]:
    """Yields the code blocks that are closed. One that is not may only have been cut short."""
    opening = None
    for fence in _FENCE.finditer(text):
        if not opening:
            opening = fence
        elif fence[1].startswith(opening[1]) and fence[0].rstrip() == fence[1]:
            yield range(opening.start(), fence.end())
            opening = None


def _role(label: re.Match[str]) -> Role:
    return _ROLES[label[label.lastindex or 0].lower()]


def _from_json(text: str) -> Iterator[Said]:
    if not (text := text.lstrip("\ufeff \t\r\n")).startswith(("{", "[")):
        return
    whole = decode(text.encode())
    messages = mappings(mapping(whole).get("messages") or whole) or mappings(
        [whole] if whole else [decode(line) for line in text.encode().splitlines()]
    )
    records = (Record(number, number, fields) for number, fields in enumerate(messages, 1))
    for client in (claude_code, codex):
        if any(map(client.wrote, messages)):
            events = client.events(records, "")
            yield from (Said(e.role, e.text, e.at) for e in events if isinstance(e, Turn))
            return
    yield from filter(None, map(message, messages))


def message(fields: Fields) -> Said | None:
    """Reads a JSON message, unless it is neither the user's nor the assistant's."""
    name = string(fields.get("role") or fields.get("speaker") or fields.get("type"))
    if not (role := _ROLES.get(name.lower())):
        return None
    content = mapping(fields.get("message", fields)).get("content") or fields.get("text")
    text = joined(text_blocks(content))
    return Said(role, element_text(text, "user_query") or text, moment(fields.get("timestamp")))
