"""Checks the database and what derives from it, and mends what can be derived again."""

import time
from contextlib import closing
from typing import Literal

import apsw
import msgspec

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_daemon.backup import backups
from memwell_daemon.core.settings import Settings
from memwell_daemon.ledger import inbox, rebuild
from memwell_daemon.models import catalog
from memwell_daemon.store import migrations, revisions, snapshots
from memwell_daemon.store.database import SAFE_WAL_VERSION, Db, explained, numbers

FIX = "`memctl doctor --fix`"

_UNLISTED = "SELECT json_group_array(seq) FROM revisions WHERE seq NOT IN (SELECT rowid FROM terms)"
_STRAY = "FROM terms WHERE rowid NOT IN (SELECT seq FROM revisions)"
_UNEMBEDDED = """FROM generations g, revisions r WHERE NOT dropped AND replaced_at IS NULL
    AND NOT EXISTS (SELECT 1 FROM passages WHERE revision = r.seq AND generation = g.seq)
    AND NOT EXISTS (SELECT 1 FROM pending WHERE revision = r.seq AND generation = g.seq)"""


class Finding(msgspec.Struct):
    check: str
    level: Literal["ok", "warning", "problem"]
    message: str
    fix: str = ""
    mendable: bool = False


def examine(home: Home, settings: Settings) -> list[Finding]:
    """Runs all the checks. It only reads, on a connection of its own."""
    found = [_sqlite(), *_models(settings)]
    try:
        snapshots.refuse_if_lost(home.database)
        if not home.database.exists():
            none = Finding("database", "ok", "There is none yet.")
            return [*found, none, _backups(home, 0, settings)]
        with closing(snapshots.open_to_read(home.database)) as db:
            db.execute("BEGIN")
            return [*found, *_of_database(db, home, settings)]
    except (apsw.Error, MemwellError) as error:
        known = explained(error)
        if isinstance(known, MemwellError) and known.code != backups.DAMAGE:
            return [*found, Finding("database", "problem", known.message, known.hint)]
        return [*found, _damaged(home, str(error))]


def mend(db: Db) -> None:
    """Derives again what is damaged or missing, and nothing that was stored. Call it in a write."""
    if _keyword_faults(snapshots.faults(db)):
        db.execute("INSERT INTO terms (terms) VALUES ('rebuild')")
    unlisted = [revision.memory for revision in revisions.by_seq(db, numbers(db, _UNLISTED))]
    while unlisted:
        rebuild.redo(db, unlisted)
    rebuild.finish(db)
    db.execute(f"INSERT INTO pending (generation, revision) SELECT g.seq, r.seq {_UNEMBEDDED}")


def _of_database(db: Db, home: Home, settings: Settings) -> list[Finding]:
    migrations.check(db)
    faults = snapshots.faults(db, thorough=True)
    if others := [fault for fault in faults if fault not in _keyword_faults(faults)]:
        return [_damaged(home, others[0])]
    if (format := db.pragma("user_version")) < len(migrations.STEPS):
        return [Finding("database", "ok", f"It has format {format}; the next start upgrades it.")]
    count, size = backups.count_memories(db), home.database.stat().st_size / 10**6
    return [
        Finding("database", "ok", f"It is sound: {count:,} stored, {size:,.1f} MB."),
        _keywords(db, faults),
        _vectors(db),
        *(Finding("records", "warning", notice.message) for notice in inbox.notices(db)),
        _backups(home, count, settings),
    ]


def _damaged(home: Home, fault: str) -> Finding:
    return Finding("database", "problem", f"It is damaged: {fault[:200]}.", backups.way_back(home))


def _keyword_faults(faults: list[str]) -> list[str]:
    return [fault for fault in faults if "fts5" in fault.lower()]


def _keywords(db: Db, faults: list[str]) -> Finding:
    if faults:
        message = "The full-text index is damaged."
    elif wrong := len(numbers(db, _UNLISTED)) + db.execute(f"SELECT count(*) {_STRAY}").get:
        message = f"The full-text index and the revisions differ in {wrong:,} entries."
    else:
        return Finding("keywords", "ok", "The full-text index matches the revisions.")
    return Finding("keywords", "problem", message, f"{FIX} rebuilds it.", mendable=True)


def _vectors(db: Db) -> Finding:
    if missing := db.execute(f"SELECT count(*) {_UNEMBEDDED}").get:
        message = f"Memories that have no vector, and are not waiting for one: {missing:,}."
        return Finding("vectors", "problem", message, f"{FIX} queues them.", mendable=True)
    count = db.execute("SELECT count(*) FROM passages").get
    return Finding("vectors", "ok", f"{count:,} stored, and none is missing.")


def _backups(home: Home, memories: int, settings: Settings) -> Finding:
    if not (newest := next(iter(backups.taken(home)), None)):
        if settings.backup.keep or not memories:
            return Finding("backups", "ok", "There is none yet.")
        fix = "Run `memctl backup`, or `memctl config set backup.keep 7`."
        return Finding("backups", "warning", "There is none, and the daily one is off.", fix)
    held = backups.described(newest).memories
    if held is None:
        return Finding("backups", "warning", f"{newest} cannot be read.", "Run `memctl backup`.")
    if held and not memories:
        message = f"The database is empty, but {newest.name} holds {held:,}."
        return Finding("backups", "warning", message, "If it was lost: `memctl restore --latest`.")
    hours = (time.time() - newest.stat().st_mtime) // 3600
    return Finding("backups", "ok", f"The newest is {newest.name}, {hours:.0f} h old.")


def _sqlite() -> Finding:
    version = f"SQLite {apsw.sqlite_lib_version()}"
    if apsw.SQLITE_VERSION_NUMBER < SAFE_WAL_VERSION:
        return Finding("sqlite", "problem", f"{version} can lose commits.", "Upgrade apsw.")
    return Finding("sqlite", "ok", f"{version}.")


def _models(settings: Settings) -> list[Finding]:
    found = []
    names: dict[catalog.Role, str] = {
        "embedding": settings.models.embedding,
        "reranker": settings.models.reranker,
    }
    for role, name in names.items():
        if name == catalog.OFF or catalog.is_intact(role, name):
            found.append(Finding(role, "ok", "Off." if name == catalog.OFF else f"{name} is here."))
        else:
            fix = f"Run `memctl models pull {name}{' --reranker' * (role == 'reranker')}`."
            state = "is damaged" if catalog.find(role, name) else "has not been fetched"
            found.append(Finding(role, "warning", f"{name} {state}.", fix))
    return found
