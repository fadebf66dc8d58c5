"""The ways in which people state a rule. A test holds each to its example."""

import re

_NO = r"^(?:(?:no|nope)\W+)?(?:please )?"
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
        r"|^(?:please )?use \S+(?: \S+)?(?:,? not| instead of| rather than) (?!th)"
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
        rf"|{_NO}(?:don't|do not) (?:ever|use|put|add (?!a |an |the |it )"
        r"|(?:write|run) .{{0,30}}s\b)",
    ),
    "on each occasion": (
        "Whenever you add a route, add a test.",
        r"^(?:when|whenever|before) .{1,60}, (?:always|never)|^whenever you .{3,60}, "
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
        r"|\bi want .{1,40} (?:every|all (?!of|the))\b",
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


def rule_in(statement: str) -> str | None:
    """Names the way in which a statement gives a rule, if it does."""
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(statement)), None)
