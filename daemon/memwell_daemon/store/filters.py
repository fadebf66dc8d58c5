"""Which revisions a read may see, as SQL over `revisions r`."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from memwell_daemon.core.records import CAPSULE, CHUNK, CONDENSES, PATROL, State
from memwell_daemon.store.database import EACH, Db, Value, each, numbers
from memwell_daemon.store.note_files import IS_HELD_SQL, Audience
from memwell_daemon.store.revisions import state_at_sql
from memwell_daemon.text.terms import composed, fold

Order = Literal["recent", "importance"]
Parameters = list[Value]
LONGEST_MENTION_DAYS = 31  # a mention of a whole year says little about one day in it
IS_CONDENSING_SQL = f"l.relation = '{CONDENSES}' AND l.author = '{PATROL}'"
_IN_A_CAPSULE = f"""EXISTS (SELECT 1 FROM links l CROSS JOIN revisions c ON c.memory = l.source
    WHERE l.target = r.memory AND {IS_CONDENSING_SQL} AND l.ended_at IS NULL
    AND c.state = 'active')"""
_ORDER_SQL = {
    "recent": "r.observed_at DESC, r.seq DESC",
    "importance": "r.importance DESC, r.observed_at DESC, r.seq DESC",
}
_TURN_ORDER_SQL = "r.ordered_at DESC, r.position DESC"


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    projects: Sequence[int]
    now: int
    state: State | Literal["all", "former"] = (
        "active"  # former: the wordings that have been replaced
    )
    through_capsules: bool = False  # what an active capsule holds counts as active
    kinds: Sequence[str] = ()
    not_kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    among: Sequence[int] | None = None  # seqs
    min_importance: int | None = None
    pinned: bool = False
    author: str | None = None
    person: str | None = None  # the teammate who wrote it
    thread: str | None = None
    speaker: str | None = None
    session: str | None = None
    window: str | None = None
    branch: str | None = None
    member: str | None = None
    # Of private memories: the member's as well as public ones, only private ones, or every one.
    privacy: Literal["own", "only", "any"] = "own"
    since: int | None = None
    until: int | None = None
    known_at: int | None = None
    valid_at: int | None = None
    dated: tuple[int, int] | None = None  # holds a date within these days, as ordinals
    followed: bool | None = None  # whether a file on this machine holds it
    audience: Audience | None = None  # leaves out the followed notes that it does not need

    @property
    def moment(self) -> int:
        """Gives the time at which expiry is judged."""
        return min(t for t in (self.now, self.known_at, self.valid_at) if t is not None)

    def sql(self, *, scanning: bool = True) -> tuple[str, Parameters]:
        """Writes the filter as a condition on the revision `r`.

        `scanning` is for a query that this filter drives; else it tests rows found otherwise.
        """
        # The + makes SQLite start from the list of tagged or dated rows, not from the project.
        has_list = self.tags or self.dated or self.followed or self.among is not None
        has_list = has_list or self.state == "former"
        project = "+r.project" if scanning and has_list else "r.project"
        conditions = [f"{project} IN ({', '.join(map(str, self.projects))})"]
        if self.state == "former":
            conditions.append(self._former(scanning))
        else:
            conditions += [*self._revision_in_force(), *self._in_state()]
        # Bound, not written in, so that the usual statement is the same one each time.
        parameters: Parameters = [self.moment] if self.state in ("active", "expired") else []

        def require(condition: str, *values: Value) -> None:
            if all(value is not None for value in values):
                conditions.append(condition)
                parameters.extend(values)

        for operator, kinds in (("IN", self.kinds), ("NOT IN", self.not_kinds)):
            if kinds:
                require(f"r.kind {operator} ({', '.join('?' * len(kinds))})", *kinds)
        for tag in map(fold, self.tags):
            if scanning:
                require("r.seq IN (SELECT revision FROM tags WHERE tag = ?)", tag)
            else:
                require("EXISTS (SELECT 1 FROM tags WHERE revision = r.seq AND tag = ?)", tag)
        if self.among is not None:
            seq = "r.seq" if scanning else "+r.seq"
            require(f"{seq} IN {EACH}", each(self.among))
        if self.dated:
            first, last = self.dated
            overlaps = "first BETWEEN ? AND ? AND last >= ?"
            if scanning:
                condition = f"r.seq IN (SELECT revision FROM dates WHERE {overlaps})"
            else:
                condition = f"EXISTS (SELECT 1 FROM dates WHERE revision = r.seq AND {overlaps})"
            require(condition, first - LONGEST_MENTION_DAYS, last, first)
        if self.privacy == "only":
            require("r.private_to IS NOT NULL")
            require("r.private_to = ?", self.member)
        elif self.privacy == "own" and self.member:
            require("coalesce(r.private_to = ?, 1)", self.member)
        elif self.privacy == "own":
            require("r.private_to IS NULL")
        if self.followed and scanning:
            require("r.memory IN (SELECT memory FROM note_files)")
        elif self.followed is not None:
            require(IS_HELD_SQL if self.followed else f"NOT {IS_HELD_SQL}")
        if self.audience:
            is_needed, values = self.audience.sql()
            conditions.append(is_needed)
            parameters += values
        if self.pinned:
            require("r.pinned = 1")
        for column in ("author", "person", "session", "branch"):
            require(f"r.{column} = ?", getattr(self, column))
        for column, label in (("thread", self.thread), ("window", self.window)):
            require(f"r.{column} = ?", label and composed(label))
        require("r.speaker = ? COLLATE NOCASE", self.speaker)
        require("r.importance >= ?", self.min_importance)
        require("r.observed_at >= ?", self.since)
        require("r.observed_at <= ?", self.until)
        return " AND ".join(conditions), parameters

    def _former(self, scanning: bool) -> str:
        """Earlier revisions, and memories that were superseded or merged into another."""
        here = f"project IN ({', '.join(map(str, self.projects))})"
        merged = "SELECT duplicate FROM merges WHERE ended_at IS NULL"
        if scanning:
            is_former = f"""r.seq IN (
                SELECT seq FROM revisions WHERE {here} AND replaced_at IS NOT NULL UNION ALL
                SELECT seq FROM revisions
                WHERE {here} AND state != 'active' AND state = 'superseded'
                UNION ALL SELECT seq FROM revisions WHERE memory IN ({merged}))"""
        else:
            is_former = f"""(r.replaced_at IS NOT NULL OR r.state = 'superseded'
                OR r.state = 'archived' AND EXISTS ({merged} AND duplicate = r.memory))"""
        return f"{is_former} AND +r.kind NOT IN ('{CHUNK}', '{CAPSULE}', 'credential')"

    def _revision_in_force(self) -> list[str]:
        known, valid = self.known_at, self.valid_at
        if known is None and valid is None:
            return ["r.replaced_at IS NULL"]
        conditions = [] if known is None else [f"r.recorded_at <= {known:d}"]
        later = "later.memory = r.memory AND later.number > r.number"
        if known is not None:
            later += f" AND later.recorded_at <= {known:d}"
        if valid is not None:
            conditions.append(f"coalesce(r.valid_from <= {valid:d}, 1)")
            conditions.append(f"coalesce(r.valid_to > {valid:d}, 1)")
            # A revision that became true only later leaves the one before it true until then.
            later += f" AND coalesce(later.valid_from <= {valid:d}, 1)"
        return [*conditions, f"NOT EXISTS (SELECT 1 FROM revisions later WHERE {later})"]

    def _in_state(self) -> list[str]:
        if self.state == "all":
            return []
        state = "r.state" if self.known_at is None else state_at_sql(self.known_at)
        if self.state in ("archived", "superseded"):
            return [f"{state} != 'active'", f"{state} = '{self.state}'"]
        if self.state == "expired":
            return [f"{state} = 'active'", "r.expires_at <= ?"]
        is_active = f"{state} = 'active'"
        if self.through_capsules:
            is_active = f"({is_active} OR {state} = 'archived' AND {_IN_A_CAPSULE})"
        if self.valid_at is not None:
            still_true = f"{state} = 'superseded' AND r.superseded_at > {self.valid_at:d}"
            is_active = f"({is_active} OR {still_true})"
        return [is_active, "coalesce(r.expires_at > ?, 1)"]


def listed(db: Db, wanted: Filter, order: Order, limit: int, offset: int = 0) -> list[int]:
    """Lists the seqs of the revisions that a filter lets through, a page at a time."""
    where, parameters = wanted.sql()
    by = _TURN_ORDER_SQL if wanted.thread and order == "recent" else _ORDER_SQL[order]
    query = f"SELECT r.seq FROM revisions r WHERE {where} ORDER BY {by} LIMIT ?, ?"
    return [seq for (seq,) in db.execute(query, [*parameters, offset, limit])]


def every(db: Db, wanted: Filter) -> list[int]:
    """Lists all that a filter lets through, in no order."""
    where, parameters = wanted.sql()
    return numbers(
        db, f"SELECT json_group_array(r.seq) FROM revisions r WHERE {where}", *parameters
    )


def passing(db: Db, wanted: Filter, seqs: Sequence[int]) -> list[int]:
    """Keeps those of `seqs` that the filter lets through, in the same order."""
    where, parameters = wanted.sql(scanning=False)
    query = f"""SELECT json_group_array(r.seq)
        FROM json_each(?) CROSS JOIN revisions r ON r.seq = value WHERE {where}"""
    return numbers(db, query, each(seqs), *parameters)


def kinds_in(db: Db, projects: Sequence[int]) -> list[str]:
    """Lists the kinds in use. Named kinds go by the index, where `NOT IN` would pass every turn."""
    query = """WITH RECURSIVE present (project, kind) AS (
        SELECT value, '' FROM json_each(?) UNION ALL
        SELECT project, (SELECT min(kind) FROM revisions r
                         WHERE r.project = present.project AND r.kind > present.kind)
        FROM present WHERE kind IS NOT NULL
    ) SELECT DISTINCT kind FROM present WHERE kind > ''"""
    return [kind for (kind,) in db.execute(query, (each(projects),))]


def holds_sql(moment: str) -> str:
    """Writes the condition that a row is valid at `moment`, which is SQL.

    Validity runs from `valid_from` up to, but not including, `valid_to`.
    """
    return f"coalesce(valid_from <= {moment}, 1) AND coalesce(valid_to > {moment}, 1)"
