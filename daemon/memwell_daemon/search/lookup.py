"""Memories that are found without ranking: by name, by file, or as a list."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.code import folders
from memwell_daemon.code.anchors.anchors import Anchors
from memwell_daemon.core.caller import Caller
from memwell_daemon.core.records import CHUNK, ID
from memwell_daemon.index import named_files
from memwell_daemon.projects.projects import GLOBAL
from memwell_daemon.store import filters
from memwell_daemon.store.database import EACH, Db, each, numbers
from memwell_daemon.store.filters import Filter, Order
from memwell_daemon.text import references
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.terms import fold, normalise

MAX_NAMESAKES = 100


def named(db: Db, query: str, wanted: Filter) -> list[int]:
    """Finds the revisions whose id, key or title the query is."""
    name = one_line(normalise(query))
    projects = ", ".join(map(str, wanted.projects))
    sql = f"""SELECT json_group_array(seq) FROM (
        SELECT seq FROM revisions WHERE memory = ?
        UNION ALL SELECT seq FROM revisions WHERE project IN ({projects}) AND key = ?
        UNION ALL SELECT seq FROM revisions WHERE project IN ({projects}) AND title = ?)"""
    seqs = numbers(db, sql, name if ID.fullmatch(name) else None, name, fold(one_line(query)))
    newest_first = sorted(set(seqs), reverse=True)
    return filters.passing(db, wanted, newest_first)[:MAX_NAMESAKES] if seqs else []


def about_files(
    db: Db, anchors: Anchors, caller: Caller, projects: Sequence[int], files: Sequence[str]
) -> list[int]:
    """Finds the revisions that name these files or folders, or did before they were renamed."""
    asked = [None] if set(projects) <= {GLOBAL} else list(projects)  # its own may not exist yet
    roots = [root for seq in asked if (root := folders.folder_of(db, caller, seq))]
    paths: list[str] = []
    for file in files:
        path = references.reference(file).path
        inside = [folders.relative(root, path) for root in roots] or [folders.relative(None, path)]
        if not any(inside):
            raise folders.outside("files", file)
        paths += filter(None, inside)
    seqs = [seq for path in set(paths) for seq in named_files.about(db, path)]
    sql = f"SELECT json_group_array(seq) FROM revisions WHERE memory IN {EACH}"
    return seqs + numbers(db, sql, each(anchors.moved_to(db, caller, projects, paths)))


def listed(db: Db, wanted: Filter, order: Order, limit: int, offset: int) -> list[int]:
    """Lists revisions, with chunks after all the others unless kinds are asked for."""
    if wanted.kinds:
        return filters.listed(db, wanted, order, limit, offset)
    notes = msgspec.structs.replace(wanted, not_kinds=[*wanted.not_kinds, CHUNK])
    if len(seqs := filters.listed(db, notes, order, limit + offset)) < limit + offset:
        chunks = msgspec.structs.replace(wanted, kinds=[CHUNK])
        seqs += filters.listed(db, chunks, order, limit + offset - len(seqs))
    return seqs[offset:]


def page(db: Db, wanted: Filter, order: Order, limit: int, offset: int) -> list[int]:
    """Lists revisions of every kind alike, for the viewer."""
    if order == "importance":  # over several projects at once, SQLite would sort every row
        apart = (msgspec.structs.replace(wanted, projects=[seq]) for seq in wanted.projects)
        best = [seq for one in apart for seq in filters.listed(db, one, order, offset + limit)]
        wanted = msgspec.structs.replace(wanted, among=best)
    return filters.listed(db, wanted, order, limit, offset)
