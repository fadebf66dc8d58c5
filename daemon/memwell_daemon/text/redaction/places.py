"""The places in which a secret stands: after its name, in a URL, on a command line."""

import re

from memwell_daemon.text.redaction.values import (
    always,
    is_assigned,
    is_credential,
    is_flagged,
    is_generated,
    is_given,
    is_stated,
)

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

# Kind (empty: by the name that matched), cues, the test that the value must pass, pattern.
PLACES = [
    ("password", "://", is_given,
        r"://[^\s:/@\[]{0,100}:(?!\d+[/?,])(?P<secret>[^\s/\"]{1,200})@(?=[\w\[$])"),
    ("webhook", "hooks.slack", always, r"hooks\.slack\.com/(?P<secret>[a-z]{8,9}/[\w/]{20,})"),
    ("webhook", "/webhooks/", always, r"/webhooks/\d{15,20}/(?P<secret>[\w-]{40,})"),
    ("telegram-token", ":aa", always, r"(?<=\d{6}):(?P<secret>(?-i:AA)[\w-]{30,})"),
    ("authorization", "auth", is_credential,
        rf"authorization{_ASSIGN}\\?[\"']?(?:(?:bearer|basic|token|bot|api-?key)\ )?{_VALUE}"),
    ("authorization", "bearer", is_credential, r"bearer\ (?P<secret>[\w.~+/=-]{16,})"),
    ("cookie", "cookie:", is_given, r"cookie:\ ?(?P<secret>[\w.-]{1,60}=[^\n\"']{8,})"),
    ("password", "identified", is_given, rf"identified\ (?:with\ \w+\ )?by\ (?=['\"]){_VALUE}"),
    ("password", "curl", is_given,
        rf"curl{_OPTIONS}(?:-u|--user)[\ =]?[\"']?[\w.@-]{{1,80}}:(?P<secret>[^\s\"']+)"),
    ("password", "mysql", is_given, rf"mysql{_OPTIONS}(?-i:-p){_VALUE}"),
    ("password", "pin", always, r"(?<![a-z])pin(?:\ code)?\ is\ (?P<secret>\d{4,8})(?![\w-]|\.\d)"),
    ("password", "sshpass", is_given, rf"sshpass\ -p\ ?{_VALUE}"),
    ("password", "login", is_given, rf"(?:(?<=docker\ )|(?<=az\ ))login{_OPTIONS}-p\ {_VALUE}"),
    ("password", "redis-cli", is_given, rf"redis-cli{_OPTIONS}-a\ {_VALUE}"),
    ("", "pass secret token key", is_flagged, rf"(?<=-){_NAME}\ (?!-){_VALUE}"),
    ("", _NAME_CUES, is_assigned, rf"{_NAME}{_ASSIGN}{_VALUE}"),
    ("", _NAME_CUES, is_stated, rf"{_NAME}{_IS}{_VALUE}"),
    ("secret", "key secret token pass sig", is_generated,
        rf"""(?<!public.)(?:key|secret|token|password|(?<=[?&-])sig(?:nature)?)
        (?![_-](?:id|hash|name|file|path))(?:[_-]\w{{1,20}}|\d)?(?:{_ASSIGN}|\ is\ ){_VALUE}"""),
]  # fmt: skip


def kind_of(name: re.Match[str]) -> str:
    if name["password"]:
        return "password"
    return "api-key" if name["key"] else "token" if name["token"] else "secret"
