"""What the planners answer, and the rules that they go by."""

from typing import Literal

import msgspec

from memwell_daemon.core.records import derived_id
from memwell_daemon.patrol.corpus import Note
from memwell_daemon.text.content import as_json

Step = Literal["orphans", "expiry", "narration", "duplicates", "themes", "capsules", "decay"]
Verb = Literal["archive", "lower", "merge", "condense", "promote", "unlink", "drop_entity"]
USUAL_STEPS: tuple[Step, ...] = (
    "orphans",
    "expiry",
    "narration",
    "duplicates",
    "capsules",
    "decay",
)


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    now: int
    steps: tuple[Step, ...] = USUAL_STEPS
    condense_days: int = 60
    decay_days: int = 90
    is_unattended: bool = False  # nobody has seen the plan, so it leaves out judgement calls


class Action(msgspec.Struct, omit_defaults=True):
    step: Step
    verb: Verb
    ids: list[str]
    reason: str  # it is recorded, so it never quotes a memory
    versions: dict[str, str] = {}  # of every memory that the action relies on
    into: str | None = None  # the memory that is kept, or the capsule that grows
    importance: int | None = None
    topic: str | None = None

    @property
    def fingerprint(self) -> str:
        """Gives an id that two plans share only if nothing that it relies on has changed."""
        return derived_id(as_json([self.verb, self.ids, self.versions, self.importance]))


def versions(*notes: Note) -> dict[str, str]:
    """Maps each note's id to its version, for an action that relies on them."""
    return {note.id: note.version for note in notes}
