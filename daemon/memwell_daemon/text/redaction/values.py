"""Whether what stands in a secret's place is one, or only code, prose or a stand-in."""

import re
from typing import Any

_PLACEHOLDER = re.compile(
    r"""\[redacted|\$[{(]|\$[A-Z_][A-Z0-9_]*(?![a-z0-9])|\$[a-z_:]+\W*$|\$\d$|<[\w\ .-]*(?:>|$)
    |\#?\{|%[(s]|%\w+%|your[_\ -]|my[_\ -](?:api.)?(?:key|token|secret|password)$
    |\W+$|.{0,20}(?:x{4}|\*{3}|\.{3}|…)|(?:~|\.{1,2})/|/(?:[a-z_.-]+/|[a-z]+$)|\w+://|arn:
    |(?:none|null|nil|true|false|undefined|str|string|bytes|int|bool|any|text|required|optional
    |redacted|hidden|empty|unset|todo|tbd|yes|pass|password|secret|token|include)\W*$""",
    re.X,
)
_CODE = re.compile(
    r"""[A-Za-z_][\w.:]*[(\[<](?:$|[\w.,\[(]*[)\]>]|[a-z_.]+,?$)
    |[a-z_]+\d{0,2}(?:\??\.[A-Za-z_]+\d?)+[!)]*$|[a-z]\w*(?:\.\w+)+\(
    |[A-Z]+\d?(?:_[A-Z]+\d?|_\d)+$|[a-z]+\d?(?:_[a-z]+)+\)*$|[&*@:][a-z_]+$""",
    re.X,
)
_TECHNICAL = re.compile(
    r"""(?:sha|md|base|utf|aes|rsa|[her]s|ed|argon|pbkdf|oauth|u?int|uuid\ ?v?|v|x|ipv|auth|k8s)
        -?[\d.]*(?:id)?(?:[-/][a-z0-9]+)*$|[\d.,+-]+[a-z]{1,7}(?:-[a-z]+)*$|1password
    |\d+[.:/-][\d.:/-]+$
    |[\w/-]+\.(?:py|[jt]sx?|go|rs|md|json|ya?ml|toml|env|txt|pem|key)\b|\#\d+$""",
    re.X | re.I,
)
_HASH_OR_UUID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}", re.I)
_UNLIKE_A_WORD = re.compile(r"[^\W\d]\d|\d[^\W\d]|\w[!@#$%^&*+]|(?:[a-z][A-Z]{2}.*){2}|-\d{3}")
# What follows "the password is" when the sentence describes the password and does not give it.
_DESCRIBES = re.compile(
    r"""\w*(?:ed|ing|[ai]ble|ive|ory|al|ous|ly|less|[ae]nt|ful|where|text)$|(?:in|un)?(?:valid|correct
    |secure|safe|known|set)$|(?:wrong|right|weak|strong|short|long|blank|unique|reset|random|fine
    |okay|good|same|here|there|below|above|private|public|stale|lost|gone|kept|shown|given|chosen
    |taken|written|forgotten|stolen|broken|static|dynamic|numeric|simple|complex|temporary|default
    |necessary|mandatory|enough|ready|easy|obsolete|lowercase|uppercase|mine|yours|ours|that|this
    |read|bcrypt|scrypt|what|clear|plain|down|dead|live|back|next)$""",
    re.X | re.I,
)
_SUPPOSING = re.compile(r"\b(?:if|when|whether|unless|until|once|where|what)\b[^.,;]*$", re.I)
_VARIABLE = re.compile(r"[A-Z]+(?:_[A-Z]+)+$|os\.environ|process\.env")


def is_literal(value: str) -> bool:
    """Not a variable, a path or a stand-in for the real thing."""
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
        and not (_CODE.match(start) or _TECHNICAL.match(start))
    )


def always(value: str, match: re.Match[str]) -> bool:
    return True


def is_given(value: str, match: re.Match[str]) -> bool:
    return is_literal(value)


def is_generated(value: str, match: re.Match[str]) -> bool:
    """For places that only hint at a secret: long, random, and not an identifier."""
    has_long_run = max(map(len, re.split(r"[-_.:/]", value))) >= 16
    return has_long_run and looks_secret(value, 20) and not _HASH_OR_UUID.fullmatch(value)


def is_credential(value: str, match: re.Match[str]) -> bool:
    return looks_secret(value, 8) or (len(value) >= 16 and value.isalnum())


def is_assigned(value: str, match: re.Match[str]) -> bool:
    is_password = bool(match["password"]) and match["password"] not in ("pass", "Pass", "PASS")
    if looks_secret(value, 5 if is_password else 8):
        return True
    if not is_literal(value) or (_VARIABLE if match["quote"] else _CODE).match(value[:80]):
        return False
    if match["quote"]:
        return is_password or (len(value) >= 8 and " " not in value and not match["token"])
    # A plain word is a secret in an env file, a URL or YAML, and a variable in code or prose.
    before = match.string[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
    if match["sign"] == "=" and " " not in match[0]:
        if match[0][:3].isupper():
            return is_password or len(value) >= 6
        return is_password and not before.endswith(("(", ", ")) and "pass" not in value
    ends_line = match.string[match.end() : match.end() + 1] in "\r\n<"
    is_setting = ends_line and " " not in before.lstrip(" -") and match["sign"] != "="
    return is_password and (value.isdigit() or (is_setting and value.islower()))


def is_stated(value: str, match: re.Match[str]) -> bool:
    if not match["password"] or match["password"].lower() == "pass":
        return looks_secret(value, 8 if " is " in match[0] else 16) and " " not in value
    if match["quote"] and match["quote"] != "`" and " is " in match[0]:
        return is_literal(value)
    is_number = value.isdigit() and len(value) >= 6
    return looks_secret(value, 6) or is_number or _is_plain_password(value, match)


def _is_plain_password(value: str, match: re.Match[str]) -> bool:
    """One ordinary word that ends the clause, as in "the wifi password is sunshine"."""
    text, end = match.string, match.start("secret") + len(value)
    return (
        " is " in match[0]
        and len(value) >= 4
        and value.isalpha()
        and (text[end : end + 1] in ".,;)\n" or text.startswith(" and ", end))
        and is_literal(value)
        and not _DESCRIBES.match(value[:80])
        and not _SUPPOSING.search(text[max(0, match.start() - 60) : match.start()])
    )


def is_flagged(value: str, match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()].lower()
    is_prose = before.endswith(("the --", "`--")) or value in ("option", "argument", "instead")
    is_word = bool(match["quote"]) or (len(value) >= 6 and not is_prose)
    return before.rpartition(" ")[2].startswith("--") and (
        looks_secret(value, 4) or (bool(match["password"]) and is_word and is_literal(value))
    )


def is_secret_field(name: re.Match[str], value: Any) -> bool:
    if not isinstance(value, str):
        return type(value) is int and bool(name["password"]) and value > 999 and name[0] != "pass"
    if name["token"] or name[0].lower() in ("auth", "pass"):
        return is_credential(value, name)
    return is_literal(value) and not _VARIABLE.match(value)
