"""What every format is read into."""

from typing import Any, NamedTuple

import msgspec


class Row(NamedTuple):
    line: int
    identity: str  # the same whenever this item is imported, so that it is stored once
    arguments: dict[str, Any]  # `remember`'s


class Rejected(msgspec.Struct):
    line: int
    message: str
