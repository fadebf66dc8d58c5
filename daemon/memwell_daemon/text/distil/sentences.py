"""Cuts a message into sentences."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memwell_daemon.text.distil import cues

MOST = 200  # sentences of one message

_MARKUP = re.compile(r"\*\*|__(?!\w{1,80}__)|(?<=\])\([^)\]\s]*\)|^#{1,6} +")
_HEADING = re.compile(r"#{1,6} |(?:\d+\. )?\*\*[^*]+\*\*:?$|.{1,80}:$")


class Sentence(NamedTuple):
    text: str
    heading: str  # the title or the lead-in that it stands under
    is_listed: bool


def of(message: str) -> list[Sentence]:
    """Gives a message's prose, without its code, tables and logs."""
    return list(islice(_sentences(message), MOST))


def plain(line: str) -> str:
    """Gives a line without its bullet, emphasis and links' targets."""
    return cues.BULLET.sub("", _MARKUP.sub("", line)).strip()


def _sentences(message: str) -> Iterator[Sentence]:
    heading = ""
    for line in map(str.strip, cues.NOT_PROSE.sub("\n", message).splitlines()):
        is_heading = bool(_HEADING.match(line))
        if not line or (cues.LOG_LINE.match(line) and not is_heading):
            continue
        is_listed = bool(cues.BULLET.match(line))
        for text in filter(None, cues.SENTENCE_END.split(prose := plain(line))):
            if len(text.split()) > 5 or not is_heading:
                yield Sentence(text, heading, is_listed)
        heading = prose[-80:] if is_heading else heading
