"""The owner's part in connecting an app with the built-in OAuth; `token` offers it."""

import re
from itertools import count

import msgspec

from memwell.errors import MemwellError, invalid
from memwell_daemon.auth import tokens
from memwell_daemon.auth.oauth import consents
from memwell_daemon.auth.oauth.consents import Consent
from memwell_daemon.core.access import EVERY_PROJECT, parse_grants
from memwell_daemon.core.records import Notice
from memwell_daemon.projects import projects
from memwell_daemon.store.database import Db

PLACEHOLDER = "PROJECT"  # in the command that the consent page shows


class Applicant(msgspec.Struct):
    name: str  # its own word for it
    destination: str


def waiting(db: Db, code: str | None) -> Consent:
    if not (consent := consents.waiting(db, code or "")):
        hint = "Check it against the page. If that has expired, connect from the app again."
        raise MemwellError("not_found", "No app is waiting with that code.", hint, "code")
    return consent


def applicant(consent: Consent) -> Applicant:
    return Applicant(consent.client_name, consent.destination)


def free_name(db: Db, consent: Consent) -> str:
    words = re.findall(r"[a-z0-9]+", consent.client_name.lower())
    stem = "-".join(words)[:40].rstrip("-") or "app"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(n for n in names if n not in tokens.RESERVED_NAMES and not tokens.by_name(db, n))


def doubts(db: Db, stated: list[str]) -> list[Notice]:
    """A misspelt grant would open nothing."""
    named = [name for name in parse_grants(stated) if name != EVERY_PROJECT]
    unknown = [name for name in named if not projects.find(db, name)]
    if PLACEHOLDER in unknown:
        hint = "Put a project's name in its place; `memctl project list` shows them."
        raise invalid("grant", f"still says {PLACEHOLDER}", hint)
    return [Notice("unknown_project", f"No project is named {name} yet.") for name in unknown]
