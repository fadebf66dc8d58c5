"""What `memctl` does differently when it is given a URL."""

import os
from typing import TYPE_CHECKING

from memwell.errors import MemwellError
from memwell.paths import Home

if TYPE_CHECKING:
    from memwell.remote.address import Address

# These work on the daemon's process or files. Others are refused by the daemon, if at all.
LOCAL_COMMANDS = frozenset(
    {
        *("start", "stop", "restart", "logs", "config", "doctor", "service", "bench"),
        *("import", "export", "backup", "restore", "models", "reindex", "token", "ui", "sync"),
    }
)


def url() -> str | None:
    return os.environ.get("MEMWELL_URL") or None


def refuse_if_local(command: str) -> None:
    """Refuses a command that works only on the daemon's machine, if the daemon is remote."""
    if url() and command in LOCAL_COMMANDS:
        raise MemwellError(
            "local_only",
            f"`memctl {command}` works only on the daemon's own machine.",
            "Run it there. For this machine's memory, drop --url and unset MEMWELL_URL.",
        )


def arguments(home: Home) -> list[str]:
    """Returns the arguments with which a client's entry or hook reaches the URL. They never hold
    the token itself.
    """
    if not (address := _address()):
        return []
    file = address.token_file or (address.token() and _own_token_file(address, home))
    with_token = ["--token-file", file] if file else []
    with_http = ["--allow-http"] if address.allows_http and not address.is_secure else []
    return ["--url", address.url, *with_token, *with_http]


def keep_token(home: Home) -> None:
    """Puts a token from the environment where `arguments` says that it is."""
    address = _address()
    if address and not address.token_file and (token := address.token()):
        home.create()
        address.outbox(home).create()
        flags = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
        with os.fdopen(os.open(_own_token_file(address, home), flags, 0o600), "w") as file:
            print(token, file=file)


def _own_token_file(address: "Address", home: Home) -> str:
    return str(address.outbox(home).folder / "token")


def _address() -> "Address | None":
    if not (chosen := url()):
        return None
    from memwell.remote.address import Address

    return Address(chosen)
