"""Picks from a turn of conversation the few statements that are worth remembering.

A statement is kept when it makes sense alone and its wording shows that it will last. The turn and
its exchange stay searchable, so a doubtful statement is dropped.
"""

from memwell_daemon.text.distil.picking import Before, Distilled, Item, distil
from memwell_daemon.text.distil.statements import LONGEST, is_chatter, strip_injected
from memwell_daemon.text.distil.worth import Role

__all__ = [
    "LONGEST",
    "Before",
    "Distilled",
    "Item",
    "Role",
    "distil",
    "is_chatter",
    "strip_injected",
]
