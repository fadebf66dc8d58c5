"""Projects, their names and their merges, from their records.

A change reaches only the projects that were merged with the changed one or share a name with it.

What one store put in a project while another erased it is kept, since nobody erased that. It goes
to the project's heir, which has no records of its own until someone uses it.
"""

from collections.abc import Iterable

import msgspec

from memwell_daemon.core.records import GLOBAL_ID, derived_id
from memwell_daemon.index import entities
from memwell_daemon.ledger import events, history
from memwell_daemon.ledger.events import ProjectSaved
from memwell_daemon.ledger.history import History, Values
from memwell_daemon.store import changes, receipts
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.content import as_json
from memwell_daemon.text.project_names import MAX_NAME_LENGTH, bare

# The name of the project ?1, if it is an heir that has no records yet.
UNFOUNDED_NAME_SQL = """SELECT name FROM projects WHERE id = ?1 AND id != 'global'
    AND NOT EXISTS (SELECT 1 FROM changes WHERE subject = ?1)"""

_GLOBAL = ProjectSaved(GLOBAL_ID, "What applies everywhere")
_UNFOUNDED = 0  # in place of a first record's clock; global's is less still
# The tables that have a project, and how each row's records are found.
_RECORD_OF = {
    "revisions": "seq = revisions.seq",
    "facts": "subject = facts.id",
    "instructions": "subject = instructions.id",
    "sessions": "subject = sessions.id",
    "checkpoints": "seq = checkpoints.seq",
}


def home(db: Db, id: str) -> int:
    """Gives the seq of the project that now holds what was stored in `id`."""
    query = "SELECT coalesce(merged_into, seq) FROM projects WHERE id = ?"
    if (seq := db.execute(query, (id,)).get) is not None:
        return int(seq)
    while changes.is_erased(db, heir := derived_id("heir", id)):
        id = heir
    if db.execute(query, (heir,)).get is None:
        _add_row(db, heir, name := heir_name(id))
        db.execute("INSERT INTO project_claims VALUES (?, ?, ?)", (bare(name), heir, _UNFOUNDED))
        _assign_names(db, [heir])
    return home(db, heir)


def heir_name(erased: str) -> str:
    return f"rescued-{erased[:5]}"


def founding(db: Db, id: str) -> ProjectSaved | None:
    """Gives the first event of an heir that has no records yet, or else None."""
    return ProjectSaved(name) if (name := db.execute(UNFOUNDED_NAME_SQL, (id,)).get) else None


def add_global(db: Db) -> None:
    """Adds the rows of the project `global`, which exists without any record."""
    _add_row(db, GLOBAL_ID, GLOBAL_ID)
    db.execute("INSERT OR IGNORE INTO project_claims VALUES (?1, ?1, -1)", (GLOBAL_ID,))
    _assign_names(db, [GLOBAL_ID])


def derive(db: Db, records: list[Record]) -> list[int]:
    """Works a project's rows out from its history. Returns the projects whose rows have moved."""
    id, founded = records[0].subject, -1 if records[0].subject == GLOBAL_ID else records[0].clock
    history.save_heads(db, _history(records))
    _add_row(db, id, "")
    db.execute("DELETE FROM project_merges WHERE source = ?", (id,))
    for record in records:
        said = events.decode(record)
        if said.merged_into:
            row = id, said.merged_into, record.clock
            db.execute("INSERT OR REPLACE INTO project_merges VALUES (?, ?, ?)", row)
    for name in _names(records):
        db.execute("INSERT OR IGNORE INTO project_claims VALUES (?, ?, 0)", (bare(name), id))
    db.execute("UPDATE project_claims SET founded = ? WHERE project = ?", (founded, id))
    moved = _regroup(db, related := _related(db, id))
    _assign_names(db, related)
    return moved


def erase(db: Db, id: str) -> list[int]:
    """Removes a project whose records are gone. Returns the projects whose rows have moved."""
    query = "SELECT seq, coalesce(merged_into, seq), name, aliases FROM projects WHERE id = ?"
    if not (row := db.execute(query, (id,)).get):
        return []
    seq, root, name, aliases = row
    related = _related(db, id) - {id}
    rivals = _claimants(db, [id, *related]) - {id}
    receipts.erase_of_project(db, [name, *msgspec.json.decode(aliases)])
    for table in ("locations", "trusted", "project_names"):
        db.execute(f"DELETE FROM {table} WHERE project = ?", (seq,))
    db.execute("DELETE FROM project_claims WHERE project = ?", (id,))
    db.execute("DELETE FROM project_merges WHERE source = ?", (id,))
    db.execute("DELETE FROM projects WHERE seq = ?", (seq,))
    db.execute("DELETE FROM project_seqs WHERE seq = ?", (seq,))
    moved = _regroup(db, related) + _move_rows(db, root)
    _assign_names(db, rivals | related)
    return moved


def drop_if_empty_heir(db: Db, seq: int) -> None:
    """Removes an heir that has no records, once all that it held has been erased too."""
    id = db.execute("SELECT id FROM projects WHERE seq = ?", (seq,)).get
    holds = (f"SELECT 1 FROM {table} WHERE project = ? LIMIT 1" for table in _RECORD_OF)
    if founding(db, id) and not any(db.execute(query, (seq,)).get for query in holds):
        erase(db, id)


def _add_row(db: Db, id: str, name: str) -> None:
    db.execute("INSERT OR IGNORE INTO project_seqs (id) VALUES (?)", (id,))
    insert = "INSERT OR IGNORE INTO projects (seq, id, name) SELECT seq, id, ? FROM project_seqs"
    db.execute(f"{insert} WHERE id = ?", (name, id))


def _history(records: list[Record]) -> History:
    def edit(record: Record, seen: Values) -> Values:
        said = events.decode(record)
        return history.flatten(msgspec.to_builtins(said)) if said.name else seen

    return History(records, edit, lambda act: False)


def _names(records: list[Record]) -> list[str]:
    """Lists every name that these records have given."""
    said = map(events.decode, records)
    return [name for saved in said if saved.name for name in (saved.name, *saved.aliases)]


def _related(db: Db, id: str) -> set[str]:
    query = """WITH RECURSIVE related (id) AS (VALUES (?)
        UNION SELECT target FROM related CROSS JOIN project_merges ON source = id
        UNION SELECT source FROM related CROSS JOIN project_merges ON target = id
    ) SELECT id FROM related CROSS JOIN projects USING (id)"""
    return {found for (found,) in db.execute(query, (id,))}


def _regroup(db: Db, related: set[str]) -> list[int]:
    """A project's last merge counts. Of two that are merged into each other, the later stands."""
    into: dict[str, str] = {}

    def root(id: str) -> str:
        while id in into:
            id = into[id]
        return id

    query = f"""SELECT source, target FROM project_merges WHERE source IN {EACH}
        ORDER BY clock DESC, source, target"""
    for source, target in db.execute(query, (each(related),)):
        if source not in (GLOBAL_ID, root(target)) and source not in into and target in related:
            into[source] = target
    query = f"SELECT id, seq, coalesce(merged_into, seq) FROM projects WHERE id IN {EACH}"
    rows: list[tuple[str, int, int]] = list(db.execute(query, (each(related),)))
    seqs, left = {id: seq for id, seq, _ in rows}, set()
    for id, seq, former in rows:
        if (now := seqs[root(id)]) != former:
            db.execute("UPDATE projects SET merged_into = nullif(?, seq) WHERE seq = ?", (now, seq))
            db.execute("UPDATE locations SET project = ? WHERE project = ?", (now, seq))
            left.add(former)
    return [seq for former in left for seq in _move_rows(db, former)]


def _move_rows(db: Db, former: int) -> list[int]:
    """Moves each row to where the project that it was stored in leads now."""
    gainers = set()
    for table, record in _RECORD_OF.items():
        stored_in = f"(SELECT project FROM changes WHERE {record} LIMIT 1)"
        query = f"SELECT DISTINCT {stored_in} FROM {table} WHERE project = ?"
        for (id,) in db.execute(query, (former,)).fetchall():
            if (now := home(db, str(id))) != former:
                update = f"UPDATE {table} SET project = ? WHERE project = ? AND {stored_in} = ?"
                db.execute(update, (now, former, id))
                gainers.add(now)
    if gainers:
        entities.follow_memories(db, former)
    return [former, *gainers] if gainers else []


def _claimants(db: Db, ids: Iterable[str]) -> set[str]:
    """Finds the projects that claim a name which one of these claims."""
    query = f"""SELECT other.project FROM project_claims own
        JOIN project_claims other USING (name) WHERE own.project IN {EACH}"""
    return {id for (id,) in db.execute(query, (each(ids),))}


def _assign_names(db: Db, ids: Iterable[str]) -> None:
    """Gives these projects, and their namesakes, the names that they hold."""
    query = f"""SELECT id, seq FROM projects WHERE seq IN (
        SELECT value FROM projects p, json_each(json_array(seq, merged_into))
        WHERE p.id IN {EACH})"""
    for id, seq in list(db.execute(query, (each(_claimants(db, ids)),))):
        _save(db, id, seq)


def _save(db: Db, id: str, seq: int) -> None:
    """Writes a project's own fields. One that was not merged away gets its members' names too."""
    records = changes.history(db, id)
    own = _GLOBAL if id == GLOBAL_ID else founding(db, id) or ProjectSaved()
    if records:
        *_, last = _history(records).steps()
        own = msgspec.convert(history.unflatten(last.values), ProjectSaved)
    query = "SELECT id FROM projects WHERE merged_into = ? ORDER BY id"
    for (member,) in db.execute(query, (seq,)).fetchall():
        records += changes.history(db, str(member))
    names: dict[str, str] = {}
    for name in [own.name or id, *own.aliases, *_names(records)]:
        names.setdefault(bare(name), name)
    name, *aliases = names.values()
    db.execute("DELETE FROM project_names WHERE project = ?", (seq,))
    if home(db, id) == seq:
        aliases = [alias for alias in aliases if _holder(db, alias) == seq]
        if _holder(db, name) != seq:
            name = f"{name[: MAX_NAME_LENGTH - 6]}-{id[:5]}"
        held = [(bare(each), seq) for each in (name, *aliases) if _holder(db, each) in (seq, None)]
        db.executemany("INSERT OR REPLACE INTO project_names VALUES (?, ?)", held)
    db.execute(
        "UPDATE projects SET name = ?, description = ?, aliases = ?, archived = ? WHERE seq = ?",
        (name, own.description, as_json(aliases), own.archived, seq),
    )


def _holder(db: Db, name: str) -> int | None:
    query = """SELECT coalesce(merged_into, seq) FROM project_claims c JOIN projects ON id = project
        WHERE c.name = ? ORDER BY founded, id LIMIT 1"""
    seq: int | None = db.execute(query, (bare(name),)).get
    return seq
