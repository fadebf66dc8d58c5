"""A plain marker, such as "TODO:", by which a text states its own kind."""

import re

MARKERS = {
    "todo": "todo, to-do, to do, fixme, action item, à faire, pendiente, 待办",
    "bug": "bug, known bug, open bug, defect, regression, bogue, 缺陷",
    "problem": "problem, blocker, blocked, risk, concern, problème, problema",
    "intent": "goal, plan, roadmap, intent, objective, target, vision",
    "decision": "decision, decided, adr, décision, entscheidung, decisión",
    "preference": "preference",
    "pattern": "pattern, convention, rule, recipe",
    "architecture": "architecture, design",
    "milestone": "milestone, done, shipped",
    "note": "note, fyi, idea, thought, observation, question",
    "fact": "fact",
}
_KINDS = {marker: kind for kind, markers in MARKERS.items() for marker in markers.split(", ")}
# A marker may be in a list, in bold or in a comment, and have a number or an owner: "TODO(ann):".
_MARKED = re.compile(
    rf"[\s*#/_>•-]{{0,8}}({'|'.join(_KINDS)})(?:[- ]#?\d+| ?\([^)]{{1,30}}\))?[*_]{{0,2}} ?[:：]",
    re.I,
)
_OPEN_BOX = re.compile(r"[\s*-]{0,8}\[ \] ")


def marked_kind(text: str) -> str | None:
    if marked := _MARKED.match(text):
        return _KINDS.get(marked[1].lower())
    return "todo" if _OPEN_BOX.match(text) else None
