"""What a project may be called, and when two names are the same."""

import re

from memwell.errors import invalid
from memwell_daemon.text.redaction import redact
from memwell_daemon.text.terms import normalise

MAX_NAME_LENGTH = 100

_PUNCTUATION = re.compile(r"[\s!\"$-*,-/:-@\[-`{-~]")  # + and # tell C++ from C#
_RESERVED = re.compile(r'^[/~.\s]+|[,*"<>\x00-\x1f\x7f-\x9f]')


def bare(name: str) -> str:
    """Gives the name without case and punctuation, which is how names are compared."""
    return _PUNCTUATION.sub("", normalise(name).casefold())


def checked(name: str, field: str = "project") -> str:
    """Returns the name, trimmed, or refuses one that cannot be a project's."""
    name = name.strip()
    if not bare(name) or _RESERVED.search(name) or len(name) > MAX_NAME_LENGTH:
        hint = f'Use up to {MAX_NAME_LENGTH} characters without , * " < >, or an absolute path.'
        raise invalid(field, "is not the name of one project", hint)
    if redact(name)[1]:
        raise invalid(field, "looks like a secret", "Give the project another name.")
    return name


def from_folder_name(name: str) -> str:
    """Makes a project's name of a folder's, leaving room for a suffix."""
    cleaned = _RESERVED.sub("", _RESERVED.sub(" ", redact(name)[0]))[: MAX_NAME_LENGTH - 10].strip()
    return cleaned if bare(cleaned) else "project"
