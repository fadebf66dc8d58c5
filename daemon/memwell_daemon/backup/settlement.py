"""What is left to do and to tell once another store's records are in the ledger.

These acts rest on what only this machine knows, or write text, so the ledger cannot derive them.
"""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from memwell_daemon import ledger
from memwell_daemon.core.records import MEMWELL, Notice, Project
from memwell_daemon.graph import conflicts
from memwell_daemon.graph.conflicts import Conflict
from memwell_daemon.graph.feedback import DOUBTS
from memwell_daemon.ledger import events
from memwell_daemon.ledger.projects import heir_name, home
from memwell_daemon.patrol import condenser
from memwell_daemon.projects import projects, remotes
from memwell_daemon.store import changes, spaces
from memwell_daemon.store.database import Db, each
from memwell_daemon.text.times import now_ms

_MEMBERS = "(SELECT id FROM projects WHERE seq = ?1 OR merged_into = ?1)"


class Clashes(NamedTuple):
    """What the ledger has settled by itself, and the user should know of."""

    edits: set[tuple[str, str]]  # a flag's id, and its memory
    facts: set[str]
    rescued: dict[str, int]  # by an heir's name, how much it holds

    @classmethod
    def of(cls, db: Db) -> "Clashes":
        edits = f"SELECT id, memory FROM feedback WHERE signal IN {DOUBTS} AND author = '{MEMWELL}'"
        # A value that both stores replaced only ends a little sooner, which is no news.
        facts = "SELECT id FROM facts WHERE valid_to IS NOT own_valid_to AND own_ended_at IS NULL"
        held = " + ".join(
            f"(SELECT count(*) FROM {table} WHERE project = p.seq)"
            for table in ("revisions", "facts", "instructions")
        )
        rescued = f"""SELECT p.name, {held} FROM project_names n JOIN projects p ON seq = project
            WHERE n.name GLOB 'rescued*'
            AND NOT EXISTS (SELECT 1 FROM changes WHERE subject = p.id)"""
        ended = {id for (id,) in db.execute(facts)}
        return cls(set(db.execute(edits)), ended, dict(db.execute(rescued)))

    def since(self, before: "Clashes") -> Iterator[Notice]:
        """Yields a warning for each clash that is new since `before`."""
        for name, count in self.rescued.items():
            if count > before.rescued.get(name, 0):
                yield _rescue(name)
        for memory in sorted({memory for _, memory in self.edits - before.edits}):
            message = f"{memory} was edited in both stores. Both edits are in its history."
            yield Notice("edited_twice", message, [memory])
        for fact in sorted(self.facts - before.facts):
            message = f"Both stores replaced a value. The later holds, and ends the fact {fact}."
            yield Notice("fact_clash", message, [fact])


def projects_among(db: Db, subjects: Sequence[str]) -> list[str]:
    query = "SELECT value FROM json_each(?) WHERE value IN (SELECT id FROM projects) ORDER BY key"
    return [id for (id,) in db.execute(query, (each(subjects),))]


def join_projects(db: Db, id: str) -> list[Notice]:
    """Joins a project with those of its repository, or of its name if that may be the same one.

    Another person's is never joined by name, and two that are shared are never joined at all.
    """
    if not db.execute("SELECT 1 FROM projects WHERE id = ?", (id,)).get:
        return []
    notices = []
    for other in _candidates(db, home(db, id)):
        older, newer = (projects.by_seq(db, seq) for seq in _by_age(db, id, other))
        ours, theirs = (set(remotes.of(db, project.seq)) for project in (older, newer))
        if older == newer or (ours and theirs and not ours & theirs):
            continue
        if _is_teams(db, newer):  # the team's id must remain the project's
            older, newer = newer, older
        if _is_teams(db, newer) or newer.seq == projects.GLOBAL:
            continue
        if projects.is_joined(db, older) and not ours & theirs:
            continue
        where = "subject IN (?, ?) ORDER BY clock DESC, store DESC LIMIT 1"
        for cause in changes.select(db, where, older.id, newer.id):
            join = events.ProjectSaved(merged_into=older.id)
            verdict = ledger.receive(db, events.consequence(newer.id, join, cause))
            if verdict == "new" and projects.by_seq(db, home(db, id)).aliases:
                message = f"The two stores' projects {older.name} and {newer.name} are now one."
                notices.append(Notice("projects_joined", message))
    return notices


def settle_memories(db: Db, subjects: Sequence[str]) -> list[Notice]:
    """Mends the capsules of these memories, and logs a conflict where two have one key."""
    condenser.release_edited(db, subjects)
    query = """SELECT DISTINCT iif(is_later, own, other), iif(is_later, other, own) FROM (
        SELECT a.memory AS own, b.memory AS other,
            (a.recorded_at, a.memory) > (b.recorded_at, b.memory) AS is_later
        FROM json_each(?) CROSS JOIN revisions a ON a.memory = value
        CROSS JOIN revisions b ON b.project = a.project AND b.key = a.key
        WHERE a.memory != b.memory AND a.private_to IS +b.private_to
          AND a.replaced_at IS NULL AND a.state = 'active'
          AND b.replaced_at IS NULL AND b.state = 'active')"""
    notices = []
    for holder, other in list(db.execute(query, (each(subjects),))):
        if conflicts.log(db, clash := Conflict(holder, other, "contradiction", "words", now_ms())):
            message = f"{holder} has the key that {other} had too. {conflicts.advice(clash)}"
            notices.append(Notice("key_clash", message, [holder, other]))
    return notices


def foreseen_rescue(db: Db, erased: str, doomed: Container[str]) -> list[Notice]:
    """Tells, in a dry run, if erasing a project would leave something that its eraser never saw."""
    if not projects.select(db, "id = ?", erased):
        return []
    query = """SELECT memory FROM revisions WHERE project = ?1
        UNION SELECT id FROM facts WHERE project = ?1
        UNION SELECT id FROM instructions WHERE project = ?1"""
    is_rescued = any(id not in doomed for (id,) in db.execute(query, (home(db, erased),)))
    return [_rescue(heir_name(erased))] if is_rescued else []


def _is_teams(db: Db, project: Project) -> bool:
    return bool(spaces.of_project(db, project.seq)) or projects.is_joined(db, project)


def _candidates(db: Db, seq: int) -> list[str]:
    """The projects that share a remote with it, and then those that share a name."""
    namesakes = f"""SELECT other.project FROM project_claims own
        JOIN project_claims other USING (name) WHERE own.project IN {_MEMBERS}
        AND other.project NOT IN {_MEMBERS} ORDER BY other.founded"""
    same_remote = [id for remote in remotes.of(db, seq) for id in remotes.projects_at(db, remote)]
    return list(dict.fromkeys([*same_remote, *(id for (id,) in db.execute(namesakes, (seq,)))]))


def _by_age(db: Db, *ids: str) -> list[int]:
    query = """SELECT (SELECT min(founded) FROM project_claims WHERE project = id), id
        FROM projects WHERE seq = ?"""
    return sorted((home(db, id) for id in ids), key=lambda seq: db.execute(query, (seq,)).get)


def _rescue(heir: str) -> Notice:
    message = (
        "One store erased a project while the other stored in it. What was stored meanwhile is "
        f"kept, in the project {heir}: rename, merge or erase it with `memctl project`."
    )
    return Notice("project_rescued", message)
