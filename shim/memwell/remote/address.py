"""Where a remote daemon is, and the token for it. No message here shows a secret."""

import ipaddress
import os
import re
import zlib
from urllib.parse import quote, urlsplit

from memwell.errors import MemwellError, invalid
from memwell.paths import Home

_TOKEN = re.compile(r"[!-~]{1,8192}")
_GIVING = "Put it in MEMWELL_TOKEN, or in a file that --token-file or MEMWELL_TOKEN_FILE names."


class Address:
    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        token_file: str | os.PathLike[str] | None = None,
        allow_http: bool = False,
    ) -> None:
        """What is not given comes from the environment. Raises: MemwellError."""
        example = "Write it as https://memory.example.com or http://127.0.0.1:8765."
        try:
            parts = urlsplit(url.strip())
            self.host = (parts.hostname or "").encode("idna").decode()
            self.is_secure = parts.scheme == "https"
            self.port = parts.port or (443 if self.is_secure else 80)
        except ValueError:
            raise invalid("url", "is not a URL", example) from None
        if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:%-]+", self.host):
            raise invalid("url", "is not an http or https URL", example)
        if "@" in parts.netloc or parts.query or parts.fragment:
            hint = f"Options such as --project take a query's place. Leave the token out. {_GIVING}"
            raise invalid("url", "has a password or a query", hint)
        prefix = quote(parts.path.rstrip("/").removesuffix("/mcp"), safe="/%")
        self.url, self.path = f"{parts.scheme}://{parts.netloc.lower()}{prefix}", f"{prefix}/mcp"
        self.allows_http = allow_http or os.environ.get("MEMWELL_ALLOW_HTTP") in ("1", "true")
        if not (self.is_secure or self.is_loopback or self.allows_http):
            raise MemwellError(
                "insecure",
                f"{self.url} is plain HTTP, which would show the token and memories on the way.",
                "Use https. On a network that you trust: --allow-http, or MEMWELL_ALLOW_HTTP=1.",
                "url",
            )
        if not (token or token_file):
            token = os.environ.get("MEMWELL_TOKEN")
            token_file = None if token else os.environ.get("MEMWELL_TOKEN_FILE")
        self._token = token
        self.token_file = os.path.abspath(os.path.expanduser(token_file)) if token_file else None
        self.token()

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def token(self) -> str | None:
        """Gives the token. A file is read each time, so that a new token needs no restart."""
        token = self._token or (_read(self.token_file) if self.token_file else None)
        if token is not None and not _TOKEN.fullmatch(token.strip()):
            hint = "Give only the token that `memctl token create` printed."
            raise invalid("token", "is empty, or has spaces or odd characters in it", hint)
        return token and token.strip()

    def missing_token(self) -> MemwellError:
        return MemwellError("unauthorized", f"{self.url} needs a token.", _GIVING)

    def environment(self) -> dict[str, str]:
        """Gives the variables with which a child process reaches the same daemon."""
        return {
            "MEMWELL_URL": self.url,
            "MEMWELL_TOKEN": self._token or "",
            "MEMWELL_TOKEN_FILE": self.token_file or "",
            "MEMWELL_ALLOW_HTTP": "1" if self.allows_http else "",
        }

    def outbox(self, home: Home) -> Home:
        """Gives the home of what waits for this daemon.

        It is kept from any other daemon, this machine's included.
        """
        return Home(home.folder / "remote" / f"{zlib.crc32(self.url.encode()):08x}")


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(1 << 16)
    except OSError as error:
        # The path is not shown: it may be the token itself, given in the wrong place.
        raise invalid("token_file", f"cannot be read: {error.strerror}", _GIVING) from None
    is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
