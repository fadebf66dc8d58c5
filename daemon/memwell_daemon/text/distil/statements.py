"""Cuts what a speaker said into statements."""

from collections.abc import Iterator

from memwell_daemon.text.distil import cues

LONGEST = 400  # characters


def strip_injected(text: str) -> str:
    """Takes out what Memwell put into a text, which must never be learned a second time."""
    return cues.LISTED.sub("", cues.INJECTED.sub("", text))


def is_chatter(text: str) -> bool:
    """Tells whether a turn is empty or a bare acknowledgement, and so not worth searching."""
    return len(text) < 60 and cues.CHATTER.fullmatch(text) is not None


def statements_in(line: str) -> Iterator[str]:
    """Yields a line's sentences, each joined to the next if that gives its reason or its fix."""
    line = cues.BULLET.sub("", line).replace("**", "").strip()
    held = ""
    for sentence in filter(None, cues.SENTENCE_END.split(line)):
        if held and _completes(held, sentence):
            yield f"{held} {sentence}"
            held = ""
            continue
        if held:
            yield held
        held = sentence
    if held:
        yield held


def _completes(first: str, second: str) -> bool:
    if len(first) + len(second) >= LONGEST or cues.QUESTION.search(first):
        return False
    if cues.FIX.match(second):
        is_whole = len(topic(first)) >= 2 and not cues.FIX.match(first)
        return is_whole and not cues.NARRATION.match(first)
    is_sure = cues.CONTINUES.match(second) and not (
        cues.QUESTION.search(second) or cues.UNSURE.search(second)
    )
    return bool(is_sure)


def topic(statement: str) -> set[str]:
    return {word.rstrip(".") for word in cues.CONTENT.findall(statement.lower())} - cues.VAGUE
