"""What systemd hands to a service and wants back: a listening socket, and word of its state."""

import errno
import logging
import os
import socket
from contextlib import suppress
from pathlib import Path

FIRST_DESCRIPTOR = 3

log = logging.getLogger(__name__)


def inherited_socket(path: Path) -> socket.socket | None:
    """Returns the socket that systemd listens on, if it is the one that clients reach at `path`."""
    owner, count = os.environ.pop("LISTEN_PID", ""), os.environ.pop("LISTEN_FDS", "0")
    if owner != str(os.getpid()) or count == "0":
        return None
    with suppress(OSError):
        inherited = socket.socket(fileno=FIRST_DESCRIPTOR)
        inherited.set_inheritable(False)
        is_unix = inherited.family == socket.AF_UNIX
        if is_unix and path.samefile(inherited.getsockname()) and _is_listened_on(path):
            path.chmod(0o600)
            return inherited
    log.warning("the socket from systemd is not the one at %s, so a new one is made", path)
    return None


def notify(state: str) -> None:
    """Tells systemd the daemon's state, if it has asked to be told."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(state.encode(), f"\0{address[1:]}" if address[0] == "@" else address)
    except OSError as error:
        log.warning("systemd could not be told %s: %s", state, error.strerror)


def _is_listened_on(path: Path) -> bool:
    """Not so when a daemon outside systemd put its own socket there, and then crashed."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(os.fsencode(path)) in (0, errno.EAGAIN)  # a full backlog
