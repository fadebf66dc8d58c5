"""What `memwelld` does without serving. These commands print JSON, for `memctl` to show."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

import msgspec

from memwell.paths import Home
from memwell_daemon.core import settings
from memwell_daemon.runtime.lock import Lock


def add_commands(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="command", title="offline commands")
    config = commands.add_parser("config", help="check and print the settings, or set one")
    config.add_argument("--set", nargs=2, metavar=("SECTION.KEY", "VALUE"))
    config.set_defaults(run=_config)
    commands.add_parser("backups", help="list the home's backups").set_defaults(run=_backups)
    restore = commands.add_parser("restore", help="stop the daemon, and put a backup in place")
    source = restore.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", type=Path)
    source.add_argument("--empty", action="store_true", help="start again with no memories")
    restore.set_defaults(run=_restore)
    check = commands.add_parser("check", help="check the database, while no daemon runs")
    check.add_argument("--mend", action="store_true", help="derive again what is broken")
    check.set_defaults(run=_check)
    foreign = commands.add_parser("foreign", help="patrol another program's database")
    foreign.add_argument(
        "request", type=Path, help="a JSON file, as `memctl patrol --db` writes it"
    )
    foreign.set_defaults(run=_foreign)


def run(home: Home, options: argparse.Namespace) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(options.run(home, options)) + b"\n")


def _config(home: Home, options: argparse.Namespace) -> object:
    if options.set:
        settings.save(home.config, *options.set)
    elif (http := settings.load(home.config).http).port is not None:
        from memwell_daemon.transport.http import addresses

        # Not after each `--set`: some of these are only right together.
        addresses.check(http)
        addresses.tls_context(http, home.folder)
    return {"path": str(home.config), "settings": settings.describe(home.config)}


def _backups(home: Home, options: argparse.Namespace) -> object:
    from memwell_daemon.backup import backups

    good = backups.newest_good(home)
    return {
        "folder": str(backups.folder(home)),
        "backups": [backups.described(path) for path in backups.kept(home)],
        "newest_good": good and str(good),
    }


def _foreign(home: Home, options: argparse.Namespace) -> object:
    from memwell_daemon.patrol.foreign import commands

    return commands.run(
        home, msgspec.json.decode(options.request.read_bytes(), type=commands.Request)
    )


def _restore(home: Home, options: argparse.Namespace) -> object:
    from memwell_daemon.backup import restore

    return restore.restore(home, options.file)


def _check(home: Home, options: argparse.Namespace) -> object:
    from memwell_daemon.backup import health
    from memwell_daemon.store.database import Database

    if home.folder.exists():
        Lock(home.lock)
    if options.mend:
        with closing(Database(home.database, readers=1)) as database:
            database.write(lambda db: health.mend(db)).result()
    return {"findings": health.examine(home, settings.load(home.config))}
