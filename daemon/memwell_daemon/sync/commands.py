"""What each `memctl sync` command does, on the hub and in this store. Each waits for the hub."""

from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial

from memwell.errors import MemwellError
from memwell_daemon.core.access import Level
from memwell_daemon.core.records import Project
from memwell_daemon.projects import projects, remotes
from memwell_daemon.store import changes, spaces
from memwell_daemon.store.database import Database, Db
from memwell_daemon.store.spaces import DEVICES, Space
from memwell_daemon.sync import address, membership
from memwell_daemon.sync.hub import Hub
from memwell_daemon.sync.replica import REVOKED, Replica
from memwell_daemon.sync.rows import Listed
from memwell_daemon.sync.worker import Sync
from memwell_daemon.text.project_names import bare

OFFERED_AT_ONCE = 200


def init(url: str, environ: Mapping[str, str]) -> None:
    with closing(Hub(address.parse(url, environ))) as hub:
        hub.make_schema()


def connect(sync: Sync, database: Database, url: str, environ: Mapping[str, str]) -> None:
    """Joins this machine to a hub. A new address or password for the same one loses nothing."""
    with closing(Hub(given := address.parse(url, environ))) as hub:
        identity = hub.identify()

    def write(db: Db) -> None:
        if db.execute("SELECT id, role FROM hub").get == identity:
            return
        if spaces.select(db):
            message = "This machine is in step with another hub, or as another role."
            raise MemwellError("conflict", message, "Run `memctl sync disconnect` first.")
        db.execute(
            "DELETE FROM hub; INSERT INTO hub VALUES (?, ?, ?)", (*identity, changes.last_seq(db))
        )

    database.write(write).result()
    address.save(sync.home, given)
    sync.use(given)


def disconnect(sync: Sync, database: Database) -> None:
    """Forgets the hub. Nothing is deleted, here or there."""
    sync.use(None)
    tables = ("hub", "spaces", "space_subjects", "outbox", "refused", "joins")
    database.write(lambda db: [db.execute(f"DELETE FROM {name}").get for name in tables]).result()
    address.file_in(sync.home).unlink(missing_ok=True)


def share(replica: Replica, project: Project) -> None:
    known = replica.read(partial(spaces.of_project, project=project.seq))
    if known and known.problem == REVOKED:
        hint = "Ask one of its admins for `memctl sync grant`."
        raise MemwellError("forbidden", f"You are no longer a member of {project.name}.", hint)
    if known and known.members.get(replica.read(spaces.role) or "") == "read":
        hint = "Ask one of its admins for `memctl sync grant`."
        raise MemwellError("forbidden", f"You may only read {project.name}.", hint)
    its_remotes = replica.read(partial(remotes.of, project=project.seq))
    if not known and not replica.hub.found(project.id, project.name, its_remotes):
        hint = "Ask them for a grant, and run `memctl sync join`."
        raise MemwellError("conflict", f"Someone else has shared {project.name}.", hint)
    space = replica.write(partial(membership.share, project=project))
    replica.hub.attend(space.id, True)
    seqs = replica.read(partial(membership.firsts_of, project=project.seq))
    for start in range(0, len(seqs), OFFERED_AT_ONCE):
        some = seqs[start : start + OFFERED_AT_ONCE]
        replica.write(partial(membership.offer, space=space, seqs=some))


def unshare(replica: Replica, project: Project) -> None:
    """Deletes the project from the hub. Each member keeps what they have."""
    space = _space_of(replica, project)
    replica.hub.close_space(space.id)
    replica.acknowledge(space.id)
    replica.write(partial(membership.leave, space=space))


def grant(replica: Replica, project: Project, role: str, level: Level | None) -> None:
    """Gives a role its level, or with None takes it out."""
    space = _space_of(replica, project)
    members = next((s.members for s in replica.hub.spaces() if s.id == space.id), None) or {}
    if not level and members and role not in members:
        message, hint = (
            f"{role} is no member of {project.name}.",
            "`memctl sync status` lists them.",
        )
        raise MemwellError("not_found", message, hint)
    replica.hub.admit(space.id, {role: level})


def join(replica: Replica, name: str) -> Project:
    """Takes a project that this role has been granted, by its id, or its name there or here."""
    offered = [s for s in replica.hub.spaces() if not (s.is_closed or s.id.startswith(DEVICES))]
    named = [each for each in offered if name == each.id or bare(name) == bare(each.name)]
    named = named or replica.read(partial(membership.known_as, name=name, offered=offered))
    joined = {space.id for space in replica.read(spaces.select)}
    named = [each for each in named if each.id not in joined] or named
    if len(named) != 1:
        raise _no_single(name, named, offered)
    project = replica.write(partial(membership.join, listed=named[0]))
    replica.hub.attend(named[0].id, True)
    return project


def leave(sync: Sync, replica: Replica, project: Project) -> None:
    """Leaves a shared project. What is still pending is sent first, if the hub can be reached."""
    closed = replica.read(partial(membership.projects_of, ids=replica.unshared))
    if id := next((id for id, its in closed.items() if its.seq == project.seq), None):
        replica.acknowledge(id)
        return
    space = _space_of(replica, project)
    has_devices = any(each.is_devices for each in replica.read(spaces.select))
    try:
        sync.run_until_in_step()
        with suppress(MemwellError):  # one who has been revoked can leave too
            replica.hub.attend(space.id, False)
    except MemwellError:
        if has_devices:  # or it would be joined again, as on the other machines
            raise
    replica.write(partial(membership.leave, space=space))


def begin_devices(replica: Replica, excluded: list[str]) -> None:
    replica.hub.found(f"{DEVICES}{replica.read(spaces.role)}", "devices", [])
    replica.write(partial(membership.begin_devices, excluded=excluded))


def end_devices(replica: Replica) -> None:
    """Deletes the hub's copy, which stops the person's other machines too. Each keeps its own."""
    id = f"{DEVICES}{replica.read(spaces.role)}"
    if any(each.id == id and not each.is_closed for each in replica.hub.spaces()):
        replica.hub.close_space(id)
    if space := replica.read(partial(spaces.by_id, id=id)):
        replica.write(partial(membership.leave, space=space))


def shareable(project: Project) -> Project:
    if project.seq == projects.GLOBAL:
        hint = "`memctl sync devices` keeps it in step between your own machines."
        raise MemwellError("invalid_argument", "global stays with its owner.", hint, "project")
    return project


def _space_of(replica: Replica, project: Project) -> Space:
    if space := replica.read(partial(spaces.of_project, project=project.seq)):
        return space
    hint = f"Run `memctl sync share {project.name}` first."
    raise MemwellError("not_found", f"{project.name} is not shared.", hint, "project")


def _no_single(name: str, named: list[Listed], offered: list[Listed]) -> MemwellError:
    def described(each: Listed) -> str:
        admins = [role for role, level in (each.members or {}).items() if level == "admin"]
        return f"{each.id} (of {', '.join(admins)})"

    if named:
        hint = f"Join one by its id: {', '.join(map(described, named))}."
        return MemwellError("conflict", f"Several shared projects are named {name}.", hint)
    others = f" You could join {', '.join(each.name for each in offered)}." if offered else ""
    hint = f"Ask its admin for `memctl sync grant`.{others}"
    return MemwellError("not_found", f"No project named {name[:100]!r} is shared with you.", hint)
