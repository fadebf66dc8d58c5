"""Whether one statement is worth remembering, and as what."""

from typing import Literal

from memwell_daemon.text import kinds
from memwell_daemon.text.distil import cues
from memwell_daemon.text.distil.statements import LONGEST, topic

Role = Literal["user", "assistant"] | None

_KEPT = ("milestone", "decision", "preference", "todo", "bug")
_FULL_REPORT = 5  # words of substance, with which a user's loose wording of a fault is enough


def kind_worth_keeping(statement: str, role: Role) -> str | None:
    if len(statement) > LONGEST:
        return None
    statement = cues.OPENER.sub("", statement.replace("’", "'"))
    if cues.LOG_LINE.match(statement) or (role == "assistant" and cues.EXPLAINS.search(statement)):
        return None
    if role != "assistant" and (asked := cues.ASKED_TO_KEEP.match(statement)):
        is_whole = len(topic(rest := statement[asked.end() :])) >= 3
        return (
            (_kind(rest, role) or "fact") if is_whole and not cues.QUESTION.search(rest) else None
        )
    kind = _kind(
        cues.QUOTATION.sub("", statement), role
    )  # what is quoted is not the speaker's word
    if not kind or not _has_substance(statement, role):
        return None
    if cues.QUESTION.search(statement) or cues.UNSURE.search(statement):
        return None
    if cues.LEANS_ON_CONTEXT.search(statement):
        return None
    if role == "assistant" and cues.NARRATION.match(statement):
        return None
    return kind if _outlasts_the_turn(statement, kind, role) else None


def _has_substance(statement: str, role: Role) -> bool:
    """What is said in passing is short and vague. A plain marker or a name makes up for that."""
    words = len(topic(statement))
    if role == "assistant":
        return words >= (10 if cues.HOUSEKEEPING.search(statement) else 4)
    if cues.JOKE.search(statement):
        return False
    return words >= (2 if cues.MARKED.search(statement) or cues.NAME.search(statement) else 4)


def _kind(statement: str, role: Role) -> str | None:
    """Gives the kind of a statement whose wording leaves little doubt, if it is one to keep."""
    if cues.DEFERRED.search(statement):
        return "todo"
    rule = kinds.rule_for(statement)
    if plain := kinds.marked_kind(statement) or (rule and rule in kinds.PLAIN and rule.kind):
        return plain if plain in _KEPT else None
    if cues.RULE.search(statement):
        return "preference"
    guessed = rule and rule.kind
    if cues.PROPOSAL.match(statement) or (guessed == "decision" and cues.CHOICE.match(statement)):
        return "decision"
    is_fault = rule and guessed == "bug" and rule.least == 1
    is_report = role != "assistant" and len(topic(statement)) >= _FULL_REPORT
    return "bug" if is_fault and is_report else None


def _outlasts_the_turn(statement: str, kind: str, role: Role) -> bool:
    if kind == "preference":
        is_taste = cues.TASTE.search(statement) and len(topic(statement)) >= 3
        is_general = is_taste or any(cue.search(statement) for cue in (cues.LASTING, cues.RULE))
        is_correction = statement[:3].lower() in ("no,", "no ")
        is_passing = cues.FOR_NOW.search(statement) and not is_correction
        return role != "assistant" and bool(is_general) and not is_passing
    if kind == "decision" and role == "assistant":  # Its own, and weighed against something.
        is_weighed = cues.REASON.search(statement) or cues.WEIGHED.search(statement)
        return bool(is_weighed and cues.OWN_CHOICE.match(statement))
    if kind == "decision":
        is_passing = cues.FOR_NOW.search(statement) and not cues.REASON.search(statement)
        return not (is_passing or cues.SOMEONE_ELSE.match(statement))
    if kind == "todo":  # An agent's own next step is done within the turn.
        return role != "assistant" or bool(cues.OPEN_TASK.search(statement))
    if kind == "milestone" and role == "assistant":
        is_small = cues.SMALL_STEP.match(statement) and len(topic(statement)) < 7
        if is_small or not cues.OWN_WORK.search(statement):
            return False
    return not cues.PASSING.search(statement)
