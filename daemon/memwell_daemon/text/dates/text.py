"""Folds text so that one pattern matches every case, accent and script of digits."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
# Not `\w`, which would cut Indic and Thai words at each vowel sign.
LETTER = (
    r"[^\x00-`{-\xbf\u055d\u0589\u05f3\u060c\u061b\u061f\u06d4\u0964\u0f0b-\u0f0d"
    r"\u104a\u104b\u1362\u1363\u180e\u2000-\u200b\u200e-\u2bff\u2e00-\u3003\u3008-\u301f"
    r"\U0001f000-\U0001faff]"
)
WORD = re.compile(f"{LETTER}+")
TOKEN = re.compile(f"{LETTER}+|[0-9]+")
_ONLY_LETTERS = bytes(code if chr(code).islower() else ord(" ") for code in range(256))
_VARIANTS = {"ı": "i", "ς": "σ", "’": "'", "–": "-", "—": "-", "‑": "-"}


class _Folding(dict[int, str]):
    """A table for `str.translate` that learns each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        if char.isdecimal():
            plain = str(int(char))
        else:
            plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", char)).lower()
            if len(plain) != 1:
                plain = char.lower()[0]
        plain = _VARIANTS.get(plain, plain)
        if code <= 0xFFFF:  # Bounds the table.
            self[code] = plain
        return plain


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Folds text to lower case, no accents and ASCII digits. Every character keeps its offset."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def without_accents(folded: str) -> str:
    """Drops the accents that are characters of their own, which `fold` has to keep."""
    return folded if folded.isascii() else _ACCENTS.sub("", folded)


def words_of(folded: str) -> list[str]:
    if folded.isascii():  # Several times faster than the pattern.
        return folded.encode().translate(_ONLY_LETTERS).decode().split()
    return WORD.findall(without_accents(folded))


def ending_at(
    pattern: re.Pattern[str], text: str, stop: int, floor: int = 0
) -> re.Match[str] | None:
    r"""Matches a pattern that ends in `\Z` just before `stop`, looking back only a few words."""
    return pattern.search(text, max(floor, stop - 48), stop)
