"""An imported chunk needs no anchor: it is out of date when its text has left the file."""

import re

from memwell_daemon.code.anchors.drift import Drift, Finding
from memwell_daemon.code.sources import Sources
from memwell_daemon.core.records import CHUNK, Fields
from memwell_daemon.text.references import Reference

OWN_FILE = "file:"  # begins the key of a chunk that comes from the project's own folder

_LEFT_OUT = re.compile(r"\[redacted:[^\[\]]*\]")


def is_of_own_file(fields: Fields) -> bool:
    return fields.kind == CHUNK and (fields.key or "").startswith(OWN_FILE) and bool(fields.files)


def drift(sources: Sources, fields: Fields) -> Drift:
    file = Reference(fields.files[0])
    if not (source := sources.read(file.path)):
        return Drift([Finding(file, None, "is gone")])
    pieces = _LEFT_OUT.split(str(fields.content))
    text = source.text or b""
    is_there = b"<private" in text or all(piece.encode() in text for piece in pieces)
    return Drift([Finding(file, file, None if is_there else "changed since it was imported")])
