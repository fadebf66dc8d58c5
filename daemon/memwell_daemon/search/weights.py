"""What each signal is worth. All but CHOSEN come from `python -m bench.fit`.

One point of score is about one unit of log odds that a candidate is the answer.
"""

from typing import Literal

# What embeds the query. "foreign" is an English model that is given another language.
Encoder = Literal["english", "multilingual", "foreign", "no model"]

# For each standard deviation of a signal. A search blends the first three rows by what its
# candidates are.
TEXT_SIGNALS = ("keyword", "coverage", "nearness", "vector", "late", "spread")
TEXT = {
    "prose": [0.1, 0.1, 0.39, 1.13, 0.11, 1.34],
    "code": [0.1, 0.1, 0.1, 2.82, 0.68, 0.14],
    "turns": [0.42, 0.1, 0.1, 0.18, 1.99, 0.35],
    "foreign": [0.9, 0.1, 0.67, 2.05, 1.32, 1.86],
    "no model": [1.34, 0.31, 0.48],
}

# The share of a better turn's lead that a turn makes up.
CONTEXT = {"question": 0.32, "thread": 0.44}

# For a signal at its full value, 1.
PLAIN = {
    "date": 3.88,
    "observed": 1.98,
    "other_speaker": -3.52,
    "short": -2.15,
    "asks": -0.26,
    "opens_thread": 1.06,
    "turns_before": 1.75,
    "rest_of_thread": 0.43,
    "long": -2.11,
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

# The log odds that a scope holds something on the subject, by encoder. The columns are those of
# `confidence.evidence`.
CONFIDENCE = {
    "english": [10.4, 7.4, 5.8, 1.6, 4.4, -1.7, -3.8, -6.5, -4.8, 1.1],
    "multilingual": [7.0, 9.0, 7.2, 4.0, 5.2, -3.8, -8.3, -9.9, -3.0, 5.3],
    "foreign": [0.2, 0.0, 5.1, 18.6, 6.4, -1.4, -8.5, -1.6, -0.2, 2.6],
    "no model": [4.6, 2.1, 4.3, 0.0, 8.9, 0.0, -4.3, -6.3, -0.1, 1.5],
}

# The chance that only about one in eight questions reaches, of those that are on a subject in the
# scope and have no answer there.
STRONG = {"english": 0.995, "multilingual": 0.96, "foreign": 0.98, "no model": 0.75}
