"""The repositories that each project is known by, on this machine and on others."""

from memwell_daemon.store.database import Db, each

_KNOWN = "(SELECT project, remote FROM locations UNION ALL SELECT project, remote FROM remotes)"


def of(db: Db, project: int) -> list[str]:
    """Lists a project's remotes, but not those that are paths, which say nothing elsewhere."""
    query = f"""SELECT DISTINCT remote FROM {_KNOWN} WHERE remote NOT GLOB '[/.~]*'
        AND project IN (SELECT seq FROM projects WHERE seq = ?1 OR merged_into = ?1) ORDER BY 1"""
    return [remote for (remote,) in db.execute(query, (project,))]


def projects_at(db: Db, remote: str) -> list[str]:
    """Lists the ids of the projects that have this remote."""
    query = f"SELECT (SELECT id FROM projects WHERE seq = project) FROM {_KNOWN} WHERE remote = ?"
    return [id for (id,) in db.execute(query, (remote,)) if id]


def learn(db: Db, told: dict[str, list[str]]) -> None:
    """Notes the remotes that another store knows its projects by."""
    insert = """INSERT OR IGNORE INTO remotes
        SELECT value, seq FROM projects p, json_each(?) WHERE p.id = ?"""
    for id, listed in told.items():
        db.execute(insert, (each(listed), id))
