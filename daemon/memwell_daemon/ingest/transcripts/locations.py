"""Where the coding agents keep their transcripts."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from memwell_daemon.ingest.lines import DamagedFile
from memwell_daemon.ingest.transcripts import codex
from memwell_daemon.ingest.transcripts.records import Record, json_lines, stem


def find_transcripts(home: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    """The transcripts of the user's own sessions, without those of subagents."""

    def setting(name: str, default: Path) -> Path:
        value = environ.get(name, "")
        if value == "~" or value.startswith("~/"):
            return home / value[2:]
        return Path(value) if value else default

    yield from _claude_code(setting("CLAUDE_CONFIG_DIR", home / ".claude"))
    yield from _codex(setting("CODEX_HOME", home / ".codex"))
    yield from _gemini(setting("GEMINI_CLI_HOME", home) / ".gemini")
    yield from _cursor(home / ".cursor")


def _claude_code(root: Path) -> Iterator[Path]:
    # Older versions put subagents' logs beside the session's.
    return (
        path for path in _files(root, "projects/*/*.jsonl") if not path.name.startswith("agent-")
    )


def _codex(root: Path) -> Iterator[Path]:
    for folder in (root / "sessions", root / "archived_sessions"):
        for path in _files(folder, "**/rollout-*.jsonl", "**/rollout-*.jsonl.zst"):
            if not _is_codex_subagent(path):
                yield path


def _gemini(root: Path) -> Iterator[Path]:
    return _files(root, "tmp/*/chats/session-*.jsonl", "tmp/*/chats/session-*.json")


def _cursor(root: Path) -> Iterator[Path]:
    for folder in sorted(root.glob("projects/*/agent-transcripts")):
        for path in _files(folder, "*/*.jsonl", "*.jsonl", "*/*.txt", "*.txt"):
            if path.parent.name != "subagents":
                yield path


def _files(root: Path, *patterns: str) -> Iterator[Path]:
    """Each session once: the earliest pattern wins where a client left it in two formats."""
    sessions: dict[tuple[Path, str], Path] = {}
    for pattern in patterns:
        for path in root.glob(pattern):
            if os.path.isfile(path):
                sessions.setdefault((path.parent, stem(path)), path)
    return iter(sorted(sessions.values()))


def _is_codex_subagent(path: Path) -> bool:
    try:
        first = next(json_lines(path), None)
    except (OSError, DamagedFile):
        return False  # Whoever reads the file will report why it cannot be read.
    return isinstance(first, Record) and codex.is_subagent(first.fields)
