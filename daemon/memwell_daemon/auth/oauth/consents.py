"""An app's request for access: shown to the owner, approved on this machine, and given a code."""

import secrets

import msgspec

from memwell_daemon.auth import tokens
from memwell_daemon.auth.oauth import clients
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms

WAITS_MS = 10 * 60_000
CODE_LASTS_MS = 2 * 60_000
MAX_WAITING = 256

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # they spell no word, and none looks like another


class Consent(msgspec.Struct, frozen=True, kw_only=True):
    ticket: str  # its digest
    user_code: str
    client: str
    client_name: str
    destination: str
    redirect_uri: str
    state: str | None
    challenge: str
    site: str
    expires_at: int
    connector: str | None = None
    code: str | None = None  # its digest


def new_user_code() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(2))


def add(db: Db, consent: Consent) -> None:
    row = msgspec.structs.astuple(consent)
    db.execute(f"INSERT INTO oauth_consents VALUES ({', '.join('?' * len(row))})", row)
    db.execute(
        """DELETE FROM oauth_consents WHERE rowid IN (
            SELECT rowid FROM oauth_consents WHERE connector IS NULL
            ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
        (MAX_WAITING,),
    )


def by_ticket(db: Db, ticket: str) -> Consent | None:
    return _find(db, "ticket = ?", tokens.digest(ticket))


def by_code(db: Db, code: str) -> Consent | None:
    return _find(db, "code = ?", tokens.digest(code))


def waiting(db: Db, user_code: str) -> Consent | None:
    """However the owner has typed it."""
    letters = "".join(filter(str.isalnum, user_code.upper()))
    return _find(db, "connector IS NULL AND replace(user_code, '-', '') = ?", letters)


def approve(db: Db, consent: Consent, connector: str) -> None:
    update = "UPDATE oauth_consents SET connector = ?, expires_at = ? WHERE ticket = ?"
    db.execute(update, (connector, now_ms() + WAITS_MS, consent.ticket))
    clients.keep(db, consent.client)


def issue_code(db: Db, consent: Consent) -> str:
    """A browser that asks again, since the answer was lost, gets a code in place of the first."""
    code = secrets.token_urlsafe(32)
    update = "UPDATE oauth_consents SET code = ?, expires_at = min(expires_at, ?) WHERE ticket = ?"
    db.execute(update, (tokens.digest(code), now_ms() + CODE_LASTS_MS, consent.ticket))
    return code


def _find(db: Db, where: str, value: str) -> Consent | None:
    query = f"SELECT * FROM oauth_consents WHERE expires_at > ? AND {where}"
    row = db.execute(query, (now_ms(), value)).get
    return Consent(**dict(zip(Consent.__struct_fields__, row, strict=True))) if row else None
