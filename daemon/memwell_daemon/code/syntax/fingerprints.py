"""Fingerprints of a file and of each definition in it, which a formatter leaves as they are.

They cover the shape of the syntax tree and its tokens, without comments, separators, redundant
parentheses or the style of quotes. A definition's leaves its own name out, to outlast a rename.
"""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from memwell_daemon.code.syntax import grammars
from memwell_daemon.code.syntax.definitions import definitions, flattened, node_types
from memwell_daemon.core.records import digest

if TYPE_CHECKING:
    from tree_sitter import Node

_UNSEEN = node_types(", ; ( ) empty_statement line_continuation")
_SEEN_THROUGH = node_types(
    """parenthesized_expression parenthesized_type formal_parameters required_parameter union_type
    case_pattern"""
)
_HOLD_CODE = node_types("concatenated_string template_string")
_SAME_AS = {"expression_list": "tuple", "pattern_list": "tuple_pattern"}
_NUMBERS = node_types("integer float number")
_QUOTED = re.compile(rb"""([A-Za-z]*)("{3}|'{3}|"|')(.*)\2""", re.S)
_PLAIN_TOKEN = re.compile(rb"[\w\x80-\xff]+|\S")


class Outline(NamedTuple):
    whole: str
    symbols: dict[str, str]  # by qualified name; overloads share one


def outline(path: str, source: bytes) -> Outline:
    language = grammars.language_of(path)
    if not language or not (root := grammars.parse(language, source)):
        return Outline(_hashed(_plain(source)), {})
    found = list(flattened(definitions(root, source)))
    tokens, spans = _tokens(root, source, {node.id for one in found for node in one.nodes})
    by_name: dict[str, list[bytes]] = defaultdict(list)
    for definition in found:
        own = definition.name.rpartition(".")[2].encode()
        for node in definition.nodes:
            by_name[definition.name] += [t for t in tokens[spans[node.id]] if t != own]
    if language == "svelte":
        tokens += _plain(source[: root.start_byte] + source[root.end_byte :])
    return Outline(_hashed(tokens), {name: _hashed(own) for name, own in by_name.items()})


def _tokens(root: "Node", source: bytes, wanted: set[int]) -> tuple[list[bytes], dict[int, slice]]:
    """The tree in order, and where each wanted node lies in that."""
    tokens: list[bytes] = []
    spans: dict[int, slice] = defaultdict(lambda: slice(0))
    done = root.start_byte
    stack: list[tuple[Node, int | None]] = [(root, None)]  # with its first token, once it is open
    while stack:
        node, first = stack.pop()
        kind = node.type
        if first is not None:
            tokens.append(b")")
            if node.id in wanted:
                spans[node.id] = slice(first, len(tokens))
            continue
        # Some grammars keep operators and modifiers out of the tree.
        if node.start_byte > done and (hidden := source[done : node.start_byte].strip(b" \t\n\\;")):
            tokens += _plain(hidden)
        done = max(done, node.start_byte)
        if kind in _UNSEEN or "comment" in kind or _is_docstring(node):
            done = node.end_byte
        elif not node.child_count or ("string" in kind and kind not in _HOLD_CODE):
            done = node.end_byte
            tokens += _leaf(node, kind, source[node.start_byte : done])
        else:
            # `(name)`, with no comma, parses as a tuple where it is assigned to.
            if kind not in _SEEN_THROUGH and (kind, node.child_count) != ("tuple_pattern", 3):
                stack.append((node, len(tokens)))
                tokens.append(b"(" + _SAME_AS.get(kind, kind).encode())
            stack += [(child, None) for child in reversed(node.children)]
    return tokens, spans


def _leaf(node: "Node", kind: str, text: bytes) -> list[bytes]:
    if kind == "string" and (quoted := _QUOTED.fullmatch(text)):
        prefix = quoted[1].lower().replace(b"u", b"")
        inside = quoted[3].replace(b"\\'", b"'").replace(b'\\"', b'"')
        return [prefix + b'"' + (inside.replace(b"'", b'"') if b"f" in prefix else inside)]
    if "string" in kind:
        return [text]
    if kind == "|" and node.parent and node.parent.type == "union_type":
        return []  # a union that is broken over lines gets one in front
    return (text.lower() if kind in _NUMBERS else text).split()


def _is_docstring(node: "Node") -> bool:
    return (
        node.type == "expression_statement"
        and node.children[0].type == "string"
        and node.children[0].children[0].type == "string_start"  # Python's, not "use strict"
    )


def _plain(text: bytes) -> list[bytes]:
    return _PLAIN_TOKEN.findall(text)


def _hashed(tokens: list[bytes]) -> str:
    return digest(b"\0".join(tokens))[:8].hex()
