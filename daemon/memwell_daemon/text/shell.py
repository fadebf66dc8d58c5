"""Reads a shell command well enough to tell what it runs and which files it opens."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import dropwhile, takewhile

MAX_LENGTH = 4000
ALIKE = 0.5  # the share of a command's words that another one must have

_OPENERS = frozenset({"cat", "sed", "head", "tail", "nl", "less", "more", "bat", "awk", "tee"})
_LOOKING = """ls ll cd pwd echo printf grep rg find fd wc sort uniq cut tr jq diff cmp which type
    test [ stat file tree sleep true false date du xargs"""
_LOOKERS = _OPENERS | set(_LOOKING.split())
_ONLY_ASKS = re.compile(
    r"^git .*\b(?:status|log|diff|show|branch|grep|blame|rev-parse|ls-\w+|cat-file|remote)\b"
    r"|^gh (?:api|pr (?:diff|checks))|^curl\b"
    r"|\b(?:help|version|list|view|info|env|doc|\w*test|\w*lint|vet|check|\w*fmt)\b"
)
_PRINTING = re.compile(r"2>&1|2>/dev/null|\| ?(?:head|tail|grep|cat|less)\b.*")
_WRAPPERS = frozenset({"sudo", "env", "time", "nice", "exec", "command", "do", "then", "!", "{"})
_OPERATORS = "();|&\n"
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_STREAMS = re.compile(r"\d?>&\d|&>")
_FILE = re.compile(r"(?:[\w@+./\[\]() ,&'-]|\$(?=[a-z]))*(?:[\w\])]\.[A-Za-z]\w*|file)")
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")


def steps(command: str) -> list[list[str]]:
    """Splits a command into the simple commands in it, each without its variables and wrappers."""
    before_input = re.split(r"<<-?\s*['\"]?\w", command[:MAX_LENGTH], maxsplit=1)[0]
    script = _STREAMS.sub(" ", before_input.replace("\\\n", " "))
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    found: list[list[str]] = [[]]
    for word in _words(lexer):
        if word and not word.strip(_OPERATORS):
            found.append([])
        else:
            found[-1].append(word)
    bare = (list(dropwhile(_is_prefix, words)) for words in found)
    return [words for words in bare if words and not words[0].startswith("#")]


def files_opened(command: str, folder: str) -> list[str]:
    """Lists the files that a command prints or writes, as with `cat a.py` or `sed -n 1,9p a.py`."""
    found = []
    for program, *arguments in steps(command):
        if program == "cd" and arguments:
            folder = posixpath.join(folder, arguments[0])
        elif posixpath.basename(program) in _OPENERS:
            named = (word.lstrip("<>") for word in arguments if not word.startswith("-"))
            found += [posixpath.join(folder, word) for word in named if _FILE.fullmatch(word)]
    return [posixpath.normpath(path) for path in found]


def work(command: str) -> str:
    """Gives a command without the redirections and filters that only change what is printed."""
    return " ".join(_PRINTING.sub("", command[:MAX_LENGTH]).split())


def programs(command: str) -> list[str]:
    """Names what a command runs, such as `go test`, leaving out what only looks at files."""
    return [_program(words) for words in _working(command)]


def prepares(command: str) -> bool:
    """Tells whether a command may change what a later one finds, as an installation does."""
    return any(not _ONLY_ASKS.search(" ".join(words[:4])) for words in _working(command))


def hides_failure(command: str) -> bool:
    """Tells whether a command ends well whatever happens, as `make | tail` does."""
    found = steps(command)
    if len(found) < 2 or found[-1][0] not in _LOOKERS or "pipefail" in command:
        return False
    return len(steps(command.rpartition("&&")[2])) > 1


def is_alike(command: str, other: str) -> bool:
    """Tells whether a command does what the other one does, perhaps in another way."""
    ours, theirs = _working(command), _working(other)
    if not theirs:
        return False
    goal = theirs[-1]
    for words in ours:
        is_wrapped = words[-len(goal) :] == goal  # `uv run pytest` for `pytest`
        is_replaced = len(goal) > 1 and words[1:] == goal[1:]  # `pnpm test` for `npm test`
        shared = len(_parts(words) & _parts(goal)) / len(_parts(goal))
        if is_wrapped or is_replaced or (_program(words) == _program(goal) and shared >= ALIKE):
            return True
    return False


def _working(command: str) -> list[list[str]]:
    return [words for words in steps(command) if posixpath.basename(words[0]) not in _LOOKERS]


def _program(words: list[str]) -> str:
    first = 3 if words[1:2] == ["-C"] else 1  # as in `git -C FOLDER status`
    verbs = list(takewhile(_SUBCOMMAND.fullmatch, words[first : first + 2]))
    count = 2 if verbs[:1] == ["run"] or words[0] == "gh" else 1
    return " ".join([posixpath.basename(words[0]), *verbs[:count]])


def _parts(words: list[str]) -> set[str]:
    return set(re.findall(r"[\w:-]+", " ".join(words))) or set(words)


def _words(lexer: shlex.shlex) -> Iterator[str]:
    try:
        yield from lexer
    except ValueError:  # a quote that is left open, as in a command that was cut short
        return


def _is_prefix(word: str) -> bool:
    return word in _WRAPPERS or bool(_ASSIGNMENT.match(word))
