"""Tells from their words alone whether two notes repeat or contradict each other.

Two notes contradict when they share a subject and differ in one value, or in polarity. A
difference in the subject makes them parallel facts, which are left alone.
"""

from memwell_daemon.text.likeness.comparing import Relation, compare, compare_paraphrases

__all__ = ["Relation", "compare", "compare_paraphrases"]
