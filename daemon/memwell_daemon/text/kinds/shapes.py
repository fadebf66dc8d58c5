"""Shapes of a sentence that tell its kind, whatever its subject."""

import re

_NOT_ORDERS = """for|from|with|without|after|before|when|while|once|until|since|only|both|all|not
    |and|but|now|today|over|under|inside|within|per|via|about|just|also|half|what|how|why|where|into
    |because|although|though|whenever|every|like|between|through|then|here|there|yesterday|got|went
    |saw|took|made|wrote|built|ran|met|kept|left|lost|broke|quite|such|still|maybe|can|will|treat"""
# How a note opens, whatever its verb. The first that matches gives its kind at least this score.
OPENINGS = [
    ("decision", 8, r"adr[- ]?\d+: "),
    ("milestone", 3, r"[a-z]{3,}ed (?:the|an?|all|our|up|out|\d+) "),
    ("milestone", 3, r"(?:\S+ ){1,6}?ha(?:s|ve) (?:now |all )?been \w+ed\b"),
    ("todo", 5, r"(?:\S+ ){1,6}?needs? (?:\w+ing\b|to be \w+ed\b)"),
    ("todo", 5, r"(?:\S+ ){1,6}?(?:has|have) to be \w+ed (?:before|by|this|today)"),
    ("todo", 3, rf"(?!(?:{_NOT_ORDERS}) )[a-z]{{3,}}(?<!ing)(?<!ly)(?<![sd]) (?:the|an?) "),
    ("pattern", 2, r"we (?!only|ha[vd]|are|were|use|need|want|can|run|pay|support)[a-z]+(?<!ed) "),
]
# "Audit logs are kept" opens like an order, but has a verb of its own.
OPENS_WITH_NOUN = re.compile(
    r"\S+ (?!(?:the|an?|that|if|whether|why|sure) )(?:\S+ ){0,2}"
    r"(?:is|are|was|were|has|have|lives?|runs?|go|goes|takes?|uses?|expires?|must|should"
    r"|comes?|may|keeps?|holds?|contains?) "
    r"|(?!(?i:the|our|add|fix|remove|make|ask|tell|remind|check|verify|confirm) )"
    r"\S+ (?!(?:the|an?|all) )\S+ "
    r"(?:never|always|needs?|gets?|stays?|includes?|shows?|returns?|serves?|belongs?) "
)
# So does a recipe: "Run the tests with make test".
HOW_TO = re.compile(
    r"(?:run|start|restart|build|install|launch|serve|deploy|regenerate|format|lint)"
    r" [^.]*? (?:with|via) |set \S+=|make sure ",
    re.I,
)
# An order is as often a habit as a task, unless it is one that can be carried out only once.
ONE_OFF = re.compile(
    r"""(?:please\ )?(?:add|fix|remove|delete|drop|rename|replace|implement|refactor|rewrite|finish
    |investigate|migrate|upgrade|backfill|revert|split|extract|port|document|figure)\ """,
    re.I | re.X,
)
# What working code does too.
MAY_BE_MEANT = re.compile(
    r"""\b(?:(?:throws|raises)\ \w+|skips|ignores|times\ out|[45]0[1-4]|(?:page|to|of|than)\ 500
    |fails\ (?:if|the)\ .*|even\ if\ .*|(?:does\ not|doesn't)\ exist)\b""",
    re.X,
)
PAST = re.compile(r"\b(?:came from|was caused by|were caused by)\b")
STATEMENT = re.compile(
    r"""\b(?:is|are|was|were|has|have|uses?|can|requires?|est|sont|ist|sind|es|son|está)\b|[是在为用有]
    |^(?:the|our|we|le|la|les|der|die|das|el|los)\ \S+\ \S|\S\ [a-z]{2,}[^\Wsu']s\ \S
    |\ (?:runs?|need|live|expire|take|cost|start|use|go)\ |\ \d+\.\d|\w(?::|\ =)\ \S*\d""",
    re.X | re.I,
)
