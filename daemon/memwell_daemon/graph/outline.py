"""A project at a glance: what it is made of, who is in it, and how much it holds."""

from collections.abc import Sequence

from memwell_daemon.graph import facts
from memwell_daemon.index import entities, subjects
from memwell_daemon.index.entities import Entity
from memwell_daemon.store import filters
from memwell_daemon.store.database import EACH, Db, each, each_at
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.entities.extraction import EntityType

LATEST = 4  # of the notes that name a thing, by which it is judged

_LINES: tuple[tuple[str, EntityType, int], ...] = (
    ("Stack", "technology", 8),
    ("Key components", "component", 5),
    ("People", "person", 5),
)


def lines(db: Db, projects: Sequence[int]) -> list[str]:
    """Writes the brief's lines on the stack, the components and the people."""
    found = []
    for heading, type, most in _LINES:
        named = entities.commonest(db, projects, type, 2 * most)
        names = [entity.name for entity in _current(db, named)]
        if type == "person":  # "Priya" is "Priya Nair"
            names = [name for name in names if not any(n.startswith(f"{name} ") for n in names)]
        if names:
            found.append(f"{heading}: {', '.join(names[:most])}")
    return found


def _current(db: Db, named: Sequence[Entity]) -> list[Entity]:
    """Leaves out what the latest note drops, and a tool last named in overtaken notes."""
    latest = entities.latest_mentions(db, named, LATEST)
    tools = [entity.seq for entity in named if entity.type == "technology"]
    overtaken = _overtaken(db, {id for seq in tools for id, _ in latest[seq]}) if tools else set()
    return [
        entity
        for entity in named
        if (own := latest[entity.seq]) and own[0][1] != "deprecates"
        if own[0][0] not in overtaken or sum(id in overtaken for id, _ in own) < len(own) / 2
    ]


def _overtaken(db: Db, memories: set[str]) -> set[str]:
    """Finds the notes whose subject has a later note that tells of a change or of another tool.

    "We moved to Vitest" need not name Jest. A wrong guess only shortens a list of names.
    """
    found = subjects.sequels(db, memories)
    same = [s for s in found if s.chance >= subjects.LIKELY]
    pairs = [(s.older, s.newer) for s in same]
    query = f"SELECT memory FROM revisions WHERE memory IN {EACH} AND +state != 'archived'"
    changes = {memory for (memory,) in db.execute(query, (each(s.newer for s in same if s.tells),))}
    told = {older for older, newer in pairs if newer in changes}
    return told | entities.with_another_technology(db, pairs)


def counts(
    db: Db, projects: Sequence[int], readable: Sequence[int], now: int, most: int
) -> dict[str, dict[str, int]]:
    """Counts memories by state and kind, links by relation, facts, and entities by type."""

    def count(label: str, rows: str) -> dict[str, int]:
        sql = f"SELECT {label}, count(*) FROM {rows} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?3"
        return dict(db.execute(sql, (each(projects), now, most)))

    in_scope = f"project IN {each_at(1)}"
    current = f"revisions WHERE {in_scope} AND replaced_at IS NULL"
    state = "iif(state = 'active' AND expires_at <= ?2, 'expired', state)"
    links = f"""links WHERE source != target AND {filters.holds_sql("?2")}
        AND EXISTS (SELECT 1 FROM revisions WHERE memory = source AND +{in_scope})
        AND EXISTS (SELECT 1 FROM revisions WHERE memory = target
                    AND +project IN ({", ".join(map(str, readable))}))"""
    has_ended = f"valid_to <= ?2 OR NOT {facts.source_stands_sql('?2')}"
    return {
        "memories": count(state, current),
        "kinds": count("kind", f"{current} AND {state} = 'active'"),
        "links": count("relation", links),
        "facts": count(f"iif({has_ended}, 'ended', 'open')", f"facts WHERE {in_scope}"),
        "entities": count("type", f"entities WHERE {in_scope} AND memories > 0"),
    }


def activity(db: Db, projects: Sequence[int], now: int) -> dict[int, tuple[int, int]]:
    """Gives each project's number of active memories, and when the last was recorded."""
    where, parameters = Filter(projects=projects, now=now, privacy="any").sql()
    sql = f"SELECT project, count(*), max(recorded_at) FROM revisions r WHERE {where} GROUP BY 1"
    return {seq: (count, latest) for seq, count, latest in db.execute(sql, parameters)}


def latest_written(db: Db, projects: Sequence[int]) -> list[int]:
    """Lists those of the projects that hold anything, the one with the newest memory first."""
    sql = "SELECT max(observed_at) FROM revisions WHERE project = ?"
    latest = {seq: at for seq in projects if (at := db.execute(sql, (seq,)).get) is not None}
    return sorted(latest, key=lambda seq: -latest[seq])
