"""What Memwell adds to a client: a server entry, hooks, instructions and permission rules.

Each turns a file's text into the text with it or without it. `remove` is also given the text from
before Memwell, if that is known, so that it drops only the empty containers that Memwell made.
"""

import os
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from memwell import hook_call, wire
from memwell.paths import Home
from memwell_cli import installation, remote
from memwell_cli.clients.formats import markdown
from memwell_cli.clients.formats.document import Document
from memwell_cli.clients.formats.keys import Keys, Uneditable
from memwell_cli.clients.permissions import AllowList, Policy
from memwell_cli.clients.table import NAME, Client, Hooks, locate

SHIM = "memwell-shim"
HOOK = "memwell-hook"
NO_PROFILE = "none"
SHIM_CALL = {"type": "mcp_tool", "server": NAME, "tool": wire.HOOK}

INSTRUCTIONS = """\
## Memory

Memwell (the `memwell` MCP server) is a lasting memory that all my agents share.

- Call `recall` at the start of a conversation, unless its brief is already in your context.
- Call `search` before you ask me something that I may have said before.
- Call `remember` when you learn a decision, a preference, a convention or a fix worth keeping.
- Call `checkpoint` before you finish, so that the next session can carry on.
"""


@dataclass(frozen=True)
class Entry:
    label: ClassVar = "entry"
    client: Client
    path: Path
    profile: str | None = None  # None keeps the one that is there

    def add(self, text: str, home: Home) -> str:
        """Adds the server entry to a settings file's text.

        An entry that is there keeps what the user has added to it.
        """
        document, shape = Document(text, self.path.suffix), self.client.shape
        old = document.get(*self._keys)
        if self._is_foreign(old):
            raise Uneditable(f"it has a `{NAME}` entry of your own, which does not run {SHIM}")
        words = self._words(old)
        is_ours = bool(words) and os.path.basename(words[0]) == SHIM
        options = words[1:] if is_ours else list(self.client.arguments)
        if self.profile:
            chosen = [] if self.profile == NO_PROFILE else ["--profile", self.profile]
            options = [*_without("--profile", options), *chosen]
        words = [installation.command(SHIM), *_aimed(options, home)]
        launch: dict[str, Any] = {shape.command: words}
        if shape.arguments:
            launch = {shape.command: words[0], shape.arguments: words[1:]}
        variables = installation.environment()
        if not isinstance(old, dict):
            document.put(self._keys, {**shape.fixed, **launch, shape.environment: variables})
            return document.text
        missing = {key: value for key, value in shape.fixed.items() if key not in old}
        for key, value in (missing | launch).items():
            document.put((*self._keys, key), value)
        for name, value in variables.items():
            document.put((*self._keys, shape.environment, name), value)
        return document.text

    def remove(self, text: str, original: str | None) -> str:
        document = Document(text, self.path.suffix)
        entry = document.get(*self._keys)
        if entry is not None and not self._is_foreign(entry):
            document.drop(self._keys)
            document.prune(self._keys[:1], original)
        return document.text

    def commands(self, text: str) -> list[list[str]]:
        """Returns the command lines that the client would run.

        A server reached by URL has no words.
        """
        entry = Document(text, self.path.suffix).get(*self._keys)
        return [] if entry is None else [self._words(entry)]

    def is_complete(self, text: str) -> bool:
        return bool(self.commands(text))

    @property
    def _keys(self) -> Keys:
        return self.client.shape.section, NAME

    def _words(self, entry: Any) -> list[str]:
        shape = self.client.shape
        if not isinstance(entry, dict) or not (command := entry.get(shape.command)):
            return []
        parts = [command, entry.get(shape.arguments) or []]
        return [str(word) for part in parts for word in (part if type(part) is list else [part])]

    def _is_foreign(self, entry: Any) -> bool:
        """Whether the user reaches Memwell another way: over HTTP, or through ssh or docker."""
        if words := self._words(entry):
            return os.path.basename(words[0]) != SHIM and bool(shutil.which(words[0]))
        return isinstance(entry, dict) and any(key in entry for key in _ADDRESS_KEYS)


_ADDRESS_KEYS = ("url", "uri", "httpUrl", "serverUrl")


@dataclass(frozen=True)
class HookSet:
    label: ClassVar = "hooks"
    client: Client
    path: Path
    hooks: Hooks
    in_shim: bool | None = None  # None keeps each hook in the form that it has

    def add(self, text: str, home: Home) -> str:
        document = Document(text, self.path.suffix)
        for key, value in self.hooks.required.items():
            if document.get(key) is None:
                document.put((key,), value)
        # A new hook goes where the others do, which may be another machine.
        usual = next((words[2:] for words in self.commands(text)), [])
        for event in self.hooks.events:
            if not any(self._ours(document, event)):
                hook = self._new(event, self._line(event, usual, home))
                document.put(("hooks", event, len(_items(document, "hooks", event))), hook)
            for keys, words in list(self._ours(document, event)):
                in_shim = not words if self.in_shim is None else self.in_shim
                line = self._line(event, words[2:] if words else usual, home)
                if in_shim and event in self.hooks.shim_events:
                    call = {"input": hook_call.INPUT, self.hooks.timeout_key: self.hooks.timeout}
                    document.put(keys, SHIM_CALL | call)
                elif words:
                    document.put((*keys, self.hooks.command_key), line)
                else:
                    document.put(keys, self._command(line))
        return document.text

    def remove(self, text: str, original: str | None) -> str:
        document = Document(text, self.path.suffix)
        events = document.get("hooks")
        for event in events if isinstance(events, dict) else ():
            for keys, _ in reversed(list(self._ours(document, event))):
                is_alone = len(document.get(*keys[:-1])) == 1
                document.drop(keys[:3] if is_alone else keys)
                document.prune(keys[:2], original)
        return document.text

    def commands(self, text: str) -> list[list[str]]:
        document = Document(text, self.path.suffix)
        return [words for event in self.hooks.events for _, words in self._ours(document, event)]

    def is_complete(self, text: str) -> bool:
        return {event for event, _ in self.places(text)} == set(self.hooks.events)

    def is_outdated(self, text: str) -> bool:
        """Tells whether it has just the first release's hooks, and there are more now."""
        hooked = {event for event, _ in self.places(text)}
        return bool(self.hooks.later_events) and hooked == set(self.hooks.first_events)

    def places(self, text: str) -> list[tuple[str, Keys]]:
        """Lists Memwell's hooks, each as its event and the keys that lead to it."""
        document = Document(text, self.path.suffix)
        return [(e, keys) for e in self.hooks.events for keys, _ in self._ours(document, e)]

    def _line(self, event: str, options: list[str], home: Home) -> str:
        if self.hooks.is_event_passed:
            options = ["--event", event, *_without("--event", options)]
        return shlex.join([installation.command(HOOK), self.client.name, *_aimed(options, home)])

    def _command(self, line: str) -> dict[str, Any]:
        hooks = self.hooks
        return {**hooks.fixed, hooks.command_key: line, hooks.timeout_key: hooks.timeout}

    def _new(self, event: str, line: str) -> dict[str, Any]:
        hooks, hook = self.hooks, self._command(line)
        matching = {"matcher": matcher} if (matcher := hooks.later_events.get(event)) else {}
        return {**matching, "hooks": [hook]} if hooks.is_grouped else hook

    def _ours(self, document: Document, event: str) -> Iterator[tuple[Keys, list[str]]]:
        """Finds Memwell's hooks, each with its command's words. A call to the shim has none."""
        hooks = _items(document, "hooks", event)
        if self.hooks.is_grouped:
            hooks = [hook for group in hooks for hook in _items(document, *group, "hooks")]
        for keys in hooks:
            if document.get(*keys, "tool") == wire.HOOK:
                yield keys, []
            try:
                words = shlex.split(str(document.get(*keys, self.hooks.command_key)))
            except ValueError:
                continue
            if words and os.path.basename(words[0]) == HOOK:
                yield keys, words


@dataclass(frozen=True)
class Instructions:
    label: ClassVar = "instructions"
    client: Client
    path: Path

    def add(self, text: str, home: Home) -> str:
        return markdown.put(text or self.client.front_matter, INSTRUCTIONS)

    def remove(self, text: str, original: str | None) -> str:
        left = markdown.drop(text)
        return "" if left != text and left == self.client.front_matter else left

    def commands(self, text: str) -> list[list[str]]:
        return []

    def is_complete(self, text: str) -> bool:
        return markdown.has_block(text)


Usual = Entry | HookSet | Instructions
Part = Usual | AllowList | Policy


def parts_of(
    client: Client,
    *,
    everywhere: bool = False,
    profile: str | None = None,
    in_shim: bool | None = None,
) -> list[Usual]:
    """Lists a client's parts in the files that it reads now, or `everywhere` one may
    have been put. Permission rules need a consent of their own, and are not among them.
    """

    def files(choices: tuple[str, ...]) -> list[Path]:
        paths = [locate(choice) for choice in choices]
        if everywhere:
            return list(dict.fromkeys(paths))
        return [path for path in paths if os.path.exists(path)][:1] or paths[-1:]

    parts: list[Usual] = [Entry(client, path, profile) for path in files(client.settings)]
    if client.hooks:
        parts.append(HookSet(client, locate(client.hooks.file), client.hooks, in_shim))
    return parts + [Instructions(client, path) for path in files(client.instructions)]


def _items(document: Document, *keys: str | int) -> list[Keys]:
    found = document.get(*keys)
    return [(*keys, index) for index in range(len(found))] if isinstance(found, list) else []


def _aimed(options: list[str], home: Home) -> list[str]:
    """At this home, and at the URL if one is given. Without one, an earlier URL stays."""
    if elsewhere := remote.arguments(home):
        options = _without("--url", _without("--token-file", options))
        options = [word for word in options if word != "--allow-http"]
    return [*_without("--home", options), *elsewhere, *installation.home_arguments(home)]


def _without(option: str, words: list[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if option not in (before, word.partition("=")[0])
    ]
