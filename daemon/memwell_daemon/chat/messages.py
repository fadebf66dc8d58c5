"""Reading a chat message: its small talk, its filler and its subject, in English and Chinese."""

import re

from memwell_daemon.text import distil
from memwell_daemon.text.languages import ENGLISH, STOP_WORDS, detect, stop_words
from memwell_daemon.text.terms import is_unspaced, normalise, words

READ_CHARACTERS = 2000
MOST_IN_A_FOLLOW_UP = 2  # words of its own


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _any_of(text: str) -> str:
    return "|".join(sorted(text.split(), key=len, reverse=True))


_PLEASANTRIES = _set(
    """afternoon agreed ah alright amazing appreciate appreciated awesome back brb brilliant btw bye
    cheers congrats congratulations cool day evening everybody everyone exactly fair fine folks
    friend funny glad good goodbye goodnight got great guys happy hello helpful helps hey hi hmm
    indeed interesting k kk later lgtm lmao lol lot love lovely luck makes meet morning nah nice
    night nope np oh ok okay omg oops perfect please really right see sense soon sorry sounds sure
    team thank thanks thx today tomorrow totally true ty weekend welcome well worries wow yay
    yeah yep yes yo yup"""
)
_REACTIONS = _set("awful bad crazy damn insane sad shame sucks terrible ugh unreal way weird wild")
_ASKING = _set("what when where which who whom whose why how")
_REFERRING = _set("it its that this they them their those these he him his she her there then")
# Words that say nothing of what is being talked about.
_GENERIC = _set(
    """actually anybody anyone anything ask asked bit come coming details done else even ever get
    gets getting go goes going gonna happen happened happening idea ideas info kind know knows
    latest let like look looking looks made make maybe mean mention mentioned need needs new news
    next now one ones out over people progress project question recall remember remind said say
    somebody someone something still stuff take talk talked talking tell thing things think
    thinking time told try up update updates want way week work working yesterday yet"""
)
_LAUGHTER = re.compile(r"(?:h+[aeio]+){2,}h*|lo+l+|hm+|o+h+|o+k+|ye+s+|no+|233+|666+")
_COURTESY = re.compile(
    r"\bhow(?: are|'re| r) (?:you|u|things|we)(?: all| doing| today| guys)*\W*$|\bno problem\b"
    r"|\b(?:how(?:'s| is) (?:it going|life|your day|everyone)"
    r"|what'?s (?:up|new)(?: today)?|(?:are )?you there)\W*$"
    r"|\b(?:how|what) about you\b|\bhow was your \w+|\bi'?m\b|^\W*(?:and )?(?:you|u)\W*$",
    re.I,
)
_GREETED = re.compile(
    r"\b(hi|hey|hello|thanks|thank you|morning|night|bye|cheers),? @?\w+(?=\s*(?:[,.!]|$))", re.I
)
_FILLER = re.compile(
    r"\b(?:(?:does|do|did) (?:any(?:one|body)|you)(?: here)? (?:know|remember|recall)"
    r"|(?:(?:can|could) (?:you|any(?:one|body)|some(?:one|body)) )?(?:remind|tell) (?:me|us)"
    r"|quick question|by the way|btw|please|again)\b",
    re.I,
)
_LEADING_MENTIONS = re.compile(r"^(?:\s*(?:<@[^>]*>|\[CQ:[^\]]*\]|@\S+\s))+")
_CLAUSE = re.compile(r".+?(?:[,;.!?]+(?=\s|$|[^\x00-\x7f])|[。、~\n]|$)", re.S)

_CHINESE_COURTESY = _any_of(
    """你好吗 你好 您好 大家好 早上好 中午好 下午好 晚上好 早安 晚安 早 嗨 哈喽 在吗 在不在 谢谢你
    谢谢 多谢 感谢 辛苦了 好的 好吧 好 收到 明白 知道了 没事 没问题 不客气 再见 拜拜 明天见 吃了吗
    吃饭了吗 太棒了 太好了 不错 厉害 加油 是的 对 行 大家 哈 呵 嘿 嘻 嗯 哦 噢 啊 呀 啦 了 嘞"""
)
_CHINESE_SMALL_TALK = re.compile(f"(?:{_CHINESE_COURTESY})")
_CHINESE_REFERRING = re.compile("它|他|她|那个|这个|那件|这件|那事|这事|后来|然后")
_CHINESE_ASKING = re.compile("什么|怎么|如何|多少|哪|谁|几|有没有|[吗呢]")
_CHINESE_GENERIC = re.compile(
    _any_of(
        """请问 有没有 有人 谁知道 知道 记得 告诉 一下 什么时候 什么 怎么样 怎么 如何 为什么 多少
        哪里 哪儿 哪个 是不是 我们 你们 他们 她们 大家 那个 这个 那件 这件 事情 东西 项目 情况 进展
        现在 最近 后来 然后 可以 觉得 还是 已经 正在 一直 聊聊 说说 我 你 他 她 它 谁 的 了 吗 呢 吧
        啊 是 在"""
    )
)


def own_words(message: str, instruction: str = "") -> str:
    """Strips a message of the prompt around it, a recalled block, and courtesies."""
    text = distil.strip_injected(message)
    if instruction.strip() and text.strip() not in instruction:
        dictated = {line.strip() for line in instruction.splitlines()}
        lines = text.replace(instruction.strip(), "\n").splitlines()
        text = "\n".join(line for line in lines if line.strip() not in dictated)
    text = normalise(text.strip()[:READ_CHARACTERS]).replace("’", "'")
    clauses = _CLAUSE.findall(_GREETED.sub(r"\1", _LEADING_MENTIONS.sub("", text)))
    said = "".join(clause for clause in clauses if not _is_courtesy(clause))
    return " ".join(_FILLER.sub(" ", said).split()) or said.strip()


def as_query(text: str) -> str:
    """Takes out generic Chinese words, since search has no stop words for Chinese."""
    return " ".join(_CHINESE_GENERIC.sub(" ", text).split())


def subject_words(text: str) -> list[str]:
    """Lists the words that name a subject, folded and in order. Chinese gives its pairs."""
    found = words(as_query(text))
    empty = stop_words(detect(found)) | _GENERIC
    telling = (word for word in found if word not in empty)
    return list(dict.fromkeys(word for word in telling if len(word) > 1 or word.isdigit()))


def is_question(text: str) -> bool:
    """Tells whether a message asks something. A bare "pizza?" is an offer."""
    found = words(text)
    is_marked = "?" in text and len(found) > 1
    return is_marked or bool(_ASKING.intersection(found) or _CHINESE_ASKING.search(text))


def is_follow_up(text: str) -> bool:
    """Tells whether a message makes no sense without what was said before."""
    subject = subject_words(text)
    refers = _REFERRING.intersection(words(text)) or _CHINESE_REFERRING.search(text)
    count = sum(0.67 if is_unspaced(word) else 1 for word in subject)  # pairs overlap
    return not subject or (bool(refers) and round(count) <= MOST_IN_A_FOLLOW_UP)


def _is_courtesy(clause: str) -> bool:
    found = words(_CHINESE_SMALL_TALK.sub(" ", _COURTESY.sub(" ", clause)))
    rest = {word for word in found if not _LAUGHTER.fullmatch(word)} - _PLEASANTRIES - _REACTIONS
    if rest & _ASKING or (rest and "?" in clause):
        return False
    return rest <= STOP_WORDS[ENGLISH]
