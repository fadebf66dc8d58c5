"""Checkpoints and sessions as lines of text."""

import re

from memwell_daemon.sessions.checkpoints import Checkpoint, Progress
from memwell_daemon.sessions.sessions import Session
from memwell_daemon.sessions.situation import Situation, Work
from memwell_daemon.text import budget
from memwell_daemon.text.times import from_ms

GOAL_TOKENS = 30
SHORTEST_FIELD = 10

# In the order in which they keep their place when room is short.
_LABELS = {
    "goal": "goal",
    "next_action": "next action",
    "blockers": "blockers",
    "pending": "pending",
    "completed": "completed",
    "task": "task",
    "state": "state",
    "summary": "summary",
}
_REASON = re.compile(r",? (?:because|so that) .*|, since .*")
_LEAD = re.compile(r"^(?:TODO:|FIXME:|Bug:|(?:We|I)(?: have)?(?: decided to)?|The user|The|An?) ")
_FILLER = re.compile(r"(?<= )(?:the|an?|our|(?:is|are)(?= \w+ed )) (?=\S)")


def terse(text: str, tokens: int) -> str:
    """The claim without its reason and its small words."""
    claim = _REASON.sub("", budget.one_line(text[: tokens * 20]))
    claim = _FILLER.sub("", _LEAD.sub("", claim)).rstrip(".")
    length = budget.fitting_length(claim, tokens)
    if length == len(claim):
        return claim
    clause_end = max(claim.rfind(mark, length * 2 // 3, length + 2) for mark in (", ", "; ", ". "))
    word_end = max(claim.rfind(" ", 0, length + 1), length // 2)
    return claim[: clause_end if clause_end > 0 else word_end] + "…"


def moment(ms: int) -> str:
    return f"{from_ms(ms):%Y-%m-%d %H:%M}"


def progress_lines(progress: Progress, tokens: int) -> list[str]:
    """Long fields are cut first, and then the least needed are left out."""
    fields = {name: value for name in _LABELS if (value := getattr(progress, name))}
    longest = max(tokens, SHORTEST_FIELD)
    while True:
        lines = [f"{_LABELS[name]}: {_cut(name, value, longest)}" for name, value in fields.items()]
        if not lines or sum(budget.line_cost(line) for line in lines) <= tokens:
            return lines
        if longest > SHORTEST_FIELD:
            longest = longest * 4 // 5
        else:
            fields.popitem()


def checkpoint_heading(checkpoint: Checkpoint, session: Session | None) -> str:
    labels = [moment(checkpoint.saved_at), *_on(checkpoint.branch)]
    labels += ["then interrupted"] if session and session.state == "interrupted" else []
    return budget.one_line(f"Checkpoint by {checkpoint.agent} ({', '.join(labels)})")


def others(situation: Situation, is_compact: bool) -> list[tuple[str, str]]:
    """A line for each other session that matters, and why it does."""

    def told(lead: str, work: Work) -> str:
        session, goal = work.session, budget.preview(work.goal, GOAL_TOKENS)
        if is_compact:
            return f"{lead}: {session.agent}" + (goal and f": {terse(work.goal, 12)}")
        when = moment(session.ended_at or session.started_at)
        labels = [f"session {session.id}", *_on(session.branch)]
        labels.append(f"last active {when}" if session.ended_at else f"since {when}")
        line = f"{lead}: {session.agent} ({', '.join(labels)})"
        if session.ended_at and situation.checkpointer == session:
            return line  # its checkpoint says the rest
        line += goal and f". Goal: {goal.rstrip('.')}"
        if session.ended_at and work.next_action:
            line += f". Next action: {budget.preview(work.next_action, GOAL_TOKENS)}"
        return line

    lines = [
        *((told("Session interrupted", w), "its agent is gone") for w in situation.interrupted),
        *((told("Also at work", w), "its agent is still there") for w in situation.at_work),
    ]
    if later := situation.later:
        goal = budget.preview(later.progress.goal or later.progress.next_action, GOAL_TOKENS)
        lines.append((f"{checkpoint_heading(later, None)}: {goal}", "a later one"))
    if left := situation.unfinished:
        goal, step = left.progress.goal, left.progress.next_action
        text = budget.preview(". Next action: ".join(filter(None, [goal, step])), 2 * GOAL_TOKENS)
        lines.append((f"Left unfinished by {left.agent} (session {left.session}): {text}", "open"))
    return lines


def _on(branch: str | None) -> list[str]:
    return [f"branch {branch}"] if branch else []


def _cut(name: str, value: str | list[str], tokens: int) -> str:
    if isinstance(value, str):
        return budget.preview(value, tokens)
    steps = value[::-1] if name == "completed" else value  # of what is done, the latest matters
    kept: list[str] = []
    for step in steps:
        if kept and budget.tokens(step) >= tokens:
            break
        kept.append(budget.preview(step, tokens))
        tokens -= budget.tokens(kept[-1]) + 1
    more = [f"(+{len(steps) - len(kept)} more)"] if len(kept) < len(steps) else []
    return "; ".join([*more, *kept[::-1]] if name == "completed" else [*kept, *more])
