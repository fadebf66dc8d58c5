"""Tells a person's name from other capitalised words."""

import re

from memwell_daemon.text.terms import fold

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


def could_be_name(word: str) -> bool:
    is_shaped = len(word) > 1 and word[0].isupper() and word[-1].islower()
    is_one_hump = word[1:].islower() or word.startswith(("Mc", "O'")) or word.istitle()
    letters = word.replace("-", "").replace("'", "")
    return is_shaped and is_one_hump and letters.isalpha() and word.lower() not in NOT_NAMES


def is_given(word: str) -> bool:
    return fold(word) in GIVEN


def is_treated_as_person(text: str, start: int, stop: int) -> bool:
    return bool(_ACTS.match(text, stop) or _IS_ADDRESSED.search(text, max(start - 16, 0), start))
