"""Whether one statement is worth remembering, and as what."""

import re
from typing import Literal

from memwell_daemon.text import kind_rules, kinds
from memwell_daemon.text.distil import cues, lasting
from memwell_daemon.text.distil.statements import LONGEST, topic

Role = Literal["user", "assistant"] | None

# From a conversation, what was done or is broken is no statement: its exchange has that.
_KEPT = {
    None: ("decision", "preference", "todo", "bug", "milestone"),
    "user": ("decision", "preference", "todo"),
    "assistant": ("decision",),
}
_MARKER = re.compile(r"(?:todo|fixme):", re.I)
_FULL_REPORT = 5  # words of substance, with which a loose wording of a fault is enough

_NO = r"^(?:(?:no|nope)\W+)?(?:please )?"
# The ways in which people state a rule. A test holds each to its example.
RULES = {
    "always or never": (
        "Never commit directly to main.",
        rf"{_NO}(?:you should |we )?(?:always|never) (?=[a-z])"
        r"|\b(?:must|should) (?:always|never) (?!have)"
        r"|^no .{3,60}, ever\b|, so (?:always|never) \w|^以后|^今后",
    ),
    "this and not that": (
        "Use pnpm, not npm.",
        r"^(?:no|nope)\b.{0,40}\buse (?!th)"
        r"|^(?:please |let's )?use \S+(?: \S+)?(?:,?(?: and)? not| instead of| rather than) (?!th)"
        r"|^use \S+ (?:in|for) .{1,30}, (?:not|never) ",
    ),
    "how the team does it": (
        "We deploy with Nomad.",
        rf"{_NO}\(?we (?:only |always |explicitly )?(?:use|deploy|target|support|follow) (?!th[ia])"
        r"|(?:^|^no\W+|[,?] )we (?:don't|do not|no longer|never|always) "
        r"(?!need|know|see|seem|get|care|have to)\w"
        r"|^(?:my|our) (?:team|company) (?:doesn't|does not|never|always|only|requires|bans)\b"
        r"|\b(?:house|our|team) (?:rule|convention|policy)\b",
    ),
    "done on purpose": (
        "no, we removed the session commands on purpose",
        r"\bwe (?:explicitly|deliberately|intentionally) \w"
        r"|\bwe \w+ .{1,80} (?:on purpose|by design)",
    ),
    "a habit to drop": (
        "Stop adding comments everywhere.",
        rf"{_NO}(?:stop|avoid|quit) \w+ing\b(?! and )|^avoid (?!the )"
        rf"|{_NO}(?:don't|do not) (?:ever|use|put|add (?!a |an |the |it ))",
    ),
    "on each occasion": (
        "Whenever you add a route, add a test.",
        r"^(?:if|when|whenever|before) .{1,60}, (?:always|never)|^whenever you .{3,60}, "
        r"|^when(?:ever)? (?:you )?(?:writ|add|creat|nam|commit|edit|generat|answer)\w+"
        r" \w+s\b.{0,40},"
        r"|^(?:ask|check with) me before",
    ),
    "throughout": (
        "All public functions must have docstrings.",
        r"^(?:all|every) (?!of th).{1,50} (?:must|ha(?:s|ve) to)\b"
        r"|^in this (?:repo|project|codebase)\b"
        r"|\bacross the (?:repo|project|codebase)\b|\b(?:use|using) .{1,40} everywhere\b"
        r"|\bi (?:want|need|expect) (?:you to always|every|all (?!of|the))\b"
        r"|\bi want .{1,40} (?:every|all (?!of|the))\b"
        r"|^we (?:should|must) .{1,60} (?:to|in|for|on) (?:any|every|all) (?!of|th|other)\w",
    ),
    "a mistake put right": (
        "That's not correct, invoices are numbered by the billing service at midnight.",
        r"^(?:that|the [\w ]{1,20}?)(?:'s| is) (?:wrong|not (?:right|correct|true))[,:] "
        r"(?!i |you |it |th[ia]|please |try |can )(?:\S+ ){7}",
    ),
    "a taste": (
        "Keep commit messages short.",
        r"^(?:please )?keep .{1,30}s (?:short|small|brief|concise)"
        r"|\bi (?:hate|don't like|like|love) it when\b|^call me\b",
    ),
}
# A rule must say more than these.
RULE_WORDS = frozenset(["always", "never", "stop", "doing", "ever", "avoid", "anymore", "nope"])

_PATTERNS = {name: re.compile(pattern, re.I) for name, (_, pattern) in RULES.items()}


def kind_worth_keeping(statement: str, role: Role) -> str | None:
    if len(statement) > LONGEST:
        return None
    statement = cues.OPENER.sub("", statement.replace("’", "'"))
    if cues.LOG_LINE.match(statement):
        return None
    if role != "assistant" and (asked := cues.ASKED_TO_KEEP.match(statement)):
        is_whole = len(topic(rest := statement[asked.end() :])) >= 3
        is_statement = is_whole and not cues.QUESTION.search(rest)
        return (_kind(rest) or "fact") if is_statement else None
    kind = _kind(cues.QUOTATION.sub("", statement))  # what is quoted is not the speaker's word
    is_marked = _MARKER.match(statement) or (role == "user" and statement.startswith("Bug:"))
    if not kind or not (kind in _KEPT[role] or is_marked) or not _has_substance(statement):
        return None
    doubts = (cues.QUESTION, cues.UNSURE, cues.LEANS_ON_CONTEXT, cues.JOKE, cues.AN_ERRAND)
    is_hearsay = kind == "preference" and cues.HEARSAY.search(statement)
    if is_hearsay or any(cue.search(statement) for cue in doubts):
        return None
    return kind if _outlasts_the_turn(statement, kind, role) else None


def _has_substance(statement: str) -> bool:
    """What is said in passing is short and vague. A plain marker or a name makes up for that."""
    if rule_in(statement):
        return bool(topic(statement) - RULE_WORDS)
    is_plain = cues.MARKED.search(statement) or cues.NAME.search(statement)
    return len(topic(statement)) >= (2 if is_plain else 4)


def _kind(statement: str) -> str | None:
    """Gives the kind of a statement whose wording leaves little doubt."""
    if cues.DEFERRED.search(statement):
        return "todo"
    rule = kinds.rule_for(statement)
    plain = kinds.marked_kind(statement) or (rule and rule in kind_rules.PLAIN and rule.kind)
    if plain in _KEPT[None]:
        return str(plain)
    if rule_in(statement):
        return "preference"
    guessed = rule and rule.kind
    if cues.PROPOSAL.match(statement) or (guessed == "decision" and cues.CHOICE.match(statement)):
        return "decision"
    is_fault = not plain and rule and guessed == "bug" and rule.least == 1
    return "bug" if is_fault and len(topic(statement)) >= _FULL_REPORT else None


def _outlasts_the_turn(statement: str, kind: str, role: Role) -> bool:
    if kind == "preference":
        is_taste = cues.TASTE.search(statement) and len(topic(statement)) >= 3
        is_general = is_taste or cues.LASTING.search(statement) or rule_in(statement)
        is_correction = statement[:3].lower() in ("no,", "no ") or statement[:3].lower() == "we "
        return bool(is_general) and (is_correction or not cues.FOR_NOW.search(statement))
    if kind == "decision" and role == "assistant":  # Its own, and weighed against something.
        is_weighed = cues.REASON.search(statement) or cues.WEIGHED.search(statement)
        is_own = cues.OWN_CHOICE.match(statement) and not lasting.proposes(statement)
        return bool(is_weighed and is_own) and len(topic(statement)) >= 4
    if kind == "decision" and role == "user" and not cues.OUR_CHOICE.search(statement):
        return False
    if kind == "decision":
        is_passing = cues.FOR_NOW.search(statement) and not cues.REASON.search(statement)
        return not (is_passing or cues.SOMEONE_ELSE.match(statement))
    return kind == "todo" or not cues.PASSING.search(statement)


def rule_in(statement: str) -> str | None:
    """Names the way in which a statement gives a rule, if it does."""
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(statement)), None)
