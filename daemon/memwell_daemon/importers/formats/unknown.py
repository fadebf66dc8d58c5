"""Says what a file seems to be when no format reads it, and what to do with it."""

import re
from itertools import islice
from pathlib import Path

from memwell.errors import MemwellError
from memwell_daemon.importers.formats import contents
from memwell_daemon.importers.readers.json_records import Record, decode, objects, string
from memwell_daemon.importers.readers.lines import CHUNK_BYTES
from memwell_daemon.text.redaction import redact

SUPPORTED = (
    "Memwell reads JSON, JSON Lines, CSV and SQLite tables of memories, Markdown, text, code, "
    "rule files, agents' transcripts, and the exports of ChatGPT, Claude and other memory tools."
)
MOST_FIELDS = 6

_SAVE = "Save its text as .md or .txt."
_UNPACK = "Unpack it, and import what it holds."
_AS_TEXT = "Pass `--format files` to store it as a document."
# How a file begins, what it then is, and what to do.
_OPENINGS = (
    (rb"%PDF", "a PDF document", _SAVE),
    (rb"\{\\rtf", "a rich text document", _SAVE),
    (rb"PK\x03\x04.*xl/", "a workbook", "Save it as CSV."),
    (rb"PK\x03\x04.*(word/|ppt/|opendocument)|\xd0\xcf\x11\xe0", "an office document", _SAVE),
    (rb"PK\x03\x04|PK\x05\x06", "a zip archive with no conversations.json to read", _UNPACK),
    (rb"\x1f\x8b|BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|.{257}ustar", "an archive", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP", "an image", ""),
    (rb"[^\0]*\0+[^\0]+\0", "binary data", ""),
    (rb"(?i:<!doctype html|<html)", "a web page", _SAVE),
    (rb"<[?!\w]", "XML", _AS_TEXT),
)
_SUFFIXES = {".yaml": "YAML", ".yml": "YAML", ".toml": "TOML", ".ini": "settings", ".log": "a log"}
_JSON = re.compile(rb'\{\s*["\'}]|\[\s*[\]{"\[]')


def refusal(path: Path) -> MemwellError:
    what, advice = _described(path)
    hint = f"{advice} {SUPPORTED}".lstrip()
    return MemwellError("invalid_argument", f"{path.name} seems to be {what}.", hint, "path")


def _described(path: Path) -> tuple[str, str]:
    head = contents.opening(path)
    if not path.is_file():
        return "neither a file nor a folder", ""
    if not head.strip(b"\0\x1a \t\r\n"):
        return "empty", ""
    for pattern, what, advice in _OPENINGS:
        if re.match(pattern, head, re.S):
            return what, advice
    if _JSON.match(head):
        return _described_json(head)
    what = _SUFFIXES.get(path.suffix.lower(), "plain text")
    return what, "Pass `--format files` for a document, or `--format instructions` for rules."


def _described_json(head: bytes) -> tuple[str, str]:
    first = next(objects([head], depth=1), None)
    if not isinstance(first, Record):  # a long document does not end within its opening
        first = next(objects([head], depth=2), None) if len(head) > CHUNK_BYTES / 2 else None
    if isinstance(first, Record) and first.fields:
        names = (redact(" ".join(string(name).split()))[0][:30] for name in first.fields)
        listed = ", ".join(islice(names, MOST_FIELDS))
        return f"JSON with the fields {listed}", "Give each memory an object with a `content`."
    if decode(head) is None:
        return "JSON that is broken or cut short", "Correct it, or export it again."
    return "JSON with no memories in it", ""
