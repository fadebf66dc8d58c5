"""Finds the values that stand near a telling name, such as `DB_PASSWORD`, whatever the layout.

Punctuation and markup are passed over. What counts is how many other words, *strangers*, part a
value from the name: a chosen password must follow at once, and a random value may stand a few words
off. Each name looks a fixed distance around it, so the time is linear in the text's length.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memwell_daemon.text.secret_values import (
    Span,
    is_hex,
    is_random,
    is_slug,
    is_type_name,
    looks_secret,
)

REACH = 240  # characters after a name
REACH_BACK = 160
LONGEST = 4096  # of a value
MOST_STRANGERS = 4
MOST_STRANGERS_BACK = 3
MOST_LINES = 5


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These label a value, and a name, where the two stand in fields of their own.
VALUE_LABELS = _set("value val default defaultvalue parametervalue content body string text data")
NAME_LABELS = _set("name key parameterkey variable var env label field setting property")
_LINKS = VALUE_LABELS | _set("none null is was now str nbsp quot td code b strong span input")
# After one of these the value is something else, as in `token_id` and "the key's fingerprint".
_OTHER_THINGS = _set(
    """id ids uuid guid arn hash hashed digest checksum sha sha1 sha256 sha512 md5 commit commits
    rev revision fingerprint thumbprint public pub file files path dir url uri endpoint version
    branch ref integrity etag sid name names user username"""
)
_DESCRIPTIONS = _OTHER_THINGS | _set(
    """type types kind length len size count limit policy field prefix format algorithm alg method
    mode provider scheme class usage expiry ttl lifetime pattern regex chars error exception"""
)
_KEY_OWNERS = _set(
    """api access secret private signing encryption master license licence app application auth
    account admin client consumer service subscription shared preshared session deploy write hmac
    unseal recovery decryption"""
)

_CUES = _set(
    """pass pw psk secret token cred auth key login securestring _pat _sk
    bearer contraseña senha kennwort пароль パスワード 비밀번호 密码 密碼 密钥 令牌"""
)
_NAME = re.compile(
    r"""(?:(?P<password>(?i:pass(?:word|wd|wort|phrase|code)
        |contraseña|senha|kennwort|пароль|パスワード|비밀번호|密[码碼]))
      |(?P<token>(?i:token|bearer)|_PAT|令牌)|(?i:secret|securestring)|_SK|密钥
      |(?P<login>(?i:credential))|(?P<short>(?i:pass|pwd?|psk|cred|auth|key|login)))
    [sS]?(?![a-z])(?:(?<=[a-z])|(?![A-Z]))(?P<tail>[\w-]{0,40})""",
    re.X,
)
_OWNER = re.compile(r"([A-Z]?[a-z]+|[A-Z]+)[ _.-]?$")
_HARMLESS = re.compile(
    r"""(?:(?:next|page|pagination|continuation|starting|lock|change|idempotency|design|pub|public
    |hashed)[\ _.-]?|\d{12}:)$""",
    re.X | re.I,
)
# Every value has a digit or a sign beside a letter, or is a long word.
_MAY_BE_VALUE = re.compile(r"[A-Za-z](?:\d|[!@#$%^&*+]\w|[A-Za-z]{11})|\d[A-Za-z]|\w!")
_COMPOUND = re.compile(r"(?:db|api|user|admin|root|master|require|store|bind|sql|smtp)$", re.I)
_PARTS = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])")
_WORD = re.compile(
    r"""(?P<end>[.!?]\ (?=[A-Z][a-z]*\ ))|(?P<line>(?:\n|\\n)(?:\ {0,8}\d{1,6}→)?)
    |\[redacted:[\w-]+\]|</[\w:.-]{1,40}>|```\w*|\w{1,20}://[^\s"'<>]+
    |(?P<word>(?<=["'`])[^\s"'`:,;)\]}>=/][^\s"'`]{5,}(?=["'`])(?<![\\=(:\[{])
      |(?<=[\s=])[^\s"'`=<>|\\(\[{,;:][^\s"'`=<>|\\]{8,}[^\s"'`=<>|\\)\]}.,;:]={0,2}(?!\S)
      |[^\s"'`<>|,;(){}\[\]=:\\]*[^\s"'`<>|,;(){}\[\]=:\\.](?:={1,2}(?![^\s"'`<,;)]))?)""",
    re.X,
)
_SIGN = re.compile(r"""\\?["']?[ \t]{0,20}[:=]""")
_PAIR = re.compile(r"""[(\[]["'][\w.@-]{1,60}["'],\ ?["']$""")  # ("ann", "
_LINE_END = re.compile(r"""[^\w\n]{0,20}(?:$|\n|\\n|\#|//|</)""")
_LEADS_ON = re.compile(r":|\b(?:below|follows)\b|\.[`\s]*+$")
_NEXT_ENTRY = re.compile(r"[}>]|\n\s*(?:-|\n)")
_CELLS = [re.compile(cell) for cell in (r"[^|]+", r"[^\t]+", r"[^,]+", r"[^;]+", r"\S+(?: \S+)*")]


class Name(NamedTuple):
    start: int
    end: int
    kind: str
    is_sure: bool  # "password" and "API key" are; "key", "auth" and "pass" often mean other things
    is_login: bool  # a user's name may come before the value


def values_near_names(text: str, lowered: str) -> Iterator[Span]:
    names = _names(text, lowered, near_values=True)
    header_end, sure_end = -1, 0
    tables_end = [0] * len(_CELLS)
    for number, name in enumerate(names):
        # The next name takes over, unless it is part of the value.
        following = names[number + 1].start if number + 1 < len(names) else len(text)
        yield from _after(name, text, name.end, following)
        if name.is_sure:
            yield from _before(name, text, sure_end)
            sure_end = name.end
        if name.start > header_end:
            header_end = _line_end(text, name.start)
            yield from _columns(text, text.rfind("\n", 0, name.start) + 1, header_end, tables_end)


def values_under(label: str, text: str) -> list[Span]:
    """Finds the secrets in a text that goes by this label, as content does by its key."""
    if len(text) < 6 or not (name := _last_name(label[-80:])):
        return []
    return list(_after(name, text, 0, len(text)))


def _last_name(label: str) -> Name | None:
    names = _names(label, label.replace("İ", "i").lower())
    return max(reversed(names), key=lambda name: name.is_sure, default=None)


def _names(text: str, lowered: str, near_values: bool = False) -> list[Name]:
    found = []
    for cue in _CUES:
        position, value_at = 0, -REACH
        while (position := lowered.find(cue, position)) >= 0:
            if near_values and value_at < position - REACH_BACK:
                if not (value := _MAY_BE_VALUE.search(text, max(0, position - REACH_BACK))):
                    break
                value_at = value.start()
            if value_at > position + 2 * REACH:
                position = value_at - 2 * REACH
                continue
            if (match := _NAME.match(text, position)) and (name := _telling(match)):
                found.append(name)
            position += 1
    return sorted(found)


def _telling(match: re.Match[str]) -> Name | None:
    before = match.string[max(0, match.start() - 16) : match.start()]
    owner = found[1].lower() if (found := _OWNER.search(before)) else ""
    tail = {part.lower() for part in _PARTS.findall(match["tail"])}
    if "[redacted:" in before or tail & _DESCRIPTIONS or is_harmless(before):
        return None
    word = (match["short"] or "").lower()
    is_joined = before[-1:].isalpha() and not (before[-1].islower() and match[0][0].isupper())
    if word and is_joined and not _COMPOUND.search(before):  # as in "bypass" and "monkey"
        return None
    is_variable = match[0].isupper() and before.endswith("_")
    if word == "key":
        is_sure = owner in _KEY_OWNERS
        kind = "api-key" if is_sure or is_variable else ""
    else:
        is_password = match["password"] or word in ("pass", "pw", "pwd", "psk")
        kind = "password" if is_password else "token" if match["token"] else "secret"
        is_part = is_variable or is_joined or before.endswith(("_", "-", "."))
        is_sure = word != "login" and (is_part or word not in ("pass", "auth"))
    is_login = bool(match["login"]) or word in ("auth", "cred", "login")
    return Name(match.start(), match.end(), kind, is_sure, is_login) if kind else None


def is_harmless(before: str) -> bool:
    """Tells whether the text before a name makes it no secret's.

    Examples are `NextToken`, `public key` and an ARN.
    """
    return bool(_HARMLESS.search(before))


def _is_value(name: Name, word: str, strangers: int) -> bool:
    if len(word) < 6 or (word.isalpha() and len(word) < 12):
        return False
    if _may_be_a_hash(word):
        return name.is_sure and strangers == 0 and len(word) >= 16
    if strangers <= (MOST_STRANGERS if name.is_sure else 1) and is_random(word):
        return True
    return name.is_sure and name.kind == "password" and strangers == 0 and _is_chosen(word)


def _may_be_a_hash(word: str) -> bool:
    """Hexadecimal may be a commit or a UUID, but 32 digits of it are more often a key."""
    return is_hex(word) and len(word) != 32


def _is_chosen(word: str) -> bool:
    """A password as people make them up: `hunter22`, `Winter2024!`."""
    is_other = is_slug(word) or is_type_name(word) or re.search(r"[/=\\<(\[]|\w\.\w|_.*_", word)
    return looks_secret(word, 7) and not is_other


def is_strong(word: str) -> bool:
    """Tells a password that was made to be hard to guess from a name such as `web2app`."""
    has_both_cases = word not in (word.lower(), word.upper())
    has_sign = any(sign in word for sign in "!@#$%^&*")
    is_camel_case = is_type_name(word[:1].upper() + word[1:])
    is_mixed = has_sign or (has_both_cases and not is_camel_case)
    return is_random(word) or (is_mixed and any(map(str.isdigit, word)) and _is_chosen(word))


def _after(name: Name, text: str, start: int, following: int) -> Iterator[Span]:
    strangers = lines = on_line = 0
    label, is_found = "", False
    for match in _WORD.finditer(text, start, start + REACH + LONGEST):
        if match.start() > start + REACH:
            return
        if match["line"]:
            lines, on_line, label = lines + 1, 0, label if label in VALUE_LABELS else ""
            if is_found or lines > MOST_LINES:
                return
            continue
        if match["end"]:
            return
        is_found = is_found or match[0].startswith("[redacted:")
        word = (match["word"] or "").removeprefix("**").removesuffix("**")
        if not any(map(str.isalnum, word)):
            continue
        distance = _distance(name, match, label, strangers + is_found, lines, on_line)
        is_second_of_pair = name.is_login and _PAIR.search(text, start, match.start())
        is_quoted = text.endswith(("'", '"'), 0, match.start())
        is_its_literal = name.is_sure and distance == 0 and is_quoted
        if distance is not None and (
            _is_value(name, word, distance)
            or (is_second_of_pair and _is_chosen(word))
            or (is_its_literal and not is_hex(word) and is_strong(word))
        ):
            at = match.start() + match[0].index(word)
            yield Span(at, at + len(word), name.kind)
            is_found, label = True, ""
            continue
        plain = word.lower().strip("-/=")
        is_label = word.startswith("--") or word[-1] == "=" or bool(_SIGN.match(text, match.end()))
        is_next_entry = is_label and plain in NAME_LABELS
        if match.end() > following or is_next_entry or (plain in _OTHER_THINGS and not is_label):
            return
        label = plain if is_label or plain in VALUE_LABELS else ""
        if plain not in _LINKS and not (lines and not on_line and word[0].isdigit()):
            strangers, on_line = strangers + 1, on_line + 1


def _distance(
    name: Name, word: re.Match[str], label: str, strangers: int, lines: int, on_line: int
) -> int | None:
    """How far a word counts as being from the name. None if it belongs to something else."""
    text = word.string
    if label in VALUE_LABELS:
        return 0 if label.endswith("value") or label == "default" else min(strangers, 1)
    if _is_other_label(label) or _SIGN.match(text, word.end()):
        return None
    if lines:  # it stands alone on the next line that has words
        is_alone = not (on_line or label) and _LINE_END.match(text, word.end())
        has_own_value = strangers and not _LEADS_ON.search(text, name.end, word.start())
        return strangers if is_alone and not has_own_value else None
    return strangers


def _is_other_label(label: str) -> bool:
    return bool(label) and any(
        part in _DESCRIPTIONS or part.endswith(("id", "name")) for part in _PARTS.findall(label)
    )


def _before(name: Name, text: str, earliest: int) -> Iterator[Span]:
    """As in "X is the password", `echo X | login --password-stdin` and `value="X" key="Token"`."""
    start = max(earliest, name.start - REACH_BACK)
    words = list(_WORD.finditer(text, start, name.start))
    strangers, is_same_line = 0, True
    for number in reversed(range(len(words))):
        match, word = words[number], words[number]["word"] or ""
        is_cut = match.start() == start > 0 or match.end() == name.start
        if match["end"] or match[0].startswith("[redacted:") or strangers > MOST_STRANGERS_BACK:
            return
        is_same_line = is_same_line and not match["line"]
        if len(word) >= 12 and not is_cut and is_random(word):
            label = words[number - 1][0].lower().rstrip("=") if number else ""
            between = text[match.end() : name.start]
            if label in VALUE_LABELS:
                is_its = not _NEXT_ENTRY.search(between)
            else:
                is_said = between.lstrip("\"'`").startswith((" is ", " as ", " |"))
                is_its = (
                    is_same_line
                    and not _is_other_label(label)
                    and (is_said or not _may_be_a_hash(word))
                )
            if is_its:
                yield Span(match.start(), match.end(), name.kind)
            return
        strangers += any(map(str.isalnum, word)) and match.end() < name.start


def _columns(text: str, start: int, end: int, tables_end: list[int]) -> Iterator[Span]:
    """Finds the values under the telling names of a table's header. No row is read twice."""
    header = text[start:end]
    if len(header) > 2 * REACH:
        return
    for number, cell in enumerate(_CELLS):
        titles = cell.findall(header.rstrip())
        if len(titles) < 2 or start < tables_end[number] or re.search(r"[=(\[{]", header):
            continue
        names = [_last_name(title) if len(title.split()) <= 3 else None for title in titles]
        if not any(names):
            continue
        for line in _lines(text, end + 1):
            if len(row := list(cell.finditer(text, *line))) != len(titles):
                break
            tables_end[number] = row[0].start()
            for name, match in zip(names, row, strict=True):
                word = match[0].strip(" \t\"'`*")
                if name and name.is_sure and " " not in word and _is_value(name, word, 0):
                    at = match.start() + match[0].index(word)
                    yield Span(at, at + len(word), name.kind)


def _lines(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Leaves out a table's rules."""
    while start < len(text):
        end = _line_end(text, start)
        line = text[start:end].rstrip()
        if not line or line.strip("-+=|: "):
            yield start, start + len(line)
        start = end + 1


def _line_end(text: str, position: int) -> int:
    return end if (end := text.find("\n", position)) >= 0 else len(text)
