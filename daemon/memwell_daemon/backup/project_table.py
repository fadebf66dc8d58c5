"""The tables of projects, from their records. There are few, so all are worked out at once."""

from collections import defaultdict
from typing import NamedTuple

import msgspec

from memwell_daemon.backup import records
from memwell_daemon.backup.records import Record
from memwell_daemon.index import entities, entity_index
from memwell_daemon.projects import projects
from memwell_daemon.store.database import Db, each
from memwell_daemon.text.content import as_json

GLOBAL = "global"

# Each table that has a project, and the record that says which one a row was stored in.
_STORED_IN = {
    "revisions": "seq = revisions.seq",
    "facts": "subject = facts.id AND action = 'fact'",
    "instructions": "subject = instructions.id",
    "sessions": "subject = sessions.id AND action = 'session' ORDER BY seq DESC",
}


class Stated(msgspec.Struct):
    """The stored format: how a project stands, or else where it was merged."""

    name: str | None = None
    description: str = ""
    aliases: list[str] = []
    archived: bool = False
    merged_into: str | None = None


class Group(NamedTuple):
    """A project, with those that were merged into it."""

    id: str
    standing: Stated
    names: dict[str, str]  # all that its members have had, by their bare forms
    members: list[str]
    history: list[Record]


def groups(db: Db) -> list[Group]:
    """Oldest first, which is the order in which they get the names that they claim."""
    ids = "SELECT id FROM projects"
    history = records.select(db, f"subject IN ({ids}) AND action = 'project' ORDER BY clock, store")
    stated = [(r, msgspec.json.decode(r.data or "", type=Stated)) for r in history]
    description = db.execute("SELECT description FROM projects WHERE id = ?", (GLOBAL,)).get
    standings = {GLOBAL: Stated(GLOBAL, description)} | {r.subject: s for r, s in stated if s.name}
    roots = _roots(standings, [(r.subject, s.merged_into) for r, s in stated if s.merged_into])
    found: dict[str, Group] = {}
    for id, root in roots.items():
        if root not in found:
            own = [standings[root].name or "", *standings[root].aliases]
            found[root] = Group(root, standings[root], {projects.bare(n): n for n in own}, [], [])
        found[root].members.append(id)
    for record, said in stated:
        if group := found.get(roots.get(record.subject, "")):
            group.history.append(record)
            for name in filter(None, [said.name, *said.aliases]):
                group.names.setdefault(projects.bare(name), name)
    return list(found.values())


def apply(db: Db, id: str) -> None:
    """A project's record, which is in `changes` already."""
    if not db.execute("SELECT 1 FROM projects WHERE id = ?", (id,)).get:
        db.execute("INSERT INTO projects (id, name) VALUES (?, '')", (id,))
    derive(db)


def derive(db: Db) -> None:
    """The row of a project that has no records goes. It must hold nothing by now."""
    rows = db.execute("SELECT id, seq, coalesce(merged_into, seq) FROM projects")
    before = {id: (seq, root) for id, seq, root in rows}
    holders: dict[str, int] = {}
    roots: dict[int, int] = {}
    for group in groups(db):
        seq = before[group.id][0]
        roots |= {before[member][0]: seq for member in group.members}
        _store(db, group, seq, holders)
    if holders != dict(db.execute("SELECT name, project FROM project_names")):
        db.execute("DELETE FROM project_names")
        db.executemany("INSERT INTO project_names VALUES (?, ?)", holders.items())
    moved = {seq: root for seq, root in before.values() if roots.get(seq) != root}
    for seq in moved.keys() & roots.keys():
        db.execute(
            "UPDATE projects SET merged_into = nullif(?, seq) WHERE seq = ?", (roots[seq], seq)
        )
    for former in set(moved.values()):
        _move_rows(db, former, roots.get(former))
    for seq in moved.keys() - roots.keys():
        db.execute("DELETE FROM projects WHERE seq = ?", (seq,))


def remotes(db: Db) -> dict[str, list[str]]:
    """By project id. A remote that is a path says nothing on another machine."""
    query = """SELECT DISTINCT root.id, remote
        FROM (SELECT project, remote FROM locations UNION SELECT project, remote FROM remotes)
        JOIN projects own ON own.seq = project
        JOIN projects root ON root.seq = coalesce(own.merged_into, own.seq)
        WHERE remote NOT GLOB '[/.~]*' ORDER BY remote"""
    found = defaultdict(list)
    for id, remote in db.execute(query):
        found[id].append(remote)
    return found


def learn_remotes(db: Db, told: dict[str, list[str]]) -> None:
    insert = """INSERT OR IGNORE INTO remotes
        SELECT value, seq FROM projects p, json_each(?) WHERE p.id = ?"""
    for id, listed in told.items():
        db.execute(insert, (each(listed), id))


def _roots(standings: dict[str, Stated], merges: list[tuple[str, str]]) -> dict[str, str]:
    """A project's last merge counts. Of two merged into each other, the later merge stands."""
    into: dict[str, str] = {}

    def root(id: str) -> str:
        return root(into[id]) if id in into else id

    for source, target in reversed(merges):
        is_possible = source != GLOBAL and {source, target} <= standings.keys()
        if is_possible and source not in into and root(target) != source:
            into[source] = target
    return {id: root(id) for id in standings}


def _store(db: Db, group: Group, seq: int, holders: dict[str, int]) -> None:
    name, *aliases = group.names.values()
    if projects.bare(name) in holders:
        name = f"{name[: projects.MAX_NAME_LENGTH - 6]}-{group.id[:5]}"
    holders.setdefault(projects.bare(name), seq)
    aliases = [alias for alias in aliases if projects.bare(alias) not in holders]
    holders |= dict.fromkeys(map(projects.bare, aliases), seq)
    db.execute(
        """UPDATE projects SET (name, description, aliases, archived) = (?1, ?2, ?3, ?4)
        WHERE seq = ?5 AND (name, description, aliases, archived) != (?1, ?2, ?3, ?4)""",
        (name, group.standing.description, as_json(aliases), group.standing.archived, seq),
    )


def _move_rows(db: Db, former: int, successor: int | None) -> None:
    """Each row goes where its own project now leads. Without a successor, `former` is erased."""
    for table, record in _STORED_IN.items():
        db.execute(
            f"""UPDATE {table} SET project = (
                SELECT coalesce(merged_into, seq) FROM projects
                WHERE id = (SELECT data ->> 'project' FROM changes WHERE {record})
            ) WHERE project = ?""",
            (former,),
        )
    session = "SELECT project FROM sessions WHERE id = session"
    db.execute(f"UPDATE checkpoints SET project = ({session}) WHERE project = ?", (former,))
    if successor is None:
        for table in ("locations", "trusted"):
            db.execute(f"DELETE FROM {table} WHERE project = ?", (former,))
    elif successor != former:
        db.execute("UPDATE locations SET project = ? WHERE project = ?", (successor, former))
        entities.move(db, former, successor)
    strayed = """SELECT 1 FROM entities e JOIN mentions ON entity = e.seq
        JOIN revisions r ON r.seq = revision WHERE e.project = ? AND r.project != e.project"""
    if db.execute(f"{strayed} LIMIT 1", (successor or former,)).get:
        entity_index.start_over(db)
