"""Mends the slips that models make in a tool's arguments, before those are parsed."""

import re
from collections.abc import Collection
from itertools import islice
from typing import Any

import msgspec
from msgspec import inspect

from memwell.errors import invalid
from memwell.wire import FILLERS, NULL, is_unexpanded
from memwell_daemon.core import arguments, lists, synonyms
from memwell_daemon.core.arguments import Argument, arguments_of
from memwell_daemon.core.records import Notice
from memwell_daemon.tools.operation import A, Operation

_LEAVE_OUT = "Leave out an argument that you have no use for."
_WITH_COMMAS = ("kind", "project")
# Others wrote these, so they may quote anything.
_QUOTATIONS = ("text", "message", "context", "quoted", "memory", "cases")
_TIMES = ("observed_at", "valid_from", "valid_to", "expires_at", "review_at")
# Text that must be a time, an id, JSON or the name of a format.
_OF_FIXED_FORM = (
    *_TIMES, "since", "until", "known_at", "valid_at", "now", "at", "time_windows",
    "id", "ids", "supersedes", "merge", "session", "run", "only", "batch", "memories",
    "themes", "verdict", "cases", "format",
)  # fmt: skip
# A filler that was heeded here would replace, hide or misplace a memory.
_LABELS = (
    "key", "project", "kind", "tags", "thread", "speaker", "private_to", "member",
    "author", "window", "branch", "files",
)  # fmt: skip
_MOST_TAGS_CHECKED = 20
_PREFIX = r"(?:\w{1,20}:)?"
_CALL_OPENS = re.compile(rf"<{_PREFIX}(?:invoke|function|tool_call|parameter|arg_key)\b")


def parsed(operation: Operation[A, Any], given: dict[str, Any], is_typed: bool = False) -> A:
    """Reads a call's arguments as they were meant. Raises: MemwellError."""
    kept = mended(operation, given, is_typed)
    asked = arguments.parse(operation.arguments, kept)
    for name in operation.limited_by(asked):
        sent = (value for written, value in given.items() if synonyms.meant(written, [name]))
        if kept.get(name) is None and any(value not in (None, "") for value in sent):
            problem = "holds only a placeholder, and without it the call would reach further"
            raise invalid(name, problem, "Give it a real value, or leave it out to set no limit.")
    return asked


def mended(
    operation: Operation[Any, Any], given: dict[str, Any], is_typed: bool = False
) -> dict[str, Any]:
    """Gives the arguments as they were meant. Raises: MemwellError, for a garbled call."""
    if operation.tool_set in ("local", "viewer"):  # programs call these, and mean what they say
        return given
    struct: type[msgspec.Struct] = operation.arguments
    expected = arguments_of(struct)
    result: dict[str, Any] = {}
    for written, value in given.items():
        name = _renamed(operation, written, expected, {*given, *result})
        if argument := expected.get(name):
            _refuse_markup(name, value, expected)
            if isinstance(argument.type, inspect.StrType | inspect.LiteralType):
                value = _as_one(name, value)
            if isinstance(argument.type, inspect.LiteralType) and isinstance(value, str):
                value = lower if (lower := value.strip().lower()) in argument.type.values else value
        result[name] = value
    verbatim = {*operation.verbatim, *operation.needs(result)}
    return {
        name: value
        for name, value in result.items()
        if not (argument := expected.get(name))
        or argument.required
        or not _is_absent(operation, name, argument, value, verbatim, is_typed)
    }


def doubts(asked: msgspec.Struct) -> list[Notice]:
    """Tells an agent of each word that was heeded, though it may have meant nothing by it."""
    return [
        Notice("taken_as_a_word", f"`{name}` was taken as the word {word}. {_LEAVE_OUT}")
        for name, argument in arguments_of(type(asked)).items()
        if not argument.required and name != "query" and _takes_words(name, argument)
        for word in ("none", *FILLERS)
        if getattr(asked, name) in (word, [word])
    ]


def _renamed(
    operation: Operation[Any, Any], name: str, expected: Collection[str], taken: Collection[str]
) -> str:
    """What is not renamed gets a hint. The shim looks for a folder only under `project` itself."""
    meant = None if name in expected else synonyms.meant(name, expected)
    is_safe = meant not in taken and meant != "project" and not operation.is_destructive
    return meant if meant and is_safe else name


def _as_one(name: str, value: Any) -> Any:
    """Gives the text for a list that was sent in its place."""
    takes_several = name in _WITH_COMMAS
    items = lists.written_out(value) if takes_several and isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        return value
    if name == "project" and any(item.strip().startswith(("/", "file:")) for item in items):
        raise invalid(name, "holds a folder in a list", "Give one path, or the projects' names.")
    if not items:
        return None
    return ",".join(items) if takes_several or len(items) == 1 else value


def _is_absent(
    operation: Operation[Any, Any],
    name: str,
    argument: Argument,
    value: Any,
    verbatim: set[str],
    is_typed: bool,
) -> bool:
    """Tells whether a value only fills the place of one that its sender had no use for."""
    fillers: Collection[str] = FILLERS
    if _takes_words(name, argument):
        fillers = () if is_typed else FILLERS if name in _LABELS else (NULL,)
    if isinstance(value, str) and isinstance(argument.type, inspect.ListType):
        value = lists.written_out(value) or value
    if isinstance(value, list):
        is_list = isinstance(argument.type, inspect.ListType) and name not in verbatim
        return is_list and bool(value) and all(v is None or v in fillers for v in value)
    word = value.strip() if isinstance(value, str) and name not in verbatim else value
    if word == "" or (word == "None" and name in _TIMES):  # either clears a memory's time
        return name not in operation.may_be_empty
    if word in fillers or (name == "project" and (word == "." or is_unexpanded(str(word)))):
        return name not in verbatim
    least = getattr(argument.type, "ge", None) or 0
    return least > 0 and word in (0, "0")


def _takes_words(name: str, argument: Argument) -> bool:
    """Tells whether a word such as None is a valid value, which a program may rely on."""
    kind = getattr(argument.type, "item_type", argument.type)
    return isinstance(kind, inspect.StrType | inspect.AnyType) and name not in _OF_FIXED_FORM


def _refuse_markup(name: str, value: Any, expected: Collection[str]) -> None:
    if name in _QUOTATIONS:
        return
    for text in value if isinstance(value, list) else [value]:
        has_markup = isinstance(text, str) and ("<" in text or '":' in text)
        if has_markup and _runs_on(name, text, expected):
            problem = "holds the markup of the tool call, and perhaps the arguments after it"
            hint = "Send each argument separately, without tags. To quote markup, use backticks."
            raise invalid(name, problem, hint)


def _runs_on(name: str, text: str, expected: Collection[str]) -> bool:
    """Tells whether a value goes on past its end, in markup that nothing before it has opened."""
    others = "|".join(other for other in expected if other != name)
    another = rf"""<{_PREFIX}parameter(?: name)?=["']?(?:{others})["']?>"""
    closing = rf"</{_PREFIX}(?:{name}|parameter|arg_value)\"?>"
    call_ends = rf"</{_PREFIX}(?:invoke|function|function_calls|tool_call)>"
    follows = rf"<{_PREFIX}parameter\b|<(?:arg_key|{others})>|{call_ends}"
    markup = rf"{closing}\s*+(?:{follows})|{another}|(?<=[\w.!?])(?:{closing}|{call_ends})\s*+\Z"
    for match in islice(re.finditer(markup, text), _MOST_TAGS_CHECKED):
        before = text[: match.start()]
        if not (before.count("`") % 2 or _CALL_OPENS.search(before) or f"<{name}" in before):
            return True
    # The same slip in JSON: the value's only quote ends it, and another argument follows.
    return bool(re.match(rf'[^"`{{]++",\s*+"(?:{others})":.*\}}\s*\Z', text, re.S))
