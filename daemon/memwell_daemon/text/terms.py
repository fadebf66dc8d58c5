"""Text to search terms. A custom FTS5 tokenizer would make the file unreadable to other tools."""

import re
import threading
import unicodedata
from functools import cache
from itertools import chain, repeat

import Stemmer

from memwell_daemon.text import caches, languages

_LETTERED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar and Khmer
# Those, kana, Han and Hangul: a run between spaces is not a word.
_UNSPACED = _LETTERED + "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_SUFFIX = r"(?:\+\+|#(?!\w))?"  # C++ and C# are not C
WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]|[{_MARKS}])+{_SUFFIX}")
_ASCII_WORD = re.compile(rf"\w+{_SUFFIX}", re.ASCII)
_UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]")
_LETTERED_RUN = re.compile(rf"[{_LETTERED}]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-zA-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("(?<![\u0438])[\u0300-\u036f]|[\u0591-\u05bd\u064b-\u065f]")  # but not й
_STROKES = str.maketrans({"đ": "d", "ø": "o", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe"})
MAX_TERM_LENGTH = 64

_stemming = threading.Lock()  # a Stemmer keeps state while it works


def composed(text: str) -> str:
    """Composes `e` and a combining accent into `é`.

    Unlike `normalise`, it changes nothing that shows.
    """
    return unicodedata.normalize("NFC", text)


def normalise(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def words(text: str) -> list[str]:
    """Splits a text into folded words.

    An identifier gives itself and then its parts; unspaced text gives pairs.
    """
    pattern = _ASCII_WORD if text.isascii() else WORD
    return list(chain.from_iterable(map(forms, pattern.findall(normalise(text)))))


def terms(text: str, language: str | None = None) -> tuple[list[str], str]:
    """Returns the text's stemmed words, and the language that they were stemmed in."""
    folded = words(text)
    language = language or languages.detect(folded)
    return list(map(stem, folded, repeat(language))), language


def telling(text: str) -> list[str]:
    """Gives a text's terms without its stop words."""
    language = languages.detect(said := words(text))
    empty = languages.stop_words(language)
    return [stem(word, language) for word in said if word not in empty]


@caches.until_erasure(20_000)
def forms(word: str) -> tuple[str, ...]:
    if is_unspaced(word):
        # The last character stands alone, so that every character starts some term.
        return tuple(word[index : index + 2] for index in range(len(word)))
    parts = [fold(part)[:MAX_TERM_LENGTH] for part in split_humps(word).replace("_", " ").split()]
    return tuple(parts) if len(parts) < 2 else ("".join(parts)[:MAX_TERM_LENGTH], *parts)


@caches.until_erasure(20_000)
def stem(word: str, language: str) -> str:
    if not word.isalpha() or is_unspaced(word):
        return word
    # Latin words amid another script are nearly always English.
    is_borrowed = word.isascii() and language not in languages.LATIN
    with _stemming:
        return _stemmer(languages.ENGLISH if is_borrowed else language).stemWord(word) or word


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return composed(bare).translate(_STROKES) or word


def split_humps(text: str) -> str:
    """Splits camelCase, so that `parseUserConfig` becomes `parse User Config`."""
    return _CAMEL_HUMP.sub(" ", text)


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_RUN.match(word))


def is_lettered(word: str) -> bool:
    """Tells whether a run without spaces is in letters, of which a pair is far less than a word."""
    return bool(_LETTERED_RUN.match(word))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language if language in Stemmer.algorithms() else languages.ENGLISH, 0)
