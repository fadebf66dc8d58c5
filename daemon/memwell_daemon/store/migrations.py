"""Brings a database to the current format. Each step commits together with its version."""

from collections.abc import Sequence
from pathlib import Path

import apsw

from memwell.errors import MemwellError

APPLICATION_ID = 0x4D57454C  # "MWEL"


def _script(folder: str) -> str:
    parts = sorted(Path(__file__).with_name(folder).glob("*.sql"))
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)


# Step n makes format n. A released step never changes.
# The JSON in `changes` is never migrated, since other stores hold the same records. A field can be
# added to it if older versions may safely ignore it; anything else needs a new export format too.
STEPS: Sequence[str] = [_script("format1"), _script("format2")]


def check(db: apsw.Connection, steps: Sequence[str] = STEPS) -> None:
    """Refuses, before anything is written, a file that this version must not touch."""
    version = db.pragma("user_version")
    has_tables = db.execute("SELECT count(*) FROM sqlite_schema").get
    if has_tables and db.pragma("application_id") != APPLICATION_ID:
        message = f"{db.filename} is another program's database."
        raise MemwellError("bad_database", message, "Move it, or choose another MEMWELL_HOME.")
    if version > len(steps):
        message = f"{db.filename} has format {version}, which is newer than {len(steps)}."
        raise MemwellError("newer_format", message, "Upgrade Memwell; the file is untouched.")


def migrate(db: apsw.Connection, steps: Sequence[str] = STEPS) -> None:
    for version in range(db.pragma("user_version") + 1, len(steps) + 1):
        with db:
            db.execute(steps[version - 1]).fetchall()
            db.pragma("application_id", APPLICATION_ID)
            db.pragma("user_version", version)
