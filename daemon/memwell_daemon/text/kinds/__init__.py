"""Guesses a memory's kind from its wording, and gives each kind its importance and lifetime."""

from memwell_daemon.text.kinds.defaults import default_importance, default_lifetime
from memwell_daemon.text.kinds.guessing import infer_kind
from memwell_daemon.text.kinds.markers import marked_kind
from memwell_daemon.text.kinds.scoring import kind_scores

__all__ = ["default_importance", "default_lifetime", "infer_kind", "kind_scores", "marked_kind"]
