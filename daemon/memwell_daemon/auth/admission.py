"""Who may use the viewer: a link's code is traded, once, for a token. Neither is stored."""

import hashlib
import secrets

from memwell.errors import MemwellError

LINK_MS = 5 * 60_000
IDLE_MS = 12 * 3_600_000
_HINT = "Run `memctl ui` for a new link."


class Admission:
    def __init__(self) -> None:
        # When each expires, by its digest, so that the time of a look-up tells nothing.
        self._codes: dict[bytes, int] = {}
        self._tokens: dict[bytes, int] = {}

    def invite(self, now: int) -> str:
        """Makes the code for a link."""
        return _issue(self._codes, now, LINK_MS)

    def enter(self, code: str, now: int) -> str:
        """Trades a link's code for a token. Raises: MemwellError."""
        if self._codes.pop(_digest(code), 0) <= now:
            raise MemwellError("unauthorized", "This link has been used, or has expired.", _HINT)
        return _issue(self._tokens, now, IDLE_MS)

    def check(self, token: str, now: int, *, is_use: bool = True) -> None:
        """Checks a viewer's token. Each use keeps a token alive. Raises: MemwellError."""
        if self._tokens.get(digest := _digest(token), 0) <= now:
            message = "You are signed out: the daemon has restarted, or the viewer lay unused."
            raise MemwellError("unauthorized", message, _HINT)
        if is_use:
            self._tokens[digest] = now + IDLE_MS

    def leave(self, token: str) -> None:
        """Ends a token."""
        self._tokens.pop(_digest(token), None)


def _issue(issued: dict[bytes, int], now: int, lifetime: int) -> str:
    for digest in [digest for digest, expires_at in issued.items() if expires_at <= now]:
        del issued[digest]
    secret = secrets.token_urlsafe(24)
    issued[_digest(secret)] = now + lifetime
    return secret


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
