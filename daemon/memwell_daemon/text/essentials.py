"""The signs that a note tells a newcomer the project's purpose, its commands or a hard rule."""

import re
from typing import Literal, NamedTuple

Topic = Literal["purpose", "commands", "rules"]
TOPICS: tuple[Topic, ...] = ("purpose", "commands", "rules")
READ_CHARACTERS = 500


class Sign(NamedTuple):
    topics: tuple[Topic, ...]
    weight: float  # in log odds, from `python -m bench.essentials_fit`
    example: str  # the tests hold the pattern to it
    pattern: str


_OPENING = r"(?:^|[.!:;] |\n[-* ]*)(?:please |so,? )?"
_CHORE = r"build|compile|install|set ?up|bootstrap|tests?|run|start|launch|check"
_RUNNERS = (
    "make|npm|npx|pnpm|yarn|bun|deno|cargo|go|uv|pip|poetry|conda|python3?|docker|mvn|gradle"
    "|dotnet|bundle|mix|swift|flutter|cmake|bazel|composer"
)
_OUTRIGHT = (
    rf"{_OPENING}(?:never|nobody|no[ -]one|nothing)\b(?! (?:has|had|knows|\w+ed)\b)"
    r"|\b(?:must|may|shall|should|we|you|is|are) never\b(?! \w+ed\b)|\bnever to\b"
    r"|\b(?:must|shall|may) ?(?:not|n't)\b|\b(?:must|is|are) never\b"
    r"|\b(?:forbid\w*|prohibited|banned|off[ -]limits|not (?:allowed|permitted))\b"
    r"|\b(?:unacceptable|out of the question|not (?:ok|okay|acceptable))\b"
    r"|\bunder no circ|\bon no account"
    r"|禁止|严禁|\b(?:jamais|interdit|niemals|verboten|nunca|prohibido|никогда|запрещено)\b"
)

SIGNS = {
    "says what a thing is": Sign(
        ("purpose",),
        3.9,
        "Tern is a booking app for ferries.",
        r"(?:^(?!the |an? |our |my |there |it )(?:\S+ ){1,3}|(?-i: [A-Z][a-z]+ )|\bthis )"
        r"is (?:an?|our|the) |^(?:\S+ ){1,3}[=—–-] "
        r"|\b(?:this|the|our) (?:\w+ )?(?:project|repo\w*|product|app|library|tool|company|game),? "
        r"(?:is (?:an?|our|the|for)|=|\w+[^i\W]s) ",
    ),
    "introduces the work": Sign(
        ("purpose",),
        4.0,
        "We are building a route planner.",
        r"\bwe(?:'re| are)? (?:an?|the|build(?:ing)?|mak(?:e|ing)|maintain|develop(?:ing)?|sell"
        r"|help|try(?:ing)? to|run an?|study)\b|\bexists? (?:to|so)\b"
        r"|\b(?:purpose|goal|aim|mission|scope)\b(?: \w+){0,4}(?: is\b|:)"
        r"|\b(?:overview|what this is|in a nutshell|newcomers?|new here)\b"
        r"|^(?:project|about|context|background)\b[\w ]{0,12}:|^(?:welcome|start here)\b",
    ),
    "gives a command": Sign(
        ("commands",),
        3.1,
        "It is `zig build -Drelease`.",
        r"`[a-z][\w.-]* [\w./-][^`]*`"
        r"|(?<![\w./])(?:\./|scripts?/|bin/)[\w-]+(?:\.sh)?(?![\w/]|\.\w)"
        r"|\w --[a-z]{2}|\w && \w"
        rf"|\b(?:{_RUNNERS}) (?:-\w+ )?(?:{_CHORE}|dev|sync|ci|compose|all)\b"
        r"|\b(?:run|with) `?(?:pytest|tox|make|rspec|ctest)\b",
    ),
    "says how a chore is done": Sign(
        ("commands",),
        2.0,
        "To set up, copy the sample settings.",
        rf"{_OPENING}(?:to (?:{_CHORE}|get)|how to|(?:always )?run|build|install|start|set up)\b"
        rf"|^(?:\w+ )?(?:{_CHORE})(?:ing)?(?: \w+)?(?::| =)"
        rf"|\b(?:{_CHORE}|built|suite)(?:e?[ds])?(?: \w+){{0,2}} (?:with|via|using|through)\b"
        r"|\bbefore (?:\w+ ){0,2}(?:push|commit|merg|open|report)",
    ),
    "gives steps": Sign(("commands",), 1.8, "Seed it, then log in.", r"\b(?:first|then)\b|&&"),
    "forbids outright": Sign(
        ("rules",),
        1.2,
        "Never force-push to main.",
        _OUTRIGHT,
    ),
    "forbids": Sign(
        ("rules",),
        3.3,
        "Don't edit the vendored files.",
        rf"(?:{_OPENING}|, (?:and |so )?)(?:do not|don'?t|no (?!idea|longer|more|need))\b"
        rf"|{_OUTRIGHT}|(?<!\bI )\bnever\b|\b(?:doesn't|does not) want\b"
        r"|\bwithout (?:\S+ )?(?:asking|approval|permission|sign-?off)",
    ),
    "obliges": Sign(
        ("rules",),
        2.3,
        "Every query must name its tenant.",
        r"\b(?:must|shall|always|ha(?:s|ve) to (?:be|go|stay)|go(?:es)? (?:through|thru))\b"
        rf"|{_OPENING}(?:all|every|any|only) |\b(?:every|any) (?:\w+ )?(?:change|edit)\b",
    ),
    "calls itself a rule": Sign(
        ("rules",),
        3.4,
        "Golden rule: the customer sees a proof first.",
        r"\b(?:hard|golden|house|firm|strict|absolute|iron|cardinal|big|one) "
        r"(?:rule|requirement|constraint)|^rule\b"
        r"|^(?:policy|important|critical|invariant)\b[^.]{0,12}:"
        r"|\b(?:no[nt][- ]?negotiable|mandatory|sacred|red line)\b",
    ),
    "allows no exception": Sign(
        ("rules",),
        2.8,
        "Not even for a demo.",
        r"\b(?:ever|not even|even (?:for|if|an?)|whatever|regardless|nowhere|no matter|at all costs"
        r"|(?:no|without) exceptions?|firmly|insist\w*|strictly)\b"
        r"|(?-i:\b(?:NEVER|ALWAYS|NOT?|MUST)\b)",
    ),
    "is about a passing matter": Sign(
        TOPICS,
        -1.7,
        "TODO: run the linter on the old code.",
        r"^(?:todo|fixme|bug|fixed|finished|tried|added|done)\b|\b(?:still (?:need|have) to|flaky"
        r"|not fixed|today|yesterday|this (?:morning|week)|now(?! on))\b",
    ),
}
_PATTERNS = {name: re.compile(sign.pattern, re.I) for name, sign in SIGNS.items()}

# A note's vector is compared with these. They are from many trades, so that no subject stands out.
PROTOTYPES: dict[Topic | None, tuple[str, ...]] = {
    "purpose": (
        "What is this project, who is it for, and what is its goal?",
        "This product is a platform that helps small businesses manage their customers.",
        "We are a small team building an app that lets people plan and share things.",
        "The aim of our organisation is to provide a service to the local community.",
        "An open source library and tool for processing data, used by developers.",
    ),
    "commands": (
        "How do I build the project and run the tests?",
        "Run `make test` to run the whole test suite before you commit.",
        "To set up, install the dependencies and start the local development environment.",
        "Build it from the root with the build script, which compiles everything.",
        "Getting started: first follow these steps, then check that it all works.",
    ),
    "rules": (
        "What must I never do? What is strictly forbidden?",
        "Never share or log personal data, passwords or secrets. It is against the law.",
        "Do not change or delete anything in production without approval.",
        "Nobody is allowed to do this alone, for safety. No exceptions.",
        "Never edit these files by hand, and never push directly to main.",
    ),
    None: (
        "The timeout is set to 30 seconds, and the limit is 100 items.",
        "The weekly meeting is on Tuesday at ten, and Anna sends the invoice.",
        "Fixed a bug where the page showed an error after an update.",
        "The images are stored in a bucket, and the list is cached for an hour.",
        "We switched to another supplier because it was cheaper.",
    ),
}


def signs_in(text: str) -> list[str]:
    opening = text[:READ_CHARACTERS].replace("’", "'").replace("**", "").lstrip("#-* \n")
    return [name for name, pattern in _PATTERNS.items() if pattern.search(opening)]


def weigh(text: str) -> dict[Topic, float]:
    """Adds up a text's signs for each topic."""
    found = [SIGNS[name] for name in signs_in(text)]
    return {topic: sum(sign.weight for sign in found if topic in sign.topics) for topic in TOPICS}
