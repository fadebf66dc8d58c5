"""Finds the notes and the user's rulings that are surely about one file."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Set
from itertools import islice
from typing import NamedTuple

import msgspec

from memwell_daemon.core.records import EXCHANGE, Fields, Revision
from memwell_daemon.index import named_files
from memwell_daemon.sessions import brief
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import exchanges, references, terms
from memwell_daemon.text.distil import lasting, reactions
from memwell_daemon.text.distil.statements import topic
from memwell_daemon.text.distil.worth import rule_in

MOST_READ = 200  # the latest memories that name the file
MOST_NOTES, MOST_RULINGS = 4, 2
MANY_FILES = 4  # a note whose text names more is a list, and about none of them
FEW_FILES = 2  # an exchange that edited no more than these is about them
FEW_EXCHANGES = 3  # a file with more has many subjects, and the task must choose among them
SHARED_WORDS = 2  # with the task; one counts for less if many of the file's exchanges have it
CHANCE_OF_A_WORD = 0.01  # a long task shares more words with anything
LEAST_WORDS = 4

_NOT_ABOUT_FILES = [kind for kind in brief.NEVER_OFFERED if kind != EXCHANGE]
# Signs of `lasting`.
_REASONS = ("names a cause", "gives a reason", "contrasts", "tells what it prevents", "sums up")
_ORDERS = ("obliges", "opens with no", "picks or drops")
_NOT_SETTLED = ("asks", "offers", "leads in", "lists a change")
# "can we add a test", "`a.go` - Added a flag", "all tests pass", "I meant the other one"
_PASSING = re.compile(
    r"\b(?:can|could) (?:you|we)\b|^\S+ [-—] \w+ed\b|\btests? (?:pass|fail)|\bwondering\b"
    r"|\bI (?:\w+ )?meant\b|\b(?:merge conflict|rebase|PR|plan|reviewer|skill|how about|tell me)\b"
    r"|\bnow\b|^fix: |\bwe can\b|\bprobably\b|\bcompil|\.\w+:\d|\blet's see\b",
    re.I,
)
_LEANS_BACK = re.compile(r"\W*(?:this|that|it|they|but|so|and|all|for example|if we)\b", re.I)
_COMMON_NAME = re.compile(r"(?:index|main|mod|lib|app|readme|utils?|types|page|route|__init__)\.")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_ROUTE_BRACKET = re.compile(r"(?<![.*])\[")  # as in app/[slug], and not in *.[ch]
_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|spec)[/_.]")


class Ruling(NamedTuple):
    revision: Revision
    asked: str
    text: str
    is_users: bool
    weight: float


def about(
    db: Db, wanted: Filter, path: str, task: Set[int], is_new: Callable[[Revision], bool]
) -> tuple[list[Revision], list[Ruling]]:
    """Gives a file's notes and rulings, the weightiest first. `task` is from `subject`."""
    named = named_files.naming(db, path)
    patterns = {seq: glob for seq, glob in named_files.globs(db) if _matches(glob, path)}
    wanted = msgspec.structs.replace(wanted, not_kinds=_NOT_ABOUT_FILES)
    seqs = filters.passing(db, wanted, sorted({*named, *patterns}, reverse=True))
    found = revisions.by_seq(db, seqs[:MOST_READ])
    has_namesakes = _COMMON_NAME.match(posixpath.basename(path).lower()) or named_files.namesakes(
        db, wanted.projects, path
    )
    closeness = {
        r.seq: _closeness(r, path, named.get(r.seq, []), bool(has_namesakes))
        or int(r.seq in patterns)
        for r in found
    }
    found = [r for r in found if closeness[r.seq]]
    notes = [r for r in found if r.fields.kind != EXCHANGE and is_new(r)]
    notes.sort(
        key=lambda r: (r.fields.pinned, closeness[r.seq], r.fields.importance, r.observed_at),
        reverse=True,
    )
    past = [r for r in found if r.fields.kind == EXCHANGE]
    rulings = [ruling for ruling in _rulings(past, path, task) if is_new(ruling.revision)]
    rulings.sort(key=lambda ruling: (ruling.weight, ruling.revision.observed_at), reverse=True)
    return notes[:MOST_NOTES], list(islice(_distinct(rulings), MOST_RULINGS))


def subject(text: str) -> set[int]:
    """Gives the hashes of a text's telling words, so that a prompt need not be kept."""
    words = topic(re.sub(r"[_/.`-]", " ", terms.split_humps(text[:2000])))
    return {hash(terms.stem(word, "english")) for word in words}


def _closeness(revision: Revision, path: str, spellings: list[str], has_namesakes: bool) -> int:
    """Gives 3 if a memory's `files` has the file, 2 if its text does, 1 for its folder, or 0."""
    fields = revision.fields
    stated = {references.reference(file).path for file in fields.files}
    own = [
        name
        for name in spellings
        if path in (name, posixpath.join(fields.folder or "", name))
        or (path.endswith(f"/{name}") and ("/" in name or not has_namesakes))
    ]
    if stated.intersection(own):
        return 3
    if fields.kind == "milestone":  # that a file was changed once helps nobody who reads it now
        return 0
    if own and (fields.kind == EXCHANGE or len(references.files_in(fields)) <= MANY_FILES):
        return 2
    return int(any(path.startswith(f"{name}/") for name in stated))


def _rulings(past: list[Revision], path: str, task: Set[int]) -> Iterator[Ruling]:
    """A sentence is about the file if it names it, or if its exchange edited little else."""
    parsed = [(r, exchange) for r in past if (exchange := exchanges.parse(r.fields.content))]
    subjects = [subject(" ".join([e.asked, *e.rulings, *e.outcome])) for _, e in parsed]
    usual = Counter(word for words in subjects for word in words)
    name, task = posixpath.basename(path), task - subject(path)
    is_quiet = len(parsed) <= FEW_EXCHANGES and not _TEST.search(path)
    for revision, exchange in parsed:
        edited = [f for f in revision.fields.files if _TEST.search(path) or not _TEST.search(f)]
        is_edited = len(edited) <= FEW_FILES and name in map(posixpath.basename, edited)
        for text in [*exchange.rulings, *exchange.outcome]:
            named = {
                posixpath.basename(found.path)
                for found in references.files_in(Fields(content=text))
            }
            is_users = text in exchange.rulings
            if not (name in named if named else is_edited) or not lasts(text, is_users):
                continue
            overlap = sum(1 / math.sqrt(usual[word] or 1) for word in subject(text) & task)
            is_on_task = overlap >= SHARED_WORDS + len(task) * CHANCE_OF_A_WORD
            is_rule = is_users and rule_in(text)
            if is_on_task or (is_quiet and (is_rule or (overlap and (is_users or named)))):
                weight = overlap + bool(named) + is_users
                yield Ruling(revision, exchange.asked, text, is_users, weight)


def _distinct(rulings: list[Ruling]) -> Iterator[Ruling]:
    """Leaves out those that mostly repeat the ones before them."""
    told: set[int] = set()
    for ruling in rulings:
        if 2 * len((words := subject(ruling.text)) & told) < len(words):
            told |= words
            yield ruling


def lasts(sentence: str, is_users: bool) -> bool:
    """Tells whether a sentence gives a reason or a rule, rather than a task or a change."""
    if _PASSING.search(sentence) or any(lasting.shows(sign, sentence) for sign in _NOT_SETTLED):
        return False
    if is_users and reactions.corrects(sentence):
        return True
    if _LEANS_BACK.match(sentence) or len(subject(sentence)) < LEAST_WORDS:
        return False
    signs = (*_REASONS, *_ORDERS) if is_users else _REASONS
    return any(lasting.shows(sign, sentence) for sign in signs)


def _matches(glob: str, path: str) -> bool:
    """Tells whether a glob covers a path. Its brackets may be a set of letters or a name's own."""
    if choice := _ALTERNATIVES.search(glob):
        if glob.count("{") > 3:  # each multiplies the work
            return False
        globs = (glob.replace(choice[0], part, 1) for part in choice[1].split(",")[:12])
        return any(_matches(each, path) for each in globs)
    literal = _ROUTE_BRACKET.sub(r"\\[", glob)
    return _covers(literal, path) or ("[[" not in glob and literal != glob and _covers(glob, path))


def _covers(glob: str, path: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([glob]).match_file(path)
    except (ValueError, re.error):
        return False
