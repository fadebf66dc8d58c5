"""A capsule's text. It quotes its originals and lists their words, and so invents nothing."""

import re
from collections import Counter

from memwell_daemon.patrol import vocabulary
from memwell_daemon.patrol.corpus import Note, oldest_first
from memwell_daemon.text import budget

SHORTEST, LONGEST = 115, 195  # tokens
SHRINKING = 10
QUOTED_SHARE = 0.75
LONGEST_QUOTE = 45
MAX_TOPIC = 40

_HEADING = re.compile(r"\d+ older notes? on [^\n]*:\n")


def write(topic: str, originals: list[Note]) -> str:
    """Writes a capsule's text."""
    notes = oldest_first(originals)
    texts = {note.id: budget.one_line(note.text[: vocabulary.OPENING]) for note in notes}
    size = min(max(sum(map(budget.tokens, texts.values())) // SHRINKING, SHORTEST), LONGEST)
    first, last = notes[0].day, notes[-1].day
    days = f"{first}" if first == last else f"{first} to {last}"
    amount = f"{len(notes)} older {'note' if len(notes) == 1 else 'notes'}"
    text = f"{amount} on {topic.lstrip('#')[:MAX_TOPIC]}, {days}:"
    frequency = Counter(term for note in notes for term in note.terms)
    unsaid, unquoted = dict(frequency.most_common()), list(notes)

    def quote_up_to(limit: float) -> None:
        nonlocal text
        while unquoted and (room := int(limit) - budget.tokens(text) - 2) > 10:
            best = max(unquoted, key=lambda note: _worth(note, unsaid))
            unquoted.remove(best)
            longest = max(LONGEST_QUOTE, size // len(notes))
            quote = _cut(texts[best.id], min(room, longest))
            text += f"\n- {quote}"
            for term in vocabulary.terms_of(quote):
                unsaid.pop(term, None)

    quote_up_to(size * QUOTED_SHARE)
    spelt = vocabulary.spellings(texts.values())
    others = ", ".join(spelt[term] for term in unsaid if term in spelt and not term.isdigit())
    also = f"\nAlso: {_cut(others, size - budget.tokens(text) - 4)}" if others else ""
    quote_up_to(size - budget.tokens(also))  # where they have few words between them
    return text + also


def is_written_here(text: str) -> bool:
    """Tells whether a text begins as a capsule's does."""
    return bool(_HEADING.match(text))


def _worth(note: Note, unsaid: dict[str, int]) -> tuple[float, int]:
    """The one that says most of what the others say, and has not been said yet."""
    said = sum(unsaid.get(term, 0) for term in note.terms)
    return said / (len(note.terms) + 1) ** 0.5, note.written_at or 0


def _cut(text: str, tokens: int) -> str:
    if budget.tokens(text) <= tokens:
        return text
    kept = text[: budget.fitting_length(text, max(tokens - 2, 1))]
    whole_words = kept.rpartition(" ")[0]
    return (whole_words if len(whole_words) * 2 > len(kept) else kept).rstrip(",") + "…"
