"""Whether a text says that something has changed. It is evidence, and decides nothing by itself."""

import re

# Each rule has its name, an example that the tests hold it to, and its pattern.
RULES = {
    "the present, against the past": (
        "The timeout is now 30s.",
        r"(?<!for )(?<!right )\bnow\b|no longer|any ?more\b|\bno more\b|going forward|these days"
        r"|from (?:today|here on|next|this)|\bas of\b|\bused to be\b",
    ),
    "a correction": (
        "Actually it listens on 8082.",
        r"\bactually\b|\bturn(?:s|ed) out\b|\bcorrection\b|\bscratch that\b|\bafter all\b"
        r"|\binstead\b(?! of)|^update\b.{0,40}?[:,—–-]\s|\bwas wrong\b",
    ),
    "one thing for another": (
        "We switched to uv.",
        r"\b(?:switch(?:ed|ing)|mov(?:ed|ing)|migrated|replace[ds]|swapped|renamed|changed|ported"
        r"|reverted|relocated|rescheduled|postponed|superseded?s?)\b"
        r"|\b(?:t(?:ook|akes|aking|aken)|handed) over\b|\b(?:went|gone|rolled|turned \S+) back\b",
    ),
    "more or less": (
        "Bumped the pool to 50.",
        r"\b(?:bumped|raised|lowered|(?:in|de)creased|reduced|doubled|halved|(?:up|down)graded"
        r"|extended|shortened|tightened|relaxed|updated)\b|\b(?:up|down|cut \S+) to\b|\d ?(?:->|→)",
    ),
    "an end": (
        "Stop using tenacity.",
        r"\b(?:dropped|ditched|removed|retired|deprecated|abandoned|cancell?ed|scrapped)\b"
        r"|\bstop(?:ped)? \w+ing\b|\b(?:is|are) gone\b|\bhas left\b"
        r"|\bleft the (?:company|team|project)\b",
    ),
    "the same in other languages": (
        "超时现在改为30秒。",
        r"现在|不再|改[为成用到]|换成|迁移到|変更|今後|이제|변경|\b(?:maintenant|désormais|jetzt"
        r"|nicht mehr|ahora|ya no|agora|теперь|больше не)\b",
    ),
}
_CHANGE = re.compile("|".join(pattern for _, pattern in RULES.values()), re.I)


def announces_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def without_change(text: str) -> str:
    """Gives a text without the words by which it tells of a change."""
    return _CHANGE.sub(" ", text)
