"""Finds the technologies, files, symbols, components and people that a text names."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memwell_daemon.core.records import CONVERSATION, Fields
from memwell_daemon.text.content import text_of
from memwell_daemon.text.entities import names
from memwell_daemon.text.terms import fold

Role = Literal["resolves", "implements", "depends_on", "deprecates"]

_FILLER = r"(?:(?:the|our|a|an|old|legacy|all|using|use\ of|support\ for)\ )*`?$"
_DROPPED_BEFORE = re.compile(
    rf"""\b(?:deprecat\w+|remov(?:e|ed|ing)|dropp?(?:ed|ing)?|retir\w+|replac(?:e|es|ed|ing)
    |delet(?:e|ed)|rejected|abandoned|instead\ of|rather\ than|(?:away|migrat\w+|mov\w+|switch\w*)
    \ (?:\w+\ ){{0,3}}?(?:from|off)|(?:chose|picked|prefers?)\ (?:\S+\ ){{1,3}}over
    |stop(?:ped)?\ using|(?:no\ longer|never|not|n't)\ uses?|decided\ against
    |(?:[`*)]*[,;]|\ (?:and|but|[—–-]))\ (?:not|never)|\ \((?:not|never)
    |ditched|scrapped|uninstalled|g[eo]t\ rid\ of|gave\ up\ on|ruled\ out|ripped\ out
    |no\ more)\ {_FILLER}""",
    re.I | re.X,
)
_DROPPED_AFTER = re.compile(
    r"""(?:\(\))?`?\ (?:is|are|was|were|has\ been)\ (?:now\ )?
    (?:deprecated|obsolete|removed|retired|replaced|dropped|gone|no\ longer\ used
    |decommissioned|shut\ down|ruled\ out|rejected)""",
    re.I | re.X,
)
# "Maria has left the team", and "Omar took over from Maria".
_LEFT_AFTER = re.compile(
    r""",?\ (?:who\ )?(?:(?:has\ |just\ )?(?:quit|resigned|retired)\b
    |(?:has\ |just\ )?left(?=\ (?:the\ (?:team|company|project)|us|last|in|on)\b|[.,;]|$)
    |(?:is\ )?no\ longer\ (?:works|with\ us|here|on\ the\ (?:team|project))
    |(?:has\ )?moved\ to\ (?:another|the\ \w+)\ team)""",
    re.X,
)
_LEFT_BEFORE = re.compile(r"\bt(?:ook|akes|aken|aking) over (?:\S+ ){0,4}from $")
# "We tried orjson, but it rejects large integers."
_TRIED_BEFORE = re.compile(
    rf"\b(?:tried|considered|evaluated|looked\ (?:at|into))\ {_FILLER}", re.I | re.X
)
_BUT_AFTER = re.compile(r"[^.]{0,80}\bbut\b")
_NEEDED_BEFORE = re.compile(
    rf"""\b(?:depends?\ on|rel(?:y|ies)\ on|requires?|needs?|calls|imports|built\ on|backed\ by
    |reads\ from|blocked\ (?:by|on))\ {_FILLER}""",
    re.I | re.X,
)
_NOT_DONE = r"(?<!not\ )(?<!n't\ )(?<!be\ )(?<!yet\ )(?<!not\ been\ )(?<!n't\ been\ )(?<!a\ )"
_FIXES = re.compile(
    rf"""\b{_NOT_DONE}(?:fixed(?!-)|resolved|solved|patched|hotfixed|repaired|fixes|the\ fix
    |corrigée?|behoben|arreglado|corregido)\b|^fix(?:\(.*?\))?:|修复了|已修复""",
    re.I | re.X,
)
_BUILDS = re.compile(
    rf"""\b{_NOT_DONE}(?:implemented|implements|added|built(?!\ on|-)|shipped|wrote|introduced
    |finished|completed|rolled\ out|wired|migrated)\b|^feat(?:\(.*?\))?:""",
    re.I | re.X,
)
_TROUBLES = ("bug", "problem")
_PLANS = ("decision", "architecture", "todo", "intent")


class Side(NamedTuple):
    """One of two memories that name the same entity."""

    role: Role | None
    kind: str
    observed_at: int


def of_text(text: str) -> Role | None:
    return "resolves" if _FIXES.search(text) else "implements" if _BUILDS.search(text) else None


def of_mention(text: str, start: int, stop: int) -> Role | None:
    lead = max(start - 60, 0)
    if _DROPPED_BEFORE.search(text, lead, start) or _DROPPED_AFTER.match(text, stop):
        return "deprecates"
    if _TRIED_BEFORE.search(text, lead, start) and _BUT_AFTER.match(text, stop):
        return "deprecates"
    return "depends_on" if _NEEDED_BEFORE.search(text, lead, start) else None


def _of_person(text: str, start: int, stop: int) -> Role | None:
    has_left = _LEFT_AFTER.match(text, stop) or _LEFT_BEFORE.search(text, max(start - 60, 0), start)
    return "deprecates" if stop and has_left else None


def relation(source: Side, target: Side) -> Role | None:
    """Returns the relation that follows between two memories from their roles.

    Nothing resolves, implements or deprecates what came after it.
    """
    if source.role == target.role:
        return None
    if source.role == "depends_on":
        return None if target.role == "deprecates" else "depends_on"
    fits = {
        "resolves": target.kind in (*_TROUBLES, "todo"),
        "implements": target.kind in _PLANS,
        "deprecates": target.kind not in _TROUBLES,
    }
    is_later = source.observed_at >= target.observed_at
    return source.role if source.role and fits[source.role] and is_later else None


EntityType = Literal["technology", "file", "symbol", "component", "person"]

# Kinds that come by the thousand. They are read briefly, and neither link nor reach the brief.
BULK_KINDS = (*CONVERSATION, "chunk")
READ_CHARACTERS, MOST_ENTITIES = 8000, 24
BULK_READ_CHARACTERS, BULK_MOST_ENTITIES = 400, 4
LONGEST_NAME = 80

_UNREAD = re.compile(
    r"\b[a-z]{2,12}://\S+|\b[\w.+-]{1,64}@[\w-]+\.[\w.]+|\[(?:REDACTED|redacted)[^\]]{0,60}\]"
)
_LETTER = r"0-9A-Za-z_\u00c0-\u024f\u0400-\u04ff"
_WORD = re.compile(
    rf"[@.]?[{_LETTER}](?:[{_LETTER}]|(?:[./#-]|::|/\.|'(?!s\b))(?=[{_LETTER}]))*(?:\+\+|#)?"
)
_HANDLE = re.compile(r"@[a-z][a-z0-9_-]{2,}")
_KEYWORDS = frozenset(("true", "false", "null", "none", "main", "master", "any", "self", "this"))
_BRANDS = frozenset(
    ("YouTube", "LinkedIn", "WhatsApp", "TikTok", "MacBook", "PowerPoint", "DevOps")
)
# What acts, owns and is asked without being a person.
_NOT_NAMES = """
i we he she they it you who this that these those everyone everybody someone somebody nobody anyone
one both each all none user users customer customers client clients team legal finance marketing
sales security support product design ops devops engineering management leadership compliance
platform infra data growth procurement accounting billing vendor partner reviewer manager board
staff admin agent assistant model bot claude chatgpt copilot gemini codex cursor google apple amazon
microsoft meta anthropic server service worker backend frontend app script test tests build docs log
logs error browser compiler linter monday tuesday wednesday thursday friday saturday sunday january
february march july august september october november december today yesterday tomorrow also then
just and but so the a an as if when now never always please not no our my their his her its later
earlier already still originally finally first last next is has will can was production staging
mobile web inc ltd corp gmbh labs street avenue university hospital bank
"""


_HEADS = """
service microservice module worker gateway pipeline queue scheduler daemon middleware engine api
dashboard backend frontend proxy consumer subsystem component controller router job cache server
portal app cli sdk layer indexer parser importer exporter
"""
# Words that come before such a noun without naming the part.
_NOT_COMPONENTS = """
the a an this that these those each every any some no one two three our my your their its his her
which what whose another other same new old own whole entire single separate shared existing current
main first second third last next only both all more most such of to in on at by for from with
without into via per and or but as if when while than then so not is are was were be been has have
had use uses using used add adds run runs restart start stop call calls clear keep make build deploy
small large big simple thin good great bad slow fast public private internal external local remote
real fake dedicated legacy default custom third-party rest http json web cron background customer
dev full nightly daily weekly hourly per-request in-memory stale empty free part-time full-time
summer dream day social factory office room streaming delivery
"""
# What may stand before the name: it is a noun phrase only after one of these.
_OPENERS = """
the our a an its their my this that new old legacy in to from for of on and by with into via nightly
daily weekly hourly fixed
"""
# Before these, the "head" is itself a modifier: "the new service account".
_MODIFIED = "account accounts key keys token store level mesh id offer title"

HEADS = frozenset(_HEADS.split())
_NOT = frozenset(_NOT_COMPONENTS.split())
_BEFORE = frozenset(_OPENERS.split())
_DEFINITE = frozenset(("the", "our", "legacy", "new", "old", "nightly"))
_UNAMBIGUOUS_HEADS = frozenset(("service", "module", "worker", "gateway", "pipeline", "middleware"))
_SLUG_ENDS = HEADS | {"svc", "ui", "db", "web"}
_PREFIXES = ("self", "multi", "cross", "non", "micro", "sub", "re")
_CONTINUATIONS = frozenset(_MODIFIED.split())

# Given names that are not also everyday words, months or well-known products.
_GIVEN = """
aaron abdul adam aditya adrian ahmed aiko aisha akira alan alberto alejandro alex alexander ali
alice alicia amanda amara amelia amina amir amit amy ana ananya anders andre andrea andreas andrei
andrew andy angela anika anita anja ann anna anne anthony anton antonio arjun arthur arun ashley
astrid ayesha barbara beatriz ben benjamin beth bianca bjorn bob boris brandon brenda brian bruno
camila camille carl carla carlos carmen carol caroline catherine charles charlie charlotte chen
chiara chloe chris christine christopher claire clara claudia colin dan dana daniel daniela danny
dave david deepa deepak dennis derek diana diego dmitri dylan eduardo edward elena eli elif elisa
elizabeth ella emeka emily emma eric erik erin ethan eva evan fatima felipe felix fernando fiona
francesca francesco freya gabriel gary george giulia greg hannah hans hao haruki hassan heather
helen henrik henry hiro hiroshi ian ibrahim igor ines ingrid irina isaac isabel isabella ivan jacob
jake james jamie jane janet jason javier jeff jen jenna jennifer jenny jeremy jess jessica jim
joanna joao joe johan john jon jonas jonathan jorge jose joseph josh joshua juan julian julie julien
justin karen karim karl kate katie keith kelly ken kenji kevin kim klaus kofi kwame kyle lars laura
lauren layla leah leila lena leo liam lin linda lisa luca lucas lucia lucy luis lukas luke maja
manuel marc marco marcus marek margaret maria marie mario marta martin mary mateo matt matteo
matthew maya meera megan mehmet mei melanie melissa mia michael michelle miguel mike ming mohamed
mohammed monica nadia naomi natalia natalie nathan neha neil nick nicolas nicole nikhil nina noah
noor nora olga oliver olivia omar oscar pablo patricia patrick paul paula pavel pedro peter phil
pierre piotr pooja priya rachel rafael rahul raj rajesh ravi rebecca ricardo richard rita robert
roberto rohan rosa ruth ryan sam samantha samir samuel sandra sanjay sara sarah scott sean sebastian
sergei simon sofia sophia sophie stefan stephanie stephen steve steven sunil susan sven takeshi
tanya tara tariq ted theo thomas tim tina tobias todd tom tomas tony tyler valentina vanessa vera
victor vikram vincent wei wendy william xavier yan yara yasmin yuki yusuf zach zainab zara zoe
"""

GIVEN = frozenset(_GIVEN.split())
NOT_NAMES = frozenset(_NOT_NAMES.split())
_ACTS = re.compile(
    r"""\ (?:said|asked|told|suggested|mentioned|proposed|agreed|disagreed|insisted|insists|prefers
    |preferred|thinks|believes|likes|dislikes|hates|wants|wanted|volunteered|approved|confirmed
    |reviewed|joined|owns|maintains|leads|promised|noticed|objected|pointed\ out|signed\ off
    |works\ (?:on|at)|will\ (?:review|take|own|follow|look|send|handle|write)
    |is\ (?:on\ (?:call|leave|vacation|holiday)|out|away|our)
    |is\ the\ (?:new\ )?(?:owner|lead|contact|maintainer)
    |from\ (?:the\ \w+\ team|legal|finance|sales))\b""",
    re.X,
)
_IS_ADDRESSED = re.compile(
    r"""\b(?:ask|asked|tell|told|ping|pinged|remind|cc|thanks(?:\ to)?|(?:assigned|reports)\ to
    |(?:talk|spoke|speak)\ (?:to|with)|(?:met|meeting|call|paired|pairing|discussed|agreed)\ with
    |(?:reviewed|approved|reported|requested|suggested|owned|led)\ by|(?:dr|mr|mrs|ms|prof)\.?
    |colleague|manager|friend|wife|husband|sister|brother|name\ is
    |(?:owner|author|reviewer):)\ $""",
    re.I | re.X,
)


class Mention(NamedTuple):
    type: EntityType
    name: str
    key: str
    role: Role | None


class _Found(NamedTuple):
    type: EntityType
    name: str
    words: int = 1


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = list(_WORD.finditer(text))
        self._full_names: dict[str, str] = {}

    def entities(self) -> Iterator[tuple[EntityType, str, int, int]]:
        following = 0
        for at, match in enumerate(self._matches):
            if at >= following:
                for found in self._at(at, match[0]):
                    following = at + found.words
                    yield found.type, found.name, match.start(), self._matches[following - 1].end()

    def _at(self, at: int, word: str) -> list[_Found]:
        found = self._technology(at, word) or self._component(at, word)
        if found or (word.isalpha() and word.islower() and not self._is_code(at)):
            return [found] if found else []
        path, _, symbol = word.partition("::")
        if names.is_file(path):
            file = _Found("file", names.file_name(path))
            return [file, _Found("symbol", names.symbol_name(symbol))] if symbol else [file]
        if found := self._symbol(at, word) or self._person(at, word):
            return [found]
        # "Python/Django", and "Redis-backed".
        parts = word.split("/") if "/" in word else word.split("-")[:1]
        named = [names.named(part, opens_sentence=True) for part in parts if not part.islower()]
        return [_Found("technology", name) for name in named if name]

    def _technology(self, at: int, word: str) -> _Found | None:
        if word.lower() in names.first_words():
            for count in (3, 2):
                written = [word, *(self._next(at + n) for n in range(count - 1))]
                if name := names.named(" ".join(written)):
                    return _Found("technology", name, count)
        name = names.named(word)
        if name and not names.named(word, opens_sentence=not self._previous(at)):
            return None
        return _Found("technology", name) if name else None

    def _component(self, at: int, word: str) -> _Found | None:
        if "-" in word and "/" not in word and _is_slug(word):
            return _Found("component", word)
        if (head := self._next(at)).lower() not in HEADS or names.is_compound(word):
            return None
        before, after = self._previous(at).lower(), self._next(at + 1).lower()
        if not _is_phrase(before, word.lower(), head.lower(), after):
            return None
        return _Found(
            "component", " ".join(w if w.isupper() else w.lower() for w in (word, head)), 2
        )

    def _symbol(self, at: int, word: str) -> _Found | None:
        if not names.is_identifier(word) or len(word) < 3 or word.lower() in _KEYWORDS:
            return None
        is_name = word.startswith(("Mc", "Mac")) or word in _BRANDS
        is_method = word[0].isupper() and word[1].islower() and ("::" in word or "#" in word)
        if self._is_code(at) or is_method or (names.is_compound(word) and not is_name):
            return _Found("symbol", names.symbol_name(word))
        return None

    def _person(self, at: int, word: str) -> _Found | None:
        match = self._matches[at]
        if _HANDLE.fullmatch(word):
            is_code = self._is_code(at) or self._text.startswith("(", match.end())
            is_host = self._text[match.start() - 1 : match.start()].isalnum()  # as in user@host
            # Decorators, annotations and CSS rules look just the same.
            is_person = _is_given(re.split("[_0-9-]", word[1:])[0]) or _is_treated_as_person(
                self._text, *match.span()
            )
            return _Found("person", word[1:]) if is_person and not (is_code or is_host) else None
        if word in self._full_names:
            return _Found("person", self._full_names[word])
        if not _could_be_name(word):
            return None
        surname = self._next(at)
        has_surname = _could_be_name(surname) and not names.named(surname)
        stop = self._matches[at + has_surname].end()
        if not _is_given(word):
            is_opener = has_surname and not self._previous(at) and _is_given(surname)
            if is_opener or not _is_treated_as_person(self._text, match.start(), stop):
                return None
        self._full_names[word] = f"{word} {surname}" if has_surname else word
        return _Found("person", self._full_names[word], 1 + has_surname)

    def _is_code(self, at: int) -> bool:
        """Called, or alone between backticks."""
        start, stop = self._matches[at].span()
        is_quoted = self._text[start - 1 : start] == "`" and self._text.startswith(("`", "("), stop)
        return is_quoted or self._text.startswith("()", stop)

    def _next(self, at: int) -> str:
        """The word after this one, if only a space parts them."""
        if at + 1 >= len(self._matches):
            return ""
        following = self._matches[at + 1]
        return (
            following[0] if self._text[self._matches[at].end() : following.start()] == " " else ""
        )

    def _previous(self, at: int) -> str:
        """Empty at the start of a sentence."""
        if not at:
            return ""
        before = self._matches[at - 1]
        gap = self._text[before.end() : self._matches[at].start()]
        return "" if any(mark in gap for mark in ".!?:\n") else before[0]


def mentions_in(fields: Fields) -> list[Mention]:
    """Finds the entities that a memory names."""
    if fields.private_to:  # entities belong to the whole project
        return []
    is_bulk = fields.kind in BULK_KINDS
    text = "\n".join(filter(None, (fields.title, text_of(fields.content))))
    text = _UNREAD.sub(";", _opening(text, BULK_READ_CHARACTERS if is_bulk else READ_CHARACTERS))
    overall = None if is_bulk else of_text(text)
    found: dict[str, Mention] = {}
    for type, name, start, stop in [*_stated(fields), *_Reader(text).entities()]:
        if len(name) <= LONGEST_NAME:
            role = of_mention(text, start, stop) if stop and not is_bulk else None
            role = _of_person(text, start, stop) if type == "person" else role or overall
            key = names.key_of(name)
            if key not in found or found[key].role == overall:
                found[key] = Mention(type, name, key, role)
    return list(found.values())[: BULK_MOST_ENTITIES if is_bulk else MOST_ENTITIES]


def _opening(text: str, length: int) -> str:
    """Without the half of a word, which might pass for another."""
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0]


def _stated(fields: Fields) -> Iterator[tuple[EntityType, str, int, int]]:
    for file in fields.files:
        path, _, symbol = file.partition("::")
        if path:
            yield "file", names.file_name(path), 0, 0
        if symbol:
            yield "symbol", names.symbol_name(symbol), 0, 0
    if speaker := fields.named_speaker:
        yield "person", speaker, 0, 0


def _is_phrase(before: str, word: str, head: str, after: str) -> bool:
    """All in lower case. `before` is empty at the start of a sentence."""
    if head not in HEADS or word in _NOT or word in HEADS - {"api"} or after in _CONTINUATIONS:
        return False
    if not word.replace("-", "").isalpha() or word.endswith(("ly", "est", "able")):
        return word in ("ingest", "request") and before in _DEFINITE
    if word.endswith("ed") and word != "feed":
        return False
    is_opened = before in _BEFORE - {"a", "an", "to", "and"} or not before
    return before in _DEFINITE or (is_opened and head in _UNAMBIGUOUS_HEADS)


def _is_slug(word: str) -> bool:
    first, *rest = word.split("-")
    is_named = first not in _NOT and first not in _PREFIXES
    return bool(rest) and word.islower() and rest[-1] in _SLUG_ENDS and is_named


def _could_be_name(word: str) -> bool:
    is_shaped = len(word) > 1 and word[0].isupper() and word[-1].islower()
    is_one_hump = word[1:].islower() or word.startswith(("Mc", "O'")) or word.istitle()
    letters = word.replace("-", "").replace("'", "")
    return is_shaped and is_one_hump and letters.isalpha() and word.lower() not in NOT_NAMES


def _is_given(word: str) -> bool:
    return fold(word) in GIVEN


def _is_treated_as_person(text: str, start: int, stop: int) -> bool:
    return bool(_ACTS.match(text, stop) or _IS_ADDRESSED.search(text, max(start - 16, 0), start))
