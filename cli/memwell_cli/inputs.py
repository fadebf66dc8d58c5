"""Text and JSON that the user hands over, as their editor or shell really saves it."""

import json
import sys
from typing import IO, Any

from memwell.errors import MemwellError, invalid, too_large
from memwell.wire import MAX_MESSAGE_BYTES
from memwell_cli import output

STDIN = "-"


def text(path: str) -> str:
    if path != STDIN:
        with open(path, "rb") as file:
            return _decoded(file, path)
    if output.is_terminal(sys.stdin):
        output.note("Type the text, then Ctrl-D on a line of its own.")
    return _decoded(sys.stdin.buffer, "The input") if sys.stdin else ""


def json_object(name: str, source: str) -> dict[str, Any]:
    """Parses an argument that must be a JSON object."""
    hint = """Write it like '{"name": "value"}', in single quotes."""
    try:
        value = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise invalid(name, f"is not valid JSON ({error})", hint) from None
    if not isinstance(value, dict):
        raise invalid(name, "is not a JSON object", hint)
    return value


def schema(given: str | None) -> dict[str, Any] | None:
    """Reads the mapping that --schema names, or returns None to have one worked out."""
    return None if given in (None, "auto") else json_object("--schema", text(given or ""))


def _decoded(stream: IO[bytes], name: str) -> str:
    data = stream.read(MAX_MESSAGE_BYTES + 1)
    if len(data) > MAX_MESSAGE_BYTES:
        raise too_large("input", "16 MiB", "For a large file, use `memctl import`.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        message = f"{name} is not UTF-8 text (at byte {error.start})."
        raise MemwellError("invalid_argument", message, "Save it as UTF-8.") from None


def words_or_stdin(words: list[str] | None) -> str:
    """Joins the words, or reads stdin if there are none or they are just `-`."""
    return " ".join(words) if words and words != [STDIN] else text(STDIN).rstrip("\r\n")
