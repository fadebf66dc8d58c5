"""A query, read into the terms that matter and how much each of them does."""

import re
from collections.abc import Sequence

import msgspec

from memwell_daemon.index.postings import NO_HOLDERS, Holders
from memwell_daemon.search.statistics import Statistics
from memwell_daemon.text import languages
from memwell_daemon.text.terms import (
    WORD,
    forms,
    is_lettered,
    is_unspaced,
    normalise,
    split_humps,
    stem,
    words,
)

MAX_TERMS = 32
MAX_WORDS = 400
MAX_PHRASE_WORDS = 16
MAX_READ_BY_MODELS = 1000  # characters
SHORTEST_PREFIX = 3
STRETCH = 3  # letters that stand for a word, in a script that does not show where words end

_QUOTED = re.compile(r'["“«「]([^"“”«»「」]+)["”»」]')


class Term(msgspec.Struct):
    word: str
    stems: dict[str, str]  # by the language of the memory that it is looked for in
    is_prefix: bool
    holders: Holders
    weight: float = 0.0

    @property
    def postings(self) -> int:
        return len(self.holders.seqs)


class Query(msgspec.Struct):
    text: str  # as the models are given it
    language: str
    words: list[str]
    terms: list[Term]
    phrases: list[list[str]]  # quoted

    @property
    def total_weight(self) -> float:
        return sum(term.weight for term in self.terms) or 1.0


def read(text: str, statistics: Statistics) -> Query:
    """Reads a query into terms, each weighted by how rare it is."""
    text = normalise(text)
    found = list(WORD.finditer(text))[:MAX_WORDS]
    every_word = [form for word in found for form in query_forms(word[0])]
    language = languages.detect(every_word)
    stop_words = languages.stop_words(language)
    # In capitals, a stop word is a name: IT, US, WHO.
    names = {w[0].lower() for w in found if len(w[0]) > 1 and w[0].isupper() and not text.isupper()}
    starred = {forms(w[0])[0] for w in found if text[w.end() : w.end() + 1] == "*" and forms(w[0])}
    sought = [form for word in found for form in _sought(word[0])]
    telling = [word for word in sought if word not in stop_words or word in names | starred]
    terms = [
        _term(word, language, word in starred, statistics)
        for word in dict.fromkeys(telling or sought)
    ]
    if len(terms) > MAX_TERMS:
        rarest = sorted(terms, key=lambda term: (not term.postings, term.postings))[:MAX_TERMS]
        terms = [term for term in terms if term in rarest]
    for term in terms:
        term.weight = statistics.weight(term.holders)
    phrases = [words(quoted)[:MAX_PHRASE_WORDS] for quoted in _QUOTED.findall(text)[:4]]
    return Query(_for_models(text), language, every_word, terms, [p for p in phrases if p])


def _for_models(text: str) -> str:
    """Gives a text as the models should read it."""
    return split_humps(normalise(text))[:MAX_READ_BY_MODELS]


def query_forms(word: str) -> tuple[str, ...]:
    """Gives the forms to look a word up by. A run without spaces goes by its pairs alone."""
    return forms(word)[:-1] if len(word) > 1 and is_unspaced(word) else forms(word)


def _sought(word: str) -> Sequence[str]:
    """Gives the terms to make of a word. A run of Thai or the like gives each of its stretches."""
    if not is_lettered(word):
        return query_forms(word)
    starts = range(max(len(word) - STRETCH, 0) + 1)[:MAX_WORDS]
    return [word[start : start + STRETCH] for start in starts]


def _term(word: str, language: str, is_starred: bool, statistics: Statistics) -> Term:
    if is_lettered(word) and len(word) > 2:  # the index holds pairs, so it is a phrase of those
        pairs = " ".join(query_forms(word))
        stems = dict.fromkeys(statistics.languages, pairs)
        return Term(word, stems, False, statistics.holders(f'"{pairs}"'))
    stems = {known: stem(word, known) for known in statistics.languages}
    likely = {stems[known] for known in stems if known in (language, *statistics.main_languages)}
    is_prefix = is_starred or (len(word) == 1 and is_unspaced(word))
    if not is_prefix:
        for spellings in dict.fromkeys([frozenset(likely), frozenset(stems.values())]):
            match = " OR ".join(f'"{spelling}"' for spelling in sorted(spellings))
            if match and len((holders := statistics.holders(match)).seqs):
                return Term(word, stems, False, holders)
    # A word that no memory holds may be the beginning of one.
    if is_prefix or len(word) >= SHORTEST_PREFIX:
        match = " OR ".join([f'"{word}"*', *(f'"{spelling}"' for spelling in sorted(likely))])
        return Term(word, stems, True, statistics.holders(match))
    return Term(word, stems, False, NO_HOLDERS)
