"""Chooses a kind from the scores."""

from memwell_daemon.core.records import TO_BE_DONE
from memwell_daemon.text.kinds.markers import marked_kind
from memwell_daemon.text.kinds.scoring import READ_CHARACTERS, kind_scores
from memwell_daemon.text.kinds.shapes import STATEMENT
from memwell_daemon.text.kinds.snippets import is_mostly_code

_LEAST_SCORE = 2
_CREDENTIAL_WORDS = 12  # A note this short that held a secret was about little else.
_LEAST_TO_BE_DONE = 3  # A false one shows as open, or is archived, so a weak cue is not enough.
# Among equal scores the earlier kind wins; those that expire come last.
_PRECEDENCE = (
    *("milestone", "decision", "intent", "preference", "pattern", "architecture"),
    *("problem", "fact", "note", "bug", "todo"),
)


def infer_kind(text: str) -> str:
    text = text[:READ_CHARACTERS].strip()
    if marked := marked_kind(text):
        return marked
    if is_mostly_code(text):
        return "snippet"
    scores = kind_scores(text)
    best, best_score = "", _LEAST_SCORE - 1
    for kind in _PRECEDENCE:
        score = scores.get(kind, 0)
        if score > best_score and (kind not in TO_BE_DONE or score >= _LEAST_TO_BE_DONE):
            best, best_score = kind, score
    if text.endswith(("?", "？")) and best_score < 5:
        return "note"
    if best in ("", "fact") and "[redacted:" in text and len(text.split()) <= _CREDENTIAL_WORDS:
        return "credential"
    return best or ("fact" if STATEMENT.search(text) else "note")
