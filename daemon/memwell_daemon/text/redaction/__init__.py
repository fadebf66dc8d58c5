"""Replaces secrets with placeholders, and drops private passages, before anything is stored.

A secret gives itself away by its format (`ghp_...`) or by its place (`password = ...`).
"""

from memwell_daemon.text.redaction.private import without_private
from memwell_daemon.text.redaction.redacting import redact, redact_json

__all__ = ["redact", "redact_json", "without_private"]
