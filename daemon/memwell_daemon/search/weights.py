"""What each signal is worth. `python -m bench.fit` prints all of this but the last table.

One point of score is about one unit of log odds that a candidate is the answer.
"""

# For each standard deviation of a signal. A search blends the rows by what its candidates are;
# "words" is for text that the model cannot read, or for no model.
TEXT = {
    "prose": {"keyword": 0.1, "coverage": 0.3, "nearness": 0.4, "vector": 0.8, "late": 0.4, "spread": 1.0},
    "code": {"keyword": 0.1, "coverage": 0.1, "nearness": 0.1, "vector": 2.3, "late": 0.5, "spread": 0.1},
    "turns": {"keyword": 0.2, "coverage": 0.2, "nearness": 0.1, "vector": 0.6, "late": 1.5, "spread": 0.1},
    "words": {"keyword": 1.1, "coverage": 0.1, "nearness": 0.8, "vector": 0.8, "late": 0.4, "spread": 1.0},
}  # fmt: skip

# The share of a better neighbour's lead that a turn makes up.
CONTEXT = {"question": 0.5, "before": 0.1, "after": 0.1, "thread": 0.4}

# For a signal at its full value, 1.
PLAIN = {"date": 4.0, "observed": 3.0, "other_speaker": -4.0, "short": -4.0, "asks": -0.5, "long": -0.5}

# Chosen, not fitted: the sets have no titles or quoted phrases, and priors only break ties.
CHOSEN = {"title": 1.5, "phrase": 2.0, "importance": 0.15, "recency": 0.1, "use": 0.1}
