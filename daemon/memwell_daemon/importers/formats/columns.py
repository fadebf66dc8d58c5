"""The names that other programs and people give to a memory's fields."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from memwell.errors import MemwellError
from memwell_daemon.importers.readers.json_records import identifier
from memwell_daemon.memories.arguments import Remember
from memwell_daemon.text.times import now_ms, parse_ms

# Other names for `remember`'s arguments, the surest first.
_ALIASES = {
    "content": "memory text note notes body observation fact message description",
    "title": "name subject",
    "kind": "type category memory_type",
    "tags": "tag labels keywords categories",
    "observed_at": "date created_at created timestamp time datetime date_created observed",
    "expires_at": "expires expiry",
    "sources": "source url",
    "files": "file",
}
OWN = set(Remember.__struct_fields__) - {"supersedes", "expected_revision", "session", "window"}

# When a text was last changed says more than when it was begun.
_DATES = """modified updated updated_at last_updated last_modified date_modified lastmod
    date created created_at date_created creation_date published pub_date timestamp"""


def arguments_named(headings: Sequence[str]) -> list[str | None]:
    """Gives the argument of `remember` that each heading stands for, if any."""
    names = [plain(heading) for heading in headings]
    arguments = [name if name in OWN else None for name in names]
    for argument, aliases in _ALIASES.items():
        alias = next((alias for alias in aliases.split() if alias in names), None)
        if alias and argument not in arguments:
            arguments[names.index(alias)] = argument
    return arguments


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """Gives a heading one spelling.

    Observed At, observedAt, OBSERVED-AT and `Observed at (UTC)` are one heading.
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", heading[:100])
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def plainly_named(fields: Mapping[str, object]) -> dict[str, object]:
    return {plain(str(name)): value for name, value in fields.items()}


def written_at(fields: Mapping[str, object]) -> int | None:
    """Gives the time that front matter or a record states for its text, in milliseconds.

    A template's placeholder, a date that can be read in two ways and one to come state none.
    """
    named = plainly_named(fields)
    for name in _DATES.split():
        with suppress(MemwellError):
            at = parse_ms(name, identifier(named.get(name)).strip("\"' "))
            if at and 0 < at <= now_ms() and not str(named[name]).isalpha():
                return at
    return None
