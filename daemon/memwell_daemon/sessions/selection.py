"""Which memories a brief offers, and why."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from memwell_daemon.core.records import TO_BE_DONE, Revision
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter

NEVER = ("turn", "chunk", "credential")
PER_SECTION = 12
MAX_PINS = 100
TOKENS_FOR_EACH = 75  # of the budget, for each memory that a section offers


class Section(NamedTuple):
    heading: str
    why: str
    seqs: list[int]
    pace: int = 1  # how many of its memories it may add each time that the sections take turns
    is_ordered: bool = False  # or else the weightiest go first


def sections(db: Db, wanted: Filter, for_task: Sequence[int], tokens: int) -> list[Section]:
    """A memory that fits several belongs to the first."""

    def latest(limit: int = PER_SECTION, **narrowing: Any) -> list[int]:
        return filters.listed(db, msgspec.structs.replace(wanted, **narrowing), "recent", limit)

    def of_kinds(*kinds: str) -> list[int]:
        return latest(max(PER_SECTION, tokens // TOKENS_FOR_EACH), kinds=kinds)

    every_kind = [kind for kind in filters.kinds_in(db, wanted.projects) if kind not in NEVER]
    recent = latest(kinds=every_kind) if every_kind else []
    return [
        Section("Pinned", "pinned", latest(MAX_PINS, pinned=True), MAX_PINS),
        Section("For this task", "matches the task", list(for_task), 5, True),
        Section("Preferences", "a preference", of_kinds("preference"), 2),
        Section("Decisions", "a decision in force", of_kinds("decision", "architecture")),
        Section("Open bugs and todos", "not yet marked done", of_kinds(*TO_BE_DONE)),
        Section("Recent changes", "written lately", recent, 1, True),
    ]


def load(db: Db, chosen: Sequence[Section], now: int) -> list[list[Revision]]:
    """Each section's memories, without those that are true no longer."""
    taken: set[int] = set()
    loaded = []
    for section in chosen:
        found = revisions.by_seq(db, [seq for seq in section.seqs if seq not in taken])
        taken.update(section.seqs)
        found = [r for r in found if r.fields.valid_to is None or r.fields.valid_to > now]
        if not section.is_ordered:
            found.sort(key=lambda r: (r.fields.origin != "user", -r.fields.importance))
        loaded.append(found)
    return loaded
