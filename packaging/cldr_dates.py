"""Write the month names that the daemon reads dates with, from Babel's copy of Unicode CLDR.

Run `python packaging/cldr_dates.py` after upgrading Babel or changing how text is folded.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec
from babel import Locale, localedata
from babel.core import get_cldr_version
from babel.dates import tokenize_pattern

from memwell_daemon.text.dates.named import LEXICON_FILE, Lexicon
from memwell_daemon.text.dates.text import LETTER, TOKEN, WORD, fold, without_accents

# Their names are read without a year, and win over another language's.
MAJOR_LANGUAGES = re.compile(
    "ar|bg|bn|ca|cs|da|de|el|es|fa|fi|fr|he|hi|hr|hu|id|it|nb|nl|pl|pt|ro|ru|sk|sv|ta|th|tr|uk|ur|vi"
)
OTHER, MAJOR, ENGLISH = range(3)
# In the order in which they are tried.
FORMS = ("dMy", "Mdy", "yMd", "ydM", "My", "dM", "Md", "yM")
ENGLISH_FORMS = {"dMy", "Mdy", "yMd", "My", "dM", "Md"}
# Ways of writing that are common but not in CLDR's patterns.
EXTRA_LINKS = {"of", "the", "d", "nam", "года", "року", "พ", "ศ", "ค"}
# Names that are far more often something else, as in "5 pm 2024" or "2 mod 2000".
EVERYDAY_WORDS = re.compile(
    "[a-z]{1,2}|any|api|can|col|cut|doc|est|fee|few|here|len|met|mod|mul|nan|now|num|pep"
    "|was|way|win"
)


def key(text: str) -> str:
    return " ".join(TOKEN.findall(without_accents(fold(text))))


def rank_of(identifier: str) -> int:
    if identifier in ("en", "en_GB"):
        return ENGLISH
    return MAJOR if MAJOR_LANGUAGES.fullmatch(identifier) else OTHER


def patterns(locale: Locale) -> Iterator[list[tuple[str, str]]]:
    """Each date pattern that names the month, as (field, the text after it)."""
    for pattern in (
        locale.date_formats["long"],
        locale.date_formats["medium"],
        locale.datetime_skeletons["yMMMM"],
    ):
        if "MMM" in pattern.pattern or "LLL" in pattern.pattern:
            parts = [("", "")]
            for kind, value in tokenize_pattern(pattern.pattern):
                if kind == "field":
                    parts.append((value[0].replace("L", "M"), ""))
                else:
                    parts[-1] = (parts[-1][0], parts[-1][1] + str(value))
            yield parts


def names(locale: Locale) -> Iterator[tuple[str, int, bool]]:
    """Each name, its month, and whether it is written in full."""
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for month, name in locale.months[context][width].items():
                yield re.sub("^(de |d’)", "", name), month, width == "wide"


def affixes(parts: list[tuple[str, str]]) -> tuple[str, str]:
    """The letters that a pattern glues to the month's name, as Hebrew and Basque do."""
    index = [field for field, _ in parts].index("M")
    prefix = re.search(f"{LETTER}*$", fold(parts[index - 1][1]))
    suffix = re.match(f"{LETTER}*", fold(parts[index][1]))
    assert prefix and suffix
    return prefix[0], suffix[0]


def forms_of(name: str, wide: bool, rank: int, orders: set[str]) -> set[str]:
    """The less a name is like an ordinary word, the fewer numbers it needs around it."""
    if rank == ENGLISH:
        return ENGLISH_FORMS
    forms = {order for order in orders if "d" in order}
    distinctive = len(name) > 3 or not name.isascii()
    if (wide and distinctive) or (rank == MAJOR and (wide or distinctive)):
        forms |= orders | {"My"}
        if rank == MAJOR:
            forms.add("Md" if "yMd" in orders else "dM")
    return forms


def build() -> Lexicon:
    senses: dict[str, list[tuple[int, int, set[str]]]] = defaultdict(list)
    links = set(EXTRA_LINKS)
    for identifier in localedata.locale_identifiers():
        locale = Locale.parse(identifier)
        rank = rank_of(identifier)
        orders, glued = set(), {("", "")}
        for parts in patterns(locale):
            fields = "".join(field for field, _ in parts)
            orders.add(fields.replace("G", ""))
            glued.add(affixes(parts))
            for _, text in parts[1:-1]:
                links.update(WORD.findall(key(text)))
            if "Gy" in fields:
                links.update(WORD.findall(key(locale.eras["abbreviated"][1])))
        for written, month, wide in names(locale):
            for prefix, suffix in glued:
                name = key(prefix + written + suffix)
                # Months that are numbers have readers of their own.
                if WORD.search(name) and not re.search("[月월]", name):
                    senses[name].append((rank, month, forms_of(name, wide, rank, orders)))
    months = {name: settle(name, senses[name]) for name in sorted(senses)}
    split = [name.split() for name in months]
    return Lexicon(
        credit=f"Derived from Unicode CLDR {get_cldr_version()}, © Unicode, Inc. "
        "Used under the Unicode License v3: see LICENSE.unicode.",
        months=months,
        openings=frozenset(" ".join(words[:n]) for words in split for n in range(1, len(words))),
        cues=frozenset(
            max(WORD.findall(name), key=len)
            for name, (_, forms) in months.items()
            if {"dM", "Md"} & set(forms.split())
        ),
        links=sorted(links, key=lambda link: (-len(link), link)),
    )


def settle(name: str, senses: list[tuple[int, int, set[str]]]) -> tuple[int, str]:
    """The month that the most widely used languages agree on, or none."""
    top = max(rank for rank, _, _ in senses)
    meanings = {month for rank, month, _ in senses if rank == top}
    if len(meanings) > 1 or EVERYDAY_WORDS.fullmatch(name):
        return 0, ""
    (meaning,) = meanings
    allowed = set().union(*(forms for _, month, forms in senses if month == meaning))
    if top == ENGLISH:
        allowed.discard("yM")  # "2026 may be the year"
    return meaning, " ".join(form for form in FORMS if form in allowed)


if __name__ == "__main__":
    LEXICON_FILE.write_bytes(msgspec.json.encode(build(), order="deterministic") + b"\n")
