"""What a memory says that it does to an entity, and the relation that follows between two."""

import re
from typing import Literal, NamedTuple

Role = Literal["resolves", "implements", "depends_on", "deprecates"]

_FILLER = r"(?:(?:the|our|a|an|old|legacy|all|using|use\ of|support\ for)\ )*`?$"
_DROPPED_BEFORE = re.compile(
    rf"""\b(?:deprecat\w+|remov(?:e|ed|ing)|dropp?(?:ed|ing)?|retir\w+|replac(?:e|es|ed|ing)
    |delet(?:e|ed)|rejected|abandoned|instead\ of|rather\ than|(?:away|migrat\w+|mov\w+|switch\w*)
    \ (?:\w+\ ){{0,3}}?(?:from|off)|(?:chose|picked|prefers?)\ (?:\S+\ ){{1,3}}over
    |stop(?:ped)?\ using|(?:no\ longer|never|not|n't)\ uses?|decided\ against|,\ not)\ {_FILLER}""",
    re.I | re.X,
)
_DROPPED_AFTER = re.compile(
    r"""(?:\(\))?`?\ (?:is|are|was|were|has\ been)\ (?:now\ )?
    (?:deprecated|obsolete|removed|retired|replaced|dropped|gone|no\ longer\ used)""",
    re.I | re.X,
)
_NEEDED_BEFORE = re.compile(
    rf"""\b(?:depends?\ on|rel(?:y|ies)\ on|requires?|needs?|calls|imports|built\ on|backed\ by
    |reads\ from|blocked\ (?:by|on))\ {_FILLER}""",
    re.I | re.X,
)
_NOT_DONE = r"(?<!not\ )(?<!n't\ )(?<!be\ )(?<!yet\ )(?<!not\ been\ )(?<!n't\ been\ )(?<!a\ )"
_FIXES = re.compile(
    rf"""\b{_NOT_DONE}(?:fixed(?!-)|resolved|solved|patched|hotfixed|repaired|fixes|the\ fix
    |corrigée?|behoben|arreglado|corregido)\b|^fix(?:\(.*?\))?:|修复了|已修复""",
    re.I | re.X,
)
_BUILDS = re.compile(
    rf"""\b{_NOT_DONE}(?:implemented|implements|added|built(?!\ on|-)|shipped|wrote|introduced
    |finished|completed|rolled\ out|wired|migrated)\b|^feat(?:\(.*?\))?:""",
    re.I | re.X,
)
_TROUBLES = ("bug", "problem")
_PLANS = ("decision", "architecture", "todo", "intent")


class Side(NamedTuple):
    """One of two memories that name the same entity."""

    role: Role | None
    kind: str
    observed_at: int


def of_text(text: str) -> Role | None:
    return "resolves" if _FIXES.search(text) else "implements" if _BUILDS.search(text) else None


def of_mention(text: str, start: int, stop: int) -> Role | None:
    lead = max(start - 60, 0)
    if _DROPPED_BEFORE.search(text, lead, start) or _DROPPED_AFTER.match(text, stop):
        return "deprecates"
    return "depends_on" if _NEEDED_BEFORE.search(text, lead, start) else None


def relation(source: Side, target: Side) -> Role | None:
    """Returns the relation that follows between two memories from their roles.

    Nothing resolves, implements or deprecates what came after it.
    """
    if source.role == target.role:
        return None
    if source.role == "depends_on":
        return None if target.role == "deprecates" else "depends_on"
    fits = {
        "resolves": target.kind in (*_TROUBLES, "todo"),
        "implements": target.kind in _PLANS,
        "deprecates": target.kind not in _TROUBLES,
    }
    is_later = source.observed_at >= target.observed_at
    return source.role if source.role and fits[source.role] and is_later else None
