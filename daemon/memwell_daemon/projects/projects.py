"""Projects: their names, aliases and standing."""

import difflib
import re
from collections.abc import Iterable

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.core.records import Project, new_id
from memwell_daemon.store import changes, receipts
from memwell_daemon.store.database import EACH, Db, Value, each
from memwell_daemon.text.content import as_json
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.terms import normalise

GLOBAL = 1
MAX_NAME_LENGTH = 100

_PUNCTUATION = re.compile(r"[\s!\"$-*,-/:-@\[-`{-~]")  # + and # tell C++ from C#
_RESERVED = re.compile(r'^[/~.\s]+|[,*"<>\x00-\x1f\x7f-\x9f]')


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


def seq_of(db: Db, id: str) -> int:
    """That of the project which `id` leads to, through any merge."""
    return int(
        db.execute("SELECT coalesce(merged_into, seq) FROM projects WHERE id = ?", (id,)).get
    )


def names(db: Db, seqs: Iterable[int]) -> dict[int, str]:
    query = f"SELECT seq, name FROM projects WHERE seq IN {EACH}"
    return dict(db.execute(query, (each(set(seqs)),)))


def find(db: Db, name: str) -> Project | None:
    found = select(db, "seq = (SELECT project FROM project_names WHERE name = ?)", bare(name))
    return found[0] if found else None


def unknown(name: str, known: Iterable[Project], field: str) -> MemwellError:
    close = similar(name, known, cutoff=0.6)
    listing = "`explore`, or `memctl project list`, lists the projects."
    hint = f"Did you mean {' or '.join(close)}?" if close else listing
    return MemwellError("not_found", f"No project is named {name[:100]!r}.", hint, field)


def similar(name: str, known: Iterable[Project], cutoff: float) -> list[str]:
    names = {bare(project.name): project.name for project in known}
    return [names[close] for close in difflib.get_close_matches(bare(name), names, 3, cutoff)]


def came_in_a_merge(db: Db, project: Project, name: str) -> bool:
    """Whether `name` leads to `project` only because another was merged into it."""
    if bare(name) == bare(project.name):
        return False
    query = """SELECT name FROM projects WHERE merged_into = ?1
        UNION SELECT value FROM projects, json_each(aliases) WHERE merged_into = ?1"""
    return any(bare(name) == bare(theirs) for (theirs,) in db.execute(query, (project.seq,)))


def create(db: Db, name: str, author: str) -> Project:
    id = new_id()
    db.execute("INSERT INTO projects (id, name) VALUES (?, ?)", (id, checked(name)))
    project = Project(db.last_insert_rowid(), id, checked(name), "", [], False)
    save(db, project, author)
    return project


def save(db: Db, project: Project, author: str) -> None:
    for name in [project.name, *project.aliases]:
        if (holder := find(db, name)) and holder.seq != project.seq:
            message = f"The name {name!r} belongs to the project {holder.name}."
            raise MemwellError("conflict", message, "Choose another, or merge the two.", "name")
    standing = {"name": project.name, "description": project.description}
    record = {**standing, "aliases": project.aliases, "archived": project.archived}
    changes.append(db, project.id, "project", author, record)
    db.execute(
        "UPDATE projects SET name = ?, description = ?, aliases = ?, archived = ? WHERE seq = ?",
        (*standing.values(), as_json(project.aliases), project.archived, project.seq),
    )
    db.execute("DELETE FROM project_names WHERE project = ?", (project.seq,))
    for name in {bare(name) for name in [project.name, *project.aliases]}:
        db.execute("INSERT INTO project_names VALUES (?, ?)", (name, project.seq))


def rename(db: Db, project: Project, name: str, author: str) -> None:
    """The old name stays as an alias, so that whatever is set up with it keeps working."""
    former = [project.name, *project.aliases]
    project.name = checked(name, "name")
    project.aliases = [alias for alias in former if bare(alias) != bare(name)]
    save(db, project, author)


def absorb(db: Db, target: Project, source: Project, author: str) -> None:
    """Makes the source's names and places lead to the target."""
    changes.append(db, source.id, "project", author, {"merged_into": target.id})
    pair = (target.seq, source.seq)
    db.execute("UPDATE projects SET merged_into = ?1 WHERE ?2 IN (seq, merged_into)", pair)
    db.execute("UPDATE locations SET project = ? WHERE project = ?", pair)
    db.execute("DELETE FROM project_names WHERE project = ?", (source.seq,))
    target.aliases += [source.name, *source.aliases]
    save(db, target, author)


def erase(db: Db, project: Project, author: str) -> None:
    """The project must hold no memories by now."""
    query = "DELETE FROM projects WHERE ? IN (seq, merged_into) RETURNING id"
    for (id,) in db.execute(query, (project.seq,)).fetchall():
        changes.erase(db, str(id), author)
    db.execute("DELETE FROM project_names WHERE project = ?", (project.seq,))
    db.execute("DELETE FROM locations WHERE project = ?", (project.seq,))
    db.execute("DELETE FROM trusted WHERE project NOT IN (SELECT seq FROM projects)")
    receipts.erase_of_project(db, [project.name, *project.aliases])


def bare(name: str) -> str:
    return _PUNCTUATION.sub("", normalise(name).casefold())


def checked(name: str, field: str = "project") -> str:
    name = name.strip()
    if not bare(name) or _RESERVED.search(name) or len(name) > MAX_NAME_LENGTH:
        hint = f'Use up to {MAX_NAME_LENGTH} characters without , * " < >, or an absolute path.'
        raise invalid(field, "is not the name of one project", hint)
    if redact(name)[1]:
        raise invalid(field, "looks like a secret", "Give the project another name.")
    return name


def from_folder_name(name: str) -> str:
    cleaned = _RESERVED.sub("", _RESERVED.sub(" ", redact(name)[0]))[: MAX_NAME_LENGTH - 10].strip()
    return cleaned if bare(cleaned) else "project"
