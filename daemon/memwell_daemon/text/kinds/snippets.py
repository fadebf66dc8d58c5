"""Tells a command or a piece of code from prose about one."""

import re

_COMMAND = re.compile(
    r"""(?:\$\ |\#!|\./\w|[A-Z_]+=\S+\ [a-z]+\ |
    (?:sudo|git|docker|kubectl|npm|npx|pnpm|yarn|pip|uv|cargo|curl|ssh|psql|make|helm
    |aws|gcloud|terraform|python3?|pytest|find|grep|rg|sed|awk|tar|rsync|ffmpeg|openssl|brew|jq|go
    |export|ls|cat|lsof|pg_dump|redis-cli|systemctl|journalctl|gh|node|du|bundle|mvn|dotnet)
    \ (?!(?:is|are|was|has|and|sure|the|with|\w+s\ (?:on|in|the|when|with|to))\b)
    |(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|WITH)\ [\w*]
    |(?:async\ )?(?:def|fn|func|function)\ \w*\(
    |(?:const|let|var)\ \S+\ =|import\ [\w{.]|from\ \S+\ import\ |class\ \w+[(:]
    |\w+\ =\ \S|for\ \w+\ in\ .{1,80}(?:;\ do|:\n))""",
    re.X,
)
_FLAG = re.compile(r" --?[a-zA-Z]")
_CODE_SPAN = re.compile(r"```.*?(?:```|$)|`[^`\n]*`", re.S)


def is_mostly_code(text: str) -> bool:
    if "`" in text:
        share = 1 - len(_CODE_SPAN.sub("", text)) / len(text)
        if share > (0.3 if "```" in text or ": `" in text else 0.55):
            return True
    caption, colon, rest = text.partition(":")
    if colon and len(caption) < 80 and _is_code(rest.lstrip()):
        return True
    return _is_code(text)


def _is_code(text: str) -> bool:
    if _COMMAND.match(text):
        is_prose = any(f" {word} " in text for word in ("the", "is", "when", "because", "but"))
        is_plain = text.replace(" ", "").rstrip(".").isalpha() and text.count(" ") > 3
        return "\n" in text or not (is_prose or is_plain)
    flags = len(_FLAG.findall(text))
    if flags and len(text.split()) <= 6 + 4 * flags:
        return text[0].islower()
    if "=" not in text and "{" not in text and ";" not in text and "[" not in text:
        return False
    return sum(map(text.count, "{}()[];=<>|^$*+")) * 9 > len(text)
