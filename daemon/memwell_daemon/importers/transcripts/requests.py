"""Reads a user's prompt for a checkpoint: what it asks, and whether that stands alone."""

import re

from memwell_daemon.importers.transcripts.content import SLASH_COMMAND
from memwell_daemon.importers.transcripts.wording import (
    PLEASANTRY,
    cut,
    lines,
    pattern,
    sentences,
    topics,
)

LENGTH = 300
FEWEST_TOPICS = 3  # of a prompt that makes sense without its conversation

_PLAN = "Implement the following plan:"  # how Claude Code hands a plan to a cleared context
_PLAN_LABEL = pattern(r"^(?:implementation )?plan: *|[ :-]{1,10}(?:implementation )?plan$")
_CHANGE_OF_SUBJECT = pattern(
    rf"{PLEASANTRY}(?:(?:a |an )?(?:new|next|different|another|separate) "
    r"(?:task|topic|goal|feature|project)\b|unrelated\b|switching (?:gears|topics|to)|moving on\b"
    r"|(?:now,? )?let's (?:move on|switch) to|(?:forget|scrap|never ?mind) (?:about |all )?that\W)"
)
_REQUEST = pattern(
    rf"{PLEASANTRY}(?:(?:now|next|please|let's|(?:can|could) (?:you|we)|i (?:want|need) to|"
    r"i(?:'d| would) like to|i want you to|we (?:need to|should)|help me),? ){0,3}"
    r"(?:add|build|create|implement|write|migrate|refactor|fix|port|set up|design|upgrade|replace|"
    r"rewrite|investigate|debug|work on|remove|simplify)\b"
)
_ASKS = pattern(r"\b(?:(?:can|could|would) (?:you|we)|please|let's|i'd like|i (?:want|need))\b|\?$")
_RESUMES = pattern(
    rf"{PLEASANTRY}(?:(?:please|let's|can you|could you),? ){{0,2}}(?:continue|resume|carry on|"
    r"pick (?:it |this )?up|take over)(?: (?:the|that|our|this) (?:work|task|job))?"
    r"(?: (?:from )?where .{1,40} (?:left off|stopped)| from (?:the last|yesterday).{0,30})?\W*"
)
_AGREES = pattern(r"(?:y|yes|yeah|yep|yup|sure|ok|okay|please|do it|go ahead|go for it)\b")
_THANKS = pattern(
    r"\W*(?:(?:ok|okay|great|good|nice|perfect|awesome|cool|many|looks good"
    r"|(?:that|it) work(?:s|ed))\W+){0,3}(?:thanks|thank you|thx|ty|cheers)"
    r"(?:\W+(?:a lot|so much|very much|again|(?:that|it) work(?:s|ed)|looks good)){0,2}\W*"
)
_REACTS = pattern(r"(?:y(?:es|eah|ep)|no|nah|but|and|also|or|hmm+|ah|oh|why|it|that|this|for)\b|\d")
_REFERS_BACK = pattern(
    r"\b(?:it|this|that|these|those|them|also|too|as well|same|tests?|branch|commit|options?)\b"
)
# A log's line: it opens with a time, a shell's prompt, a rule or a diff's sign.
_OUTPUT = re.compile(
    r"\[?\d{2,4}[-:/]\d\d|[$%❯➜] |===|[+-]{1,3}(?:\S|  )|at \S+ \(|[^\s@]+@\S+ .*[%$>]"
)


def gist(prompt: str) -> str:
    """Gives what a prompt asks in a line. Pasted text counts only where little else is said."""
    prose = lines(prompt)
    if is_plan(prompt):
        return _plan_gist(prose[1:]) or cut(prompt, LENGTH)
    own = [line for line in prose if not _OUTPUT.match(line) and not line.startswith(">")]
    text = " ".join(own)
    if command := SLASH_COMMAND.match(text):
        return cut(text, LENGTH) if topics(text[command.end() :]) else ""
    if len(topics(text)) < FEWEST_TOPICS:
        return cut(re.sub(r"`{3,}\w*", "", prompt), LENGTH)
    later = [s for s in sentences(text[LENGTH // 2 :])[1:] if _ASKS.search(s) and topics(s)]
    if len(text) <= LENGTH or not later:
        return cut(text, LENGTH)
    asked = cut(later[0], LENGTH // 2)
    before = text[: text.index(later[0], LENGTH // 2)]
    return f"{cut(before, LENGTH - len(asked) - 1)} {asked}"


def _plan_gist(plan: list[str]) -> str:
    title = next((_PLAN_LABEL.sub("", line.lstrip("# ")) for line in plan if line[0] == "#"), "")
    opening = next((sentences(line)[0] for line in plan if line[0] != "#"), "")
    return cut(". ".join(filter(None, [title, opening])), LENGTH)


def is_plan(prompt: str) -> bool:
    return prompt.startswith(_PLAN)


def stands_alone(gist: str) -> bool:
    """Tells whether a prompt names its subject, as "please fix these" does not."""
    return len(topics(gist)) >= FEWEST_TOPICS - (not _REFERS_BACK.search(gist))


def is_new_work(gist: str) -> bool:
    """Tells whether a prompt orders work of its own, and no addition to the last."""
    return bool(_REQUEST.match(gist)) and stands_alone(gist) and not _REFERS_BACK.search(gist)


def opens_a_subject(gist: str) -> bool:
    """Tells whether a prompt in mid-conversation opens a subject, and does not only react."""
    return len(topics(gist)) > FEWEST_TOPICS and not _REACTS.match(gist)


def only_asks(gist: str) -> bool:
    return gist.endswith("?") and not _REQUEST.match(gist)


def changes_subject(gist: str) -> bool:
    return bool(_CHANGE_OF_SUBJECT.match(gist))


def resumes(gist: str) -> bool:
    return bool(_RESUMES.fullmatch(gist))


def agrees(gist: str) -> bool:
    return bool(_AGREES.match(gist))


def only_thanks(gist: str) -> bool:
    return bool(_THANKS.fullmatch(gist))
