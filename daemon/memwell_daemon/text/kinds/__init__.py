"""Tells a memory's kind from its wording, and gives each kind its importance and lifetime."""

from memwell_daemon.text.kinds.defaults import default_importance, default_lifetime
from memwell_daemon.text.kinds.guessing import infer_kind, rule_for
from memwell_daemon.text.kinds.markers import marked_kind
from memwell_daemon.text.kinds.rules import PLAIN

__all__ = [
    "PLAIN",
    "default_importance",
    "default_lifetime",
    "infer_kind",
    "marked_kind",
    "rule_for",
]
