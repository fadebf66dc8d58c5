"""What each signal is worth. All but CHOSEN come from `python -m bench.fit`.

One point of score is about one unit of log odds that a candidate is the answer.
"""

# For each standard deviation of a signal. A search blends the first three rows by what its
# candidates are. "foreign" is for a language that the model does not know.
TEXT_SIGNALS = ("keyword", "coverage", "nearness", "vector", "late", "spread")
TEXT = {
    "prose": [0.1, 0.3, 0.4, 0.8, 0.4, 1.0],
    "code": [0.1, 0.1, 0.1, 2.3, 0.5, 0.1],
    "turns": [0.2, 0.2, 0.1, 0.6, 1.5, 0.1],
    "foreign": [1.1, 0.1, 0.8, 0.8, 0.4, 1.0],
    "no model": [1.5, 0.8, 0.4],
}

# The share of a better neighbour's lead that a turn makes up.
CONTEXT = {"question": 0.5, "before": 0.1, "after": 0.1, "thread": 0.4}

# For a signal at its full value, 1.
PLAIN = {
    "date": 4.0,
    "observed": 3.0,
    "other_speaker": -4.0,
    "short": -4.0,
    "asks": -0.5,
    "long": -0.5,
}

# The sets have no titles or quoted phrases to fit on, and priors only break ties.
CHOSEN = {"title": 1.5, "phrase": 2.0, "importance": 0.15, "recency": 0.1, "use": 0.1}
