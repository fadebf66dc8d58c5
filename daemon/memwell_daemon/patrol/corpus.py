"""A store as the planners see it. Times are epoch milliseconds."""

from datetime import date
from functools import cached_property

import msgspec

from memwell_daemon.core.records import CAPSULE, CHUNK, CONVERSATION, TO_BE_DONE
from memwell_daemon.patrol import vocabulary
from memwell_daemon.text.times import DAY_MS, from_ms

UNIMPORTANT, ORDINARY = 2, 3
LASTING = ("preference", "decision", "architecture", "credential", *CONVERSATION, CHUNK, CAPSULE)
OPEN = (*TO_BE_DONE, "intent")  # these end by being done, or by a date
MOST_USES_COUNTED = 3
BATCH_TAG = "batch:"


class Note(msgspec.Struct, kw_only=True, dict=True):
    """An active memory of any store."""

    id: str
    text: str
    version: str = ""  # differs once the memory has changed
    scope: str = ""  # no action joins memories of two scopes
    kind: str = "note"
    importance: int = ORDINARY
    written_at: int | None = None  # an undated memory never grows old
    changed_at: int | None = None  # when someone last revised or restored it
    seen_at: int | None = None  # when it was last used, or else when watching it began
    uses: int = 0
    expires_at: int | None = None
    is_kind_guessed: bool = False  # known only of an intent
    is_narration: bool = False  # it was cut from a turn, by rules that have since been dropped
    tags: list[str] = []
    is_pinned: bool = False
    is_held: bool = False  # it is keyed, private, doubted or contradicted, or has its own dates
    is_prose: bool = True
    key: str | None = None
    qualifier: str = ""  # whatever else must be equal in two memories that say the same
    batch: str | None = None  # the batch of turns that it was distilled from
    topic: str | None = None  # of a capsule that may grow
    holds: int = 0  # and how many originals it has

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return vocabulary.terms_of(self.text)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(vocabulary.names_in(self.text))

    @property
    def day(self) -> date | None:
        return None if self.written_at is None else from_ms(self.written_at).date()

    @property
    def may_fade(self) -> bool:
        is_kept = self.is_pinned or self.is_held or self.kind in LASTING or self.kind in OPEN
        return not is_kept and self.expires_at is None

    def idle_days(self, now: int) -> int:
        """Counts the days since it was last written, changed or seen."""
        if self.written_at is None:
            return 0
        since = max(t for t in (self.written_at, self.changed_at, self.seen_at) if t is not None)
        return (now - since) // DAY_MS

    def has_lain_for(self, days: int, now: int) -> bool:
        """Tells whether it has been idle for so long. Each use earns it that long again."""
        return self.idle_days(now) >= days * (1 + min(self.uses, MOST_USES_COUNTED))


class Batch(msgspec.Struct):
    """Turns that were handed to an agent to distil."""

    id: str
    turns: list[str]
    memories: list[str]  # what the agent made of them
    taken_at: int
    has_more: bool  # turns were left waiting behind it
    finished_at: int | None


class Corpus(msgspec.Struct, kw_only=True):
    notes: list[Note]
    apart: set[frozenset[str]] = set()  # pairs that someone has said are not the same
    broken_links: list[str] = []
    bare_entities: list[str] = []
    batches: list[Batch] = []


def by_scope(notes: list[Note]) -> list[list[Note]]:
    scopes: dict[str, list[Note]] = {}
    for note in notes:
        scopes.setdefault(note.scope, []).append(note)
    return list(scopes.values())


def oldest_first(notes: list[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (note.written_at or 0, note.id))
