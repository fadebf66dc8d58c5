"""Projects: their names, aliases and descriptions."""

import difflib
from collections.abc import Iterable
from itertools import chain, count

import msgspec

from memwell.errors import MemwellError
from memwell_daemon import ledger
from memwell_daemon.core.records import JOINED, Project
from memwell_daemon.ledger.events import Erased, ProjectSaved
from memwell_daemon.store import changes
from memwell_daemon.store.database import EACH, Db, Value, each
from memwell_daemon.text.project_names import bare, checked, from_folder_name

GLOBAL = 1


def select(db: Db, where: str = "1", *parameters: Value) -> list[Project]:
    rows = db.execute(
        f"""SELECT seq, id, name, description, aliases, archived FROM projects
        WHERE merged_into IS NULL AND {where}""",
        parameters,
    )
    return [
        Project(seq, id, name, description, msgspec.json.decode(aliases), bool(archived))
        for seq, id, name, description, aliases, archived in rows
    ]


def by_seq(db: Db, seq: int) -> Project:
    return select(db, "seq = ?", seq)[0]


def id_of(db: Db, seq: int) -> str:
    id: str = db.execute("SELECT id FROM projects WHERE seq = ?", (seq,)).get
    return id


def names(db: Db, seqs: Iterable[int]) -> dict[int, str]:
    query = f"SELECT seq, name FROM projects WHERE seq IN {EACH}"
    return dict(db.execute(query, (each(set(seqs)),)))


def find(db: Db, name: str) -> Project | None:
    found = select(db, "seq = (SELECT project FROM project_names WHERE name = ?)", bare(name))
    return found[0] if found else None


def unknown(name: str, known: Iterable[Project], field: str) -> MemwellError:
    """Makes the error for a project that does not exist, with the closest names."""
    close = similar(name, known, cutoff=0.6)
    listing = "`explore`, or `memctl project list`, lists the projects."
    hint = f"Did you mean {' or '.join(close)}?" if close else listing
    return MemwellError("not_found", f"No project is named {name[:100]!r}.", hint, field)


def similar(name: str, known: Iterable[Project], cutoff: float) -> list[str]:
    """Lists up to three projects' names that are close to this one."""
    names = {bare(project.name): project.name for project in known}
    return [names[close] for close in difflib.get_close_matches(bare(name), names, 3, cutoff)]


def came_in_a_merge(db: Db, project: Project, name: str) -> bool:
    """Tells whether `name` leads to `project` only because another was merged into it."""
    if bare(name) == bare(project.name):
        return False
    query = """SELECT name FROM projects WHERE merged_into = ?1
        UNION SELECT value FROM projects, json_each(aliases) WHERE merged_into = ?1"""
    return any(bare(name) == bare(theirs) for (theirs,) in db.execute(query, (project.seq,)))


def create(db: Db, name: str, author: str) -> Project:
    made = ledger.record(db, None, ProjectSaved(checked(name)), author)
    return select(db, "id = ?", made.subject)[0]


def join(db: Db, id: str, name: str) -> None:
    """Begins another person's project here, under its id."""
    ledger.record(db, None, ProjectSaved(name), JOINED, id)


def is_joined(db: Db, project: Project) -> bool:
    """Tells whether it is another person's, so that its name says nothing of this user's work."""
    author = db.execute(f"SELECT {changes.first_sql('author', '?')}", (project.id,)).get
    return bool(author == JOINED)


def free_name(db: Db, theirs: str) -> str:
    """Names another person's project, without taking the name of one that is here."""
    name = from_folder_name(theirs)
    others = (f"{name}-team{number if number > 1 else ''}" for number in count(1))
    return next(each for each in chain([name], others) if not find(db, each))


def save(db: Db, project: Project, author: str) -> None:
    for name in [project.name, *project.aliases]:
        if (holder := find(db, name)) and holder.seq != project.seq:
            message = f"The name {name!r} belongs to the project {holder.name}."
            raise MemwellError("conflict", message, "Choose another, or merge the two.", "name")
    saved = ProjectSaved(project.name, project.description, project.aliases, project.archived)
    ledger.record(db, project.id, saved, author)


def rename(db: Db, project: Project, name: str, author: str) -> None:
    """Renames a project. The old name stays as an alias, so what is set up with it still works."""
    former = [project.name, *project.aliases]
    project.name = checked(name, "name")
    project.aliases = [alias for alias in former if bare(alias) != bare(name)]
    save(db, project, author)


def absorb(db: Db, target: Project, source: Project, author: str) -> None:
    """Merges the source into the target, with its names, its places and all that it holds."""
    for project in (source, target):  # an heir has no records yet
        if not changes.knows(db, project.id):
            save(db, project, author)
    ledger.record(db, source.id, ProjectSaved(merged_into=target.id), author)


def erase(db: Db, project: Project, author: str) -> None:
    """Erases a project that holds no memories any more, with all else that it holds."""
    query = """SELECT id FROM facts WHERE project = ?1
        UNION ALL SELECT id FROM instructions WHERE project = ?1
        UNION ALL SELECT id FROM projects WHERE merged_into = ?1"""
    for id in [*(id for (id,) in db.execute(query, (project.seq,))), project.id]:
        ledger.record(db, id, Erased(), author)
