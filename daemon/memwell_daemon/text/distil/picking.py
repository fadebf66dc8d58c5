"""From a turn to the statements that are kept."""

import msgspec

from memwell_daemon.text.distil import cues
from memwell_daemon.text.distil.statements import statements_in, strip_injected
from memwell_daemon.text.distil.worth import Role, kind_worth_keeping
from memwell_daemon.text.terms import composed


class Item(msgspec.Struct, frozen=True):
    text: str
    kind: str


class Distilled(msgspec.Struct):
    kept: list[Item]
    ignored: int


def distil(text: str, role: Role) -> Distilled:
    """The statements worth keeping, in the speaker's words. Raw text has no role."""
    kept: dict[Item, None] = {}
    text, ignored = composed(text), 0
    is_own = role != "user" or not cues.ABOUT_A_TEXT.match(text[:200])
    for line in cues.NOT_PROSE.sub("\n", strip_injected(text)).splitlines():
        if cues.LOG_LINE.match(line):
            ignored += 1
            continue
        for statement in statements_in(line):
            kind = kind_worth_keeping(statement, role)
            if kind and is_own:
                kept[Item(statement, kind)] = None
            else:
                ignored += 1
    return Distilled(list(kept), ignored)
