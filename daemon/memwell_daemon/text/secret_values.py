"""Judges by its look alone whether a value could be a secret."""

import re
from typing import NamedTuple

_PLACEHOLDER = re.compile(
    r"""\[redacted|\$[{(]|\$[A-Z_][A-Z0-9_]*(?![a-z0-9])|\$[a-z_:]+\W*$|\$\d$|<[\w\ .-]*(?:>|$)
    |\#?\{|%[(s]|%\w+%|your[_\ -]|my[_\ -](?:api.)?(?:key|token|secret|password)$
    |\W+$|.{0,20}(?:x{4}|\*{3}|\.{3}|…)|(?:~|\.{1,2})/|/(?:[a-z_.-]+/|[a-z]+$)|\w+://|arn:
    |(?:none|null|nil|true|false|undefined|str|string|bytes|int|bool|any|text|required|optional
    |redacted|hidden|empty|unset|todo|tbd|yes|pass|password|secret|token|include)\W*$""",
    re.X,
)
CODE = re.compile(
    r"""[A-Za-z_][\w.:]*[(\[<](?:$|[\w.,\[(]*[)\]>]|[a-z_.]+,?$|[a-z_]+=)
    |[a-z_]+\d{0,2}(?:\??\.[A-Za-z_]+\d?)+[!)]*$|[a-z]\w*(?:\.\w+)+\(
    |[A-Z]+\d?(?:_[A-Z]+\d?|_\d)+$|[a-z]+\d?(?:_[a-z]+)+\)*$|[&*@:][a-z_]+$""",
    re.X,
)
_TECHNICAL = re.compile(
    r"""(?:sha|md|base|utf|aes|rsa|[her]s|ed|argon|pbkdf|oauth|u?int|uuid\ ?v?|v|x|ipv|auth|k8s
        |n?varchar|bytes)-?[\d.]*(?:id)?(?:[-/][a-z0-9]+)*$|[\d.,+-]+[a-z]{1,7}(?:-[a-z]+)*$|1password
    |\d+[.:/-][\d.:/-]+$|\d{4}-\d\d-\d\dT\d
    |v?\d+(?:\.\d+)+[.+-]?[a-z]+[.\d]*$|(?-i:--[a-z][a-z\d-]*$)
    |[\w/-]+\.(?:py|[jt]sx?|go|rs|md|json|ya?ml|toml|env|txt|pem|key)\b|\#\d+$""",
    re.X | re.I,
)
_UNLIKE_A_WORD = re.compile(r"[^\W\d]\d|\d[^\W\d]|\w[!@#$%^&*+]|(?:[a-z][A-Z]{2}.*){2}|-\d{3}")
_HEX = re.compile(r"[0-9a-f]{7,}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}", re.I)
# Patterns, format strings, addresses in memory and abbreviations do not fall into words either.
_NOTATION = re.compile(
    r"\[[^\]]{0,20}(?:a-[zf]|A-Z|0-9)|\\[dswb][+*{]|\\[nt]|^0x\w{1,16}$|^[A-Z]+(?:[/-][A-Z]+)+$"
)
_SLUG = re.compile(r"[a-z]{2,}\d?(?:-(?:[a-z]+\d?|k8s|\d{1,4}))+")
_TYPE_NAME = re.compile(r"[A-Z][A-Za-z\d]*[A-Z][a-z]+(?:V?\d)?(?:\[\])?\??")

# The letters that commonly follow each letter: 97% of the pairs in the words of Python's library.
_FOLLOWERS = """a:bcdfgiklmnprstuvwxy b:abceijloprstuy c:acdehiklmoprstuy d:abcdefilmnoprstu
    e:abcdefghiklmnopqrstuvwxy f:acdefilorstuy g:aeghilmnorsu h:aeilmortu i:abcdefglmnoprstvxz
    j:aeou k:aeilnsw l:acdeilnopstuvy m:abdeilmnopstuy n:acdefghiklmnoprstuvy o:abcdfgiklmnoprstuvw
    p:acdefhiloprstuy q:u r:abcdefgiklmnoprstuvwy s:acdefghiklmnoprstuwy t:abcdefhilmnoprstuwy
    u:abcdefgilmnoprst v:aeio w:adehinors x:aceipt y:eilmnprst z:aei"""
_COMMON_PAIRS = {row[0] + letter for row in _FOLLOWERS.split() for letter in row[2:]}
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w./:-]")
RANDOM_SHARE = 0.36  # of odd places: about 0.7 in random base 62, and 0.1 in `OAuth2PasswordBearer`


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def is_literal(value: str) -> bool:
    """Tells whether a value is the real thing, and not a variable, a path or a stand-in."""
    start = value[:80]
    if start.startswith("$"):  # Only its case tells $TOKEN from $ecRet9.
        return not _PLACEHOLDER.match(start)
    return len(value) >= 3 and not _PLACEHOLDER.match(start.lower()) and "[redacted" not in value


def looks_secret(value: str, shortest: int) -> bool:
    start = value[:80]
    return (
        len(value) >= shortest
        and is_literal(value)
        and bool(_UNLIKE_A_WORD.search(start))
        and not (CODE.match(start) or _TECHNICAL.match(start))
    )


def is_random(value: str) -> bool:
    """Tells whether a program seems to have drawn the value, since it does not fall into words."""
    start = value[:80]
    if len(value) < 8 or not start.isascii() or not is_literal(value) or CODE.match(start):
        return False
    if _NOTATION.search(start):
        return False
    if is_hex(value):
        return len(value) >= 12
    if _TECHNICAL.match(start) and (len(value) < 16 or not value.isalnum()):
        return False
    # A short piece is odd, and so is a rare pair of letters within a longer one.
    odd = 0
    for piece in _PIECE.findall(start):
        if len(piece) < 3 or piece.isdigit():
            odd += 1
        if piece.isalpha():
            word = piece.lower()
            odd += sum(word[n : n + 2] not in _COMMON_PAIRS for n in range(len(word) - 1))
    return odd >= max(4, RANDOM_SHARE * len(start))


def is_hex(value: str) -> bool:
    """Tells whether a value is hex, like a commit, a digest or a UUID.

    Those look just like keys.
    """
    return bool(_HEX.fullmatch(value)) and not value.isdigit()


def is_slug(value: str) -> bool:
    """Tells whether a value is a thing's name, such as `my-app-tls-v2` or `same-origin`."""
    return bool(_SLUG.fullmatch(value)) and not is_random(value)


def is_type_name(value: str) -> bool:
    return len(value) <= 60 and bool(_TYPE_NAME.fullmatch(value)) and not is_random(value)
