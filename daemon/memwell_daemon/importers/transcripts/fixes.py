"""Finds the commands that failed and then worked, and what made the difference.

That is a changed command, a command that was run in between, or an edit. An edit counts only with
the agent's own explanation, since the name of a file alone would help nobody.
"""

import posixpath
import re

import msgspec

from memwell_daemon.importers.transcripts.conversations import identity_of
from memwell_daemon.importers.transcripts.events import Command, Edit, Event, Turn
from memwell_daemon.importers.transcripts.wording import cut
from memwell_daemon.text import failures, shell
from memwell_daemon.text.distil import reactions
from memwell_daemon.text.exchanges import Fix
from memwell_daemon.text.terms import telling

MAX_FIXES = 5
MAX_OPEN = 4
# With more work than this before the command passes, nobody can say what fixed it.
MOST_COMMANDS, MOST_FILES, MOST_PREPARATIONS = 8, 3, 2
MOST_TRIES = 3  # commands, among which a changed one may still be the same attempt
COMMAND_CHARACTERS, EXPLANATION_CHARACTERS = 240, 280

_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+(?=[A-Z`*])|\n")
_NAMES_THE_CAUSE = re.compile(
    r"\b(?:because|caused by|(?:issue|problem|cause|reason|fix) (?:is|was)\b(?! clear| complete))",
    re.I,
)
_NAMES_A_NEED = re.compile(
    r"\b(?:requires?|expects?|wants|needs|must|instead of|should (?:be|use)|no longer"
    r"|(?:does|do|is|was)(?:n't| not))\b",
    re.I,
)
_LOOKS_AHEAD = re.compile(r"(?:now |first,? )?(?:let me|let's|i'll|i will|i need to)\b", re.I)
_OVERRIDES = re.compile(r" --(?:force|no-verify)\b|\bpush -f\b")


class _Failure(msgspec.Struct):
    command: str
    error: str
    commands: int = 0  # since
    preparations: list[str] = []
    files: list[str] = []
    explanation: str = ""
    turn: str = ""  # the identity of the one that gave it


class Fixes(msgspec.Struct):
    """Sees the events of one exchange, in order."""

    found: list[Fix] = []
    explained_in: dict[str, str] = {}  # for each fix's error, the turn that it quotes
    open: list[_Failure] = []
    unexplained: _Failure | None = None  # edits have fixed it, and the next reply may say how
    # For each error that was fixed since the user spoke, the words that the commands gained.
    unjudged: dict[str, set[str]] = {}

    def see(self, event: Event) -> None:
        if isinstance(event, Edit):
            for failure in self.open:
                failure.files = list(dict.fromkeys([*failure.files, event.path]))
        elif isinstance(event, Turn):
            self._see_words(event.text if event.role == "assistant" else "", identity_of(event))
        elif isinstance(event, Command):
            self._see_command(event.text[: shell.MAX_LENGTH], event.error)
        self.open = [
            failure
            for failure in self.open[-MAX_OPEN:]
            if failure.commands <= MOST_COMMANDS and len(failure.files) <= MOST_FILES
        ]

    def judge(self, own_words: str) -> bool:
        """Drops the latest fixes that the user's reply rejects, and tells whether it did."""
        has_failed = reactions.reports_failure(own_words)
        rejected = {
            error
            for error, gained in self.unjudged.items()
            if has_failed or reactions.objects_to(own_words, gained)
        }
        self.found, self.unjudged = [fix for fix in self.found if fix.error not in rejected], {}
        return bool(rejected)

    def _see_words(self, text: str, turn: str) -> None:
        fixed, self.unexplained = self.unexplained, None
        if not (fixed or self.open) or not (said := explanation(text)):
            return
        names_cause = bool(_NAMES_THE_CAUSE.search(said))
        if fixed and names_cause:
            fixed.explanation, fixed.turn = said, turn
            self._keep(fixed, _edits(fixed))
        for failure in self.open[-1:]:
            if names_cause or not (failure.explanation or failure.files):
                failure.explanation, failure.turn = said, turn

    def _see_command(self, command: str, output: str | None) -> None:
        for failure in self.open:
            failure.commands += 1
        if output is not None:
            if shell.programs(command) and (error := failures.telling_line(output)):
                # What was tried since the same error did not work.
                others = [f for f in self.open if failures.gist(f.error) != failures.gist(error)]
                self.open = [*others, _Failure(command, error)]
            return
        for failure in list(self.open):
            if _retries(command, failure.command):
                self.open.remove(failure)
                self._settle(failure, command)
            elif shell.prepares(command) and not shell.is_alike(command, failure.command):
                failure.preparations.append(command)

    def _settle(self, failure: _Failure, command: str) -> None:
        is_changed = shell.work(command) != shell.work(failure.command)
        blames_code = failures.blames_code(failure.error)
        # Either may have done it; or the new command merely leaves the failing test out.
        if is_changed and bool(failure.files) != blames_code:
            return
        if _OVERRIDES.search(command) and not _OVERRIDES.search(failure.command):
            return  # it got past a safeguard, and mended nothing
        if failure.files and failure.explanation:
            self._keep(failure, _edits(failure))
        elif failure.files:
            self.unexplained = failure
        elif 0 < len(failure.preparations) <= MOST_PREPARATIONS:
            first = " and ".join(map(_quoted, failure.preparations))
            then = _quoted(command) if is_changed else "the same command"
            self._keep(failure, f"Ran {first}, and then {then}. {failure.explanation}", command)
        elif is_changed and not failure.preparations and failure.commands <= MOST_TRIES:
            self._keep(failure, f"Ran {_quoted(command)} instead. {failure.explanation}", command)

    def _keep(self, failure: _Failure, remedy: str, command: str = "") -> None:
        fix = Fix(cut(failure.command, COMMAND_CHARACTERS), failure.error, remedy.strip())
        others = [each for each in self.found if each.error != fix.error]
        self.found = [*others, fix][-MAX_FIXES:]
        ran = " ".join([*failure.preparations, command])
        self.unjudged[fix.error] = set(telling(ran)) - set(telling(failure.command))
        turns = self.explained_in | {fix.error: failure.turn}
        self.explained_in = {each.error: turns[each.error] for each in self.found}


def explanation(reply: str) -> str:
    """Gives the sentence in which an agent says why something failed, or ''."""
    said = (part.strip(" -*").rstrip(":") for part in _SENTENCE_END.split(reply[:2000]))
    sentences = [s for s in said if len(s.split()) > 4 and not _LOOKS_AHEAD.match(s)]
    for sign in (_NAMES_THE_CAUSE, _NAMES_A_NEED):
        if sentence := next(filter(sign.search, sentences), None):
            return cut(sentence, EXPLANATION_CHARACTERS)
    return ""


def _retries(command: str, failed: str) -> bool:
    """Tells whether a command's success shows that the one that failed works now."""
    is_masked = shell.hides_failure(command) and not shell.hides_failure(failed)
    return not is_masked and shell.is_alike(command, failed)


def _edits(failure: _Failure) -> str:
    return f"{failure.explanation} (Edited {', '.join(map(posixpath.basename, failure.files))}.)"


def _quoted(command: str) -> str:
    return f"`{cut(command.removesuffix(' 2>&1'), COMMAND_CHARACTERS)}`"
