"""Which clients are installed, and how each stands with Memwell. Nothing here writes."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import files, installation
from memwell_cli.clients.formats.document import Document
from memwell_cli.clients.formats.keys import Uneditable
from memwell_cli.clients.journal import Journal
from memwell_cli.clients.parts import HOOK, SHIM, HookSet, Usual, parts_of
from memwell_cli.clients.permissions import AllowList, Policy, rules_of
from memwell_cli.clients.table import CLIENTS, NAMES, SAFE_TOOLS, Client, locate

REFUSALS = (Uneditable, OSError, UnicodeError)

State = Literal[
    "ok", "missing", "outdated", "broken", "other_home", "unreadable", "off", "untrusted"
]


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
        return entry.is_complete(files.text(entry.path))
    except REFUSALS:
        return False


def findings(home: Home) -> list[Finding]:
    """Checks each part of each installed client."""
    return [
        Finding(client.name, client.title, part.label, part.path, *_state(part, home))
        for client in installed(home)
        for part in parts_of(client)
    ]


def outdated(home: Home) -> list[str]:
    """Names the clients that an earlier version set up, and that lack the newer hooks."""
    return [finding.client for finding in findings(home) if finding.state == "outdated"]


def prompting(clients: Sequence[Client]) -> list[AllowList | Policy]:
    """Lists the permission rules that these clients lack, and that set-up can write."""
    lacking = []
    for rules in (rules for client in clients for rules in rules_of(client)):
        with suppress(*REFUSALS):
            is_allowed = set(rules.allowed()) >= set(SAFE_TOOLS)
            if not is_allowed and not rules.is_complete(files.text(rules.path)):
                lacking.append(rules)
    return lacking


def reason(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"it cannot be used ({error.strerror})"
    return "it is not valid text" if isinstance(error, UnicodeError) else str(error)


def _state(part: Usual, home: Home) -> tuple[State, str]:
    try:
        text = files.text(part.path)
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
    is_outdated = isinstance(part, HookSet) and part.is_outdated(text)
    if is_outdated and _state(parts_of(part.client)[0], home)[0] == "ok":
        return "outdated", "set up by an earlier version, without recall at a tool call"
    if not is_complete:
        return "missing", "some events have no hook" if commands else ""
    with suppress(*REFUSALS):  # a file that cannot be read is a finding of the part that it holds
        return _running(part, text) if isinstance(part, HookSet) else ("ok", "")
    return "ok", ""


def _running(part: HookSet, text: str) -> tuple[State, str]:
    """Tells whether the client runs the hooks that are in place."""
    if (switch := part.hooks.switch) and _settings(switch.file).get(*switch.keys) is switch.off:
        return "off", f"`{'.'.join(switch.keys)}` in {locate(switch.file)} turns all hooks off"
    if (file := part.hooks.trust_file) and (
        skipped := _untrusted_events(part, text, _settings(file))
    ):
        return "untrusted", f"skipped until you trust them: {', '.join(skipped)}"
    return "ok", ""


def _settings(file: str) -> Document:
    return Document(files.text(path := locate(file)), path.suffix)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _untrusted_events(part: HookSet, text: str, settings: Document) -> list[str]:
    """Names the events whose hook was never trusted, has changed since, or is disabled.

    Codex's `/hooks` notes a hash of each hook that the user trusts, under its place in its file.
    """
    document, events = Document(text, part.path.suffix), []
    for event, keys in part.places(text):
        label = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        hook = {"async": False, **document.get(*keys)}
        group = {**document.get(*keys[:3]), "event_name": label, "hooks": [hook]}
        written = json.dumps(group, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = f"sha256:{hashlib.sha256(written.encode(errors='replace')).hexdigest()}"
        folders = part.path.parent, os.path.realpath(part.path.parent)
        notes = [f"{folder}/{part.path.name}:{label}:{keys[2]}:{keys[4]}" for folder in folders]
        if not any(
            settings.get("hooks", "state", note, "trusted_hash") == digest
            and settings.get("hooks", "state", note, "enabled") is not False
            for note in notes
        ):
            events.append(event)
    return events
