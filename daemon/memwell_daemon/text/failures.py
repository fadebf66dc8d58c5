"""Picks the line that tells why a command failed, and recognises that line in another run."""

import re

READ_CHARACTERS = 3000  # from each end of an output
LINE_CHARACTERS = 200
LEAST_WORDS = 3

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
# `src/a.go:12:3: `, `a.ts(4,1): `, pytest's `E   `, a shell's `(eval):1: `, a runner's `[lint] `.
_LOCATION = re.compile(
    r"^(?:Output: |\[[\w:-]+\] )?"
    r"(?:E {2,}|[^\s:]{1,200}(?:(?::\d+){1,2}:|\(\d+,\d+\):|: line \d+:) +)?"
)
# What differs between runs: folders, hashes, durations and other numbers.
_FOLDERS = re.compile(r"(?<![\w.@~-])[\w.@~-]*+/(?=[\w.@*-])")
_NUMBERS = re.compile(
    r"\b(?:0x[\da-f]+|(?=[a-f]*\d)[\da-f]{7,}|\d+\.\d+m?s|\d{4,})\b|(?<=line )\d+"
)

# Lines that say only that something failed, or that no fix of the past could mend.
_SAYS_NOTHING = re.compile(
    r"""^(?:exit[ ](?:code|status)|traceback|usage:|hint:|warning:|conflict[ ]|FAIL\s|make.*\*\*\*)
    | task[ ]failed | command[ ]failed | merge[ ]failed | could[ ]not[ ]apply | \bexit(?:ed)?[ ]with
    | \b\d+[ ](?:failed|errors?|issues?)\b | complete[ ]log | due[ ]to[ ].{0,9}previous | [{(]$""",
    re.I | re.X,
)
_EXCEPTION = re.compile(r"^(?:[\w.]+(?:Error|Exception)(?: \[\w+\])?|panic): ")
_DIAGNOSTIC = re.compile(r"^(?:\[[\w:-]+\] )?[^\s:]+\.\w+(?::\d+:\d+:|\(\d+,\d+\):|:\d+: error)")
_ANNOUNCED = re.compile(r"^\W*(?:\w+:? )?(?:error|fatal)\b[\w\[\]]*[: ]|\bERR[_!]", re.I)
_FAILED_TEST = re.compile(r"^(?:--- FAIL:|FAILED|not ok) ")
_COMPLAINT = re.compile(
    r"""\b(?:not[ ](?:found|installed|set|defined|supported|recognized|permitted)|no[ ]such
    |no[ ]matches|cannot|can't|could[ ]not|unable[ ]to|failed|denied|refused|unknown|invalid
    |unrecognized|unexpected|missing|requires?|must|timed[ ]out|already|error)\b""",
    re.I | re.X,
)


def telling_line(output: str) -> str | None:
    """Gives the line of a failed command's output that best tells the cause, if any does."""
    said = [line for line in lines(output) if not _SAYS_NOTHING.search(line)]
    said = [line for line in said if len(gist(line).split()) >= LEAST_WORDS]
    # Of chained exceptions the last counts. Of anything else, the first causes the rest.
    if raised := [line for line in said if _EXCEPTION.match(message(line))]:
        return raised[-1]
    for sign in (_DIAGNOSTIC, _FAILED_TEST, _ANNOUNCED, _COMPLAINT):
        if line := next(filter(sign.search, said), None):
            return line
    return said[0] if len(said) == len(lines(output)) == 1 else None


def blames_code(line: str) -> bool:
    """Tells whether an error is a compiler's, a linter's or a test's, and so not the command's."""
    return bool(_DIAGNOSTIC.search(line) or _FAILED_TEST.search(line)) or "AssertionError" in line


def lines(output: str) -> list[str]:
    if len(output) > 2 * READ_CHARACTERS:
        output = f"{output[:READ_CHARACTERS]}\n{output[-READ_CHARACTERS:]}"
    stripped = (line.strip()[:LINE_CHARACTERS] for line in _COLOURS.sub("", output).splitlines())
    return [line for line in stripped if line]


def gist(line: str) -> str:
    """Gives a line without what differs between runs, machines and checkouts."""
    return " ".join(_NUMBERS.sub("0", _FOLDERS.sub("", message(line)).lower()).split())


def message(line: str) -> str:
    """Gives a line without the position that it begins with."""
    return _LOCATION.sub("", line[:LINE_CHARACTERS])
