"""Which revisions are about which files."""

import posixpath
from collections.abc import Iterable, Iterator

from memwell_daemon.core.records import Fields
from memwell_daemon.store.database import Db, each, each_at, numbers
from memwell_daemon.text import references


def add(db: Db, seq: int, fields: Fields) -> None:
    for path in {found.path for found in references.files_in(fields)}:
        row = (seq, path, posixpath.basename(path))
        db.execute("INSERT OR FAIL INTO named_files VALUES (?, ?, ?)", row)


def about(db: Db, path: str) -> list[int]:
    """Finds the revisions that name a file, the end of a file's path, or a folder."""
    query = f"""SELECT json_group_array(revision) FROM (
        SELECT revision FROM named_files WHERE path IN {each_at(3)}
        UNION SELECT revision FROM named_files WHERE path > ?1 || '/' AND path < ?1 || '0'
        UNION SELECT revision FROM named_files
              WHERE name = ?2 AND substr(path, -length(?1) - 1) = '/' || ?1
        UNION SELECT seq FROM anchors a JOIN revisions USING (memory)
              WHERE a.path = ?1 OR a.path > ?1 || '/' AND a.path < ?1 || '0')"""
    return numbers(db, query, path, posixpath.basename(path), each(endings(path)))


def naming(db: Db, path: str) -> dict[int, list[str]]:
    """Gives the revisions that name a file, the end of its path or a folder above it, and how."""
    parts = path.split("/")
    names = [*endings(path), *("/".join(parts[:end]) for end in range(1, len(parts)))]
    query = f"""SELECT revision, path FROM named_files WHERE path IN {each_at(1)}
        UNION SELECT seq, a.path FROM anchors a JOIN revisions USING (memory) WHERE a.path = ?2"""
    found: dict[int, list[str]] = {}
    for seq, name in db.execute(query, (each(names), path)):
        found.setdefault(seq, []).append(name)
    return found


def globs(db: Db) -> list[tuple[int, str]]:
    query = "SELECT revision, path FROM named_files WHERE path GLOB '*[*{]*'"
    return list(db.execute(query))


def namesakes(db: Db, projects: Iterable[int], path: str) -> bool:
    """Tells whether the projects' memories know another file of the same name."""
    query = f"""SELECT 1 FROM named_files CROSS JOIN revisions ON seq = revision
        WHERE name = ?1 AND path NOT IN {each_at(2)} AND +project IN {each_at(3)} LIMIT 1"""
    name = posixpath.basename(path)
    return bool(db.execute(query, (name, each(endings(path)), each(projects))).get)


def of(db: Db, seqs: Iterable[int]) -> list[tuple[int, str]]:
    query = """SELECT revision, f.path
        FROM json_each(?1) CROSS JOIN named_files f ON revision = value
        UNION SELECT r.seq, a.path FROM json_each(?1) CROSS JOIN revisions r ON r.seq = value
        CROSS JOIN anchors a USING (memory)"""
    return list(db.execute(query, (each(seqs),)))


def endings(path: str) -> Iterator[str]:
    """Yields the ways to name a file: `src/a.py`, and `a.py`."""
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
