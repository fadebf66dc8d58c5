"""The calls that a replica makes to the hub.

Each is one statement in its own transaction, and the connection keeps no state, so that a pooler
can stand between.
"""

import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import resources
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from memwell.errors import MemwellError
from memwell_daemon.store.spaces import Space
from memwell_daemon.sync import address as addresses
from memwell_daemon.sync.address import Address
from memwell_daemon.sync.rows import PAGE_BYTES, PAGE_RECORDS, Listed, Pushed, Row

VERSION = 1
CONNECT_S, ANSWER_S = 5, 30

_INIT = "Its owner runs `memctl sync init URL`."
_HINTS = {
    "MW001": "Ask one of its admins for `memctl sync grant`.",
    "MW002": "Check the project's name.",
    "MW003": "Its owner makes one with `CREATE ROLE name LOGIN`.",
    "MW004": "Make someone else an admin, who can then do it.",
}
# A phrase of libpq's or the server's, and the fix for it.
_FIXES = {
    "password": "Check the password: in the URL, PGPASSWORD or ~/.pgpass.",
    "authentication": "Check the role and its password.",
    'role "': "Check the role in the URL.",
    'database "': "Check the database's name, and that the role may connect to it.",
    "pg_hba": "Ask its owner to let this machine in.",
    "ssl": "Another host needs verified TLS: add sslrootcert=FILE to the URL, or another sslmode.",
    "certificate": "Add sslrootcert=FILE to the URL, with the authority that signed it.",
}


class Hub:
    """Connects when it is first needed, and again after a failure. Errors are MemwellErrors."""

    def __init__(self, address: Address) -> None:
        self.address, self.place = address, addresses.shown(address)
        self._connection: psycopg.Connection[Any] | None = None

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close()

    def interrupt(self) -> None:
        """Makes a call in another thread fail now. A server that hangs answers no cancel."""
        with suppress(OSError, psycopg.Error):
            if connection := self._connection:
                with socket.socket(fileno=os.dup(connection.fileno())) as wire:
                    wire.shutdown(socket.SHUT_RDWR)

    def make_schema(self) -> None:
        """Makes the schema, or brings it up to date."""
        if self._ask("SELECT to_regclass('memwell.hub') IS NOT NULL")[0][0]:
            self.identify()
        self._ask(resources.files(__package__).joinpath("hub.sql").read_text())

    def identify(self) -> tuple[str, str]:
        """Gives the hub's id, and the role that this connection has."""
        [(id, version, role)] = self._ask("SELECT id, version, session_user FROM memwell.hub")
        if version > VERSION:
            raise MemwellError("newer_format", "The hub is newer than this Memwell.", "Upgrade it.")
        return str(id), role

    def spaces(self, known: Sequence[Space] = ()) -> list[Listed]:
        """Lists this role's spaces. For a replica with nothing to do, this is the whole round."""
        query = """SELECT s.id, name, remotes,
                CASE WHEN members_at IS DISTINCT FROM seen_at THEN members END, members_at,
                (joined ->> session_user::text)::bigint, head, is_closed,
                coalesce(mark, 0) = 0 OR (head, s.hash) = (mark, seen_hash) OR EXISTS (
                    SELECT FROM memwell.records r
                    WHERE (r.space, r.number, r.hash) = (s.id, mark, seen_hash))
            FROM memwell.spaces s
            LEFT JOIN unnest(%s::text[], %s::bigint[], %s::bytea[], %s::bigint[])
                AS known (id, mark, seen_hash, seen_at) USING (id)
            WHERE members ? session_user::text ORDER BY name, s.id"""
        seen = [(s.id, s.mark, s.hash, s.members_at if s.members else None) for s in known]
        columns = [[each[at] for each in seen] for at in range(4)]
        return [Listed(*row) for row in self._ask(query, *columns)]

    def pull(self, space: Space) -> list[Row]:
        """Gives the next page after the cursor. It is empty if the hub has lost the mark."""
        query = """SELECT subject, id, store, act, body, pushed_by, number, hash, by_admin FROM (
                SELECT *, coalesce(sum(length(body)) OVER earlier, 0) AS bytes
                FROM memwell.records WHERE space = %s AND number > %s AND number <= %s
                WINDOW earlier AS (ORDER BY number ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
            ) page WHERE bytes < %s AND (%s = 0 OR EXISTS (
                SELECT FROM memwell.records WHERE space = %s AND number = %s AND hash = %s))
            ORDER BY number"""
        page = space.id, space.cursor, space.cursor + PAGE_RECORDS, PAGE_BYTES
        mark = space.mark, space.id, space.mark, space.hash
        return [Row(*row) for row in self._ask(query, *page, *mark)]

    def fetch(self, space: Space, numbers: list[int]) -> list[Row]:
        query = """SELECT subject, id, store, act, body, pushed_by, number, hash, by_admin
            FROM memwell.records WHERE space = %s AND number = ANY(%s) ORDER BY number"""
        return [Row(*row) for row in self._ask(query, space.id, numbers)]

    def push(self, space: Space, rows: Sequence[Row]) -> Pushed | None:
        """Appends the rows that the space lacks. None if the hub has lost the mark."""
        query = """SELECT * FROM memwell.push(
            %s, %s, %s, %b::text[], %b::text[], %b::text[], %b::text[], %b::bytea[])"""
        columns = [[row[at] for row in rows] for at in range(5)]
        answer = self._ask(query, space.id, space.mark, space.hash, *columns)
        return Pushed(*answer[0]) if answer else None

    def found(self, id: str, name: str, remotes: list[str]) -> bool:
        """Makes a space, or opens again one of this role's. False if it is someone else's."""
        return bool(self._ask("SELECT memwell.found(%s, %s, %s::text[])", id, name, remotes)[0][0])

    def admit(self, id: str, levels: dict[str, Any], as_of: int | None = None) -> None:
        self._ask("SELECT memwell.admit(%s, %s, %s)", id, Jsonb(levels), as_of)

    def attend(self, id: str, does: bool) -> None:
        self._ask("SELECT memwell.attend(%s, %s)", id, does)

    def close_space(self, id: str) -> None:
        self._ask("SELECT memwell.close(%s)", id)

    def take_patrol(self, id: str, store: str, seconds: int) -> bool:
        """Takes the turn to patrol a space, or with 0 gives it back. False if it is taken."""
        return bool(self._ask("SELECT memwell.patrol(%s, %s, %s)", id, store, seconds)[0][0])

    def _ask(self, query: Any, *parameters: Any) -> list[Any]:
        try:
            with self._connected() as connection:
                cursor = connection.execute(query, parameters or None, binary=bool(parameters))
                return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            if isinstance(error, psycopg.OperationalError):
                self.close()
            raise self._explained(error) from None

    @contextmanager
    def _connected(self) -> Iterator[psycopg.Connection[Any]]:
        if not self._connection or self._connection.closed:
            usual = {"connect_timeout": str(CONNECT_S), "application_name": "memwell"}
            parameters: dict[str, Any] = usual | self.address | {"client_encoding": "UTF8"}
            self._connection = psycopg.connect(
                autocommit=True, prepare_threshold=None, **parameters
            )
        watch = threading.Timer(ANSWER_S, self.interrupt)
        watch.daemon = True
        watch.start()
        try:
            yield self._connection
        finally:
            watch.cancel()

    def _explained(self, error: psycopg.Error) -> MemwellError:
        """The server's details could quote a record, so only its first line is used."""
        where, state = self.place, error.sqlstate or ""
        cause = error.diag.message_primary or str(error).strip().split("\n")[0]
        cause = cause.rpartition("failed: ")[2].removeprefix("FATAL:").strip().rstrip(".")
        if password := self.address.get("password"):
            cause = cause.replace(f'"{password}"', "…")
        if state in _HINTS:
            return MemwellError("forbidden", f"{cause}.", _HINTS[state])
        if state in ("3F000", "42P01", "42883"):
            return MemwellError("hub_not_ready", f"{where} is not a Memwell hub yet.", _INIT)
        if state == "42501":
            return MemwellError("forbidden", f"{where} refused: {cause}.", _INIT)
        fixes = (fix for phrase, fix in _FIXES.items() if phrase in cause.lower())
        hint = next(fixes, "Check the address, and that the server is running.")
        return MemwellError("hub_unreachable", f"The hub at {where} failed: {cause}.", hint)
