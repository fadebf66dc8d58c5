"""Memories that are private to one member of a chat."""

from memwell.errors import invalid
from memwell_daemon.core.records import Revision
from memwell_daemon.text.budget import one_line
from memwell_daemon.text.redaction import redact

ANY = "*"


def normal(field: str, name: str | None) -> str | None:
    """Checks a member's name, and puts it on one line.

    Neither folded nor redacted, since either could make two members into one.
    """
    member = one_line(name or "")
    if member == ANY:
        raise invalid(field, "must name one member", "Pass the member's id in the chat.")
    if redact(member)[1]:
        raise invalid(field, "looks like a secret", "Pass the member's id, or a hash of it.")
    return member or None


def require_same(field: str, one: Revision, other: Revision) -> None:
    """Refuses two memories that are not private to the same member.

    One may take the other's place only if everyone who saw that can see it.
    """
    if one.fields.private_to != other.fields.private_to:
        problem = f"names {other.memory}, which is not private to the same member"
        raise invalid(field, problem, "Keep both, or `forget` one of them.")
