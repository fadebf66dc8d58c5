"""Which of Memwell's hooks Codex skips.

`/hooks` notes a hash of each hook that the user trusts, under the hook's place in its file.
"""

import hashlib
import json
import os
import re

from memwell_cli.clients.formats.document import Document
from memwell_cli.clients.parts import HookSet


def skipped(part: HookSet, text: str, settings: Document) -> list[str]:
    """Names the events whose hook was never trusted, has changed since, or is disabled."""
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
