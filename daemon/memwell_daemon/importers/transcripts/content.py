"""Takes the words that were said out of a message, without what the client added."""

import re
from collections.abc import Iterable

from memwell_daemon.importers.readers.json_records import mapping, string

# A path, such as /etc/hosts, is not a command.
SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")

_TEXT_TYPES = ("", "text", "input_text", "output_text")


def text_blocks(content: object) -> list[str]:
    """Returns the texts of a content that is a string, a block, or a list of either."""
    texts = []
    for block in content if isinstance(content, list) else [content]:
        fields = mapping(block)
        if string(fields.get("type")) in _TEXT_TYPES and not fields.get("thought"):
            texts.append(string(fields.get("text", block)))
    return texts


def joined(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))


def opening_tags(*names: str) -> re.Pattern[str]:
    """Returns a pattern for these tags, except where a backtick shows that one is being talked
    about.
    """
    return re.compile(rf"<(?<!`<)({'|'.join(names)})(?:\s[^<>]{{0,500}})?>")


def without_elements(text: str, tags: re.Pattern[str]) -> str:
    """Drops each element. One that never closes goes only if it opens the text."""
    kept = []
    start = 0
    unclosed = set()
    for tag in tags.finditer(text):
        closing = f"</{tag[1]}>"
        if tag.start() < start or closing in unclosed:
            continue
        end = text.find(closing, tag.end())
        if end >= 0:
            kept.append(text[start : tag.start()])
            start = end + len(closing)
        elif text[: tag.start()].strip():
            unclosed.add(closing)
        else:
            return ""
    return "".join([*kept, text[start:]]).strip()


def element_text(text: str, name: str) -> str:
    inside = text.partition(f"<{name}>")[2]
    return inside.rsplit(f"</{name}>", 1)[0].strip()


def pasted(text: str) -> str:
    """Fences what the user pasted, so that it can be found and is not taken for their words."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}pasted\n{text.strip()}\n{fence}" if text.strip() else ""
