"""Finds the secrets in a text, by their format (`ghp_...`) or by their place (`password = ...`).

Each pattern begins with one of its cues, plain substrings, and is tried only where that cue stands:
finding a substring is far cheaper than searching with a pattern. The patterns know layouts in
which even a plain word is a secret; `secret_names` finds the less plain values in any layout.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from memwell_daemon.text import secret_names
from memwell_daemon.text.secret_values import (
    CODE,
    Span,
    is_literal,
    is_random,
    is_slug,
    is_type_name,
    looks_secret,
)

# Every token has 20 characters in a row without a space.
_RUNS = bytes(ord("x") if 32 < byte < 127 else ord(" ") for byte in range(256))
_TOKEN_RUN = b"x" * 20


_KEY_OWNERS = "api access secret private signing encryption master license app auth account admin"
_AFTER_OWNER = "|".join(rf"(?<={owner})|(?<={owner}[\ _-])" for owner in _KEY_OWNERS.split())
_NAME = rf"""(?:(?P<password>pass(?:word|wd|wort|phrase|code)|(?<![a-z])pass|pwd|(?<=de\ )passe
    |contraseña|密码)|(?P<key>(?:{_AFTER_OWNER})key|密钥)|(?P<token>token|令牌)
    |secret|credentials?|(?<![a-z])auth)"""
_NAME_CUES = "pass pwd secret token key credential auth contraseña 密码 密钥 令牌"
_VALUE = r"""(?P<quote>\\?["'`]|[“‘])?(?P<secret>(?(quote)
    (?:(?!(?P=quote))(?:\\.|[^\n”’]))++
    |(?:(?!&\w{1,40}=|;\w[\w\ ]{0,40}=|\\n|</|,["'])[^\s"'`\u3000-\u9fff，；])++))"""
_ASSIGN = r"""(?:\\?["'`]\]?|\*\*)?(?:\ ?:\ ?str(?:ing)?)?[\ \t]{0,40}
    (?P<sign>:=|=>|=(?!=)|:(?!:)(?:\*\*(?=\ ))?|：|>(?=[^<\n]{1,200}</))[\ \t]{0,40}"""
_IS = r"""(?:(?:\ (?:for|of|on|to|in|de|du|für|para)(?:\ [\w.@'-]{1,40}){1,5}?)?
    (?:\ (?:is|was|est|ist|lautet|es)(?:\ (?:now|still|just|set\ to|changed\ to))?:?\ |:\ )
    |\ ?[是为]\ ?|\ (?:to\ )?)"""
_OPTIONS = r"[^\n|;&]{0,120}?(?<=\ )"
SECRET_NAME = re.compile(rf"{_NAME}s?$", re.X | re.I)


# Kind, cues, pattern. Every pattern takes its whole word, so no tail of a token is left behind.
FORMATS = [
    ("aws-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?:gh[pousr]|github_pat)_\w{20,}"),
    ("gitlab-token", "gl", r"gl(?:pat|dt|rt|ptt|cbt|oas|ft|imt|agent)-[\w-]{20,}(?:\.\w+)*"),
    ("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}"),
    ("openai-key", "sk-", r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[^\W_]{20}[\w-]*)"),
    ("slack-token", "xox xapp-", r"(?:xox[a-z]|xapp)-\d[\w-]{14,}"),
    ("stripe-key", "sk_ rk_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}"),
    ("google-key", "aiza gocspx- ya29. 1//0", r"(?:AIza|GOCSPX-|ya29\.|1//0)[\w-]{24,}"),
    ("npm-token", "npm_", r"npm_[^\W_]{30,}"),
    ("pypi-token", "pypi-ag", r"pypi-Ag[\w-]{30,}"),
    ("huggingface-token", "hf_", r"hf_[^\W_]{30,}"),
    ("sendgrid-key", "sg.", r"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    ("twilio-key", "sk", r"SK[0-9a-f]{32}\b"),
    ("jwt", "eyj", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}(?:\.[\w-]*[^\W_][\w-]*)*"),
    ("digitalocean-token", "dop_ doo_ dor_", r"do[opr]_v1_\w{40,}"),
    ("shopify-token", "shp", r"shp(?:at|ca|pa|ss)_\w{32,}"),
    ("docker-token", "dckr_", r"dckr_[po]at_[\w-]{20,}"),
    ("vault-token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    ("age-key", "age-secret-", r"AGE-SECRET-KEY-1\w{40,}"),
    ("memwell-token", "memwell_", r"memwell_(?:access_|refresh_)?[0-9a-f]{32}\w*"),
    ("api-key", "gsk_ xai- pplx- r8_", r"(?:gsk_|xai-|pplx-|r8_)[^\W_]{32,}"),
    ("api-key", "lin_api_ ntn_ sbp_ dapi", r"(?:lin_api_|ntn_|sbp_|dapi)[^\W_]{32,}"),
    ("api-key", "atatt sntry tskey-", r"(?:ATATT3|sntry[su]_|tskey-)[\w=+/-]{30,}"),
]
# A token starts a word, or follows an escape such as \n or %3D.
TOKEN_START = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

# A key that was cut off has no END line, and ends where its base64 does. Its lines may have a
# margin: a line number, a file's name from grep, or the sign of a comment.
_MARGIN = r"[\ \t]{0,40}(?:[\w./-]{1,80}?[:-](?=\d))?\d{0,7}[^\w\n]{1,12}?"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info):\ [\w,-]+)"
PRIVATE_KEY = rf"""(?P<secret>-----BEGIN[ A-Z0-9]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?:(?:(?!-----).){{16,16000}}+-----END[ A-Z0-9]{{1,50}}-{{0,5}}
      |(?:(?:(?:\r?\n|\\n){_MARGIN}){{1,2}}(?=[A-Za-z0-9+/=]{{16}}|Proc-Type|DEK-Info){_KEY_LINE}
         |(?:\s|\\[nr]|[>"'])*+{_KEY_LINE})++
       (?:(?:\r?\n|\\n)(?:{_MARGIN})?[A-Za-z0-9+/=]+(?![^\r\n"']))?))"""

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
_HASH_OR_UUID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}", re.I)
_COOKIE = re.compile(r"([\w.-]{1,60})=([^\s;]+)")
_COOKIE_ATTRIBUTES = ("samesite", "path", "domain", "expires", "max-age", "priority")
_LOGIN_COOKIE = re.compile(r"sess|sid|token|auth", re.I)
_LOCK = re.compile(r"\b(?:door|gate|card|sim|phone|bank|alarm|safe|lock|my|code)\b", re.I)
_SIGNER = re.compile(
    r"(?:client|jwt|session|app|api|webhook|signing|cookie|shared|access|auth|bot)[\ _.-]?$", re.I
)
_SUPPOSING = re.compile(r"\b(?:if|when|whether|unless|until|once|where|what)\b[^.,;]*$", re.I)
_VARIABLE = re.compile(r"[A-Z]+(?:_[A-Z]+)+$|os\.environ|process\.env")
_PGPASS_HOST = re.compile(r"""(?<![^\s"'`=])[\w.*-]+$""")
_USER_FLAG = re.compile(r"(?<!sudo) (?:-u|--user(?:name)?)[ =]\S", re.I)
_COMMAND_END = re.compile(r"(?<!\\)\n|[|;&]")
_ADDRESS = re.compile(r"\d+[.:]\d|\w+:\w*:?//")
# These match at a value that is the name of a test. In `USER: ann PASS: hunter22` it is not.
_SURE_TEST = re.compile(r"(?<=--- PASS: )|(?<=\bPASS: )[\w./-]{1,200}\.(?:c|cc|cpp|sh|py|test)\b")
_LIKELY_TEST = re.compile(
    r"(?<=\bPASS: )(?:[Tt]est[A-Z_-]|[\w-]{1,80}(?:[./]|::)[A-Za-z_]|(?:[^\W_]{1,40}[_-]){2})"
)


class _Rule(NamedTuple):
    kind: str
    pattern: str
    accepts: Callable[[str, re.Match[str]], bool]


def _by_cue(rules: list[tuple[str, _Rule]]) -> dict[str, list[_Rule]]:
    index: dict[str, list[_Rule]] = {}
    for cues, rule in rules:
        for cue in cues.split():
            index.setdefault(cue, []).append(rule)
    return index


def _always(value: str, match: re.Match[str]) -> bool:
    return True


_FORMAT_RULES = _by_cue(
    [("-----begin", _Rule("private-key", f"(?xs){PRIVATE_KEY}", _always))]
    + [
        (cues, _Rule(kind, f"(?a){TOKEN_START}(?P<secret>{pattern})", _always))
        for kind, cues, pattern in FORMATS
    ]
)


def _is_given(value: str, match: re.Match[str]) -> bool:
    return is_literal(value)


def _is_credential(value: str, match: re.Match[str]) -> bool:
    return looks_secret(value, 8) or (len(value) >= 16 and value.isalnum())


def _is_flagged(value: str, match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()].lower()
    is_prose = before.endswith(("the --", "`--")) or value in ("option", "argument", "instead")
    is_word = bool(match["quote"]) or (len(value) >= 6 and not is_prose)
    if not match["password"] and secret_names.is_harmless(before):
        return False
    return before.rpartition(" ")[2].startswith("--") and (
        looks_secret(value, 4) or (bool(match["password"]) and is_word and is_literal(value))
    )


def _names_a_thing(value: str, match: re.Match[str]) -> bool:
    """`secret: my-app-tls-v2` names a secret, but `JWT_SECRET=my-app-v2` gives one."""
    before = match.string[max(0, match.start() - 20) : match.start()]
    if not match["password"] and secret_names.is_harmless(before):
        return True
    is_telling = match["password"] or match["key"] or match[0][:3].isupper()
    return is_slug(value) and not (is_telling or _SIGNER.search(before))


def _is_assigned(value: str, match: re.Match[str]) -> bool:
    is_annotation = match["sign"] == ":" and not (match["quote"] or match["password"])
    if _names_a_thing(value, match) or (is_annotation and is_type_name(value)):
        return False
    is_password = bool(match["password"]) and match["password"] not in ("pass", "Pass", "PASS")
    if looks_secret(value, 5 if is_password else 8):
        return True
    if not is_literal(value) or (_VARIABLE if match["quote"] else CODE).match(value[:80]):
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


def _is_stated(value: str, match: re.Match[str]) -> bool:
    if _names_a_thing(value, match) or (not match["password"] and is_type_name(value)):
        return False
    if not match["password"] or match["password"].lower() == "pass":
        return looks_secret(value, 8 if " is " in match[0] else 16) and " " not in value
    if match["quote"] and match["quote"] != "`" and " is " in match[0]:
        return is_literal(value)
    is_number = value.isdigit() and len(value) >= 6
    return looks_secret(value, 6) or is_number or _is_plain_password(value, match)


def _is_login_cookie(value: str, match: re.Match[str]) -> bool:
    return is_literal(value) and any(
        _is_credential(given, match) or (bool(_LOGIN_COOKIE.search(name)) and is_literal(given))
        for name, given in _COOKIE.findall(value)
        if name.lower() not in _COOKIE_ATTRIBUTES
    )


def _is_pin(value: str, match: re.Match[str]) -> bool:
    """In "the pin is 2024 for numpy" it is a version."""
    text, end = match.string, match.end()
    is_of_a_lock = _LOCK.search(text, max(0, match.start() - 30), end + 30)
    return match[0].startswith("PIN") or bool(is_of_a_lock) or text[end : end + 1] in ".,;)\n"


def _is_salt(value: str, match: re.Match[str]) -> bool:
    return is_random(value) or (looks_secret(value, 8) and not is_slug(value))


def _is_in_pgpass(value: str, match: re.Match[str]) -> bool:
    """Only a host comes before the port, whereas an ARN or an IPv6 address has more fields."""
    host = _PGPASS_HOST.search(match.string, max(0, match.start() - 255), match.start())
    return bool(host) and is_literal(value)


def _is_strong(value: str, match: re.Match[str]) -> bool:
    return secret_names.is_strong(value) and not _ADDRESS.match(value)


def _goes_with_a_user(value: str, match: re.Match[str]) -> bool:
    """`-p` is a port or a path too, so its command must name a user."""
    text, start, end = match.string, match.start(), match.end()
    before = _COMMAND_END.split(text[max(0, start - 120) : start])[-1]
    after = _COMMAND_END.split(text[end : end + 120])[0]
    return bool(_USER_FLAG.search(f"{before} {after}")) and _is_strong(value, match)


def _is_drawn(value: str, match: re.Match[str]) -> bool:
    return is_random(value)


def _is_generated(value: str, match: re.Match[str]) -> bool:
    """For places that only hint at a secret: long, random, and not an identifier."""
    has_long_run = max(map(len, re.split(r"[-_.:/]", value))) >= 16
    before = match.string[max(0, match.start() - 20) : match.start()]
    is_other = _HASH_OR_UUID.fullmatch(value) or secret_names.is_harmless(before)
    is_list = " " in value or ("," in value and "=" in value)
    return has_long_run and len(value) >= 20 and is_random(value) and not (is_other or is_list)


# Kind (empty: by the name that matched), cues, the test that the value must pass, pattern.
PLACES = [
    ("password", "://", _is_given,
        r"://[^\s:/@\[]{0,100}:(?!\d+[/?,])(?P<secret>[^\s/\"]{1,200})@(?=[\w\[$])"),
    ("token", "://", _is_drawn, r"://(?P<secret>[\w.~%+=-]{12,200})(?::[\w-]{0,20})?@(?=\w)"),
    ("webhook", "hooks.slack", _always, r"hooks\.slack\.com/(?P<secret>[a-z]{8,9}/[\w/]{20,})"),
    ("webhook", "/webhooks/", _always, r"/webhooks/\d{15,20}/(?P<secret>[\w-]{40,})"),
    ("telegram-token", ":aa", _always, r"(?<=\d{6}):(?P<secret>(?-i:AA)[\w-]{30,})"),
    ("authorization", "auth", _is_credential,
        rf"authorization{_ASSIGN}\\?[\"']?(?:(?:bearer|basic|token|bot|api-?key)\ )?{_VALUE}"),
    ("authorization", "bearer", _is_credential, r"bearer\ (?P<secret>[\w.~+/=-]{16,})"),
    ("cookie", "cookie:", _is_login_cookie, r"cookie:\ ?(?P<secret>[\w.-]{1,60}=[^\n\"']{8,})"),
    ("password", "identified", _is_given, rf"identified\ (?:with\ \w+\ )?by\ (?=['\"]){_VALUE}"),
    ("password", "curl", _is_given,
        rf"curl{_OPTIONS}(?:-u|--user)[\ =]?[\"']?[\w.@-]{{1,80}}:(?P<secret>[^\s\"']+)"),
    ("password", "mysql", _is_given, rf"mysql{_OPTIONS}(?-i:-p){_VALUE}"),
    ("password", "pin", _is_pin,
        r"(?<![a-z])pin(?:\ code)?\ is\ (?P<secret>\d{4,8})(?![\w-]|\.\d)"),
    ("password", "sshpass", _is_given, rf"sshpass\ -p\ ?{_VALUE}"),
    ("password", "login", _is_given, rf"(?:(?<=docker\ )|(?<=az\ ))login{_OPTIONS}-p\ {_VALUE}"),
    ("password", "redis-cli", _is_given, rf"redis-cli{_OPTIONS}-a\ {_VALUE}"),
    ("password", "-p", _goes_with_a_user, rf"(?<=\ )-p\ {_VALUE}"),
    ("password", "connect", _is_strong,
        rf"""connect(?:ion)?\([^()\n]{{0,200}}?["'][\w.@-]{{1,60}}["'],\ ?
        (?=["'][^\s"']{{0,80}}(?-i:[\dA-Z])){_VALUE}"""),
    ("password", ":543 :643 :*:", _is_in_pgpass,
        r""":(?:[56]43\d|\*)(?::[a-z_*][\w.@-]{0,62}){2}:
        (?P<secret>(?:\\[:\\]|[^\s:"'`\\]){1,200}+)(?!:)"""),
    ("secret", "salt", _is_salt, rf"salt{_ASSIGN}{_VALUE}"),
    ("", "pass secret token key", _is_flagged, rf"(?<=-){_NAME}\ (?!-){_VALUE}"),
    ("", _NAME_CUES, _is_assigned, rf"{_NAME}{_ASSIGN}{_VALUE}"),
    ("", _NAME_CUES, _is_stated, rf"{_NAME}{_IS}{_VALUE}"),
    ("secret", "key secret token pass sig", _is_generated,
        rf"""(?:key|secret|token|password|(?<=[?&-])sig(?:nature)?)
        (?![_-](?:id|hash|name|file|path))(?:[_-]\w{{1,20}}|\ ?\d)?(?:{_ASSIGN}|\ is\ ){_VALUE}"""),
]  # fmt: skip
_PLACE_RULES = _by_cue(
    [(cues, _Rule(kind, f"(?xi){pattern}", accepts)) for kind, cues, accepts, pattern in PLACES]
)


def secrets_in(text: str) -> list[Span]:
    """Finds the secrets in a text.

    Formats come first, since they name a secret better than its place does. Nearness is tried only
    when no pattern finds anything, so call this again on the redacted text.
    """
    lowered = text.replace("İ", "i").lower()  # The one letter that grows when lowered.
    may_hold_token = "-----" in text or _TOKEN_RUN in text.encode(errors="replace").translate(_RUNS)
    return [
        span
        for rules in ((_FORMAT_RULES, _PLACE_RULES) if may_hold_token else (_PLACE_RULES,))
        for cue in rules
        if cue in lowered
        for rule in rules[cue]
        for span in _spans(rule, cue, text, lowered)
        if not _names_a_test(text, span)
    ] or [s for s in secret_names.values_near_names(text, lowered) if not _names_a_test(text, s)]


def _spans(rule: _Rule, cue: str, text: str, lowered: str) -> Iterator[Span]:
    position = 0
    while (position := lowered.find(cue, position)) >= 0:
        match = _compiled(rule.pattern).match(text, position)
        position += 1
        if not match:
            continue
        value, start = match["secret"], match.start("secret")
        if rule.accepts is not _always and not match.groupdict().get("quote"):
            value = value.rstrip(".,;:)}").removesuffix("**")
        if rule.accepts(value, match):
            position = start + len(value)
            yield Span(start, position, rule.kind or kind_of(match))
        else:
            # A harmless value may end in the next name; looking back further is quadratic.
            position = max(position, match.end() - 80)


def _names_a_test(text: str, span: Span) -> bool:
    start, end, kind = span
    is_likely = _LIKELY_TEST.match(text, start) and not is_random(text[start:end])
    return kind == "password" and bool(is_likely or _SURE_TEST.match(text, start))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use, since compiling every rule would slow the daemon's start."""
    return re.compile(pattern)


def kind_of(name: re.Match[str]) -> str:
    if name["password"]:
        return "password"
    return "api-key" if name["key"] else "token" if name["token"] else "secret"


def is_secret_field(name: re.Match[str], value: Any) -> bool:
    if not isinstance(value, str):
        return type(value) is int and bool(name["password"]) and value > 999 and name[0] != "pass"
    if _names_a_thing(value, name):
        return False
    if name["token"] or name[0].lower() in ("auth", "pass"):
        return _is_credential(value, name)
    return is_literal(value) and not _VARIABLE.match(value)
