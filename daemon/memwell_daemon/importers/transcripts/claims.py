"""What an agent's message says is done, and what it says is still to do."""

import re
from collections.abc import Iterator

READ_LENGTH = 6000  # of each end of a long message


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


PLEASANTRY = r"(?:(?:ok|okay|great|good|nice|thanks|thank you|perfect|alright|done)\W{1,4}){0,3}"
_LIST_MARK = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[([ xX])\]\s*)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])")
_DONE_HEADING = pattern(
    r"(?:done|completed|finished|changes(?: made)?|what (?:i did|changed|was done))(?: so far)?"
    r"(?:\s*:\s*|$)"
)
_TODO_HEADING = pattern(
    r"(?:next(?: steps?| up)?|remaining(?: work| steps| tasks)?|(?:still |left )?to[ -]?dos?|"
    r"pending|follow[ -]?ups?|what's (?:left|next)|not (?:yet )?done(?: yet)?)(?:\s*:\s*|$)"
)
_DONE = pattern(
    r"(?:(?:i|we)(?:'ve| have)? (?:also |now |just )?)?(?:added|built|changed|completed|created|"
    r"deleted|finished|fixed|implemented|migrated|moved|refactored|removed|renamed|replaced|"
    r"rewrote|updated|upgraded|wired|wrote|written)\s+\S"
    r"|.{3,120}\b(?:is|are) (?:now )?(?:done|fixed|complete|finished|implemented|ready)\b"
)
_STILL_TO_DO = pattern(
    r"\bstill (?:needs?|have to|has to|to do|missing|fails?|failing)\b|\bremains? to be\b"
    r"|\bnext step is\b|\b(?:haven't|have not)\b.{0,80}\byet\b|^next,? (?:i|we)\b"
)
INTENT = pattern(
    rf"{PLEASANTRY}(?:(?:now|next|first|then),? )?"
    r"(?:i'll|i will|i'm going to|i need to|let me(?! know)|let's)\s"
)


def prose_lines(text: str) -> Iterator[str]:
    """The message's lines outside code blocks and tables."""
    if len(text) > 2 * READ_LENGTH:
        text = f"{text[:READ_LENGTH]}\n{text[-READ_LENGTH:]}"
    in_code = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith(("```", "~~~")):
            in_code = not in_code
        elif line and not in_code and not line.startswith("|"):
            yield plain(line).lstrip("# ")


def claims_in(lines: list[str]) -> tuple[list[str], list[str], list[str]]:
    """What a message says is done and is still to do, and its sentences outside lists."""
    done: list[str] = []
    to_do: list[str] = []
    sentences: list[str] = []
    section: list[str] | None = None

    def sort(sentence: str) -> list[str] | None:
        """Files the sentence, and returns where a list that it introduces belongs."""
        for heading, claims in ((_DONE_HEADING, done), (_TODO_HEADING, to_do)):
            if label := heading.match(sentence):
                claims.append(sentence[label.end() :])
                return claims
        if sentence.endswith("?"):
            return None
        if _STILL_TO_DO.search(sentence):
            claims = to_do
        elif _DONE.match(sentence) and not INTENT.match(sentence):
            claims = done
        else:
            return None
        if sentence.endswith(":"):
            return claims
        claims.append(sentence)
        return None

    for line in lines:
        if mark := _LIST_MARK.match(line):
            item = line[mark.end() :]
            if mark[1]:
                (to_do if mark[1] == " " else done).append(item)
            elif section is not None:
                section.append(item)
            else:
                sort(item)
        else:
            for sentence in filter(None, _SENTENCE_END.split(line)):
                sentences.append(sentence)
                section = sort(sentence)
    return done, to_do, sentences


def plain(text: str) -> str:
    return text.replace("’", "'").replace("**", "")
