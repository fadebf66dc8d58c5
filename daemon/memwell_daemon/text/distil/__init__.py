"""Picks from a turn of conversation the few statements that are worth remembering.

A statement is kept when it makes sense alone and its wording marks it as a decision, preference,
todo, bug or milestone. The turn itself stays searchable, so a doubtful statement is dropped.
"""

from memwell_daemon.text.distil.picking import Distilled, Item, distil
from memwell_daemon.text.distil.statements import LONGEST, is_chatter, strip_injected
from memwell_daemon.text.distil.worth import Role

__all__ = ["LONGEST", "Distilled", "Item", "Role", "distil", "is_chatter", "strip_injected"]
