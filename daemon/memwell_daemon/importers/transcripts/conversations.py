"""A conversation as rows: each turn, in chunks if it is long, with the statements that it holds."""

import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

from memwell_daemon.core.caller import Place
from memwell_daemon.importers.rows import Row, Skipped
from memwell_daemon.importers.transcripts import Turn
from memwell_daemon.projects import locations
from memwell_daemon.text import budget, distil, kinds
from memwell_daemon.text.redaction import redact

CHUNK_CHARACTERS = 8000
CHATTER = "a turn with nothing to keep"

_COLOURS = re.compile(r"\x1b\[[\d;]*m")  # in what was pasted from a terminal
_CUT_MARK = re.compile(r"(?<=…)\[\+\d+ chars\]")  # `remember` refuses a text that ends in one


def cleaned(text: str) -> tuple[str, list[str]]:
    """Removes secrets, invisible characters and what Memwell injected, before any cut is made."""
    text, secrets = redact(budget.visible(_COLOURS.sub("", text)))
    return _CUT_MARK.sub("", distil.strip_injected(text)).strip(), secrets


def rows_of(
    turn: Turn, secrets: list[str], project: str | None, before: distil.Before
) -> Iterator[Row | Skipped]:
    """Turns a cleaned turn into rows. Without a `project`, it goes to that of its folder."""
    if distil.is_chatter(turn.text):
        yield Skipped(0, CHATTER)
        return
    conversation = turn.conversation
    author = {"author": conversation.client or None}
    as_turn = {
        "thread": f"{conversation.client or 'capture'}:{redact(conversation.id)[0][:200]}",
        "speaker": turn.role,
    }
    parts = list(chunks(turn.text))
    distilled = distil.distil(turn.text, turn.role, before)
    found = distilled.kept
    previous = None
    for number, chunk in enumerate(parts):
        own = [item for item in found if item.text[:30] in chunk or number == len(parts) - 1]
        found = [item for item in found if item not in own]
        identity = identity_of(turn, number)
        yield row_at(turn, identity, {"content": chunk, **as_turn}, project)._replace(
            secrets=() if number else secrets,
            follows=previous,
            statements=[each | author for each in statements(own, turn.role, turn.at)],
            quoted=distilled.quoted,
            ignored=0 if number else distilled.ignored,
        )
        previous = identity


def identity_of(turn: Turn, chunk: int = 0) -> str:
    return f"{turn.conversation.client}/{turn.id}/{chunk}"


def row_at(turn: Turn, identity: str, arguments: dict[str, Any], project: str | None) -> Row:
    """Makes a row with a turn's time, folder, branch and client."""
    conversation = turn.conversation
    where = None if project else _known_place(conversation.folder)
    setting = {
        "project": where and where.root,
        "observed_at": turn.at and turn.at.isoformat(),
        "metadata": {"conversation": conversation.title} if conversation.title else None,
        "author": conversation.client or None,
    }
    branch = conversation.branch and redact(conversation.branch)[0]
    return Row(0, identity, arguments | setting, branch=branch, place=where)


def statements(
    items: Iterable[distil.Item], role: distil.Role, at: datetime | None = None
) -> Iterator[dict[str, Any]]:
    """Yields a turn's statements as `remember`'s arguments.

    A bug or a todo that was said too long ago is left out, since it is hardly open still.
    """
    for item in items:
        arguments = {"content": item.text, "kind": item.kind, "observed_at": at and at.isoformat()}
        if role == "user":
            arguments["origin"] = "user"
        lifetime = kinds.default_lifetime(item.kind)
        if not (at and lifetime and datetime.now(UTC) - at >= lifetime):
            yield arguments


def place_of(folder: str | None) -> Place | None:
    """Describes a folder as `locations.place_at` does, though it may be gone or elsewhere."""
    if not folder or os.path.isdir(folder):
        return locations.place_at(folder) if folder else None
    if not folder.startswith("/"):
        return Place("/" + PureWindowsPath(folder).as_posix())
    existing = next(parent for parent in Path(folder).parents if os.path.isdir(parent))
    around = locations.place_at(existing)
    return around if around and around.git_dir else Place(folder)


_known_place = lru_cache(maxsize=256)(place_of)


def chunks(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > CHUNK_CHARACTERS:
        least, most = start + CHUNK_CHARACTERS // 2, start + CHUNK_CHARACTERS
        ends = (text.rfind(gap, least, most) + 1 for gap in ("\n\n", "\n", ". ", " "))
        stop = next(filter(None, ends), most)
        if text[start:stop].strip():
            yield text[start:stop]
        start = stop
    yield text[start:]
