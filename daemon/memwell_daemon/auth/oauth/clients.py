"""The apps that have registered. Strangers can register too, so only the newest are kept."""

import msgspec

from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json

MAX_UNAPPROVED = 256


class Client(msgspec.Struct, frozen=True):
    id: str
    secret: str | None  # its digest
    name: str
    redirect_uris: list[str]


def register(db: Db, client: Client) -> None:
    row = (client.id, client.secret, client.name, as_json(client.redirect_uris))
    db.execute("INSERT INTO oauth_clients VALUES (?, ?, ?, ?, 0)", row)
    db.execute(
        """DELETE FROM oauth_clients WHERE rowid IN (
            SELECT rowid FROM oauth_clients
            WHERE NOT is_approved AND id NOT IN (SELECT client FROM oauth_consents)
            ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
        (MAX_UNAPPROVED,),
    )


def find(db: Db, id: str) -> Client | None:
    query = "SELECT secret, name, redirect_uris FROM oauth_clients WHERE id = ?"
    if not (row := db.execute(query, (id,)).get):
        return None
    secret, name, redirect_uris = row
    return Client(id, secret, name, msgspec.json.decode(redirect_uris))


def keep(db: Db, id: str) -> None:
    """Keeps a registration for good.

    An app may come back with the same registration long after its access was revoked.
    """
    db.execute("UPDATE oauth_clients SET is_approved = 1 WHERE id = ?", (id,))
