"""Reads a user's message as a reaction to what the agent has just said."""

import re
from typing import NamedTuple

from memwell_daemon.text import budget
from memwell_daemon.text.distil import sentences
from memwell_daemon.text.distil.statements import topic
from memwell_daemon.text.terms import telling
from memwell_daemon.text.updates import announces_change

OPTION_TOKENS = 50
PASTED = 600  # characters: so long a message brings a problem of its own
FEW_WORDS, SHARED = 4, 0.5  # of substance; the share of them that the conversation has had

_REACTS = re.compile(
    r"\W*(?:yes|yeah|yep|no|nope|ok|okay|right|exactly|hm+|wait|but|and|also|so|then|actually"
    r"|sure|good|great|agreed|correct|confirmed|neither|both|still|why|that|this|it|they|those)\b",
    re.I,
)
_NEW_SUBJECT = re.compile(
    r"(?:\W*(?:ok|okay|great|good|thanks|now)\b){0,3}\W*(?:(?:an? )?(?:new|next|different|another"
    r"|separate) (?:task|topic|thing|one|issue|problem|bug)\b|unrelated|moving on|switching gears)",
    re.I,
)
_REQUEST = re.compile(
    r"\W*(?:(?:now|next|please|let'?s),? ){0,2}(?:(?:can|could) (?:you|we)|i(?:'d like| want| need"
    r"| got| have)|we (?:need|have|got)|add|build|create|implement|write|fix|review|debug|update"
    r"|refactor|investigate|when|how|what|is there|there(?:'s| is))\b",
    re.I,
)
_CORRECTS = re.compile(
    r"^\W*(?:no|nope|wrong|not (?:like )?that|stop \w+ing|don'?t|do not|never|always)\b"
    r"(?! (?:problem|worries|worry|idea|mind|thanks|rush))"
    r"|\b(?:i (?:already )?(?:told|asked) you|(?:as|like) i said|how many times|from now on"
    r"|going forward|in (?:the )?future,"
    r"|(?:that|this)(?:'s| is) (?:wrong|not (?:right|correct|how))"
    r"|we (?:don't|do not|never|always|only|no longer) (?!know|need|want|have to)\w+|we use"
    r"|not what i (?:asked|meant|wanted)|i (?:don't|do not) (?:ever )?(?:want|like)"
    r"|(?:we|you) (?:should|must)(?:n't| not)|(?<!of )on purpose"
    r"|(?:please|you|should|must) (?:always|never)|i(?:'d| would)? prefer|remember (?:that|to))\b",
    re.I,
)
_FAILED = re.compile(
    r"\bstill (?:\w+ )?(?:fail|broken|crash|happen|hang|not work|get|see|the same|wrong|an? error)"
    r"|\b(?:did|does)(?:n't| not) (?:work|help|fix)|\bsame (?:error|problem|issue|failure)\b"
    r"|\bnot (?:working|fixed)\b|\bno (?:luck|change)\b|\b(?:revert|undo) (?:that|this|it|those)\b",
    re.I,
)
_CHOICE = re.compile(
    r"(?:\W*(?:ok|okay|yes|yeah|sure|hmm|then)\b)*\W*(?:(?:let'?s|we'll|i'll|please) )?"
    r"(?P<picks>(?:(?:go (?:with|for)|do|try|use|take|pick|i (?:like|prefer)) )?(?:the )?"
    r"(?:(?:option|approach|plan|number) #?)?)"
    r"(?P<label>[1-9a-d]|first|second|third)(?: (?:one|option|approach))?(?: please| then)?"
    r"(?:\W*$|(?P<more>[,.] ))",
    re.I,
)
_OPTION = re.compile(r"[\W_]*((?:option|approach|plan) )?\(?([1-9a-d])\**(?:[.):]| [-—–(])", re.I)
_LABEL = re.compile(r"(?<![Nn]ot )(?<!than )(?<!instead of )(?<!over )\b[1-9A-Db-d]\b")
_CLAUSE_END = re.compile(r"(?<=[.!]) |, (?:so )?")
_RECOMMENDED = re.compile(r" ?\(recommended\)", re.I)
_OFFERS = re.compile(
    r"\b(?:options?|approach(?:es)?|alternatives?|which|prefer|either|ways)\b", re.I
)
_FORBIDS_THAT = re.compile(
    r"(?:\W*(?:no|please|and)\b){0,2}\W*(?:(?:never|don't ever|do not ever|always)"
    r" do (?:that|this|it)"
    r"|(?:don't|do not) do (?:that|this|it) (?:again|any ?more)|stop doing (?:that|this))\b",
    re.I,
)
_OWN_DEED = re.compile(r"(?:i|i'll|i've|let me|\w+ed)\b", re.I)
_ASKS = re.compile(
    r"\W*(?:(?:can|could|should|do|did|does|are) (?:you|we|i)|how|what|why|where|is (?:it|th\w+))\b"
    r"|.*\?\W*$",
    re.I | re.S,
)
_MOVES_ON = re.compile(r"(?:^|[,:;] |\b(?:and|so|ok|okay|but) )now\b(?! (?:we|it|they)\b)", re.I)
_ORDINALS = {"first": "1a", "second": "2b", "third": "3c"}


class _Option(NamedTuple):
    is_named: bool  # as "Option B" is, and "B." is not
    at: int
    end: int  # the line after its last
    mark: re.Match[str]

    @property
    def label(self) -> str:
        return self.mark[2].lower()


def corrects(own_words: str) -> bool:
    """Tells whether the user seems to be correcting the agent, or stating a rule."""
    said = (sentence.text.replace("’", "'") for sentence in sentences.of(own_words))
    return any(_CORRECTS.search(text) and not text.endswith("?") for text in said)


def tells_of_change(own_words: str) -> bool:
    """Tells whether the user says that something has changed. "Now add a test" only moves on."""
    said = (sentence.text for sentence in sentences.of(own_words))
    return any(announces_change(_MOVES_ON.sub("", text)) for text in said if not _ASKS.match(text))


def reports_failure(own_words: str) -> bool:
    """Tells whether the agent's last attempt has come to nothing."""
    return bool(_FAILED.search(own_words[:300].replace("’", "'")))


def objects_to(own_words: str, deed: set[str]) -> bool:
    """Tells whether the user forbids what the agent has just done, of which these are the words."""
    if _FORBIDS_THAT.match(own_words.replace("’", "'")):
        return True
    return not deed.isdisjoint(telling(own_words)) and corrects(own_words)


def changes_subject(message: str, reply: str, so_far: set[str]) -> bool:
    """Tells whether a message leaves the problem in hand, whose words are `so_far`.

    In doubt it does not, since a proposal must not be parted from the ruling that overturns it.
    """
    if _NEW_SUBJECT.match(message):
        return True
    if _REACTS.match(message) or "?" in reply[-150:] or message.startswith(">"):
        return False
    words = topic(message[:1000])
    if len(message) <= PASTED and not _REQUEST.match(message):
        return False
    return len(words) >= FEW_WORDS and len(words & so_far) < SHARED * len(words)


def choice(own_words: str, reply: str) -> str | None:
    """Words the option of the agent's that a message such as "go with B" picks."""
    if not (picked := _picked(own_words, reply)):
        return None
    (_, at, end, option), lines = picked, reply.splitlines()
    title = _RECOMMENDED.sub("", sentences.plain(lines[at][option.end() :]))
    title = title.partition("|")[0].strip(" :")
    title = title.removesuffix(")") if option[0].endswith("(") else title
    more = [] if len(title.split()) > 8 else sentences.of("\n".join(lines[at + 1 : end]))[:1]
    text = ": ".join(filter(None, [title, *(s.text for s in more if s.text[-1] not in "?:")]))
    return budget.opening(text, OPTION_TOKENS) or None


def without_other_options(own_words: str, reply: str) -> str:
    """Takes out of a reply the options that the user's choice has passed over."""
    if not (picked := _picked(own_words, reply)):
        return reply
    lists: list[list[_Option]] = [[]]
    for option in _options(reply):
        if option.is_named == picked.is_named and option.label.isdigit() == picked.label.isdigit():
            lists += [[]] if option.label in "1a" else []
            lists[-1].append(option)
    offered = next(options for options in lists if any(o.at == picked.at for o in options))
    lines, last = reply.splitlines(), offered[-1]
    # What follows the list after a blank line is no part of its last option.
    offered[-1] = last._replace(end=[*map(str.strip, lines), ""].index("", last.at))
    wanted = {picked.label, *map(str.lower, _LABEL.findall(own_words))}  # as in "do 1, then 3"
    gone = {at for o in offered if o.label not in wanted for at in range(o.at, o.end)}
    return "\n".join(line for at, line in enumerate(lines) if at not in gone)


def _picked(own_words: str, reply: str) -> _Option | None:
    picked = _CHOICE.match(own_words) or _later_choice(own_words)
    if not picked or not _OFFERS.search(reply):
        return None
    if picked["more"] and not picked["picks"]:  # it answers numbered questions
        return None
    labels = _ORDINALS.get(label := picked["label"].lower(), label)
    fitting = [option for option in _options(reply) if option.label in labels]
    return max(fitting, key=lambda o: o[:2], default=None)  # a list of options comes last


def _later_choice(own_words: str) -> re.Match[str] | None:
    """Finds a choice that ends a short message, as in "Redis is too much work, so let's do B"."""
    if len(own_words) > PASTED or own_words.endswith("?"):
        return None
    picked = _CHOICE.match(_CLAUSE_END.split(own_words)[-1])
    return picked if picked and (picked["picks"] or "please" in picked[0].lower()) else None


def _options(reply: str) -> list[_Option]:
    lines = enumerate(reply.splitlines())
    found = [(bool(m[1]), at, m) for at, line in lines if (m := _OPTION.match(line))]

    def end(n: int) -> int:
        is_named, at, _ = found[n]
        return next((i for named, i, _ in found[n + 1 :] if named >= is_named), at + 4)

    return [_Option(is_named, at, end(n), mark) for n, (is_named, at, mark) in enumerate(found)]


def with_its_subject(statement: str, reply: str) -> str | None:
    """Completes a rule such as "never do that again" with what the agent had said."""
    if not _FORBIDS_THAT.match(statement.replace("’", "'")) or not (said := sentences.of(reply)):
        return None
    deed = max(said, key=lambda sentence: bool(_OWN_DEED.match(sentence.text))).text
    return f'{statement} (The agent had said: "{budget.opening(deed, OPTION_TOKENS)}")'
