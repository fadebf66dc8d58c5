"""Finds the commands that failed and then worked."""

import msgspec

from memwell_daemon.importers.transcripts.events import Command, Edit, Event
from memwell_daemon.text.exchanges import Fix

MAX_FIXES = 5
LENGTH = 200


class Fixes(msgspec.Struct):
    """Sees the events of one exchange, in order."""

    found: list[Fix] = []
    failed: Command | None = None
    edited: list[str] = []

    def see(self, event: Event) -> None:
        if isinstance(event, Edit) and event.path not in self.edited:
            self.edited.append(event.path)
        elif isinstance(event, Command) and event.error is not None:
            self.failed, self.edited = event, []
        elif isinstance(event, Command) and self.failed and event.text == self.failed.text:
            if self.edited and len(self.found) < MAX_FIXES:
                remedy = f"edited {', '.join(self.edited)}"
                error = self.failed.error or ""
                self.found.append(Fix(event.text[:LENGTH], error[:LENGTH], remedy[:LENGTH]))
            self.failed = None
