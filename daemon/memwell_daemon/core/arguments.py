"""Reads a call's arguments into their Struct, and describes that Struct as a flat JSON schema.

Models often send lists, numbers and objects as strings, so those are accepted too.
"""

import difflib
import json
import math
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import inspect

from memwell.errors import MemwellError, invalid, too_large
from memwell_daemon.core import lists, synonyms

MAX_NESTING = 64
PROSE = msgspec.Meta(extra={"is_prose": True})  # marks a list whose items have commas of their own

S = TypeVar("S", bound=msgspec.Struct)


class Argument(NamedTuple):
    type: inspect.Type
    annotation: Any
    description: str | None
    required: bool
    is_prose: bool


def about(description: str, **bounds: Any) -> msgspec.Meta:
    return msgspec.Meta(description=description, **bounds)


def parse(struct: type[S], given: dict[str, Any]) -> S:
    """Reads a call's arguments into their Struct. Raises: MemwellError."""
    expected = arguments_of(struct)
    values = {}
    for name, value in given.items():
        if name not in expected:
            raise _unknown(name, expected, given)
        if (value := _coerce(name, expected[name], value)) is not None:
            values[name] = value
    for name, argument in expected.items():
        if argument.required and name not in values:
            raise invalid(name, "is required", f"Pass {_form(argument.type)}.")
    return struct(**values)


def parse_json(name: str, text: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        raise invalid(name, f"is not valid JSON ({error})", "Correct the JSON.") from None
    check_value(name, value)
    return value


def check_value(name: str, value: Any, depth: int = 0) -> None:
    """Refuses what JSON parsers let through but cannot be stored."""
    if isinstance(value, str):
        try:
            value.isascii() or value.encode()
        except UnicodeEncodeError:
            problem = "holds a lone surrogate, which is half of a character"
            raise invalid(name, problem, "Send the whole character, or none of it.") from None
    elif isinstance(value, dict | list):
        if depth >= MAX_NESTING:
            raise _too_deep(name)
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            check_value(name, child, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise invalid(name, "holds NaN or infinity", "Use a finite number or a string.")


def schema(struct: type[msgspec.Struct], undescribed: frozenset[str]) -> dict[str, Any]:
    """Describes a Struct as a flat JSON schema."""
    properties = {}
    for name, argument in sorted(arguments_of(struct).items(), key=_prominence):
        properties[name] = _property(argument.type)
        if argument.description and name not in undescribed:
            properties[name]["description"] = argument.description
    required = [name for name, argument in arguments_of(struct).items() if argument.required]
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


@cache
def arguments_of(struct: type[msgspec.Struct]) -> dict[str, Argument]:
    found = {}
    for field in msgspec.structs.fields(struct):
        kind, description, is_prose = inspect.type_info(field.type), None, False
        while isinstance(kind, inspect.UnionType | inspect.Metadata):
            if isinstance(kind, inspect.Metadata):
                description = (kind.extra_json_schema or {}).get("description")
                is_prose = kind.extra == PROSE.extra
                kind = kind.type
            else:
                kind = kind.types[0]  # the other is None
        found[field.name] = Argument(kind, field.type, description, field.required, is_prose)
    return found


def _prominence(named: tuple[str, Argument]) -> bool:
    """What a call is about comes first, even where a base class has declared much else."""
    name, argument = named
    return not (argument.required or name == "query")


def _coerce(name: str, argument: Argument, value: Any) -> Any:
    kind = argument.type
    check_value(name, value)
    if value is None or isinstance(kind, inspect.AnyType):
        return value
    if isinstance(kind, inspect.ListType):
        value = _as_list(value, argument.is_prose, kind.max_length)
        check_value(name, value)
    elif isinstance(kind, inspect.StrType):
        value = str(value) if type(value) in (int, float) else value
    elif value == "":
        return None
    elif isinstance(value, str):
        value = (
            parse_json(name, value) if isinstance(kind, inspect.DictType) else value.strip().lower()
        )
    try:
        converted = msgspec.convert(value, argument.annotation, strict=False)
    except msgspec.ValidationError:
        most = getattr(kind, "max_length", None)
        if most and isinstance(value, str | list) and len(value) > most:
            unit = "characters" if isinstance(value, str) else "items"
            raise too_large(name, f"{most} {unit}", "Send less.") from None
        raise invalid(name, f"must be {_form(kind)}", "Correct it and call again.") from None
    check_value(name, converted if isinstance(converted, float) else None)
    return converted


def _as_list(value: Any, is_prose: bool, most: int | None) -> list[Any]:
    """Of a list that is too long, only enough to refuse it."""
    items: Iterable[Any] = value if isinstance(value, list) else [value]
    if isinstance(value, str):
        split = lists.passages if is_prose else lists.names
        items = split(value) if (written := lists.written_out(value)) is None else written
    items = islice(filter(_has_text, _unwrapped(items)), most and most + 1)
    return [str(item).strip() if type(item) in (str, int, float) else item for item in items]


def _unwrapped(items: Iterable[Any]) -> Iterator[Any]:
    """Opens a list of strings that stands as an item. Any other item, such as [1], stays whole."""
    for item in items:
        inner = lists.written_out(item) if isinstance(item, str) else item
        is_wrapped = isinstance(inner, list) and all(isinstance(each, str) for each in inner)
        yield from inner if inner and is_wrapped else [item]


def _has_text(item: Any) -> bool:
    return not isinstance(item, str) or bool(item.strip())


def _property(kind: inspect.Type) -> dict[str, Any]:
    match kind:
        case inspect.ListType():
            return {"type": "array", "items": _property(kind.item_type)}
        case inspect.LiteralType():
            return {"type": "string", "enum": list(kind.values)}
        case inspect.BoolType():
            return {"type": "boolean"}
        case inspect.IntType():
            return {"type": "integer"}
        case inspect.FloatType():
            return {"type": "number"}
    return {"type": "string"}


def _form(kind: inspect.Type) -> str:
    match kind:
        case inspect.ListType():
            return f"a list, each item {_form(kind.item_type)}"
        case inspect.LiteralType():
            return "one of " + ", ".join(map(str, kind.values))
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType() | inspect.FloatType():
            number = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            return f"{number} from {kind.ge} to {kind.le}" if kind.le is not None else number
        case inspect.DictType():
            return "a JSON object"
        case inspect.StrType(max_length=int(most)):
            return f"text of at most {most} characters"
    return "text"


def _unknown(name: str, expected: dict[str, Argument], given: dict[str, Any]) -> MemwellError:
    name = name[:80].encode(errors="replace").decode()
    close = [meant] if (meant := synonyms.meant(name, expected)) else []
    close += difflib.get_close_matches(name.lower(), expected, n=1, cutoff=0.7)
    close += [known for known in expected if name and known.startswith(name.lower())]
    close += [known for known in expected if expected[known].required and known not in given]
    hint = f"Did you mean `{close[0]}`?" if close else f"Use: {', '.join(expected) or 'none'}."
    return invalid(name, "is not known here", hint)


def _too_deep(name: str) -> MemwellError:
    return too_large(name, f"{MAX_NESTING} levels of nesting", "Flatten the JSON.")
