"""Whether a text is prose, a question or code. Search weighs its signals differently for each."""

import re
from typing import Literal

Form = Literal["prose", "question", "code"]

SAMPLE = 2000
SYMBOLS_IN_CODE = 0.03  # of its characters, at least
CLOSING = 200  # a question this near the end is left for the next speaker

_SYMBOL = re.compile(r"[(){}\[\]=_;<>]")


def form_of(text: str) -> Form:
    sample = text[:SAMPLE]
    if "\n" in sample and len(_SYMBOL.findall(sample)) > SYMBOLS_IN_CODE * len(sample):
        return "code"
    closing = text[-CLOSING:]
    return "question" if "?" in closing or "？" in closing else "prose"
