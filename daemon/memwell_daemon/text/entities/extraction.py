"""Finds the technologies, files, symbols, components and people that a text names."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memwell_daemon.core.records import Fields
from memwell_daemon.text.content import text_of
from memwell_daemon.text.entities import components, names, people, roles, technologies
from memwell_daemon.text.entities.roles import Role

EntityType = Literal["technology", "file", "symbol", "component", "person"]

# Kinds that come by the thousand. They are read briefly, and neither link nor reach the brief.
BULK_KINDS = ("turn", "chunk")
READ_CHARACTERS, MOST_ENTITIES = 8000, 24
BULK_READ_CHARACTERS, BULK_MOST_ENTITIES = 400, 4
LONGEST_NAME = 80

_UNREAD = re.compile(
    r"\b[a-z]{2,12}://\S+|\b[\w.+-]{1,64}@[\w-]+\.[\w.]+|\[(?:REDACTED|redacted)[^\]]{0,60}\]"
)
_LETTER = r"0-9A-Za-z_\u00c0-\u024f\u0400-\u04ff"
_WORD = re.compile(
    rf"[@.]?[{_LETTER}](?:[{_LETTER}]|(?:[./#-]|::|/\.|'(?!s\b))(?=[{_LETTER}]))*(?:\+\+|#)?"
)
_HANDLE = re.compile(r"@[a-z][a-z0-9_-]{2,}")
_DECORATORS = frozenset(
    ("@param", "@property", "@override", "@media", "@here", "@channel", "@todo")
)
_KEYWORDS = frozenset(("true", "false", "null", "none", "main", "master", "any", "self", "this"))
_BRANDS = frozenset(
    ("YouTube", "LinkedIn", "WhatsApp", "TikTok", "MacBook", "PowerPoint", "DevOps")
)


class Mention(NamedTuple):
    type: EntityType
    name: str
    key: str
    role: Role | None


class _Found(NamedTuple):
    type: EntityType
    name: str
    words: int = 1


def mentions_in(fields: Fields) -> list[Mention]:
    if fields.private_to:  # entities belong to the whole project
        return []
    is_bulk = fields.kind in BULK_KINDS
    text = "\n".join(filter(None, (fields.title, text_of(fields.content))))
    text = _UNREAD.sub(";", _opening(text, BULK_READ_CHARACTERS if is_bulk else READ_CHARACTERS))
    overall = None if is_bulk else roles.of_text(text)
    found: dict[str, Mention] = {}
    for type, name, start, stop in [*_stated(fields), *_Reader(text).entities()]:
        if len(name) <= LONGEST_NAME:
            role = roles.of_mention(text, start, stop) if stop and not is_bulk else None
            role = None if type == "person" else role or overall
            key = names.key_of(name)
            if key not in found or found[key].role == overall:
                found[key] = Mention(type, name, key, role)
    return list(found.values())[: BULK_MOST_ENTITIES if is_bulk else MOST_ENTITIES]


def _opening(text: str, length: int) -> str:
    """Without the half of a word, which might pass for another."""
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0]


def _stated(fields: Fields) -> Iterator[tuple[EntityType, str, int, int]]:
    for file in fields.files:
        path, _, symbol = file.partition("::")
        if path:
            yield "file", names.file_name(path), 0, 0
        if symbol:
            yield "symbol", names.symbol_name(symbol), 0, 0
    if speaker := fields.named_speaker:
        yield "person", speaker, 0, 0


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = list(_WORD.finditer(text))
        self._full_names: dict[str, str] = {}

    def entities(self) -> Iterator[tuple[EntityType, str, int, int]]:
        following = 0
        for at, match in enumerate(self._matches):
            if at >= following:
                for found in self._at(at, match[0]):
                    following = at + found.words
                    yield found.type, found.name, match.start(), self._matches[following - 1].end()

    def _at(self, at: int, word: str) -> list[_Found]:
        found = self._technology(at, word) or self._component(at, word)
        if found or (word.isalpha() and word.islower() and not self._is_code(at)):
            return [found] if found else []
        path, _, symbol = word.partition("::")
        if names.is_file(path):
            file = _Found("file", names.file_name(path))
            return [file, _Found("symbol", names.symbol_name(symbol))] if symbol else [file]
        if found := self._symbol(at, word) or self._person(at, word):
            return [found]
        # "Python/Django", and "Redis-backed".
        parts = word.split("/") if "/" in word else word.split("-")[:1]
        named = [
            technologies.named(part, opens_sentence=True) for part in parts if not part.islower()
        ]
        return [_Found("technology", name) for name in named if name]

    def _technology(self, at: int, word: str) -> _Found | None:
        if word.lower() in technologies.first_words():
            for count in (3, 2):
                written = [word, *(self._next(at + n) for n in range(count - 1))]
                if name := technologies.named(" ".join(written)):
                    return _Found("technology", name, count)
        name = technologies.named(word)
        if name and not technologies.named(word, opens_sentence=not self._previous(at)):
            return None
        return _Found("technology", name) if name else None

    def _component(self, at: int, word: str) -> _Found | None:
        if "-" in word and "/" not in word and components.is_slug(word):
            return _Found("component", word)
        if (head := self._next(at)).lower() not in components.HEADS or names.is_compound(word):
            return None
        before, after = self._previous(at).lower(), self._next(at + 1).lower()
        if not components.is_phrase(before, word.lower(), head.lower(), after):
            return None
        return _Found(
            "component", " ".join(w if w.isupper() else w.lower() for w in (word, head)), 2
        )

    def _symbol(self, at: int, word: str) -> _Found | None:
        if not names.is_identifier(word) or len(word) < 3 or word.lower() in _KEYWORDS:
            return None
        is_name = word.startswith(("Mc", "Mac")) or word in _BRANDS
        is_method = word[0].isupper() and word[1].islower() and ("::" in word or "#" in word)
        if self._is_code(at) or is_method or (names.is_compound(word) and not is_name):
            return _Found("symbol", names.symbol_name(word))
        return None

    def _person(self, at: int, word: str) -> _Found | None:
        match = self._matches[at]
        if _HANDLE.fullmatch(word) and word not in _DECORATORS:
            is_code = self._is_code(at) or self._text.startswith("(", match.end())
            is_host = self._text[match.start() - 1 : match.start()].isalnum()  # as in user@host
            return None if is_code or is_host else _Found("person", word[1:])
        if word in self._full_names:
            return _Found("person", self._full_names[word])
        if not people.could_be_name(word):
            return None
        surname = self._next(at)
        has_surname = people.could_be_name(surname) and not technologies.named(surname)
        stop = self._matches[at + has_surname].end()
        if not people.is_given(word):
            is_opener = has_surname and not self._previous(at) and people.is_given(surname)
            if is_opener or not people.is_treated_as_person(self._text, match.start(), stop):
                return None
        self._full_names[word] = f"{word} {surname}" if has_surname else word
        return _Found("person", self._full_names[word], 1 + has_surname)

    def _is_code(self, at: int) -> bool:
        """Called, or alone between backticks."""
        start, stop = self._matches[at].span()
        is_quoted = self._text[start - 1 : start] == "`" and self._text.startswith(("`", "("), stop)
        return is_quoted or self._text.startswith("()", stop)

    def _next(self, at: int) -> str:
        """The word after this one, if only a space parts them."""
        if at + 1 >= len(self._matches):
            return ""
        following = self._matches[at + 1]
        return (
            following[0] if self._text[self._matches[at].end() : following.start()] == " " else ""
        )

    def _previous(self, at: int) -> str:
        """Empty at the start of a sentence."""
        if not at:
            return ""
        before = self._matches[at - 1]
        gap = self._text[before.end() : self._matches[at].start()]
        return "" if any(mark in gap for mark in ".!?:\n") else before[0]
