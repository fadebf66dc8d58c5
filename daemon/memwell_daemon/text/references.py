"""The files and symbols that a memory names, in `files` or plainly in its text."""

import posixpath
import re
from typing import NamedTuple

from memwell_daemon.core.records import CHUNK, Fields
from memwell_daemon.text.content import text_of

MAX_SCANNED = 20_000  # characters
MAX_IN_TEXT = 16

_SUFFIXES = """py pyi js jsx mjs cjs ts mts cts tsx rs go java kt kts swift svelte vue c h cc cpp
    hpp cs rb php scala dart ex exs lua zig sh sql proto graphql html css scss md mdx rst txt json
    jsonc yaml yml toml ini cfg conf xml gradle tf prisma ipynb"""
_PATH = re.compile(
    r"(?<![\w@+./:\\~-])("
    r"(?:[\w@+.\[\]-]*/)+[\w@+.\[\]-]*\.[A-Za-z]\w{0,9}"
    rf"|[\w.-]+\.(?:{'|'.join(_SUFFIXES.split())})"
    r"|(?:[\w.-]*/)*(?:Makefile|Dockerfile)"
    r")(?![\w/])(?:(?:::|#)([A-Za-z_$][\w$]*(?:(?:\.|::)[\w$]+)*))?"
)
_LINES = re.compile(r"(?::|#L)\d+(?:[:-]L?\d+)?$")
_IDENTIFIER = re.compile(r"(?<![\w$/.-])(`?)([A-Za-z_$][\w$]*(?:(?:\.|::)[\w$]+)*)(\(?)")
_LOOKS_LIKE_CODE = re.compile(r"[A-Za-z\d]_|^_[A-Za-z]|[a-z\d][A-Z]|\w\w(?:\.|::)[A-Za-z]\w")
_CALLED = "function|method|class|struct|trait|interface|enum|component|hook"
_INTRODUCED = re.compile(rf"\b(?=(\w+) (?:{_CALLED})\b)|\b(?:{_CALLED}) (?=(\w+))")


class Reference(NamedTuple):
    path: str
    symbol: str | None = None


class Named(NamedTuple):
    files: list[Reference]
    symbols: list[str]  # words that are written as code
    hints: list[str]  # words that may be, such as "the login function"


def reference(written: str) -> Reference:
    """Reads `path`, `path::symbol` or `path:line`."""
    path, _, symbol = written.strip().partition("::")
    path = posixpath.normpath(_LINES.sub("", path).replace("\\", "/"))
    return Reference(path, symbol.replace("::", ".").removesuffix("()") or None)


def files_in(fields: Fields) -> list[Reference]:
    found = [reference(file) for file in fields.files]
    if fields.kind != CHUNK:
        named = (f"{_unbracketed(path)}::{symbol}" for path, symbol in _paths(_text(fields)))
        found += map(reference, list(dict.fromkeys(named))[:MAX_IN_TEXT])
    return list(dict.fromkeys(found))


def named_in(fields: Fields) -> Named:
    text = _text(fields)
    for path, _ in _paths(text)[:MAX_IN_TEXT]:
        text = text.replace(path, "/")
    symbols = [
        word.replace("::", ".")
        for tick, word, bracket in _IDENTIFIER.findall(text)
        if len(word) > 2 and (tick or bracket or _LOOKS_LIKE_CODE.search(word))
    ]
    hints = [before or after for before, after in _INTRODUCED.findall(text)]
    return Named(files_in(fields), list(dict.fromkeys(symbols))[: 4 * MAX_IN_TEXT], hints)


def _text(fields: Fields) -> str:
    return f"{fields.title or ''}\n{text_of(fields.content)[:MAX_SCANNED]}"


def _paths(text: str) -> list[tuple[str, str]]:
    """Most words cannot hold one, and are spared the pattern."""
    words = (w for w in text.split() if len(w) < 400 and ("." in w[:-1] or "file" in w))
    return [found for word in words for found in _PATH.findall(word)]


def _unbracketed(path: str) -> str:
    """`[src/a.py](…)` is a link, and `[id]/page.tsx` a route."""
    return path.lstrip("[") if path.count("[") > path.count("]") else path
