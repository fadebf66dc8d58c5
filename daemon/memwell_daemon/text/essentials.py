"""The signs that a note tells a newcomer the project's purpose, its commands or a hard rule."""

import re
from typing import Literal, NamedTuple

Topic = Literal["purpose", "commands", "rules"]
TOPICS: tuple[Topic, ...] = ("purpose", "commands", "rules")
READ_CHARACTERS = 500


class Sign(NamedTuple):
    topics: tuple[Topic, ...]
    weight: float
    example: str  # the tests hold the pattern to it
    pattern: str
    only_adds: bool = False  # it counts only beside another sign


_OPENING = r"(?:^|[.!:;] |\n[-* ]*)(?:please |so,? )?"
_CHORE = r"build|compile|install|set ?up|bootstrap|tests?|run|start|launch|check"
_RUNNERS = (
    "make|npm|npx|pnpm|yarn|bun|deno|cargo|go|uv|pip|poetry|conda|python3?|docker|mvn|gradle"
    "|dotnet|bundle|mix|swift|flutter|cmake|bazel|composer"
)

SIGNS = {
    "says what a thing is": Sign(
        ("purpose",),
        1.5,
        "Tern is a booking app for ferries.",
        r"^(?!the |an? |our |my |there |it )(?:\S+ ){1,3}(?:is (?:an?|our|the)|=|[—–-]) "
        r"|^(?:this|the|our) (?:\w+ )?(?:project|repo\w*|product|app|library|tool|company|game),? "
        r"(?:is (?:an?|our|the|for)|\w+[^i\W]s) |^this is (?:an?|our|the) ",
    ),
    "says what we do": Sign(
        ("purpose",),
        1.5,
        "We are building a route planner.",
        r"\bwe(?:'re| are)? (?:an?|the|build(?:ing)?|mak(?:e|ing)|maintain|develop(?:ing)?|sell"
        r"|help|try(?:ing)? to|run an?|study)\b",
    ),
    "names an aim": Sign(
        ("purpose",),
        1.5,
        "The goal is to halve waiting times.",
        r"\b(?:purpose|goal|aim|mission|point)\b(?: \w+){0,4}(?: is\b|:)|\bexists? (?:to|so)\b"
        r"|\b(?:overview|what this is|in a nutshell|newcomers?)\b|^(?:project|about)\b[\w ]{0,12}:",
    ),
    "gives a command": Sign(
        ("commands",),
        1.5,
        "It is `zig build -Drelease`.",
        r"`[a-z][\w.-]* [\w./-][^`]*`"
        r"|(?<![\w./])(?:\./|scripts?/|bin/)[\w-]+(?:\.sh)?(?![\w/]|\.\w)"
        r"|\w --[a-z]{2}|\w && \w"
        rf"|\b(?:{_RUNNERS}) (?:-\w+ )?(?:{_CHORE}|dev|sync|ci|compose|all)\b"
        r"|\b(?:run|with) `?(?:pytest|tox|make|rspec|ctest)\b",
    ),
    "opens with a chore": Sign(
        ("commands",),
        1.5,
        "To set up, copy the sample settings.",
        rf"{_OPENING}(?:to (?:{_CHORE}|get)|how to|(?:always )?run|build|install|start|set up)\b"
        rf"|^(?:\w+ )?(?:{_CHORE})(?:ing)?(?: \w+)?(?::| with| via| =)",
    ),
    "says how it is built or tested": Sign(
        ("commands",),
        1.0,
        "The unit tests run with Vitest.",
        r"\b(?:buil[dt]s?|compiled?|installed|tests?|suite|runs?)\b"
        r"(?: \w+){0,2} (?:with|via|using|through)\b"
        r"|\bbefore (?:\w+ ){0,2}(?:push|commit|merg|open|report)",
    ),
    "forbids outright": Sign(
        ("rules",),
        2.5,
        "Never force-push to main.",
        rf"{_OPENING}(?:never|nobody|no[ -]one|nothing)\b(?! (?:has|had|knows|\w+ed)\b)"
        r"|\b(?:must|may|shall|should|we|you|is|are)(?: must)? never\b(?! \w+ed\b)"
        r"|\b(?:must|shall) ?(?:not|n't)\b|\b(?:must|is|are) never\b|\bno\b[^.]{1,60}\bever\b"
        r"|\b(?:forbid\w*|prohibited|banned|off[ -]limits|not (?:allowed|permitted))\b"
        r"|\b(?:unacceptable|out of the question|not (?:ok|okay|acceptable))\b"
        r"|\bunder no circ|\bon no account|\b(?:not|n't) ever\b"
        r"|禁止|严禁|\b(?:jamais|interdit|niemals|verboten|nunca|prohibido|никогда|запрещено)\b",
    ),
    "forbids": Sign(
        ("rules",),
        1.5,
        "Don't edit the vendored files.",
        rf"{_OPENING}(?:do not|don'?t|no (?!idea|longer|more|need))\b|, (?:and )?(?:never|no)\b"
        r"|\b(?:doesn't|does not) want\b"
        r"|\bwithout (?:\S+ )?(?:asking|approval|permission|sign-?off)",
    ),
    "obliges": Sign(
        ("rules",),
        1.0,
        "Every query must name its tenant.",
        rf"\w must\b|\balways\b|\b(?:has|have) to (?:be|go|stay)\b|{_OPENING}(?:all|every|only) ",
    ),
    "calls itself a rule": Sign(
        ("rules",),
        2.0,
        "Golden rule: the customer sees a proof first.",
        r"\b(?:hard|golden|house|firm|strict|absolute|iron|cardinal) "
        r"(?:rule|requirement|constraint)"
        r"|^(?:rule|policy|important|critical|invariant)\b[^.]{0,12}:|\bnon-?negotiable"
        r"|\b(?:no exceptions?|at all costs|whatever happens)\b"
        r"|\b(?:mandatory|sacred|red line)\b"
        r"|(?-i:\b(?:NEVER|ALWAYS|NOT|MUST)\b)",
    ),
    "names what is at stake": Sign(
        ("rules",),
        0.75,
        "It would be a breach of contract.",
        r"\b(?:(?:il)?legal\w*|law|breach|complian\w+|regulat\w+|safety|security|privacy|gdpr"
        r"|contract|insurance|irreversibl\w|secrets?|credentials|personal data|prod(?:uction)?)\b",
        only_adds=True,
    ),
    "is about a passing matter": Sign(
        TOPICS,
        -2.0,
        "TODO: run the linter on the old code.",
        r"^(?:todo|fixme|bug|fixed|finished|tried|added|done)\b|\b(?:still (?:need|have) to|flaky"
        r"|not fixed|today|yesterday|this (?:morning|week))\b",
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
    own = {topic: [sign for sign in found if topic in sign.topics] for topic in TOPICS}
    return {
        topic: sum(sign.weight for sign in signs if len(signs) > 1 or not sign.only_adds)
        for topic, signs in own.items()
    }
