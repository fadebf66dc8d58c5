"""Where the hub is, and how to log in. A password stays in one private file, and is never shown."""

import ipaddress
import os
import ssl
from collections.abc import Mapping
from pathlib import Path

import psycopg
from psycopg import conninfo, pq

from memwell.errors import invalid
from memwell.paths import Home
from memwell_daemon.core.files import write_atomically

Address = dict[str, str]  # libpq's parameters

_EXAMPLE = "Give it as postgresql://ROLE@HOST/DATABASE, with any @ or / in a password %-encoded."


def parse(url: str, environ: Mapping[str, str]) -> Address:
    """Reads a URL as libpq would with the user's variables, which the daemon does not have."""
    try:
        given = {name: str(value) for name, value in conninfo.conninfo_to_dict(url).items()}
    except (psycopg.Error, ValueError):  # its message would quote the password
        raise invalid("url", "is not a PostgreSQL address", _EXAMPLE) from None
    # An @ or a / that was not encoded puts a part of the password where errors would show it.
    if not given or "@" in given.get("host", "").lstrip("@") + given.get("dbname", ""):
        raise invalid("url", "is not a PostgreSQL address", _EXAMPLE)
    variables = {
        o.envvar.decode(): o.keyword.decode() for o in pq.Conninfo.get_defaults() if o.envvar
    }
    address = {variables[name]: value for name, value in environ.items() if name in variables}
    address |= given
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
    return {name: str(value) for name, value in conninfo.conninfo_to_dict(path.read_text()).items()}


def save(home: Home, address: Address) -> None:
    write_atomically(file_in(home), conninfo.make_conninfo("", **address).encode())


def file_in(home: Home) -> Path:
    """It is kept apart from the database, so that no backup or export holds the password."""
    return home.folder / "hub.conninfo"


def _is_local(address: Address) -> bool:
    def is_here(host: str) -> bool:
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host in ("", "localhost") or host.startswith((os.sep, "@"))

    if "service" in address and "host" not in address:
        return False
    return all(map(is_here, address.get("hostaddr", address.get("host", "")).split(",")))
