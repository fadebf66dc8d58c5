"""What a check finds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from memwell.errors import MemwellError

FIX = "`memctl doctor --fix`"


@dataclass(frozen=True)
class Finding:
    check: str
    level: Literal["ok", "warning", "problem"]
    message: str
    fix: str = ""
    mend: Callable[[], object] | None = None  # the fix, where it can lose nothing


def failed(check: str, error: MemwellError) -> Finding:
    return Finding(check, "problem", error.message, error.hint)
