"""`memwell-shim`: the MCP server that an editor starts. It relays to the shared daemon."""

import argparse
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from memwell import hook_call, wire
from memwell.errors import MemwellError
from memwell.paths import Home
from memwell.relay import Relay
from memwell.version import __version__

TOOL_SETS = ("admin", "chat", "all")
PROFILES = ("chat", "project", "both")
LEVELS = ("read", "write", "admin")
LINGER_S = 1.8  # for answers still due after stdin closes
PARENT_CHECK_S = 0.5


def main() -> None:
    options = _parser().parse_args()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    protocol = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever else prints cannot corrupt the protocol

    def write(line: bytes) -> None:
        protocol.write(line)
        protocol.flush()

    relay = _relay(options, write)
    threading.Thread(target=_read_stdin, args=[relay], daemon=True).start()
    threading.Thread(target=_exit_with_parent, args=[os.getppid(), relay], daemon=True).start()
    with suppress(BrokenPipeError):
        relay.run()
    sys.stderr.flush()
    _exit(relay)


def _relay(options: argparse.Namespace, write: Callable[[bytes], None]) -> Relay:
    relay = _local_or_remote(options, write)
    # A hook has all the user's rights, which a shim that is held to less must not hand out.
    if not (options.grants or options.read_only or options.profile == "chat"):
        named = {"--home": options.home, "--url": options.url, "--token-file": options.token_file}
        arguments = [f"{flag}={value}" for flag, value in named.items() if value]
        relay.on_hook = partial(hook_call.answer, arguments + ["--allow-http"] * options.allow_http)
    return relay


def _local_or_remote(options: argparse.Namespace, write: Callable[[bytes], None]) -> Relay:
    asked = ("json", "tools", "profile", "read_only", "name", "grants")
    hello = {name: getattr(options, name) for name in asked}
    home = Home(options.home)
    if not (url := options.url or os.environ.get("MEMWELL_URL")):
        if options.token_file or options.allow_http:
            _parser().error("--token-file and --allow-http go with --url")
        return Relay(home, hello, options.project, write)
    if hello.get("name") or hello.get("grants"):
        _parser().error("with a URL, the token has the name and the grants: drop --as and --grant")
    from memwell.remote.address import Address
    from memwell.remote.relay import RemoteRelay

    try:
        address = Address(url, token_file=options.token_file, allow_http=options.allow_http)
    except MemwellError as error:
        sys.exit(f"memwell-shim: {error}")
    relay = RemoteRelay(home, address, hello, options.project, write)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: _exit(relay))
    return relay


def _exit(relay: Relay) -> None:
    relay.leave()
    os._exit(0)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="memwell-shim", description="Serve Memwell to one MCP client over stdio."
    )
    add = parser.add_argument
    add("--version", action="version", version=f"memwell-shim {__version__}")
    add("--home", metavar="DIR", help="the memory's folder (default: MEMWELL_HOME)")
    add("--url", help="use the daemon at this address (default: MEMWELL_URL)")
    add("--token-file", metavar="FILE", help="holds the token for --url (default: MEMWELL_TOKEN)")
    add("--allow-http", action="store_true", help="let --url be plain HTTP to another machine")
    add("--project", help="a name or a folder (default: the folder that the client has open)")
    add("--tools", type=_tool_sets, default=[], help="tool sets to add: admin, chat or all")
    add("--profile", choices=PROFILES, help="choose the tools, and the gate's defaults")
    add("--read-only", action="store_true", help="write nothing, and offer no tool that would")
    add("--as", dest="name", type=_name, help="the author of its writes (default: the client)")
    add(
        "--grant",
        dest="grants",
        type=_grant,
        action="append",
        default=[],
        metavar="PROJECT=LEVEL",
        help="confine it to this project, at read, write or admin; may be repeated",
    )
    add("--json", action="store_true", help="answer with JSON instead of text lines")
    return parser


def _tool_sets(value: str) -> list[str]:
    names = [name.strip() for name in value.split(",") if name.strip()]
    if unknown := [name for name in names if name not in TOOL_SETS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(TOOL_SETS)}")
    return names


def _name(value: str) -> str:
    if not value.strip() or not value.isprintable() or len(value) > 64:
        raise argparse.ArgumentTypeError("give a name of 1 to 64 characters")
    return value.strip()


def _grant(value: str) -> str:
    project, _, level = (part.strip() for part in value.rpartition("="))
    if not project or level.lower() not in LEVELS:
        raise argparse.ArgumentTypeError(f"{value!r} is not PROJECT={'|'.join(LEVELS)}")
    if project != "*" and (project[0] in "/~." or {",", "*"} & set(project)):
        raise argparse.ArgumentTypeError(f"{value!r} does not name one project, or * for all")
    return value


def _read_stdin(relay: Relay) -> None:
    splitter = wire.LineSplitter()
    with suppress(OSError):
        chunk = b"start"
        while chunk:
            chunk = os.read(0, wire.READ_BYTES)
            for line in splitter.feed(chunk):
                relay.post(line)
    relay.post_end()
    time.sleep(LINGER_S)
    _exit(relay)


def _exit_with_parent(parent: int, relay: Relay) -> None:
    """A sibling may hold stdin open after the editor has died."""
    while os.getppid() == parent:
        time.sleep(PARENT_CHECK_S)
    _exit(relay)
