"""From a turn to the statements that are kept."""

from typing import NamedTuple

import msgspec

from memwell_daemon.text import budget
from memwell_daemon.text.distil import cues, pasted, reactions, sentences
from memwell_daemon.text.distil.statements import statements_in, strip_injected
from memwell_daemon.text.distil.worth import Role, kind_worth_keeping
from memwell_daemon.text.terms import composed

REQUEST_TOKENS = 30


class Item(msgspec.Struct, frozen=True):
    text: str
    kind: str


class Distilled(msgspec.Struct):
    kept: list[Item]
    ignored: int
    quoted: list[str] = []  # the earlier turns whose words a statement has taken in


class Before(NamedTuple):
    """What a user's message reacts to."""

    request: str = ""
    reply: str = ""
    request_turn: str = ""  # their identities
    reply_turn: str = ""


NOTHING = Before()


def distil(text: str, role: Role, before: Before = NOTHING) -> Distilled:
    """Picks the statements worth keeping, in the speaker's words. Raw text has no role."""
    text, others = strip_injected(composed(text)), ""
    if role == "user":
        text, others = pasted.split(text)
    kept: dict[Item, None] = dict.fromkeys(_choice(text, before) if role == "user" else ())
    quoted = [before.request_turn, before.reply_turn] if kept else []
    ignored = len(sentences.of(others))
    for line in cues.NOT_PROSE.sub("\n", text).splitlines():
        if cues.LOG_LINE.match(line):
            ignored += 1
            continue
        for statement in statements_in(line):
            if kind := kind_worth_keeping(statement, role):
                kept[Item(statement, kind)] = None
            elif role == "user" and (ruling := reactions.with_its_subject(statement, before.reply)):
                kept[Item(ruling, "preference")] = None
                quoted.append(before.reply_turn)
            else:
                ignored += 1
    return Distilled(list(kept), ignored, list(dict.fromkeys(filter(None, quoted))))


def _choice(own_words: str, before: Before) -> list[Item]:
    option = reactions.choice(own_words, before.reply)
    if not option or cues.A_CHORE.match(option) or cues.FOR_NOW.search(f"{own_words} {option}"):
        return []
    asked = budget.opening(before.request, REQUEST_TOKENS)
    return [Item(f'Chose {option} (asked: "{asked}")' if asked else f"Chose {option}", "decision")]
