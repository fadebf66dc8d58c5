"""Reads a shell command well enough to tell what it runs and which files it opens."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import dropwhile, takewhile

MAX_LENGTH = 4000

_OPENERS = frozenset({"cat", "sed", "head", "tail", "nl", "less", "more", "bat", "awk", "tee"})
_LOOKING = """ls ll cd pwd echo printf grep rg find fd wc sort uniq cut tr jq diff cmp which type
    test [ stat file tree sleep true false date du xargs"""
_GIT_LOOKING = "status log diff show branch grep blame rev-parse ls-files ls-tree cat-file remote"
_LOOKERS, _GIT_LOOKERS = _OPENERS | set(_LOOKING.split()), frozenset(_GIT_LOOKING.split())
_WRAPPERS = frozenset({"sudo", "env", "time", "nice", "exec", "command", "do", "then", "!", "{"})
_OPERATORS = "();|&\n"
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_STREAMS = re.compile(r"\d?>&\d|&>")
_FILE = re.compile(r"[\w@+./\[\]-]*(?:\w\.[A-Za-z]\w*|file)")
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


def programs(command: str) -> list[str]:
    """Names what a command runs, such as `go test`, leaving out what only looks at things."""
    found = []
    for program, *arguments in steps(command):
        name, verbs = posixpath.basename(program), list(takewhile(_SUBCOMMAND.fullmatch, arguments))
        if name not in _LOOKERS and not (name == "git" and set(verbs[:1]) & _GIT_LOOKERS):
            found.append(" ".join([name, *verbs[: 2 if verbs[:1] == ["run"] else 1]]))
    return found


def _words(lexer: shlex.shlex) -> Iterator[str]:
    try:
        yield from lexer
    except ValueError:  # a quote that is left open, as in a command that was cut short
        return


def _is_prefix(word: str) -> bool:
    return word in _WRAPPERS or bool(_ASSIGNMENT.match(word))
