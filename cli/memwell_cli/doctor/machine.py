"""The checks that need no daemon: files, disk, service and clients."""

import os
import shutil
import stat
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

from memwell.paths import Home
from memwell_cli import files
from memwell_cli.clients import survey
from memwell_cli.clients.changes import Setup
from memwell_cli.clients.permissions import rules_of
from memwell_cli.clients.table import CLIENTS, SAFE_TOOLS, Client
from memwell_cli.doctor.findings import FIX, Finding
from memwell_cli.service import control

LEAST_FREE = 100 * 10**6
OTHERS = stat.S_IRWXG | stat.S_IRWXO

_FOLDERS = ("backups", "exports", "indexes", "logs", "spool", "setup")
_PRIVATE = ("memory.db*", "*.lock", "logs/*", *_FOLDERS)


def permissions(home: Home) -> Finding:
    wanted: dict[Path, int] = {}
    inside = [path for pattern in _PRIVATE for path in home.folder.glob(pattern)]
    for path in dict.fromkeys([home.folder, home.socket.parent, home.socket, *inside]):
        with suppress(OSError):
            found = path.lstat()
            if found.st_uid != os.getuid():
                fix = "Give it back with chown, and do not run Memwell with sudo."
                return Finding("permissions", "problem", f"{path} is another user's.", fix)
            mode = 0o700 if stat.S_ISDIR(found.st_mode) else 0o600
            if not path.is_symlink() and (found.st_mode & OTHERS or found.st_mode & mode != mode):
                wanted[path] = mode
    if not wanted:
        return Finding("permissions", "ok", f"{home.folder} is yours alone.")
    listed = ", ".join(path.name for path in wanted)
    fix = f"{FIX} sets folders to 0700 and files to 0600."
    message = f"Open to other users, or closed to you: {listed}."
    return Finding("permissions", "problem", message, fix, partial(_set_modes, wanted))


def disk(home: Home) -> Finding:
    existing = next(path for path in (home.folder, *home.folder.parents) if os.path.exists(path))
    free = shutil.disk_usage(existing).free
    size = os.path.getsize(home.database) if os.path.exists(home.database) else 0
    message, fix = f"{free / 10**9:,.1f} GB is free", "Free some space, or delete old backups."
    if free < LEAST_FREE:
        return Finding("disk", "problem", f"{message}, so writes may fail.", fix)
    if free < LEAST_FREE + 2 * size:
        return Finding("disk", "warning", f"{message}, which is little for a backup.", fix)
    return Finding("disk", "ok", f"{message}.")


def service(home: Home) -> Finding:
    status = control.status(home)
    is_anothers = status.home and Path(status.home) != home.folder
    if status.problems and not is_anothers:
        message = f"It is not in order: {'; '.join(status.problems)}."
        fix = "Run `memctl service install`, or `memctl service uninstall` to do without."
        return Finding("service", "problem", message, fix)
    if not status.installed or is_anothers:
        return Finding("service", "ok", "None serves this home; the daemon starts on demand.")
    return Finding("service", "ok", f"It is {status.state}, under {status.manager}.")


def clients(home: Home) -> list[Finding]:
    parts = defaultdict(list)
    for part in survey.findings(home):
        parts[part.title].append(part)
    found = [finding for title in parts for finding in _of_client(home, title, parts[title])]
    return found or [Finding("clients", "ok", "None that Memwell knows is installed.")]


def _of_client(home: Home, title: str, parts: list[survey.Finding]) -> list[Finding]:
    name = parts[0].client
    setup = f"Run `memctl setup --client {name}`."
    if all(part.state == "missing" for part in parts):
        return [Finding(title, "warning", "It is not set up.", setup)]
    found = []
    for part in (part for part in parts if part.state != "ok"):
        message = f"{part.part.capitalize()} in {part.path}: {part.detail or 'missing'}."
        if part.state == "broken":
            mend = Setup(home, survey.named([name], home)).apply
            found.append(Finding(title, "problem", message, f"{FIX} sets it up again.", mend))
        elif part.state == "unreadable":
            found.append(Finding(title, "problem", message, "Correct that file."))
        else:  # the user may have meant it so
            fixes = {"untrusted": "Start Codex, and type /hooks.", "off": "Change that setting."}
            found.append(Finding(title, "warning", message, fixes.get(part.state, setup)))
    tools = _tools(next(client for client in CLIENTS if client.title == title))
    if tools.level != "ok":
        return [*found, tools]
    message = f"In place: {', '.join(part.part for part in parts)}. {tools.message}"
    return found or [Finding(title, "ok", message.strip())]


def _tools(client: Client) -> Finding:
    """Tells which tools the client may call without asking."""
    if not (rules := rules_of(client)):
        return Finding(client.title, "ok", client.permissions_note)
    try:
        allowed = rules[0].allowed()
    except survey.REFUSALS as error:
        message = f"Its permission rules are unknown, because of a file: {survey.reason(error)}."
        return Finding(client.title, "warning", message, f"Check {rules[0].path.parent}.")
    if asking := [tool for tool in SAFE_TOOLS if tool not in allowed]:
        which = "Memwell's tools" if len(asking) == len(SAFE_TOOLS) else ", ".join(asking)
        message = f"It may not call {which} without asking, so a headless run cannot."
        fix = f"Run `memctl setup --client {client.name} --allow-tools`."
        if rules[0].is_complete(files.text(rules[0].path)):
            fix = "A rule of your own outranks Memwell's."
        return Finding(client.title, "warning", message, fix)
    forget = "`forget` too" if "forget" in allowed else "all but `forget`"
    return Finding(client.title, "ok", f"Tools run without prompts, {forget}.")


def _set_modes(wanted: dict[Path, int]) -> None:
    for path, mode in wanted.items():
        path.chmod(mode)
