"""ChatGPT's export: each conversation is a tree, of which the user saw one branch."""

import re
from collections.abc import Iterator
from pathlib import Path

from memwell_daemon.importers.readers.json_records import (
    UNKNOWN,
    Fields,
    Record,
    decode,
    mapping,
    moment,
    string,
)
from memwell_daemon.importers.rows import Progress, Skipped
from memwell_daemon.importers.transcripts import exports
from memwell_daemon.importers.transcripts.content import joined, text_blocks
from memwell_daemon.importers.transcripts.events import Conversation, Event, Turn, turn_id

CLIENT = "chatgpt"

# Private-use characters delimit what the site draws: citations, links, cards and named things.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_MARKS = re.compile("[\ue200-\ue20f]|【[^【】†\n]{0,40}†[^【】\n]{0,300}】")


def wrote(fields: Fields) -> bool:
    return any("message" in mapping(node) for node in mapping(fields.get("mapping")).values())


def read(path: Path, progress: Progress | None) -> Iterator[Event]:
    return exports.read(path, progress, _events)


def _events(record: Record, default_id: str) -> Iterator[Event]:
    fields = record.fields
    if not isinstance(fields.get("mapping"), dict):
        yield Skipped(record.line, UNKNOWN)
        return
    if fields.get("is_do_not_remember"):
        return
    own = string(fields.get("conversation_id")) or string(fields.get("id")) or default_id
    conversation = Conversation(CLIENT, own, title=string(fields.get("title")) or None)
    for position, key in enumerate(_shown_nodes(fields)):
        message = mapping(mapping(fields["mapping"][key]).get("message"))
        role = mapping(message.get("author")).get("role")
        if role in ("user", "assistant") and (text := _shown_text(message)):
            at = moment(message.get("create_time")) or moment(fields.get("create_time"))
            yield Turn(conversation, turn_id(conversation, key, position), role, text, at)


def _shown_nodes(fields: Fields) -> list[str]:
    """The keys from the root to the current node, or all of them if none is current."""
    nodes = fields["mapping"]
    branch: dict[str, None] = {}
    key = string(fields.get("current_node"))
    while key in nodes and key not in branch:
        branch[key] = None
        key = string(mapping(nodes[key]).get("parent"))
    return list(reversed(branch) if branch else nodes)


def _shown_text(message: Fields) -> str:
    content = mapping(message.get("content"))
    if (
        content.get("content_type") not in ("text", "multimodal_text")
        or message.get("recipient") not in (None, "all")
        or mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
    ):
        return ""
    return joined(
        _MARKS.sub("", _WIDGET.sub(_label, text)) for text in text_blocks(content.get("parts"))
    )


def _label(widget: re.Match[str]) -> str:
    """Gives the words that stand for a widget in its sentence. Most have none."""
    kind, _, rest = string(widget[1]).partition("\ue202")
    first = rest.partition("\ue202")[0]
    if kind.endswith("entity"):  # ["city", "Porto", "northern Portugal"]
        fields = decode(first.encode())
        return string(fields[1]) if isinstance(fields, list) and len(fields) > 1 else ""
    return first if kind in ("url", "link_title", "video") else ""
