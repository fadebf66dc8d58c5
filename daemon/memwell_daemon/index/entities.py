"""The entities of each project, and the memories that mention them."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from memwell_daemon.store.database import EACH, Db, Value, each
from memwell_daemon.text.entities.extraction import BULK_KINDS, EntityType, Mention, Role

MOST_COMPARED = 2000


class Entity(NamedTuple):
    seq: int
    key: str
    type: EntityType
    name: str
    memories: int


def select(db: Db, where: str, *parameters: Value) -> list[Entity]:
    query = f"SELECT seq, key, type, name, memories FROM entities WHERE {where}"
    return [Entity(*row) for row in db.execute(query, parameters)]


def by_key(db: Db, projects: Sequence[int], key: str) -> list[Entity]:
    """Finds the entity with this key, in each project that knows it."""
    return select(db, f"project IN {EACH} AND key = ?", each(projects), key)


def of_memory(db: Db, memory: str) -> list[Entity]:
    where = "seq IN (SELECT entity FROM mentions WHERE memory = ?) ORDER BY type, name"
    return select(db, where, memory)


def commonest(db: Db, projects: Sequence[int], type: EntityType, limit: int) -> list[Entity]:
    where = "project = ? AND type = ? AND memories > 0 ORDER BY memories DESC, seq DESC LIMIT ?"
    totals: dict[str, Entity] = {}
    for project in projects:
        for entity in select(db, where, project, type, limit):
            before = totals[entity.key].memories if entity.key in totals else 0
            totals[entity.key] = entity._replace(memories=before + entity.memories)
    return sorted(totals.values(), key=lambda entity: -entity.memories)[:limit]


def latest_mentions(
    db: Db, named: Sequence[Entity], count: int
) -> dict[int, list[tuple[str, Role | None]]]:
    """Gives the last active notes that name each entity, newest first, with its role in each."""
    query = """SELECT json_group_object(given.value, json((
        SELECT json_group_array(json_array(memory, role)) FROM (
            SELECT memory, role FROM mentions WHERE entity = given.value AND is_note = 1 AND counts
            ORDER BY position DESC LIMIT ?))))
        FROM json_each(?) given"""
    answer = db.execute(query, (count, each(entity.seq for entity in named))).get
    return msgspec.json.decode(answer, type=dict[int, list[tuple[str, Role | None]]])


def with_another_technology(db: Db, pairs: Sequence[tuple[str, str]]) -> set[str]:
    """Gives each pair's first memory if the second, still active, names another technology."""
    query = """SELECT value ->> 0 FROM json_each(?)
        CROSS JOIN mentions m ON m.memory = value ->> 1 AND counts
        CROSS JOIN entities e ON e.seq = entity AND e.type = 'technology'
        WHERE NOT EXISTS (SELECT 1 FROM mentions WHERE memory = value ->> 0 AND entity = e.seq)"""
    return {memory for (memory,) in db.execute(query, (msgspec.json.encode(pairs).decode(),))}


def similar(db: Db, projects: Sequence[int], key: str) -> list[str]:
    where = f"project IN {EACH} AND key >= ?2 AND key < ?2 || char(1114111)"
    longer = select(db, f"{where} ORDER BY key LIMIT 3", each(projects), key)
    alike = {
        e.key: e.name for e in select(db, f"{where} LIMIT {MOST_COMPARED}", each(projects), key[:1])
    }
    close = [alike[match] for match in difflib.get_close_matches(key, alike, 3, 0.7)]
    return list(dict.fromkeys([*(entity.name for entity in longer), *close]))[:3]


def store(db: Db, revision: int, mentions: Sequence[Mention]) -> None:
    """Replaces the mentions that a revision's memory had, unless it has been erased meanwhile."""
    query = "SELECT memory, position, project, state, kind FROM revisions WHERE seq = ?"
    if not (row := db.execute(query, (revision,)).get):
        return
    memory, position, project, state, kind = row
    erase(db, memory)
    is_note = kind not in BULK_KINDS
    place = is_note, position, is_note and state == "active", revision, memory
    db.executemany(
        """INSERT OR IGNORE INTO entities (project, key, type, name) VALUES (?, ?, ?, ?);
        INSERT INTO mentions SELECT seq, ?, ?, ?, ?, ?, ? FROM entities
        WHERE project = ? AND key = ?""",
        [(project, m.key, m.type, m.name, *place, m.role, project, m.key) for m in mentions],
    )


def erase(db: Db, memory: str) -> None:
    db.execute("DELETE FROM mentions WHERE memory = ?", (memory,))


def follow_memories(db: Db, former: int) -> None:
    """Moves the mentions of memories that have left a project to the entities of their new one."""
    moved = """FROM entities e JOIN mentions m ON entity = e.seq
        JOIN revisions r ON r.seq = revision WHERE e.project = ?1 AND r.project != ?1"""
    own = "(SELECT seq FROM entities WHERE project = r.project AND key = e.key)"
    for statement in (
        f"""INSERT OR IGNORE INTO entities (project, key, type, name)
        SELECT r.project, e.key, type, name {moved}""",
        f"""INSERT INTO mentions
        SELECT {own}, is_note, m.position, counts, revision, m.memory, role {moved}""",
        f"""DELETE FROM mentions
        WHERE (entity, is_note, position) IN (SELECT entity, is_note, m.position {moved})""",
    ):
        db.execute(statement, (former,))
