"""Looking for the files in which a coding agent keeps its transcripts."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from memwell_daemon.importers.readers.json_records import stem


class User(NamedTuple):
    home: Path
    environ: Mapping[str, str]

    def folder(self, variable: str, default: str) -> Path:
        """Returns the folder that the variable names, or else `default` in the home folder."""
        value = self.environ.get(variable) or f"~/{default}"
        return self.home / value[2:] if value == "~" or value.startswith("~/") else Path(value)


def session_files(root: Path, *patterns: str) -> list[Path]:
    """Lists each session once: the earliest pattern wins where a client left it in two formats."""
    sessions: dict[tuple[Path, str], Path] = {}
    for pattern in patterns:
        for path in root.glob(pattern):
            if os.path.isfile(path):
                sessions.setdefault((path.parent, stem(path)), path)
    return sorted(sessions.values())
