"""Where the hub is, and how to log in. A password stays in one private file, and is never shown."""

import ipaddress
import os
import ssl
from collections.abc import Mapping
from pathlib import Path

import psycopg
from psycopg import conninfo, pq

from memwell.errors import MemwellError, invalid
from memwell.paths import Home
from memwell_daemon.core.files import write_atomically

Address = dict[str, str]  # libpq's parameters

_EXAMPLE = "Give it as postgresql://ROLE@HOST/DATABASE, with any @ or / in a password %-encoded."
_FILES = ("passfile", "sslcert", "sslkey", "sslrootcert", "sslcrl", "sslcrldir")


def parse(url: str, environ: Mapping[str, str]) -> Address:
    """Reads a URL as libpq would with the user's variables. Relative paths begin at their PWD."""
    given = _parameters(url.strip().encode())
    # An @ or a / that was not encoded puts a part of the password where errors would show it.
    place = given.get("host", "").lstrip("@") + given.get("port", "") + given.get("dbname", "")
    if not given or "@" in place:
        raise invalid("url", "is not a PostgreSQL address", _EXAMPLE)
    variables = _unset_variables()
    address = {variables[name]: v for name, v in environ.items() if v and name in variables} | given
    for name in _FILES:
        if address.get(name) not in (None, "", "system"):
            address[name] = os.path.join(environ.get("PWD", ""), os.path.expanduser(address[name]))
    if not _is_local(address):
        address.setdefault("sslmode", "verify-full")  # libpq's default verifies nothing
        authorities = ssl.get_default_verify_paths().cafile
        has_own = Path("~/.postgresql/root.crt").expanduser().exists()
        if address["sslmode"].startswith("verify") and authorities and not has_own:
            address.setdefault("sslrootcert", authorities)
    return address


def shown(address: Address) -> str:
    place = ":".join(filter(None, (address.get("host"), address.get("port"))))
    return f"{place or address.get('service', 'the local socket')}/{address.get('dbname', '')}"


def load(home: Home) -> Address | None:
    if not (path := file_in(home)).exists():
        return None
    if not (address := _parameters(path.read_bytes())):
        hint = "Run `memctl sync connect URL` again, which loses nothing."
        raise MemwellError("not_connected", f"{path} holds no address.", hint)
    _unset_variables()
    return address


def save(home: Home, address: Address) -> None:
    write_atomically(file_in(home), conninfo.make_conninfo("", **address).encode())


def file_in(home: Home) -> Path:
    """Gives the file that holds the hub's address.

    It is kept apart from the database, so that no backup or export holds the password.
    """
    return home.folder / "hub.conninfo"


def _parameters(text: bytes) -> Address:
    """Gives none for what cannot be read, since libpq's message would quote the password."""
    try:
        return {name: str(v) for name, v in conninfo.conninfo_to_dict(text.decode()).items()}
    except (psycopg.Error, ValueError):
        return {}


def _unset_variables() -> dict[str, str]:
    """Unsets libpq's variables in the daemon, and gives the parameter that each stands for.

    They are those of whichever program started it, and would lead to that one's database.
    """
    options = pq.Conninfo.parse(b"")
    variables = {each.envvar.decode(): each.keyword.decode() for each in options if each.envvar}
    for name in variables:
        os.environ.pop(name, None)
    return variables


def _is_local(address: Address) -> bool:
    def is_here(host: str) -> bool:
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host in ("", "localhost") or host.startswith((os.sep, "@"))

    if "service" in address and "host" not in address:
        return False
    return all(map(is_here, address.get("hostaddr", address.get("host", "")).split(",")))
