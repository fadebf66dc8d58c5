"""What setting up or removing would do to each file, and doing it."""

import difflib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memwell.paths import Home
from memwell_cli import files
from memwell_cli.clients.formats.keys import Uneditable
from memwell_cli.clients.journal import Journal
from memwell_cli.clients.parts import Part, parts_of
from memwell_cli.clients.permissions import rules_of
from memwell_cli.clients.survey import REFUSALS, installed, is_connected, reason
from memwell_cli.clients.table import CLIENTS, NAME, Client
from memwell_cli.files import Saved


@dataclass
class Change:
    """One file. None stands for a file that is not there."""

    parts: list[Part]
    before: bytes | None = None
    after: bytes | None = None
    problem: str | None = None
    backup: Path | None = None

    @property
    def path(self) -> Path:
        return self.parts[0].path

    @property
    def action(self) -> str:
        if self.problem or self.before == self.after:
            return "skip" if self.problem else "none"
        return "create" if self.before is None else "delete" if self.after is None else "edit"

    @property
    def is_due(self) -> bool:
        return self.action not in ("skip", "none")

    def diff(self) -> str:
        """Shows the changed lines, without those around them, which may hold another
        server's keys.
        """
        if not self.is_due:
            return ""
        old, new = (Saved.decode(d or b"").text.splitlines() for d in (self.before, self.after))
        for _ in ("start", "end"):  # difflib is slow on a long file, so it gets only the middle
            old, new = old[::-1], new[::-1]
            while old and new and old[-1] == new[-1]:
                del old[-1], new[-1]
        lines = list(difflib.unified_diff(old, new, n=0))[2:]
        return "\n".join(line for line in lines if not line.startswith("@@"))


class Setup:
    def __init__(
        self,
        home: Home,
        clients: Sequence[Client],
        *,
        remove: bool = False,
        profile: str | None = None,
        in_shim: bool | None = None,
        allow_tools: bool | None = None,  # None leaves the permission rules as they are
    ) -> None:
        self._allows_tools = allow_tools
        self._profile = profile
        self._in_shim = in_shim
        self._home = home
        self._clients = clients
        self._is_removing = remove
        self._journal = Journal(home)

    def plan(self) -> list[Change]:
        """Works out the change to each file, without writing any."""
        by_file: dict[str, list[Part]] = {}
        for client in self._clients:
            usual = parts_of(
                client, everywhere=self._is_removing, profile=self._profile, in_shim=self._in_shim
            )
            has_rules = self._is_removing or self._allows_tools is not None
            parts: list[Part] = [*usual, *(rules_of(client) if has_rules else ())]
            for part in parts:
                by_file.setdefault(os.path.realpath(part.path), []).append(part)
        for shared in self._still_needed() if self._is_removing else ():
            by_file.pop(shared, None)
        present = installed(self._home)  # a shared file is not put down to a client that is absent
        return [
            self._change([part for part in parts if part.client in present] or parts)
            for parts in by_file.values()
        ]

    def apply(self) -> list[Change]:
        """Carries out the plan.

        Each file is read again first: a running client may have written it since the plan.
        """
        changes = []
        for planned in self.plan():
            change = self._change(planned.parts)
            try:
                if change.is_due:
                    self._write(change)
            except OSError as error:
                change.problem = reason(error)
            changes.append(change)
        return changes

    def _still_needed(self) -> list[str]:
        """Instructions that a client shares with another, which stays."""
        staying = [other for other in CLIENTS if other not in self._clients and is_connected(other)]
        parts = [part for client in staying for part in parts_of(client)]
        return [os.path.realpath(part.path) for part in parts if part.label == "instructions"]

    def _change(self, parts: list[Part]) -> Change:
        change = Change(parts)
        try:
            change.before = change.after = files.read(change.path)
            going = [part for part in parts if self._is_going(part)]
            if going and change.before and NAME in Saved.decode(change.before).text:
                change.after = self._undone(Change(going, change.before))
            if coming := [part for part in parts if part not in going]:
                saved = Saved.decode(change.after or b"")
                change.after = saved.encode(self._added(coming, saved.text))
            if change.is_due and not files.is_writable(change.path):
                raise Uneditable("it is read-only")
        except REFUSALS as error:
            change.problem = reason(error)
        return change

    def _is_going(self, part: Part) -> bool:
        return self._is_removing or (part.label == "permissions" and not self._allows_tools)

    def _undone(self, change: Change) -> bytes | None:
        """Some edits cannot be read backwards (`{ }` and `{}` both become `{...}`). So a file in
        which nothing else has changed gets its original's bytes."""
        saved, was = Saved.decode(change.before or b""), self._original(change.path)
        left = _removed(change.parts, saved.text, was)
        if left == saved.text:
            return change.before
        if was is not None and left == _removed(change.parts, self._added(change.parts, was), was):
            return None if self._journal.made(change.path) else saved.encode(was)
        is_own_file = change.path.name.startswith(NAME) and not change.path.is_symlink()
        return None if is_own_file and not left.strip() else saved.encode(left)

    def _original(self, path: Path) -> str | None:
        original = self._journal.original(path)
        return None if original is None else Saved.decode(original).text

    def _added(self, parts: list[Part], text: str) -> str:
        for part in parts:
            text = part.add(text, self._home)
        return text

    def _write(self, change: Change) -> None:
        if change.before is not None:
            change.backup = self._journal.back_up(change.path, change.before)
        is_undone = all(map(self._is_going, change.parts))
        text, was = Saved.decode(change.before or b"").text, self._original(change.path)
        if not is_undone and _removed(change.parts, text, text if was is None else was) == text:
            self._journal.note_original(change.path, change.backup)
        if change.after is None:
            change.path.resolve().unlink()
        else:
            files.replace(change.path, change.after)
        if is_undone:
            self._journal.forget(change.path)


def _removed(parts: list[Part], text: str, original: str | None) -> str:
    for part in parts:
        text = part.remove(text, original)
    return text
