"""Reads an agent's reply for a checkpoint: what it reports, leaves to do, and asks."""

import re
from itertools import takewhile

import msgspec

from memwell_daemon.importers.transcripts.wording import (
    PLEASANTRY,
    cut,
    is_filler,
    lines,
    pattern,
    sentences,
    topics,
)

LENGTH = 300
ITEM_LENGTH = 160
OPTION_LENGTH = 70
FULL_OUTCOME = 80  # characters, after which an outcome takes no further sentence

_LIST_MARK = re.compile(r"(?:[-*+•✅]|\d{1,3}[.)])\s+(?:\[([ xX])\]\s*)?")
_HEADING_MARK = re.compile(r"^#+ +(?:\d+\. )?")
_OPENER = pattern(
    r"(?:(?:all )?(?:perfect|great|excellent|good|done|ok|okay|alright|awesome|got it|understood)"
    r"(?: (?:catch|point|question|call|idea|news))?|you're (?:absolutely |totally )?right|ah|sure"
    r"|much better|clean)"
    r"\s*(?:[!.,:]+|[—–-]\s|—)\s*"
)
_LEAD_IN = pattern(r"here(?:'s| is| are) .{0,60}:$")
_TODO_HEADING = pattern(
    r"\W*(?:next(?: steps?| up)?|remaining(?: work| steps| tasks)?|(?:still |left )?to[ -]?dos?|"
    r"pending|follow[ -]?ups?|what's (?:left|next)|not (?:yet )?done(?: yet)?)(?:\s*:\s*|$)"
)
_SUGGESTED_CHECKS = pattern(r"test plan\b")  # a pull request's boxes are for its reviewer
_DID = pattern(
    r"(?:(?:i|we)(?:'ve| have)? (?:also |now |just )?)?(?:added|built|changed|completed|created|"
    r"deleted|finished|fixed|implemented|migrated|moved|refactored|removed|renamed|replaced|"
    r"rewrote|updated|upgraded|wired|wrote|written|committed|pushed|merged|rebased|resolved)\b"
    r"|done\b|.{3,120}\b(?:is|are) (?:now )?(?:done|fixed|complete|finished|implemented)\b"
)
_STILL_TO_DO = pattern(
    r"\b(?:i|we|you)(?:'ll)? still (?:need|have) to\b|^still (?:to do|missing|failing)\b"
    r"|\b(?:tests?|build|ci) (?:is |are )?still fail|\bremains? to be\b|\bnext step is\b"
    r"|\b(?:i|we) (?:haven't|have not)\b.{0,80}\byet\b|^next,? (?:i|we)\b"
)
_INTENT = pattern(
    rf"{PLEASANTRY}(?:(?:now|next|first|then),? )?"
    r"(?:i'll|i will|i'm going to|i need to|let me(?! know)|let's)\s"
)
_ALL_DONE = pattern(
    r"\b(?:all(?: \w+){0,6}|everything|implementation) (?:(?:is|are) )?(?:now )?"
    r"(?:done|complete|completed|finished)\b|nothing left"
)
_OFFERS_A_LIST = pattern(r"\b(?:would you like|want me to|do you want|shall i|should i)\b.{0,40}:$")
_OPTION = pattern(r"option (?:\d|[a-e])\b")
_SMALL_TALK = pattern(r"anything else|what (?:would you like|shall we|next)|how can i help")


class Report(msgspec.Struct):
    summary: str = ""
    outcome: str = ""  # its first words that say something
    claims_work: bool = False
    claims_all: bool = False
    ticked: list[str] = []
    to_do: list[str] = []
    question: str = ""  # that it ends with
    intent: str = ""  # what it ends by announcing
    is_interim: bool = False  # the agent was going to go on


def read(reply: str) -> Report:
    report, said, prose = Report(), list[str](), list[str]()
    heading, lists_to_do, all_lines = "", False, lines(reply)
    for line in all_lines:
        if mark := _LIST_MARK.match(line):
            item = line[mark.end() :]
            if mark[1] and not _SUGGESTED_CHECKS.match(heading):
                (report.to_do if mark[1] == " " else report.ticked).append(item)
            elif not mark[1]:
                (report.to_do if lists_to_do else said).append(item)
            continue
        heading = _HEADING_MARK.sub("", line)
        for sentence in sentences(heading):
            prose.append(sentence := _without_opener(sentence))
            label = _TODO_HEADING.match(sentence)
            is_left = bool(label or _STILL_TO_DO.search(sentence)) and not sentence.endswith("?")
            item = sentence[label.end() :] if label else sentence
            lists_to_do = is_left and (not item or item.endswith(":"))
            if is_left and not lists_to_do:
                report.to_do.append(item)
            elif not is_left and _tells(sentence, is_heading=line != heading):
                said.append(sentence)
    report.claims_work = bool(_DID.match(reply)) or any(map(_DID.match, said[:3]))
    report.claims_all = any(map(_ALL_DONE.search, [*all_lines[:1], *prose]))
    report.summary = _run_on(said, LENGTH, LENGTH)
    first = next((n for n, sentence in enumerate(said) if len(topics(sentence)) >= 2), len(said))
    report.outcome = _run_on(said[first:], FULL_OUTCOME, ITEM_LENGTH)
    report.to_do, report.ticked = items(report.to_do), items(report.ticked)
    _read_ending(report, prose, all_lines, reply.rstrip().endswith(":"))
    return report


def _read_ending(report: Report, prose: list[str], all_lines: list[str], leads_on: bool) -> None:
    ending = prose[-3:]
    listed = list(takewhile(_LIST_MARK.match, reversed(all_lines)))[::-1]
    asked = [s for s in ending if s.endswith(("?", "？")) and not _SMALL_TALK.search(s)]
    if listed and ending and _OFFERS_A_LIST.search(ending[-1]):
        report.question = cut(" ".join([ending[-1], *listed]), LENGTH)
    elif asked:
        options = [cut(s, OPTION_LENGTH) for s in prose if _OPTION.match(s) and s not in ending]
        report.question = cut(" ".join([*ending[ending.index(asked[0]) :], *options]), LENGTH)
    elif ending and not listed and not report.to_do:
        is_step = ending[-1].startswith("Now ") and len(ending[-1].split()) <= 6
        report.is_interim = leads_on or is_step or bool(_INTENT.match(ending[-1]))
        if report.is_interim and topics(ending[-1]):
            report.intent = cut(ending[-1].rstrip(":"), LENGTH)


def items(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(cut(text, ITEM_LENGTH) for text in texts if text))


def _without_opener(sentence: str) -> str:
    while opener := _OPENER.match(sentence):
        sentence = sentence[opener.end() :]
    return sentence.removeprefix("Summary: ")


def _tells(sentence: str, is_heading: bool) -> bool:
    """Tells whether a sentence reports something, and does not only ask, announce or introduce."""
    if is_heading or sentence.endswith(":"):
        is_empty = len(topics(sentence)) <= is_heading and (is_heading or not _DID.match(sentence))
        if is_empty or _LEAD_IN.match(sentence):
            return False
    return not (is_filler(sentence) or sentence.endswith("?") or _INTENT.match(sentence))


def _run_on(said: list[str], enough: int, most: int) -> str:
    text = ""
    for sentence in said:
        if len(text) >= enough:
            break
        text += sentence + (" " if sentence.endswith((".", ":", "!", "?", "。")) else "; ")
    return cut(text.rstrip(" ;:"), most)
