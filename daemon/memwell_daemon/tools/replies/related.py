"""What comes along with a search's results: linked memories, and facts about what it names."""

from collections.abc import Sequence

import msgspec

from memwell_daemon.core.records import Revision
from memwell_daemon.graph import facts, inferred, walk
from memwell_daemon.graph.walk import Node, Reach, Step
from memwell_daemon.store import revisions
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text import budget
from memwell_daemon.text.entities.extraction import BULK_KINDS
from memwell_daemon.text.terms import terms
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.replies import fact_lines, hits
from memwell_daemon.tools.replies.fact_lines import FactShown
from memwell_daemon.tools.replies.hits import Hit
from memwell_daemon.tools.views import graph, start

LEADING_RESULTS = 3  # that may bring context
MOST_RELATED, MOST_FACTS = 3, 5
MOST_BUGS = 2
MOST_CONSIDERED = 50
QUERY_WORDS, LONGEST_NAME_WORDS = 24, 3

_NO_CONTEXT = ("distinct", "supersedes", "derived_from", "condenses", "captured_from")
_REASONS = ("decision", "architecture")


class Related(msgspec.Struct):
    id: str
    to: str  # the result that brought it
    path: list[Step]
    memory: Hit


class Context(msgspec.Struct):
    related: list[Related] = []
    facts: list[FactShown] = []


def gather(db: Db, call: Call, query: str, likely: Sequence[Revision], wanted: Filter) -> Context:
    """`likely` are the results as they stand before reranking."""
    return Context(_related(db, call, likely, wanted), _facts(db, call, query, wanted))


def fit(call: Call, context: Context, results: Sequence[Hit], project: str, tokens: int) -> Context:
    """Within what the results have left of the budget."""
    shown, kept = {hit.id for hit in results}, Context()
    tokens -= budget.tokens("Facts:\nRelated:\n" + ("" if results else budget.fence("", project)))
    for fact in context.facts:
        if (cost := call.cost(fact, lambda f: fact_lines.line(f, project))) <= tokens:
            tokens -= cost
            kept.facts.append(fact)
    for item in context.related:
        is_wanted = item.to in shown and item.id not in shown
        if is_wanted and (cost := call.cost(item, lambda i: _line(i, project))) <= tokens:
            tokens -= cost
            kept.related.append(item)
    return kept


def lines(related: Sequence[Related], known: Sequence[FactShown], project: str) -> list[str]:
    found = ["Facts:", *(fact_lines.line(fact, project) for fact in known)] if known else []
    return found + (["Related:", *(_line(item, project) for item in related)] if related else [])


def _line(item: Related, project: str) -> str:
    step = item.path[-1]
    parent = step.source if step.target == item.id else step.target
    return f"{parent} {graph.arrow(step, item.id)} {hits.line(item.memory, project)}"


def _related(db: Db, call: Call, likely: Sequence[Revision], wanted: Filter) -> list[Related]:
    notes = [r for r in likely[:LEADING_RESULTS] if r.fields.kind not in BULK_KINDS]
    if not notes:
        return []
    reach = Reach(
        readable=start.readable(db, call, *wanted.projects),
        projects=wanted.projects,
        now=wanted.now,
        valid_at=wanted.valid_at,
        known_at=wanted.known_at,
    )
    near = list(walk.neighbours(db, [Node(note.memory) for note in notes], reach))
    # The decision behind a fix may be known only to the bug.
    if bugs := [node for node in near if node.path[0].relation == "resolves"]:
        near += walk.neighbours(db, bugs[:MOST_BUGS], reach)
    results = {revision.memory for revision in likely}
    near = [n for n in near if n.name not in results and n.path[-1].relation not in _NO_CONTEXT]
    del near[MOST_CONSIDERED:]
    if not near:
        return []
    query = f"""SELECT json_group_object(memory, kind) FROM revisions
        WHERE seq IN {EACH} AND state = 'active'"""
    answer = db.execute(query, (each(node.revision or 0 for node in near),)).get
    kinds = msgspec.json.decode(answer, type=dict[str, str])
    near = [node for node in near if node.name in kinds and _is_telling(node, kinds[node.name])]
    near.sort(key=lambda node: (kinds[node.name] not in _REASONS, len(node.path)))
    near = [n for at, n in enumerate(near) if all(n.name != m.name for m in near[:at])]
    del near[MOST_RELATED:]
    found = revisions.by_seq(db, [node.revision or 0 for node in near])
    return [
        Related(node.name, _origin(node), list(node.path), hit)
        for node, hit in zip(near, start.previews(db, call, found, wanted.moment), strict=True)
    ]


def _is_telling(node: Node, kind: str) -> bool:
    step = node.path[-1]
    is_typed = not step.inferred_from or step.relation != inferred.RELATED
    return kind in _REASONS or (is_typed and len(node.path) == 1 and kind != "credential")


def _origin(node: Node) -> str:
    at = node.name
    for step in reversed(node.path):
        at = step.source if step.target == at else step.target
    return at


def _facts(db: Db, call: Call, query: str, wanted: Filter) -> list[FactShown]:
    """Those that hold, and name what the query names. The closest to its words come first."""
    if not facts.exist(db, wanted.projects):
        return []
    words = [word.strip("?!,;:.\"'`").removesuffix("'s") for word in query.split()[:QUERY_WORDS]]
    keys = {
        facts.key_for(" ".join(words[at : at + length]))
        for at in range(len(words))
        for length in range(1, LONGEST_NAME_WORDS + 1)
    }
    keys.update(facts.keys_of_full_names(db, wanted.projects, [w for w in words if w.istitle()]))
    known = "1" if wanted.known_at is None else f"recorded_at <= {wanted.known_at:d}"
    moment = wanted.moment if wanted.valid_at is None else wanted.valid_at
    named = facts.Wanted(wanted.projects, moment, [key for key in keys if len(key) > 2])
    found, asked = facts.find(db, named, MOST_CONSIDERED, where=known), set(terms(query)[0])

    def closeness(fact: facts.Fact) -> tuple[int, int]:
        said = terms(f"{fact.subject} {fact.predicate} {fact.object}")[0]
        return len(asked.intersection(said)), fact.recorded_at

    return fact_lines.shown(db, call, sorted(found, key=closeness, reverse=True)[:MOST_FACTS])
