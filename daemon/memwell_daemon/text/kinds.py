"""Tells a memory's kind from its wording, and gives each kind its importance and lifetime.

A guessed kind sorts a memory, and never makes it expire.
"""

import re
from collections.abc import Sequence
from datetime import timedelta

from memwell_daemon.text.kind_rules import FIXED, LOOSE, PLAIN, Phrases, Rule

READ_CHARACTERS = 600  # a long text says what it is at the start
_CREDENTIAL_WORDS = 12  # A note this short that held a secret was about little else.
_SENTENCE_END = re.compile(r"[.!] |[\n。]")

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

_COMMAND = re.compile(
    r"""(?:\$\ |\#!|\./\w|[A-Z_]+=\S+\ [a-z]+\ |
    (?:sudo|git|docker|kubectl|npm|npx|pnpm|yarn|pip|uv|cargo|curl|ssh|psql|make|helm
    |aws|gcloud|terraform|python3?|pytest|find|grep|rg|sed|awk|tar|rsync|ffmpeg|openssl|brew|jq|go
    |export|ls|cat|lsof|pg_dump|redis-cli|systemctl|journalctl|gh|node|du|bundle|mvn|dotnet)
    \ (?!(?:is|are|was|has|and|sure|the|with|\w+s\ (?:on|in|the|when|with|to))\b)
    |(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|WITH)\ [\w*]
    |(?:async\ )?(?:def|fn|func|function)\ \w*\(
    |(?:const|let|var)\ \S+\ =|import\ [\w{.]|from\ \S+\ import\ |class\ \w+[(:]
    |\w+\ =\ \S|for\ \w+\ in\ .{1,80}(?:;\ do|:\n))""",
    re.X,
)
_FLAG = re.compile(r" --?[a-zA-Z]")
_CODE_SPAN = re.compile(r"```.*?(?:```|$)|`[^`\n]*`", re.S)

_IMPORTANCE = {
    "architecture": 5,
    "todo": 2,
    "snippet": 2,
    "turn": 2,
    "exchange": 2,
} | dict.fromkeys(("decision", "preference", "pattern", "milestone"), 4)
LIFETIMES = {"bug": timedelta(days=90), "todo": timedelta(days=30)}


class _Table:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._phrases = Phrases([rule.phrases for rule in rules])
        self._shapes = [(at, re.compile(rule.shape)) for at, rule in enumerate(rules) if rule.shape]

    def first_for(self, text: str) -> Rule | None:
        found = list(self._phrases.found_in(text))
        enough = (at for at in set(found) if found.count(at) >= self._rules[at].least)
        best = min(enough, default=len(self._rules))
        best = next((at for at, shape in self._shapes if at < best and shape.match(text)), best)
        return self._rules[best] if best < len(self._rules) else None


_PLAIN, _LOOSE = _Table(PLAIN), _Table(LOOSE)


def infer_kind(text: str) -> str:
    text = text[:READ_CHARACTERS].strip()
    if marked := marked_kind(text):
        return "milestone" if marked == "bug" and rule_for(text) is FIXED else marked
    if _is_mostly_code(text):
        return "snippet"
    if text.endswith(("?", "？")):
        return "note"
    kind = rule.kind if (rule := rule_for(text)) else "note"
    is_bare_secret = "[redacted:" in text and len(text.split()) <= _CREDENTIAL_WORDS
    return "credential" if is_bare_secret and kind in ("fact", "note") else kind


def rule_for(text: str) -> Rule | None:
    """Gives the first rule that applies to a text's wording."""
    text = text[:READ_CHARACTERS].lower().replace("’", "'").lstrip("-*• ")
    return _PLAIN.first_for(text) or _LOOSE.first_for(_SENTENCE_END.split(text, maxsplit=1)[0])


def marked_kind(text: str) -> str | None:
    """Gives the kind that a text states by a plain marker, such as "TODO:"."""
    if marked := _MARKED.match(text):
        return _KINDS.get(marked[1].lower())
    return "todo" if _OPEN_BOX.match(text) else None


def _is_mostly_code(text: str) -> bool:
    """Tells a command or a piece of code from prose about one."""
    if "`" in text:
        share = 1 - len(_CODE_SPAN.sub("", text)) / len(text)
        if share > (0.3 if "```" in text or ": `" in text else 0.55):
            return True
    caption, colon, rest = text.partition(":")
    if colon and len(caption) < 80 and _is_code(rest.lstrip()):
        return True
    return _is_code(text)


def _is_code(text: str) -> bool:
    if _COMMAND.match(text):
        is_prose = any(f" {word} " in text for word in ("the", "is", "when", "because", "but"))
        is_plain = text.replace(" ", "").rstrip(".").isalpha() and text.count(" ") > 3
        return "\n" in text or not (is_prose or is_plain)
    flags = len(_FLAG.findall(text))
    if flags and len(text.split()) <= 6 + 4 * flags:
        return text[0].islower()
    if "=" not in text and "{" not in text and ";" not in text and "[" not in text:
        return False
    return sum(map(text.count, "{}()[];=<>|^$*+")) * 9 > len(text)


def default_importance(kind: str) -> int:
    return _IMPORTANCE.get(kind, 3)


def default_lifetime(kind: str) -> timedelta | None:
    return LIFETIMES.get(kind)
