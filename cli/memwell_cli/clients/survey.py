"""Which clients are installed, and how each stands with Memwell. Nothing here writes."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import files, installation
from memwell_cli.clients.formats.keys import Uneditable
from memwell_cli.clients.journal import Journal
from memwell_cli.clients.parts import HOOK, SHIM, Part, parts_of
from memwell_cli.clients.table import CLIENTS, NAMES, Client, locate

REFUSALS = (Uneditable, OSError, UnicodeError)

State = Literal["ok", "missing", "broken", "other_home", "unreadable"]


@dataclass(frozen=True)
class Finding:
    client: str
    title: str
    part: str  # entry, hooks or instructions
    path: Path
    state: State
    detail: str = ""


def installed(home: Home) -> list[Client]:
    """Lists the installed clients.

    A folder that Memwell made for one client is no sign of another.
    """
    journal = Journal(home)

    def shows(sign: str) -> bool:
        if not sign.startswith(("~", "{")):
            return bool(shutil.which(sign))
        return os.path.exists(locate(sign)) and not journal.made(locate(sign))

    def was_set_up(client: Client) -> bool:
        settings = parts_of(client)[0].path
        return (journal.knows(settings) and os.path.exists(settings)) or is_connected(client)

    return [client for client in CLIENTS if any(map(shows, client.signs)) or was_set_up(client)]


def named(names: list[str], home: Home) -> list[Client]:
    """Finds clients by name or title, whether or not they are installed."""
    present, chosen = installed(home), []
    for name in names:
        spellings = {_plain(text): row.name for row in CLIENTS for text in (row.name, row.title)}
        rows = [row for row in CLIENTS if row.name == spellings.get(_plain(name))]
        if not rows:
            message = f"There is no client called `{name}`."
            raise MemwellError("invalid_argument", message, f"Use: {', '.join(NAMES)}.", "client")
        chosen += [row for row in rows if row in present] or rows[:1]
    return [row for row in CLIENTS if row in chosen]


def is_connected(client: Client) -> bool:
    try:
        entry = parts_of(client)[0]
        return entry.is_complete(_text(entry))
    except REFUSALS:
        return False


def findings(home: Home) -> list[Finding]:
    """Checks each part of each installed client."""
    return [
        Finding(client.name, client.title, part.label, part.path, *_state(part, home))
        for client in installed(home)
        for part in parts_of(client)
    ]


def reason(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"it cannot be used ({error.strerror})"
    return "it is not valid text" if isinstance(error, UnicodeError) else str(error)


def _state(part: Part, home: Home) -> tuple[State, str]:
    try:
        text = _text(part)
        commands, is_complete = part.commands(text), part.is_complete(text)
    except REFUSALS as error:
        return "unreadable", reason(error)
    for words in filter(None, commands):
        if not shutil.which(os.path.expandvars(os.path.expanduser(words[0]))):
            return "broken", f"it runs {words[0]}, which is not there"
        used = installation.home_in(words)
        is_same = (
            Home(used).folder == home.folder if used else not installation.home_arguments(home)
        )
        if os.path.basename(words[0]) in (SHIM, HOOK) and not is_same:
            return "other_home", f"it uses {used or 'the default home'}"
    if not is_complete:
        return "missing", "some events have no hook" if commands else ""
    return "ok", ""


def _text(part: Part) -> str:
    return files.Saved.decode(files.read(part.path) or b"").text


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
