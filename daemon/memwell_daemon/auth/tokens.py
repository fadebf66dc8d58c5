"""Bearer tokens. Each is 256 random bits, so a fast hash is enough to keep it."""

import hashlib
import secrets
from contextlib import closing, suppress
from pathlib import Path

import apsw
import msgspec

from memwell_daemon.core.access import Grants
from memwell_daemon.store import snapshots
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json
from memwell_daemon.text.times import now_ms

PREFIX = "memwell_"
RESERVED_NAMES = ("memctl", "viewer")  # the authors that stand for the user in person


class Token(msgspec.Struct, frozen=True):
    digest: str
    name: str
    grants: Grants
    created_at: int
    expires_at: int | None
    used_at: int | None


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create(db: Db, name: str, grants: Grants, expires_at: int | None) -> str:
    """Stores a new token and returns its secret, which cannot be had again."""
    secret = PREFIX + secrets.token_hex(32)
    row = (digest(secret), name, as_json(grants), now_ms(), expires_at)
    db.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, NULL)", row)
    return secret


def every(db: Db) -> list[Token]:
    """Lists the tokens by name."""
    return _select(db, "1 ORDER BY name")


def by_name(db: Db, name: str) -> Token | None:
    return next(iter(_select(db, "name = ?", name)), None)


def by_digest(db: Db, digest: str) -> Token | None:
    return next(iter(_select(db, "digest = ?", digest)), None)


def note_use(db: Db, digest: str) -> None:
    db.execute("UPDATE tokens SET used_at = ? WHERE digest = ?", (now_ms(), digest))


def delete(db: Db, token: Token) -> None:
    db.execute("DELETE FROM tokens WHERE digest = ?", (token.digest,))


def carry_over(live: Path, restored: Path) -> None:
    """Puts the live store's tokens in place of a restored backup's.

    A backup's tokens may have been revoked since. So the live ones stay, or else none.
    """
    query = """SELECT name FROM sqlite_schema
        WHERE type = 'table' AND (name = 'tokens' OR name GLOB 'oauth_*')"""
    with closing(Db(str(restored))) as db:
        tables = [name for (name,) in db.execute(query)]
        for table in tables:
            db.execute(f'DELETE FROM "{table}"')
        with suppress(apsw.Error), closing(snapshots.open_to_read(live)) as source, db:
            for table in tables:
                for row in source.execute(f'SELECT * FROM "{table}"'):
                    db.execute(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(row))})', row)


def _select(db: Db, where: str, *parameters: str) -> list[Token]:
    rows = db.execute(f"SELECT * FROM tokens WHERE {where}", parameters)
    return [
        Token(digest, name, msgspec.json.decode(grants), *times)
        for digest, name, grants, *times in rows
    ]
