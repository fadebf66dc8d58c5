"""An approved app's access and refresh tokens.

A connector's name and grants are a row of `tokens`, so it is listed and revoked like any token.
"""

import secrets
from typing import NamedTuple

from memwell_daemon.auth import tokens
from memwell_daemon.auth.oauth.consents import Consent
from memwell_daemon.auth.tokens import Token
from memwell_daemon.store.database import Db
from memwell_daemon.text.times import DAY_MS, now_ms

ACCESS_LASTS_MS = 3_600_000
REFRESH_LASTS_MS = 90 * DAY_MS
GRACE_MS = 30_000  # for an app that lost the answer to a refresh, or sent two at once
MAX_KEPT = 16  # of each kind, for each connector

ACCESS_PREFIX = f"{tokens.PREFIX}access_"
_REFRESH_PREFIX = f"{tokens.PREFIX}refresh_"


class Issued(NamedTuple):
    access: str
    refresh: str


class Replayed(NamedTuple):
    """Two parties hold one secret, and which is the app cannot be told. It has been revoked."""

    connector: Token


def redeem(db: Db, consent: Consent) -> Issued | Replayed | None:
    """Trades an approved request for its first tokens. A second try cuts the app off."""
    if not (connector := _in_force(db, consent.connector)):
        return None
    if is_redeemed(db, consent):
        return _cut_off(db, connector)
    lineage = _REFRESH_PREFIX + secrets.token_hex(16)
    row = (connector.digest, consent.client, consent.site, tokens.digest(lineage))
    db.execute("INSERT INTO oauth_connectors VALUES (?, ?, ?, ?)", row)
    return _issue(db, connector, lineage)


def is_redeemed(db: Db, consent: Consent) -> bool:
    return bool(db.execute("SELECT 1 FROM oauth_connectors WHERE id = ?", (consent.connector,)).get)


def refresh(db: Db, secret: str, client: str, site: str) -> Issued | Replayed | None:
    """Trades a refresh token for new tokens.

    Its lineage gives an old token away, so those that were replaced need not be kept.
    """
    now, lineage = now_ms(), _lineage_of(secret)
    query = "SELECT id FROM oauth_connectors WHERE lineage = ? AND client = ? AND site = ?"
    id = db.execute(query, (tokens.digest(lineage), client, site)).get
    if not (connector := _in_force(db, id)):
        return None
    query = "SELECT expires_at, replaced_at FROM oauth_tokens WHERE digest = ? AND connector = ?"
    match db.execute(query, (tokens.digest(secret), id)).get:
        case (expires_at, _) if expires_at <= now:
            return None
        case (_, None):
            db.execute(
                """UPDATE oauth_tokens SET replaced_at = ?
                WHERE connector = ? AND kind = 'refresh' AND replaced_at IS NULL""",
                (now, id),
            )
            return _issue(db, connector, lineage)
        case (_, replaced_at) if now - replaced_at <= GRACE_MS:
            return _issue(db, connector, lineage)
    return _cut_off(db, connector)


def by_access_token(db: Db, secret: str, site: str) -> tuple[Token, int] | None:
    """Finds an access token's connector, and when the token expires."""
    found = db.execute(
        """SELECT id, expires_at FROM oauth_tokens JOIN oauth_connectors ON id = connector
        WHERE digest = ? AND kind = 'access' AND site = ? AND expires_at > ?""",
        (tokens.digest(secret), site, now_ms()),
    ).get
    if found and (connector := _in_force(db, found[0])):
        return connector, min(found[1], connector.expires_at or found[1])
    return None


def give_up(db: Db, secret: str, client: str) -> Token | None:
    """Ends a connector at the app's own wish, given either kind of token, and returns it."""
    id = db.execute(
        """SELECT id FROM oauth_connectors WHERE client = ?
        AND (lineage = ? OR id = (SELECT connector FROM oauth_tokens WHERE digest = ?))""",
        (client, tokens.digest(_lineage_of(secret)), tokens.digest(secret)),
    ).get
    if connector := id and tokens.by_digest(db, id):
        tokens.delete(db, connector)
    return connector


def prune(db: Db) -> None:
    """Drops the connectors that can get no more tokens, and what revoked ones left behind."""
    db.execute(
        """DELETE FROM tokens WHERE digest IN (
            SELECT connector FROM oauth_consents WHERE expires_at <= :now
                AND connector NOT IN (SELECT id FROM oauth_connectors)
            UNION SELECT connector FROM oauth_tokens
                GROUP BY connector HAVING max(expires_at) <= :now);
        DELETE FROM oauth_consents WHERE expires_at <= :now;
        DELETE FROM oauth_connectors WHERE id NOT IN (SELECT digest FROM tokens);
        DELETE FROM oauth_tokens WHERE connector NOT IN (SELECT id FROM oauth_connectors)""",
        {"now": now_ms()},
    )


def _issue(db: Db, connector: Token, lineage: str) -> Issued:
    issued = Issued(ACCESS_PREFIX + secrets.token_hex(32), f"{lineage}_{secrets.token_hex(32)}")
    _keep(db, connector, "access", issued.access, ACCESS_LASTS_MS)
    _keep(db, connector, "refresh", issued.refresh, REFRESH_LASTS_MS)
    return issued


def _keep(db: Db, connector: Token, kind: str, secret: str, lasts_ms: int) -> None:
    row = (tokens.digest(secret), connector.digest, kind, now_ms() + lasts_ms)
    db.execute("INSERT INTO oauth_tokens VALUES (?, ?, ?, ?, NULL)", row)
    db.execute(
        """DELETE FROM oauth_tokens WHERE rowid IN (
            SELECT rowid FROM oauth_tokens WHERE connector = ? AND kind = ?
            ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
        (connector.digest, kind, MAX_KEPT),
    )


def _lineage_of(refresh_token: str) -> str:
    return refresh_token.rpartition("_")[0]


def _in_force(db: Db, id: str | None) -> Token | None:
    connector = tokens.by_digest(db, id) if id else None
    has_expired = connector and connector.expires_at and connector.expires_at <= now_ms()
    return None if has_expired else connector


def _cut_off(db: Db, connector: Token) -> Replayed:
    tokens.delete(db, connector)
    return Replayed(connector)
