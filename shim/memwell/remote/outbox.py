"""The transcripts that a remote daemon is to get, and how far it has them. No text is kept here."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwell.paths import Home, make_private_folder

KEPT_S = 14 * 86400  # since a session's last event


class Followed:
    """A session's transcript. The hook writes its `.json`, and the sender its `.sent`."""

    def __init__(self, note: Path) -> None:
        self._note, self._sent = note, note.with_suffix(".sent")
        self.event: dict[str, Any] = json.loads(note.read_bytes())

    def signature(self) -> str:
        """Gives a value that changes whenever the transcript does, or "" if it is no file."""
        with suppress(OSError):
            if os.path.isfile(self.event["transcript"]):
                found = os.stat(self.event["transcript"])
                return f"{found.st_size}:{found.st_mtime_ns}"
        return ""

    def is_due(self) -> bool:
        sent = self._sent.read_text() if self._sent.exists() else ""
        return self.signature() not in ("", sent)

    def mark_sent(self, signature: str) -> None:
        self._sent.write_text(signature)


def follow(outbox: Home, event: dict[str, Any]) -> None:
    note = _note(outbox, event)
    make_private_folder(note.parent)
    draft = note.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(event))
    draft.rename(note)


def unfollow(outbox: Home, event: dict[str, Any]) -> None:
    for suffix in (".json", ".sent"):
        _note(outbox, event).with_suffix(suffix).unlink(missing_ok=True)


def due(outbox: Home) -> list[Followed]:
    """Lists the transcripts that are due to be sent, the latest session first."""
    found = []
    for note in (outbox.folder / "transcripts").glob("*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            followed = Followed(note)
            if time.time() - note.stat().st_mtime > KEPT_S:
                unfollow(outbox, followed.event)
            elif followed.is_due():
                found.append(followed)
    return sorted(found, key=lambda followed: -followed.event["at"])


def _note(outbox: Home, event: dict[str, Any]) -> Path:
    name = hashlib.sha256(f"{event['client']}/{event['session']}".encode()).hexdigest()[:24]
    return outbox.folder / "transcripts" / f"{name}.json"
