"""The spaces on a hub that this store keeps in step with: shared projects, and its own devices."""

from typing import NamedTuple

import msgspec

from memwell_daemon.core.access import Level
from memwell_daemon.store.database import EACH, Db, Value, each
from memwell_daemon.text.content import as_json
from memwell_daemon.text.project_names import bare

DEVICES = "devices:"  # with a role, the id of that person's own space
NAMED = "name:"  # with a name, stands in `projects` for whichever project has it, now or later


class Space(msgspec.Struct):
    """`store/format2/08-sync.sql` describes its fields."""

    id: str
    name: str
    projects: list[str]
    since: int
    is_founder: bool = False
    members: dict[str, Level] = {}
    members_at: int = 0
    cursor: int = 0
    mark: int = 0
    hash: bytes | None = None
    problem: str | None = None

    @property
    def is_devices(self) -> bool:
        return self.id.startswith(DEVICES)


class Shared(NamedTuple):
    """How a subject stands in a shared project's space."""

    space: str
    is_own: bool
    is_open: bool
    has_left: bool = False
    is_withdrawn: bool = False


def role(db: Db) -> str | None:
    """Names this person on the hub, if the store is connected to one."""
    name: str | None = db.execute("SELECT role FROM hub").get
    return name


def select(db: Db, where: str = "1", *parameters: Value) -> list[Space]:
    """Lists spaces, the person's own devices first."""
    query = f"SELECT * FROM spaces WHERE {where} ORDER BY id NOT GLOB '{DEVICES}*', id"
    decode = msgspec.json.decode
    return [
        Space(id, name, decode(projects), since, bool(founded), decode(members), *rest)
        for id, name, projects, since, founded, members, *rest in db.execute(query, parameters)
    ]


def by_id(db: Db, id: str) -> Space | None:
    return next(iter(select(db, "id = ?", id)), None)


def of_project(db: Db, project: int) -> Space | None:
    """Finds the space in which a project is shared, if it is."""
    members = "SELECT id FROM projects WHERE seq = ?1 OR merged_into = ?1"
    return next(iter(select(db, f"id IN ({members})", project)), None)


def carrying(db: Db, project: int) -> Space | None:
    """Finds the space in which a project travels: its team's, or else this person's devices'."""
    query = "SELECT id FROM projects WHERE seq = ?1 OR merged_into = ?1"
    ids = {id for (id,) in db.execute(query, (project,))}
    devices = (s for s in select(db) if s.is_devices and ids.isdisjoint(left_out(db, s.projects)))
    return of_project(db, project) or next(devices, None)


def names_in(exclusions: list[str]) -> list[str]:
    return [entry.removeprefix(NAMED) for entry in exclusions if entry.startswith(NAMED)]


def left_out(db: Db, exclusions: list[str]) -> list[str]:
    """Lists the ids of the projects here that devices leave out, by their id or by their name."""
    query = f"""SELECT id FROM projects WHERE id IN {EACH}
        OR seq IN (SELECT project FROM project_names WHERE name IN {EACH})"""
    names = each(map(bare, names_in(exclusions)))
    return [id for (id,) in db.execute(query, (each(exclusions), names))] if exclusions else []


def save(db: Db, space: Space) -> None:
    row = [as_json(v) if isinstance(v, list | dict) else v for v in msgspec.structs.astuple(space)]
    db.execute(f"INSERT OR REPLACE INTO spaces VALUES (?{', ?' * (len(row) - 1)})", row)


def shared(db: Db, subject: str) -> Shared | None:
    """Tells how a subject stands, if it has been put in a shared project's space."""
    query = f"SELECT {', '.join(Shared._fields)} FROM space_subjects WHERE subject = ?"
    return Shared(*row) if (row := db.execute(query, (subject,)).get) else None


def note(db: Db, subject: str, standing: Shared) -> None:
    insert = "INSERT OR REPLACE INTO space_subjects VALUES (?, ?, ?, ?, ?, ?)"
    db.execute(insert, (subject, *standing))
