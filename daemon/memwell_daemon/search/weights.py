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
    "english": [11.9, 8.9, 7.9, 0.1, 5.0, -2.2, -2.8, -6.2, -7.4, 0.4],
    "multilingual": [7.7, 8.7, 10.1, 5.4, 4.9, -7.9, -10.0, -9.9, -3.8, 8.9],
    "foreign": [5.1, 0.0, 3.1, 18.8, 5.5, 0.0, -9.1, -0.6, 0.0, -0.4],
    "no model": [8.1, 0.0, 7.5, 0.0, 10.2, 0.0, -6.2, -5.5, -2.4, 1.4],
}
