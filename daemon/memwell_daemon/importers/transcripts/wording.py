"""What checkpoints need to know of words: which say something, and where a text may be cut."""

import re

PLEASANTRY = (
    r"(?:(?:ok|okay|great|good|nice|thanks|thank you|perfect|alright|done|yes|yeah|yep|cool)"
    r"\W{1,4}){0,3}"
)
CODE_LENGTH = 80
READ_LENGTH = 6000  # of each end of a long message

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{2}")
_ADDRESS = re.compile(r"https?://\S+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\b\d\.)\s+|(?<=[。！？])")
_FILLER_WORDS = """
    a again agreed ahead all alright amazing an and approved are awesome both can carry continue
    cool correct could did do does doing done excellent exactly fine first fix for from get go
    going good got great hello here hey hi hmm i i'll i'm is it it's just k keep last left let's
    lets lgtm looks lot makes me morning much next nice no nope now of off ok okay on one option
    out perfect perfectly pick please pls proceed resume retry right second sense so sounds status
    step stop stopped sure thank thanks that that's the them then there third this thx to try up
    very wait we were what what's where with work worked works y yeah yep yes you yup
"""
# These fit any piece of work, so they do not tell one from another.
_COMMON_WORDS = """
    about above accomplished actually add added address addressed after already also any as at be
    because been before below branch build but by change changed changes check checks ci clean
    clear code codebase comment comments commit commits committed complete completed create
    current diff don't error errors everything fail failed failing feedback few file files fixed
    fixes following found green happened has have help here's how i'd i've if implement
    implementation implemented in including instead integration into issue issues its know let like
    lint linter linting look made main make maybe more my need needs new not options or other our
    pass passed passes passing picture plan pr problem push pushed ready refactoring resolved
    review run see should some start still successfully suggestions summary take test tests their
    these they things think those through too two understand unit update updated us use using want
    was when which why will working would write your
"""
_FILLER = frozenset(_FILLER_WORDS.split())
_COMMON = _FILLER | frozenset(_COMMON_WORDS.split())


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def is_filler(text: str) -> bool:
    """Tells whether a text only greets, agrees or nudges, as "ok, go ahead" does."""
    return _FILLER.issuperset(_WORD.findall(text.lower())) or len(text.strip()) < 4


def topics(text: str) -> set[str]:
    """Gives the beginnings of the words that say what a text is about."""
    words = _WORD.findall(_ADDRESS.sub("", text).lower())
    spaced = {word[:5] for word in words if len(word) > 1 and word not in _COMMON}
    return spaced if text.isascii() else spaced | set(_UNSPACED.findall(text))


def sentences(line: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(line) if sentence]


def lines(text: str) -> list[str]:
    """Gives the lines outside code blocks and tables, without their emphasis.

    A line that introduces a block gets the block's beginning, without which it says nothing.
    """
    if len(text) > 2 * READ_LENGTH:
        text = f"{text[:READ_LENGTH]}\n{text[-READ_LENGTH:]}"
    kept, fence, code = list[str](), "", ""
    for line in map(str.strip, text.replace("’", "'").replace("**", "").splitlines()):
        if fence and line.startswith(fence):
            if code and kept and kept[-1].endswith(":"):
                kept[-1] += f" `{cut(code, CODE_LENGTH)}`"
            fence = code = ""
        elif fence:
            code += f" {line}" if len(code) <= CODE_LENGTH else ""
        elif line.startswith(("```", "~~~")) and not line[3:].lstrip("`").endswith("```"):
            fence = line[: len(line) - len(line.lstrip(line[0]))]
        elif line and not line.startswith(("|", "---")):
            kept.append(line)
    return kept


def cut(text: str, length: int) -> str:
    text = " ".join(text[: 4 * READ_LENGTH].split())
    if len(text) <= length:
        return text
    # A script without spaces, or a long address, is cut where the room ends.
    space = text.rfind(" ", length // 2, length)
    return text[: space if space > 0 else length - 1].rstrip(",;:") + "…"
