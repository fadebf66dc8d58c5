"""What comes along with a search's results: linked memories, and facts about what it names."""

from collections.abc import Callable, Sequence

import msgspec

from memwell_daemon.core.records import Revision
from memwell_daemon.graph import facts, inferred, walk
from memwell_daemon.graph.walk import Node, Reach
from memwell_daemon.ledger.graph import key_for
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.store.filters import Filter
from memwell_daemon.text.entities.extraction import BULK_KINDS
from memwell_daemon.text.terms import terms

LEADING_RESULTS = 3  # that may bring context
MOST_RELATED, MOST_FACTS = 3, 5
MOST_BUGS = 2
MOST_CONSIDERED = 50
QUERY_WORDS, LONGEST_NAME_WORDS = 24, 3

_NO_CONTEXT = ("distinct", "supersedes", "derived_from", "condenses", "captured_from")
_REASONS = ("decision", "architecture")


def memories(
    db: Db, likely: Sequence[Revision], wanted: Filter, readable: Callable[[], Sequence[int]]
) -> list[Node]:
    """Finds what is linked to the first of the `likely` results, in the `readable` projects."""
    notes = [r for r in likely[:LEADING_RESULTS] if r.fields.kind not in BULK_KINDS]
    if not notes:
        return []
    reach = Reach(
        readable=readable(),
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
    sql = f"""SELECT json_group_object(memory, kind) FROM revisions
        WHERE seq IN {EACH} AND state = 'active'"""
    answer = db.execute(sql, (each(node.revision or 0 for node in near),)).get
    kinds = msgspec.json.decode(answer, type=dict[str, str])
    near = [node for node in near if node.name in kinds and _is_telling(node, kinds[node.name])]
    near.sort(key=lambda node: (kinds[node.name] not in _REASONS, len(node.path)))
    near = [n for at, n in enumerate(near) if all(n.name != m.name for m in near[:at])]
    return near[:MOST_RELATED]


def _is_telling(node: Node, kind: str) -> bool:
    step = node.path[-1]
    is_typed = not step.inferred_from or step.relation != inferred.RELATED
    return kind in _REASONS or (is_typed and len(node.path) == 1 and kind != "credential")


def origin(node: Node) -> str:
    """Gives the id of the result that a related memory was reached from."""
    at = node.name
    for step in reversed(node.path):
        at = step.source if step.target == at else step.target
    return at


def facts_about(db: Db, query: str, wanted: Filter) -> list[facts.Fact]:
    """Finds the facts that hold about what the query names, the closest to its words first."""
    if not facts.exist(db, wanted.projects):
        return []
    words = [word.strip("?!,;:.\"'`").removesuffix("'s") for word in query.split()[:QUERY_WORDS]]
    keys = {
        key_for(" ".join(words[at : at + length]))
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

    return sorted(found, key=closeness, reverse=True)[:MOST_FACTS]
