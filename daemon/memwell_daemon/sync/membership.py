"""What sharing, joining and leaving do to this store. Call these inside a write."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from memwell.errors import MemwellError
from memwell_daemon.backup import shareable
from memwell_daemon.core.records import Project
from memwell_daemon.ledger.events import ACTIONS
from memwell_daemon.ledger.projects import home
from memwell_daemon.projects import projects, remotes
from memwell_daemon.store import changes, revisions, spaces
from memwell_daemon.store.changes import Record
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.store.spaces import Space
from memwell_daemon.sync.outbox import Outbox, for_devices_sql
from memwell_daemon.sync.rows import Listed
from memwell_daemon.text import budget
from memwell_daemon.text.content import text_of
from memwell_daemon.text.project_names import checked
from memwell_daemon.text.times import now_ms

AUTHOR = "memctl"
SAMPLE, SAMPLE_TOKENS = 20, 25


class Preview(msgspec.Struct):
    """What would leave the machine."""

    leaves: dict[str, int]  # by a note's kind or another sort of thing; for devices, by project
    stays: dict[str, int]
    sample: list[str] = []  # the latest notes that would leave
    earlier_wordings: int = 0  # which would leave in the notes' histories
    earlier_sample: list[str] = []


def preview_of_project(db: Db, project: Project) -> Preview:
    leaving: dict[str, None] = {}
    leaves, stays, sample = Counter[str](), Counter[str](), list[str]()
    earlier: list[tuple[str, str]] = []
    for first in firsts(db, firsts_of(db, project.seq)):
        note = revisions.current(db, first.subject) if first.action == "revise" else None
        what = note.fields.kind if note else str(ACTIONS[first.action].sort)
        if standing := spaces.shared(db, first.subject):
            leaving |= {} if standing.is_withdrawn else {first.subject: None}
        elif not first.is_teammates and shareable.may_leave(db, first, leaving.__contains__):
            leaving[first.subject] = None
            leaves[what] += 1
            if note:
                text = budget.opening(text_of(note.fields.content), SAMPLE_TOKENS)
                sample = [f"{note.memory} [{what}] {text}", *sample][:SAMPLE]
                earlier += [(note.memory, w) for w in shareable.earlier_wordings(db, note.memory)]
        elif what != "project":
            stays[what] += 1
    quoted = [f"{id} {budget.opening(text, SAMPLE_TOKENS)}" for id, text in earlier[::-1][:SAMPLE]]
    counts = dict(leaves.most_common()), dict(stays.most_common())
    return Preview(*counts, sample, len(earlier), quoted)


def exclusions(db: Db, names: list[str] | None) -> list[str]:
    """Gives what devices are to leave out; for None, what they leave out now.

    A name that no project has yet is kept too, unless it looks like a slip for one that would go.
    """
    if names is None:
        space = spaces.by_id(db, f"{spaces.DEVICES}{spaces.role(db)}")
        return space.projects if space else []
    found = {name: projects.find(db, name) for name in names}
    going = [project for project in projects.select(db) if project not in found.values()]
    for name, project in found.items():
        if not project and projects.similar(checked(name, "exclude"), going, cutoff=0.6):
            raise projects.unknown(name, going, "exclude")
    ids = [project.id for project in found.values() if project]
    return ids + [spaces.NAMED + (p.name if p else name) for name, p in found.items()]


def excluded_names(db: Db, exclusions: list[str]) -> list[str]:
    """Names the projects that are left out as they are called now, and then those not here."""
    homes = dict.fromkeys(home(db, id) for id in spaces.left_out(db, exclusions))
    absent = [name for name in spaces.names_in(exclusions) if not projects.find(db, name)]
    return [projects.by_seq(db, seq).name for seq in homes] + absent


def preview_of_devices(db: Db, excluded: list[str]) -> Preview:
    query = f"""SELECT (SELECT name FROM projects WHERE seq = coalesce(p.merged_into, p.seq)),
            {for_devices_sql(1)}, count(DISTINCT subject)
        FROM changes JOIN (SELECT id AS project, seq, merged_into FROM projects) p USING (project)
        WHERE action NOT IN ('erase', 'project') GROUP BY 1, 2 ORDER BY 3 DESC"""
    rows = list(db.execute(query, (each(spaces.left_out(db, excluded)),)))
    counts = {name: number for name, _, number in rows}
    leaves = {name: number for name, travels, number in rows if travels}
    return Preview(leaves, {name: counts.get(name, 0) for name in excluded_names(db, excluded)})


def firsts_of(db: Db, project: int) -> list[int]:
    """Lists the seqs of the first records of all that is in a project, its notes first."""
    query = """SELECT min(seq) FROM changes WHERE action != 'erase' AND project IN (
            SELECT id FROM projects WHERE seq = ?1 OR merged_into = ?1)
        GROUP BY subject ORDER BY action != 'revise', 1"""
    return [seq for (seq,) in db.execute(query, (project,))]


def firsts(db: Db, seqs: list[int]) -> Iterator[Record]:
    return (record for seq in seqs for record in changes.select(db, "seq = ?", seq))


def share(db: Db, project: Project) -> Space:
    """Shares all that the project holds from now on. `offer` then queues what it has already."""
    Outbox(db).scan()
    space = spaces.of_project(db, project.seq) or Space(
        project.id, project.name, [], now_ms(), True
    )
    query = "SELECT id FROM projects WHERE seq = ?1 OR merged_into = ?1"
    space.projects = [id for (id,) in db.execute(query, (project.seq,))]
    spaces.save(db, space)
    return space


def offer(db: Db, space: Space, seqs: list[int]) -> None:
    Outbox(db).offer(space, list(firsts(db, seqs)))


def known_as(db: Db, name: str, offered: list[Listed]) -> list[Listed]:
    """Finds the spaces of the project that has this name here: by its id, or by its remote."""
    if not (project := projects.find(db, name)):
        return []
    query = "SELECT id FROM projects WHERE seq = ?1 OR merged_into = ?1"
    ids = {id for (id,) in db.execute(query, (project.seq,))}
    its_remotes = set(remotes.of(db, project.seq))
    return [s for s in offered if s.id in ids or its_remotes.intersection(s.remotes)]


def join(db: Db, listed: Listed) -> Project:
    """Gives a space its project here. A checkout of its repository becomes a part of that.

    The name is this person's own choice, so that nobody else can take one of their projects' names.
    """
    Outbox(db).scan()
    if spaces.by_id(db, listed.id):
        return projects.by_seq(db, home(db, listed.id))
    is_known = db.execute("SELECT 1 FROM projects WHERE id = ?", (listed.id,)).get
    if changes.knows(db, listed.id) and not is_known:
        message = f"{listed.name} was erased on this machine, and so cannot be joined here."
        raise MemwellError("conflict", message, "Join it from a new MEMWELL_HOME.")
    same = [id for remote in listed.remotes for id in remotes.projects_at(db, remote)]
    homes = dict.fromkeys(home(db, id) for id in same)
    own = [projects.by_seq(db, seq) for seq in homes if not spaces.of_project(db, seq)]
    own = [project for project in own if project.seq != projects.GLOBAL]
    if not is_known:
        name = own[0].name if own else projects.free_name(db, listed.name)
        projects.join(db, listed.id, name)
    for project in own:
        if project.seq != (shared := home(db, listed.id)):
            projects.absorb(db, projects.by_seq(db, shared), project, AUTHOR)
    remotes.learn(db, {listed.id: listed.remotes})
    Outbox(db).scan()
    spaces.save(db, Space(listed.id, listed.name, [], now_ms(), members=listed.members or {}))
    return projects.by_seq(db, home(db, listed.id))


def leave(db: Db, space: Space) -> None:
    """Stops keeping a space in step. All that this store has from it stays."""
    (outbox := Outbox(db)).scan()
    outbox.release(space)


def begin_devices(db: Db, excluded: list[str]) -> None:
    """Keeps this person's machines in step from now on, but for some projects."""
    Outbox(db).scan()
    id = f"{spaces.DEVICES}{spaces.role(db)}"
    space = spaces.by_id(db, id) or Space(id, "devices", [], now_ms(), True)
    space.projects = excluded
    spaces.save(db, space)
    db.execute("DELETE FROM outbox WHERE space = ?", (id,))
    Outbox(db).refill(space)


def remotes_of(db: Db, space: Space) -> list[str]:
    query = f"SELECT coalesce(merged_into, seq) FROM projects WHERE id IN {EACH}"
    return [r for (seq,) in db.execute(query, (each([space.id]),)) for r in remotes.of(db, seq)]


def projects_of(db: Db, ids: list[str]) -> dict[str, Project]:
    """Finds the project that each of these spaces is here, unless it has been erased."""
    query = f"SELECT id, coalesce(merged_into, seq) FROM projects WHERE id IN {EACH}"
    return {id: projects.by_seq(db, seq) for id, seq in list(db.execute(query, (each(ids),)))}
