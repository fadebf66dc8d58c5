"""A JSON, TOML or YAML text under edit. Each edit is read back, and must mean what was asked."""

from copy import deepcopy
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
        """Makes the containers on the way. An index past a list's end appends to it."""
        if self.get(*keys) == value:
            return
        depth = next((n for n in range(1, len(keys)) if self.get(*keys[:n]) is None), len(keys))
        keys, value = keys[:depth], nest(keys[depth:], value)
        expected = deepcopy(self._data)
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
        expected = deepcopy(self._data)
        del dig(expected, keys[:-1])[keys[-1]]
        self._accept(self._syntax.drop(self.text, keys), expected)

    def _accept(self, text: str, expected: Any) -> None:
        try:
            data = self._load(text)
        except Uneditable:
            data = None
        if data is None or _essence(data) != _essence(expected):
            raise Uneditable("its layout is one that an edit would change the meaning of")
        self.text, self._data = text, data

    def _load(self, text: str) -> dict[str, Any]:
        try:
            data = _unshared(self._syntax.load(text))
        except RecursionError:
            raise Uneditable("it is nested too deeply") from None
        if not isinstance(data, dict):
            raise Uneditable("it does not hold a table of settings")
        return data


def _unshared(data: Any) -> Any:
    """So that an edit which also reaches a YAML alias shows as a difference."""
    if isinstance(data, dict):
        return {key: _unshared(value) for key, value in data.items()}
    return [_unshared(item) for item in data] if isinstance(data, list) else data


def _essence(data: Any) -> Any:
    """A table that loses its last key is absent in TOML, null in YAML and `{}` in JSON."""
    if isinstance(data, dict):
        values = {key: _essence(value) for key, value in data.items()}
        return {key: value for key, value in values.items() if value not in (None, {})}
    if isinstance(data, list):
        return [_essence(item) for item in data]
    return repr(data) if isinstance(data, float) else data  # NaN differs from itself
