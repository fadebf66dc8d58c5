"""An app's request for access: shown to the owner, approved on this machine, and given a code."""

import re
import secrets
from itertools import count

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.auth import tokens
from memwell_daemon.auth.oauth import clients
from memwell_daemon.core.access import EVERY_PROJECT, parse_grants
from memwell_daemon.core.records import Notice
from memwell_daemon.projects import projects
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import now_ms

WAITS_MS = 10 * 60_000
CODE_LASTS_MS = 2 * 60_000
MAX_WAITING = 256

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # they spell no word, and none looks like another

PLACEHOLDER = "PROJECT"  # in the command that the consent page shows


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


class Applicant(msgspec.Struct):
    name: str  # its own word for it
    destination: str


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


def _waiting(db: Db, user_code: str) -> Consent | None:
    """However the owner has typed it."""
    letters = "".join(filter(str.isalnum, user_code.upper()))
    return _find(db, "connector IS NULL AND replace(user_code, '-', '') = ?", letters)


def approve(db: Db, consent: Consent, connector: str) -> None:
    update = "UPDATE oauth_consents SET connector = ?, expires_at = ? WHERE ticket = ?"
    db.execute(update, (connector, now_ms() + WAITS_MS, consent.ticket))
    clients.keep(db, consent.client)


def issue_code(db: Db, consent: Consent) -> str:
    """Makes the code for an approved request.

    A browser that asks again, since the answer was lost, gets a code in place of the first.
    """
    code = secrets.token_urlsafe(32)
    update = "UPDATE oauth_consents SET code = ?, expires_at = min(expires_at, ?) WHERE ticket = ?"
    db.execute(update, (tokens.digest(code), now_ms() + CODE_LASTS_MS, consent.ticket))
    return code


def _find(db: Db, where: str, value: str) -> Consent | None:
    query = f"SELECT * FROM oauth_consents WHERE expires_at > ? AND {where}"
    row = db.execute(query, (now_ms(), value)).get
    return Consent(**dict(zip(Consent.__struct_fields__, row, strict=True))) if row else None


def require_waiting(db: Db, code: str | None) -> Consent:
    """Finds the request that waits under the code on its page. Raises: MemwellError."""
    if not (consent := _waiting(db, code or "")):
        hint = "Check it against the page. If that has expired, connect from the app again."
        raise MemwellError("not_found", "No app is waiting with that code.", hint, "code")
    return consent


def applicant(consent: Consent) -> Applicant:
    return Applicant(consent.client_name, consent.destination)


def free_name(db: Db, consent: Consent) -> str:
    """Makes a token's name from the app's, with a number if that is taken."""
    words = re.findall(r"[a-z0-9]+", consent.client_name.lower())
    stem = "-".join(words)[:40].rstrip("-") or "app"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(n for n in names if n not in tokens.RESERVED_NAMES and not tokens.by_name(db, n))


def check_grants(db: Db, grants: list[str]) -> list[Notice]:
    """Warns of grants that name no project, since a misspelt one would open nothing."""
    named = [name for name in parse_grants(grants) if name != EVERY_PROJECT]
    unknown = [name for name in named if not projects.find(db, name)]
    if PLACEHOLDER in unknown:
        hint = "Put a project's name in its place; `memctl project list` shows them."
        raise invalid("grant", f"still says {PLACEHOLDER}", hint)
    return [Notice("unknown_project", f"No project is named {name} yet.") for name in unknown]
