"""The languages that are parsed. Each grammar is a wheel, loaded when first needed."""

import importlib
import time
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Range

PIECE_BYTES = 2048
PARSE_LIMIT_S = 5  # of this thread's own time

_SUFFIXES = {
    "python": ".py .pyi",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "rust": ".rs",
    "go": ".go",
    "java": ".java",
    "kotlin": ".kt .kts",
    "swift": ".swift",
    "svelte": ".svelte",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(path[path.rfind(".") :].lower())


def parse(language: str, source: bytes) -> "Node | None":
    """Parses a file, or a Svelte component's scripts. None if that takes too long."""
    root = _parse(language, source)
    if root and language == "svelte":
        scripts = [
            part.range
            for element in root.children
            for part in element.children
            if element.type == "script_element" and part.type == "raw_text"
        ]
        return _parse("typescript", source, scripts) if scripts else None
    return root


def _parse(language: str, source: bytes, ranges: "list[Range] | None" = None) -> "Node | None":
    from tree_sitter import Parser

    deadline = time.thread_time() + PARSE_LIMIT_S

    def piece(offset: int, _: object) -> bytes:
        """Past the deadline, the source seems to end."""
        return source[offset : offset + PIECE_BYTES] if time.thread_time() < deadline else b""

    parser = Parser(_grammar(language))
    if ranges:
        parser.included_ranges = ranges
    root = parser.parse(piece).root_node
    return root if time.thread_time() < deadline else None


@cache
def _grammar(language: str) -> "Language":
    from tree_sitter import Language

    if language in ("typescript", "tsx"):
        both = importlib.import_module("tree_sitter_typescript")
        return Language(getattr(both, f"language_{language}")())
    return Language(importlib.import_module(f"tree_sitter_{language}").language())
