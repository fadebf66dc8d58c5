"""What `link`, `forget`, `fact` and `feedback` ask of their arguments alike."""

import re
from typing import Annotated

import msgspec

from memwell.errors import invalid
from memwell_daemon.core.arguments import about
from memwell_daemon.core.records import Notice
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.terms import normalise, split_humps
from memwell_daemon.text.times import iso, now_ms, parse_ms

Confidence = Annotated[float, msgspec.Meta(ge=0, le=1)]
SeenRevision = Annotated[int, about("Fail unless still at this revision", ge=1, le=2**31)]

_RELATION = re.compile(r"[^\W\d_]\w{0,63}")


def relation(field: str, written: str) -> str:
    """Spells a relation: "Depends on", `depends-on` and `dependsOn` are all `depends_on`."""
    name = "_".join(re.split(r"[\s_-]+", split_humps(normalise(written)).strip())).casefold()
    if not _RELATION.fullmatch(name) or redact(written)[1]:
        raise invalid(field, "must be a few words, of at most 64 letters", "Try `depends_on`.")
    return name


def text(written: str | None, warnings: list[Notice]) -> str | None:
    """Gives the text on one line, and without secrets."""
    kept, secrets = redact(written or "")
    if secrets:
        message = f"Left out before storing: {', '.join(sorted(set(secrets)))}."
        warnings.append(Notice("redacted", message))
    return one_line(kept) or None


def validity(valid_from: str | None, valid_to: str | None) -> tuple[int | None, int | None]:
    start, stop = parse_ms("valid_from", valid_from), parse_ms("valid_to", valid_to)
    if start is not None and stop is not None and stop <= start:
        raise invalid("valid_to", "is not after `valid_from`", "Correct one of them.")
    return start, stop


def ending(valid_to: str | None, valid_from: int | None) -> int:
    """Gives the time at which something ends. What ends before it has begun was never true."""
    stop = parse_ms("valid_to", valid_to)
    if stop is None:
        return now_ms() if valid_from is None else max(now_ms(), valid_from)
    if valid_from is not None and stop < valid_from:
        raise invalid("valid_to", f"is before its start, {iso(valid_from)}", "Give a later time.")
    return stop
