"""An exchange: what was asked in a conversation, what the user ruled, and how it ended."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from memwell_daemon.text import budget

ASKED_TOKENS = 12

_AMENDS = re.compile(
    r"\b(?:amend|supersed|overrul|revers|revis)\w+|\b(?:no longer|any ?more|from now on)\b"
    r"|\bchang\w+ (?:of plan|our minds?|the (?:rule|policy|decision))",
    re.I,
)


class Fix(msgspec.Struct, omit_defaults=True):
    """A command that failed, and what made it work."""

    command: str
    error: str
    remedy: str


class Exchange(msgspec.Struct, omit_defaults=True):
    """The content of a memory of the kind `exchange`."""

    asked: str
    rulings: list[str] = []  # the user's own words, in order
    outcome: list[str] = []  # the agent's, the most telling first
    fixes: list[Fix] = []


def parse(content: Any) -> Exchange | None:
    """Reads a memory's content as an exchange. Anyone may store something else under that kind."""
    try:
        return msgspec.convert(content, Exchange)
    except msgspec.ValidationError:
        return None


def told(exchange: Exchange, chosen: Collection[str]) -> str:
    """Words an exchange on one line: the start of its request, and the `chosen` sentences."""
    parts = {"User": exchange.rulings, "Agent": exchange.outcome}
    said = {who: " ".join(_ended(t) for t in texts if t in chosen) for who, texts in parts.items()}
    lead = [f"({budget.opening(exchange.asked, ASKED_TOKENS)})"] if exchange.asked else []
    return " ".join([*lead, *(f"{who}: {text}" for who, text in said.items() if text)])


def told_whole(exchange: Exchange) -> str:
    """Words an exchange with all its sentences, and then its fixes."""
    fixes = (
        f"`{fix.command}` failed: {_ended(fix.error)} Fix: {_ended(fix.remedy)}"
        for fix in exchange.fixes
    )
    return " ".join([told(exchange, [*exchange.rulings, *exchange.outcome]), *fixes]).strip()


def amends(exchange: Exchange) -> bool:
    """Tells whether an exchange says that it changes something that was settled before."""
    return any(_AMENDS.search(text) for text in [exchange.asked, *exchange.outcome[:1]])


def without(exchange: Exchange, statements: Collection[str]) -> Exchange:
    """Gives an exchange without the sentences of these statements."""

    def rest(texts: list[str]) -> list[str]:
        return [text for text in texts if not any(text in each for each in statements)]

    rulings, outcome = rest(exchange.rulings), rest(exchange.outcome)
    asked = "" if any(each[:40] in exchange.asked for each in statements) else exchange.asked
    return Exchange(asked, rulings, outcome, exchange.fixes)


def _ended(sentence: str) -> str:
    """People leave out full stops, and two of their messages would read as one."""
    return f"{sentence}." if sentence[-1:].isalnum() else sentence
