"""What `memwelld` does without serving. These commands print JSON, for `memctl` to show."""

import argparse
import sys

import msgspec

from memwell.paths import Home
from memwell_daemon.core import settings


def add_commands(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="command", title="offline commands")
    config = commands.add_parser("config", help="check and print the settings, or set one")
    config.add_argument("--set", nargs=2, metavar=("SECTION.KEY", "VALUE"))
    config.set_defaults(run=_config)


def run(home: Home, options: argparse.Namespace) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(options.run(home, options)) + b"\n")


def _config(home: Home, options: argparse.Namespace) -> object:
    if options.set:
        settings.save(home.config, *options.set)
    return {"path": str(home.config), "settings": settings.describe(home.config)}
