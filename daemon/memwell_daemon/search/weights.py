"""What each signal is worth. All but CHOSEN come from `python -m bench.fit`.

One point of score is about one unit of log odds that a candidate is the answer.
"""

from typing import Literal

# What reads the query. "foreign" is an English model that is given another language.
Reader = Literal["english", "multilingual", "foreign", "no model"]

# For each standard deviation of a signal. A search blends the first three rows by what its
# candidates are.
TEXT_SIGNALS = ("keyword", "coverage", "nearness", "vector", "late", "spread")
TEXT = {
    "prose": [0.1, 0.1, 0.35, 1.07, 0.4, 1.27],
    "code": [0.1, 0.1, 0.1, 2.75, 0.58, 0.28],
    "turns": [0.1, 0.1, 0.1, 0.45, 2.3, 0.1],
    "foreign": [0.83, 0.14, 0.61, 1.23, 1.03, 1.45],
    "no model": [1.34, 0.55, 0.12],
}

# The share of a better turn's lead that a turn makes up.
CONTEXT = {"question": 0.3, "thread": 0.3}

# For a signal at its full value, 1.
PLAIN = {
    "date": 5,
    "observed": 3,
    "other_speaker": -3.5,
    "short": -3.5,
    "asks": -0.32,
    "opens_thread": 1,
    "question_before": 1,
    "turns_before": 2,
    "rest_of_thread": 1,
    "long": -2.86,
}

# No set has titles, quoted phrases, or both notes and turns. The last three only break ties.
CHOSEN = {
    "title": 1.5,
    "phrase": 2.0,
    "raw_turn": -1.5,
    "importance": 0.15,
    "recency": 0.1,
    "use": 0.1,
}

# The log odds that a scope holds an answer, by what reads the query.
EVIDENCE = ("vector", "nearest", "spread", "coverage", "nearness", "terms", "size", "constant")
CONFIDENCE = {
    "english": [14, 8, 4, 1, 4, -1, -15, 0],
    "multilingual": [14, 8, 4, 1, 4, -1, -15, 0],
    "foreign": [14, 8, 4, 1, 4, -1, -15, 0],
    "no model": [0, 0, 0, 10, 4, -1, -5, 0],
}
