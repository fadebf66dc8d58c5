"""The arguments that narrow a search or a bulk change."""

from typing import Annotated, Literal

import msgspec

from memwell_daemon.core.arguments import about
from memwell_daemon.memories import members
from memwell_daemon.memories.arguments import MAX_TAGS, Name
from memwell_daemon.memories.fields import normal_kind
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.times import parse_ms

ProjectNames = Annotated[
    str,
    about("A name, several with commas, an absolute path, or * for all. Default: this folder's"),
]


class FilterArguments(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    kind: Annotated[str, about("One, or several with commas", max_length=1000)] | None = None
    tags: Annotated[list[Name], about("All must be present", max_length=MAX_TAGS)] | None = None
    state: (
        Annotated[
            Literal["active", "archived", "superseded", "expired", "all"], about("Default: active")
        ]
        | None
    ) = None
    min_importance: Annotated[int, msgspec.Meta(ge=1, le=5)] | None = None
    author: Name | None = None
    thread: Name | None = None
    session: Name | None = None
    window: Name | None = None
    branch: Name | None = None
    private_to: Annotated[Name, about("Only this chat member's; * is anyone's")] | None = None
    since: Annotated[str, about("Observed from: ISO 8601, or like -7d")] | None = None
    until: str | None = None


def means_every_kind(db: Db, kind: str | None, projects: list[int]) -> bool:
    """Tells whether `kind` is a word such as all, and no memory has a kind of that name."""
    word = (kind or "").strip().lower()
    query = f"SELECT 1 FROM revisions WHERE project IN {EACH} AND kind = ? LIMIT 1"
    return word in ("all", "any", "*") and not db.execute(query, (each(projects), word)).get


def filter_of(narrowing: FilterArguments, projects: list[int], now: int) -> Filter:
    """Turns the arguments into a filter over these projects."""
    kinds = (kind.strip(' []"') for kind in (narrowing.kind or "").split(","))
    whose = (narrowing.private_to or "").strip()
    return Filter(
        projects=projects,
        now=now,
        state=narrowing.state or "active",
        kinds=[normal_kind(kind) for kind in kinds if kind],
        tags=narrowing.tags or (),
        min_importance=narrowing.min_importance,
        author=narrowing.author or None,
        thread=narrowing.thread or None,
        session=narrowing.session or None,
        window=narrowing.window or None,
        branch=narrowing.branch or None,
        member=None if whose == members.ANY else members.normal("private_to", whose),
        privacy="only" if whose else "own",
        since=parse_ms("since", narrowing.since),
        until=parse_ms("until", narrowing.until, end_of_day=True),
    )
