"""How sync stands, from what this store knows. It asks the hub nothing."""

import msgspec

from memwell_daemon.core.access import Level
from memwell_daemon.ledger import inbox
from memwell_daemon.store import spaces
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.store.spaces import Space
from memwell_daemon.sync import membership
from memwell_daemon.sync.worker import Sync
from memwell_daemon.text.times import iso

MOST_REASONS = 5


class SpaceState(msgspec.Struct):
    id: str
    project: str | None  # its name here; None for this person's own devices
    hub_name: str  # which others join it by; a rename here does not change it
    level: Level | None
    members: dict[str, Level]
    excluded: list[str]  # the projects that devices leave out
    pending: int  # records that have yet to be sent
    set_aside: int
    reasons: list[str]
    problem: str | None


class SyncState(msgspec.Struct):
    role: str | None = None  # None: there is no hub
    hub: str | None = None
    last_success: str | None = None  # since the daemon started
    problem: str | None = None
    pending: int = 0
    set_aside: int = 0
    waiting: int = 0  # records that have come before those that they follow
    spaces: list[SpaceState] = []
    reasons: list[str] = []  # for the records that were taken from their space, and then set aside
    unshared: list[str] = []  # the projects whose sharing an admin has ended, until they are left


def state_of(db: Db, sync: Sync) -> SyncState:
    if not (role := spaces.role(db)):
        return SyncState()
    listed, held = [_state(db, space, role) for space in spaces.select(db)], inbox.counts(db)
    unshared = membership.projects_of(db, sync.replica.unshared if sync.replica else [])
    return SyncState(
        role=role,
        hub=sync.replica.hub.place if sync.replica else None,
        last_success=iso(sync.succeeded_at) if sync.succeeded_at else None,
        problem=str(sync.problem) if sync.problem else None,
        pending=sum(each.pending for each in listed),
        set_aside=sum(each.set_aside for each in listed) + held.set_aside,
        waiting=held.waiting,
        spaces=listed,
        reasons=inbox.problems(db, MOST_REASONS),
        unshared=[project.name for project in unshared.values()],
    )


def _state(db: Db, space: Space, role: str) -> SpaceState:
    def names(ids: list[str]) -> list[str]:
        query = f"""SELECT name FROM projects WHERE seq IN (
            SELECT coalesce(merged_into, seq) FROM projects WHERE id IN {EACH})"""
        return [name for (name,) in db.execute(query, (each(ids),))]

    query = "SELECT reason, count(*) FROM refused WHERE space = ? GROUP BY 1 ORDER BY 2 DESC"
    refused: dict[str, int] = dict(db.execute(query, (space.id,)))
    return SpaceState(
        id=space.id,
        project=None if space.is_devices else next(iter(names([space.id])), space.name),
        hub_name=space.name,
        level=None if space.problem else space.members.get(role),
        members=space.members,
        excluded=membership.excluded_names(db, space.projects) if space.is_devices else [],
        pending=db.execute("SELECT count(*) FROM outbox WHERE space = ?", (space.id,)).get,
        set_aside=sum(refused.values()),
        reasons=list(refused)[:MOST_REASONS],
        problem=space.problem,
    )
