"""JSON, by the scanner and the quoting that the `json` package itself uses."""

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WHITESPACE = " \t\n\r"


class _Defaults:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


_scan = make_scanner(_Defaults)  # type: ignore[arg-type]


def loads(text: str) -> "Any":
    """Parses JSON. Raises: ValueError."""
    text = text.strip(_WHITESPACE)
    try:
        value, end = _scan(text, 0)
    except (StopIteration, SystemError):  # the second stands for an error class of `json`'s
        raise ValueError("not JSON") from None
    if end < len(text):
        raise ValueError("more than one value")
    return value


def dumps(value: object) -> str:
    """Takes dicts, lists, text, whole numbers, booleans and None."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dumps(key)}: {dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(dumps, value)) + "]"
    return "null" if value is None else str(value).lower()
