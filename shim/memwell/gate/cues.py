"""What a message's wording says about speaking up, in English and Chinese."""

import re
from collections.abc import Sequence

from memwell.gate.message import Message

READ_CHARACTERS = 4000

_EVERYONE = r"(?:(?:all|everyone|everybody|here|channel|room)\b|全体|所有人|大家)"
_FOR_ANOTHER = re.compile(
    rf"@(?!{_EVERYONE})\S|<@|>\s|>>\d|\[cq:(?:reply|at,qq=(?!all))|\[(?:reply|quote|回复|引用)"
    r"|(?:re|reply to [^:\n]{1,40}|replying to [^:\n]{1,40}|回复[^:\n]{0,20}|引用):|「[^」]{1,40}:"
)
_HUSH = re.compile(
    r"\b(?:don'?t|do not|stop|quit|no need to) "
    r"(?:butt(?:ing)? in|interrupt(?:ing)?(?= (?:me|us)\b|\s*(?:[,.!]|please|$))|chim(?:e|ing) in"
    r"|interject(?:ing)?|(?:reply|respond|answer)(?:ing)?(?= to this\b|\s*(?:[,.!]|please|$)))\b"
    r"|\b(?:butt out|stay out of (?:this|it)|keep out of this|shut up|no bots|nobody asked you"
    r"|no one asked you|not (?:talking to|asking) you|wasn'?t (?:talking to|asking) you)\b"
    r"|(?:^|[,.!:] ?|please )(?:be|keep|stay) quiet\b"
    r"|(?:别|不要|不用|不许|少)(?:再|乱)?(?:插嘴|插话|打断|打岔|说话|回复|回我|吵)|闭嘴|没问你|没跟你说"
)
_DOES_NOT_REPLY = re.compile(
    r"\b(?:i|we|they|who|that|people|\w{2,}s) (?:don'?t|do not) (?:reply|respond|answer)"
)

# The likeliest first, with the odds that such a message reaches the judge.
_CUES = {
    "a call for help": (
        0.055,
        r"\b(?:any(?:one|body)|some(?:one|body)|help|stuck|how (?:do|can) (?:i|we))\b"
        r"|有人|有没有人|谁知道|求助|请问|帮忙|怎么办",
    ),
    "a question": (0.035, r"\?|^(?:who|what|when|where|why|how|which)\b|[吗呢]\W*$|什么|怎么|多少"),
    "a look back": (0.02, r"\b(?:remember|last time|earlier|we agreed)\b|记得|上次|之前"),
    "a feeling": (0.008, r"!|\b(?:ugh|wow|finally|(?:ha){2,}|lol)\b|哈哈|终于|离谱|天哪"),
}


def names_agent(message: Message, names: Sequence[str]) -> bool:
    """Tells whether a message mentions the agent anywhere, or opens with its name."""
    for name in filter(None, map(_bare, names)):
        own = re.escape(name)
        pattern = (
            rf"(?<![a-z0-9_.])@!?{own}(?![a-z0-9_-])|\[cq:at,qq={own}\b|^(?:hey |hi )?{own}[,:]"
        )
        if re.search(pattern, _read(message)):
            return True
    return False


def is_agent(addressee: str, names: Sequence[str]) -> bool:
    return bool(_bare(addressee)) and _bare(addressee) in map(_bare, names)


def opens_for_another(message: Message) -> bool:
    return bool(_FOR_ANOTHER.match(_read(message)))


def asks_for_quiet(message: Message) -> bool:
    """Tells whether a message asks for no reply.

    To say that others don't reply is to ask nothing.
    """
    return bool(_HUSH.search(_DOES_NOT_REPLY.sub("", _read(message))))


def cue(message: Message) -> tuple[str, float]:
    text = _read(message)
    found = ((name, odds) for name, (odds, pattern) in _CUES.items() if re.search(pattern, text))
    return next(found, ("no cue", 0.0))


def _read(message: Message) -> str:
    return message.plain[:READ_CHARACTERS]


def _bare(name: str) -> str:
    return Message(name).plain.removeprefix("@")
