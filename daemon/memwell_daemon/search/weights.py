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
    "prose": [0.1, 0.1, 0.39, 1.13, 0.11, 1.34],
    "code": [0.1, 0.1, 0.1, 2.82, 0.68, 0.14],
    "turns": [0.33, 0.1, 0.1, 0.42, 1.79, 0.6],
    "foreign": [0.9, 0.1, 0.67, 2.05, 1.33, 1.85],
    "no model": [1.4, 0.23, 0.46],
}

# The share of a better turn's lead that a turn makes up.
CONTEXT = {"question": 0.33, "thread": 0.39}

# For a signal at its full value, 1.
PLAIN = {
    "date": 4.27,
    "observed": 2.37,
    "other_speaker": -3.82,
    "short": -2.41,
    "asks": -0.35,
    "opens_thread": 1.31,
    "turns_before": 1.88,
    "rest_of_thread": 0.52,
    "long": -2.1,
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

# The log odds that a scope holds an answer, by what reads the query. The columns are those of
# `confidence.evidence`.
CONFIDENCE = {
    "english": [11.9, 8.7, 7.8, 0.2, 5.0, -2.2, -2.9, -5.9, -7.6, 0.5],
    "multilingual": [6.9, 8.4, 12.0, 4.7, 7.2, -5.4, -8.6, -10.0, -3.6, 6.1],
    "foreign": [4.5, 0.0, 0.0, 11.3, 12.0, 0.0, -11.3, 0.0, 0.0, 3.6],
    "no model": [7.7, 0.1, 7.2, 0.0, 10.6, 0.0, -5.4, -4.0, -3.9, 0.7],
}
