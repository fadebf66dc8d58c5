"""Where rule files lie, and which clients load each of them without being told."""

import os
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from subprocess import TimeoutExpired

from memwell_daemon.code import folders, git
from memwell_daemon.code.tree import SKIPPED
from memwell_daemon.core.caller import Place
from memwell_daemon.importers.transcripts.locations import User
from memwell_daemon.store.note_files import NoteFile
from memwell_daemon.text.redaction import redact

MOST_FILES = 500  # in one folder of rules, and among a repository's nested files
NAME_CHARACTERS = 80
SUFFIXES = (".md", ".mdc", ".txt")
MEMORY_BANK = "memory-bank/"

# Inside a project. A name that ends with a slash is a folder of rules.
_OF_PROJECT = {
    ".claude/CLAUDE.md": "claude-code",
    ".claude/rules/": "claude-code vscode",
    "AGENTS.md": "codex cursor copilot vscode windsurf cline opencode roo kilo",
    "AGENTS.override.md": "codex",
    "CLAUDE.md": "claude-code copilot vscode",
    "CLAUDE.local.md": "claude-code",
    "GEMINI.md": "gemini antigravity copilot",
    ".cursorrules": "cursor cline",
    ".cursor/rules/": "cursor cline",
    ".clinerules": "cline",
    ".clinerules/": "cline",
    MEMORY_BANK: "cline",
    ".windsurfrules": "windsurf cline",
    ".windsurf/rules/": "windsurf",
    ".devin/rules/": "windsurf",
    ".github/copilot-instructions.md": "copilot vscode",
    ".github/instructions/": "copilot vscode",
}
_OF_MEMORY_BANK = ("projectbrief.md", "projectBrief.md", "activeContext.md", "productContext.md")
_NESTED = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".cursor/rules/*.mdc")
# For every project: the variable that moves a client's folder, that folder, and a name in it.
_OF_USER = {
    ("CLAUDE_CONFIG_DIR", ".claude", "CLAUDE.md"): "claude-code",
    ("CLAUDE_CONFIG_DIR", ".claude", "rules/"): "claude-code",
    ("CODEX_HOME", ".codex", "AGENTS.md"): "codex",
    ("CODEX_HOME", ".codex", "AGENTS.override.md"): "codex",
    ("GEMINI_CLI_HOME", "", ".gemini/GEMINI.md"): "gemini antigravity",
    ("COPILOT_HOME", ".copilot", "copilot-instructions.md"): "copilot",
    ("COPILOT_HOME", ".copilot", "instructions/"): "copilot vscode",
    ("XDG_CONFIG_HOME", ".config", "opencode/AGENTS.md"): "opencode",
    ("XDG_CONFIG_HOME", ".config", "devin/AGENTS.md"): "windsurf",
    ("", ".codeium", "windsurf/memories/global_rules.md"): "windsurf",
    ("", "Documents", "Cline/Rules/"): "cline",
}
_UNPLAIN = re.compile(r"[^\w ./~@+-]")


def base_of(path: Path) -> Path | None:
    """Gives the folder that a project's rule file speaks for, or None if it is no such file."""
    return found[0] if (found := _match(path)) else None


def is_folder_of_rules(folder: Path) -> bool:
    return base_of(folder / "rule.md") is not None


def in_project(path: Path, place: Place | None) -> NoteFile:
    """Describes a file of the checkout at `place`, or one that lies in no repository."""
    base, clients = _match(path) or (path.parent, "")
    root = Path(place.root) if place and path.is_relative_to(place.root) else base
    name = str(path.relative_to(root))
    if place and place.root != place.main_root and os.path.isfile(root / ".git"):
        name += f" in the worktree {root.name}"
    return described(path, name, clients, str(root), place.git_dir if place else None)


def described(
    path: Path, name: str, clients: str, checkout: str | None = None, repository: str | None = None
) -> NoteFile:
    """Describes a note file, under a name that is safe to show.

    A stranger may have chosen the name, which must not pass for another mark in a reply.
    """
    plain = _UNPLAIN.sub("_", redact(name)[0])[-NAME_CHARACTERS:]
    return NoteFile(str(path), plain, f" {clients} ", checkout, repository)


def of_checkout(place: Place, nested: list[str]) -> Iterator[NoteFile]:
    """Lists a checkout's rule files."""
    root = Path(place.root)
    for name in dict.fromkeys([*_OF_PROJECT, *nested]):
        if not os.path.exists(f"{root}/{name}") or not folders.relative(root, name):
            continue
        for path in _files(root, name):
            if is_own_text(root, path) and _match(path):
                yield in_project(path, place)


def is_own_text(root: Path, path: Path) -> bool:
    """Tells whether a path leads to a text of the checkout. A stranger's link may lead anywhere."""
    target = folders.relative(root, str(path))
    return bool(target and (target.endswith(SUFFIXES) or _match(root / target)))


def nested_in(place: Place) -> list[str]:
    """Asks git for the rule files below a repository's root that it does not ignore."""
    if not place.git_dir:
        return []
    patterns = (f":(glob)*/**/{name}" for name in _NESTED)
    try:
        names = git.entries(Path(place.root), "ls-files", "-zco", "--exclude-standard", *patterns)
    except (OSError, TimeoutExpired):
        return []
    return [name for name in names if SKIPPED.isdisjoint(name.split("/"))][:MOST_FILES]


def of_user(user: User) -> Iterator[NoteFile]:
    """Lists the user's own rule files, which may be links into a folder of dotfiles."""
    for (variable, default, name), clients in _OF_USER.items():
        # macOS asks the user before any program looks into Documents.
        if clients == "cline" and sys.platform == "darwin" and not (user.home / ".cline").exists():
            continue
        for path in _files(user.folder(variable, default), name):
            own = path.relative_to(user.home) if path.is_relative_to(user.home) else None
            yield described(path, f"~/{own}" if own else str(path), clients)


def texts_in(folder: Path) -> list[Path]:
    """Lists the texts in a folder and below it."""
    found = (
        Path(parent, name)
        for parent, _, names in islice(os.walk(folder), MOST_FILES)
        for name in names
        if name.endswith(SUFFIXES) and not name.startswith(".")
    )
    return sorted(filter(_is_file, islice(found, MOST_FILES)))


def _files(folder: Path, name: str) -> list[Path]:
    if name.endswith("/"):
        return texts_in(folder / name)
    return [folder / name] if _is_file(folder / name) else []


def _is_file(path: Path) -> bool:
    """A name that is not UTF-8 could not be stored."""
    return os.path.isfile(path) and str(path).isprintable()


def _match(path: Path) -> tuple[Path, str] | None:
    for name, clients in _OF_PROJECT.items():
        if name.endswith("/"):
            base, found, _ = str(path).rpartition(f"/{name}")
            banked = (os.path.isfile(f"{base}/{name}{file}") for file in _OF_MEMORY_BANK)
            if found and path.suffix in SUFFIXES and (name != MEMORY_BANK or any(banked)):
                return Path(base or "/"), clients
        elif str(path).endswith(f"/{name}"):
            return Path(str(path).removesuffix(name)), clients
    return None
