"""Cuts a conversation into exchanges, and makes a row of each.

An exchange is a request with its follow-ups. It keeps the sentences that are likeliest to matter
later: what the user ruled, and what the agent's closing replies found.
"""

from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

import msgspec

from memwell_daemon.core.records import CAPTURED_FROM, EXCHANGE
from memwell_daemon.importers.rows import Edge, Row
from memwell_daemon.importers.transcripts import conversations, requests
from memwell_daemon.importers.transcripts.events import Edit, Event, Turn
from memwell_daemon.importers.transcripts.fixes import Fixes
from memwell_daemon.text import budget
from memwell_daemon.text.distil import Before, lasting, pasted, reactions, sentences
from memwell_daemon.text.distil.statements import topic
from memwell_daemon.text.exchanges import Exchange

MAX_FILES = 20
READ_CHARACTERS = 12_000
ASKED_TOKENS, SENTENCE_TOKENS, SUMMING_UP_TOKENS = 110, 110, 300
# The odds from which a sentence is kept: the user's in a follow-up or a request, and the agent's.
RULING, IN_A_REQUEST, FINDING = -3.0, -2.4, -5.5
FINDINGS_OF_A_REPLY, MOST_FINDINGS, OF_A_PLAN, OF_A_PASTE = 10, 30, 6, 2
# Added to the odds of the last reply, of one that sums up, and of an approved plan.
LATEST, SUMS_UP, APPROVED = 1.0, 1.5, 0.7
FULL_CHARACTERS = 4000  # of rulings: a follow-up after that opens another exchange on the request


class _Kept(NamedTuple):
    text: str
    odds: float
    turn: str  # its identity
    reply: str = ""  # that of the reply which it quotes too


class _Open(msgspec.Struct):
    first: Turn
    asked: _Kept
    words: set[str]  # of the request and all that followed
    last: Turn
    reply: Turn | None = None  # the agent's latest since the user spoke
    rulings: list[_Kept] = []
    findings: list[_Kept] = []  # of the replies before that
    files: list[str] = []
    fixes: Fixes = msgspec.field(default_factory=Fixes)
    has_grown: bool = False
    has_lost: bool = False  # a fix, which the stored exchange must lose even if nothing is left


class Exchanges(msgspec.Struct):
    """Sees a conversation's cleaned events in order, and holds only the exchange that is open."""

    project: str | None
    open: _Open | None = None

    @property
    def before(self) -> Before:
        """Gives what the user's next message reacts to."""
        if not (held := self.open) or not held.reply:
            return Before()
        reply_turn = conversations.identity_of(held.reply)
        return Before(held.asked.text, held.reply.text, held.asked.turn, reply_turn)

    def see(self, event: Event, is_new: bool = True) -> Iterator[Row]:
        """Yields the exchange that the event closes, if it has gained anything new."""
        if isinstance(event, Turn) and event.role == "user" and event.text:
            yield from self._see_prompt(event, is_new)
        if not (held := self.open):
            return
        held.has_grown |= is_new
        if isinstance(event, Edit):
            event = Edit(relative(event.path, held.first.conversation.folder))
            held.files = [*(f for f in held.files if f != event.path), event.path][-MAX_FILES:]
        elif isinstance(event, Turn):
            held.last = event
            held.reply = event if event.role == "assistant" else None
        held.fixes.see(event)

    def flush(self) -> Iterator[Row]:
        """Yields the open exchange as it stands. It may yet grow, under the same identity."""
        if not (held := self.open) or not held.has_grown:
            return
        held.has_grown = False
        latest = [each._replace(odds=each.odds + LATEST) for each in _findings(held.reply)]
        findings = _best([*held.findings, *latest], MOST_FINDINGS)
        if not (findings or held.rulings or held.fixes.found or held.has_lost):
            return
        rulings, outcome = ([each.text for each in kept] for kept in (held.rulings, findings))
        exchange = Exchange(held.asked.text, rulings, outcome, held.fixes.found)
        given = {"content": msgspec.to_builtins(exchange), "kind": EXCHANGE, "files": held.files}
        identity = f"{EXCHANGE}/{conversations.identity_of(held.first)}"
        said = [held.asked, *held.rulings, *findings]
        turns = [turn for each in said for turn in (each.turn, each.reply)]
        quoted = dict.fromkeys(filter(None, [*turns, *held.fixes.explained_in.values()]))
        row = conversations.row_at(held.last, identity, given, self.project)
        yield row._replace(ties=[Edge(identity, CAPTURED_FROM, turn) for turn in quoted])

    def _see_prompt(self, turn: Turn, is_new: bool) -> Iterator[Row]:
        held, before, text = self.open, self.before, turn.text[:READ_CHARACTERS]
        reply = before.reply
        own, others = pasted.split(text)
        if held and held.first.conversation.id != turn.conversation.id:
            held = None
        if held and held.fixes.judge(own):
            held.has_lost, held.has_grown = True, held.has_grown or is_new
        if held and reactions.changes_subject(text, reply, held.words):
            held = None
        if held and reactions.reports_failure(own):  # early fixes are often wrong
            held.reply, held.has_grown = None, held.has_grown or is_new
        if not held or _is_full(held):
            yield from self.flush()
            asked = held.asked if held else _kept(turn, text, 0, ASKED_TOKENS)
            self.open = _Open(turn, asked, held.words if held else set(), turn)
        else:
            if held.reply:
                standing = reactions.without_other_options(own, reply)
                held.reply = msgspec.structs.replace(held.reply, text=standing)
            # What the agent only proposed is now for the user to rule on.
            found = [each for each in _findings(held.reply) if not lasting.proposes(each.text)]
            held.findings = _best([*held.findings, *found], MOST_FINDINGS)
        assert self.open
        self.open.words |= topic(f"{text[:1000]} {reply[:1000]}")
        self.open.rulings += _rulings(turn, own, before, RULING if held else IN_A_REQUEST)
        self.open.findings += _explanations(turn, others)


def _is_full(held: _Open) -> bool:
    return sum(len(each.text) for each in held.rulings) >= FULL_CHARACTERS


def _rulings(turn: Turn, own_words: str, before: Before, least: float) -> list[_Kept]:
    said = sentences.of(own_words)
    kept = [_kept(turn, s.text, lasting.odds(s, len(said), "user")) for s in said]
    kept = [each for each in kept if each.odds >= least or reactions.corrects(each.text)]
    if option := reactions.choice(own_words, before.reply):
        return [_kept(turn, f"Chose {option}", 0)._replace(reply=before.reply_turn), *kept]
    if question := pasted.question(turn.text):
        return [_kept(turn, f'To "{question}": {own_words}', 0)]
    return kept


def _findings(reply: Turn | None) -> list[_Kept]:
    if not reply:
        return []
    said = sentences.of(reply.text[:READ_CHARACTERS])
    odds = [lasting.odds(sentence, len(said), "assistant") for sentence in said]
    if said and lasting.shows("sums up", said[0].text):
        whole = " ".join(s.text for s in said if not lasting.shows("asks", s.text))
        if budget.tokens(whole) <= SUMMING_UP_TOKENS:
            return [_kept(reply, whole, max(odds) + SUMS_UP, SUMMING_UP_TOKENS)]
    kept = [_kept(reply, sentence.text, own) for sentence, own in zip(said, odds, strict=True)]
    return _best([each for each in kept if not each.text.endswith("?")], FINDINGS_OF_A_REPLY)


def _explanations(turn: Turn, others: str) -> list[_Kept]:
    """A pasted review may explain a fault, but its orders are nobody's that Memwell knows.

    A plan that the user approved is the agent's own, and settled.
    """
    said, is_plan = sentences.of(others), requests.is_plan(turn.text)
    kept = [
        _kept(turn, s.text, lasting.odds(s, len(said), "assistant") + APPROVED * is_plan)
        for s in said
        if is_plan or lasting.explains(s)
    ]
    return _best(kept, OF_A_PLAN if is_plan else OF_A_PASTE)


def _best(kept: list[_Kept], count: int) -> list[_Kept]:
    likely = {each.text: each for each in kept if each.odds >= FINDING}
    return sorted(likely.values(), key=lambda each: each.odds, reverse=True)[:count]


def _kept(turn: Turn, text: str, odds: float, tokens: int = SENTENCE_TOKENS) -> _Kept:
    return _Kept(budget.opening(text, tokens), odds, conversations.identity_of(turn))


def relative(path: str, folder: str | None) -> str:
    """Gives a file's path within the folder. The transcript may be from another system."""
    flavour = PureWindowsPath if PureWindowsPath(folder or path).drive else PurePosixPath
    file = flavour(path)
    if folder and file.is_relative_to(folder):
        return file.relative_to(folder).as_posix()
    return str(file) if file.is_absolute() else file.as_posix()
