"""A JSON, TOML or YAML text under edit. Each edit is read back, and must mean what was asked."""

from copy import copy
from typing import Any, Protocol

from memwell_cli.clients.formats import jsonc, toml, yaml
from memwell_cli.clients.formats.keys import Keys, Uneditable, dig, nest


class Syntax(Protocol):
    def load(self, text: str) -> Any: ...

    def put(self, text: str, keys: Keys, value: Any) -> str:
        """Adds or replaces the last key. The rest lead to a container that is there."""

    def drop(self, text: str, keys: Keys) -> str: ...


SYNTAXES: dict[str, Syntax] = {".toml": toml, ".yaml": yaml, ".yml": yaml}


class Document:
    def __init__(self, text: str, suffix: str) -> None:
        """Raises: Uneditable, as every method does."""
        self.text = text
        self._syntax = SYNTAXES.get(suffix, jsonc)
        self._data = self._load(text)

    def get(self, *keys: str | int) -> Any:
        return dig(self._data, keys)

    def put(self, keys: Keys, value: Any) -> None:
        """Sets a value.

        Makes the containers on the way. An index past a list's end appends to it.
        """
        if self.get(*keys) == value:
            return
        depth = next((n for n in range(1, len(keys)) if self.get(*keys[:n]) is None), len(keys))
        keys, value = keys[:depth], nest(keys[depth:], value)
        expected = _copied_along(self._data, keys[:-1])
        parent, last = dig(expected, keys[:-1]), keys[-1]
        container: type[Any] = list if isinstance(last, int) else dict
        if not isinstance(parent, container):
            shape = "a list" if isinstance(last, int) else "a table of names"
            raise Uneditable(f"`{'.'.join(map(str, keys[:-1]))}` is not {shape}")
        if last == len(parent):
            parent.append(None)
        parent[last] = value
        self._accept(self._syntax.put(self.text, keys, value), expected)

    def drop(self, keys: Keys) -> None:
        expected = _copied_along(self._data, keys[:-1])
        del dig(expected, keys[:-1])[keys[-1]]
        self._accept(self._syntax.drop(self.text, keys), expected)

    def prune(self, keys: Keys, original: str | None) -> None:
        """Drops the empty containers on the way to `keys` that the `original` text lacks."""
        while keys and original is not None and self.get(*keys) in ({}, []):
            if dig(self._load(original), keys) is not None:
                return
            self.drop(keys)
            keys = keys[:-1]

    def _accept(self, text: str, expected: Any) -> None:
        try:
            data = self._load(text)
            is_as_asked = _means_the_same(data, expected)
        except (Uneditable, RecursionError):
            is_as_asked = False
        if not is_as_asked:
            raise Uneditable("its layout is one that an edit would change the meaning of")
        self.text, self._data = text, data

    def _load(self, text: str) -> dict[str, Any]:
        try:
            data = self._syntax.load(text)
        except RecursionError:
            raise Uneditable("it is nested too deeply") from None
        if not isinstance(data, dict):
            raise Uneditable("it does not hold a table of settings")
        return data


def _copied_along(data: Any, keys: Keys) -> Any:
    """A YAML alias keeps the old value, so an edit that also reaches one shows as a difference."""
    copied = copy(data)
    if keys:
        copied[keys[0]] = _copied_along(data[keys[0]], keys[1:])
    return copied


def _means_the_same(one: Any, other: Any) -> bool:
    """A table that loses its last key is absent in TOML, null in YAML and `{}` in JSON."""
    if one == other:
        return True
    if isinstance(one, dict | None) and isinstance(other, dict | None):
        one, other = one or {}, other or {}
        return all(_means_the_same(one.get(key), other.get(key)) for key in {*one, *other})
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_means_the_same, one, other))
    return repr(one) == repr(other)  # NaN differs from itself
