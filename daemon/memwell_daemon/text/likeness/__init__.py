"""Tells whether two notes repeat or contradict each other.

Two notes contradict when they are the same claim but for one value, or for a negation. Any other
difference may be one of subject, so such look-alikes are left alone.
"""

from memwell_daemon.text.likeness.rules import Relation, compare

__all__ = ["Relation", "compare"]
