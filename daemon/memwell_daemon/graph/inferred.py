"""Links between memories of one project that name the same rare entity.

They are read from the mentions when asked for. An entity that has become common links nothing, so
a memory has a bounded number of them, and there is nothing to keep up to date.
"""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from memwell_daemon.store.database import Db, each
from memwell_daemon.text.entities import extraction
from memwell_daemon.text.entities.extraction import Side

RARE = 12  # memories that may share a file, symbol or component
RARE_IF_BROAD = 6  # or a technology or a person, which say less
MOST_PER_MEMORY = 12
RELATED = "related"

IS_RARE_SQL = f"""e.memories BETWEEN 2
    AND iif(e.type IN ('technology', 'person'), {RARE_IF_BROAD}, {RARE})"""

_Row = tuple[str, str, str, int, Side, Side]
_decode = msgspec.json.Decoder(list[_Row]).decode


class Inferred(msgspec.Struct):
    source: str
    relation: str
    target: str
    confidence: float
    via: str  # the rarest entity that they share, or the one that gave the relation


def around(db: Db, memories: Sequence[str]) -> dict[str, list[Inferred]]:
    """Infers each memory's links, strongest first. A stated link, even ended, overrules them."""
    query = f"""SELECT json_group_array(json_array(a.memory, b.memory, e.name, e.memories,
            json_array(a.role, ra.kind, ra.observed_at),
            json_array(b.role, rb.kind, rb.observed_at)))
        FROM json_each(?) given
        CROSS JOIN mentions a INDEXED BY mentions_by_memory
            ON a.memory = given.value AND a.counts = 1
        CROSS JOIN entities e ON e.seq = a.entity AND {IS_RARE_SQL}
        CROSS JOIN revisions ra ON ra.seq = a.revision
        CROSS JOIN mentions b ON b.entity = a.entity AND b.is_note = 1
            AND b.counts AND b.memory != a.memory
        CROSS JOIN revisions rb ON rb.seq = b.revision
        WHERE NOT EXISTS (SELECT 1 FROM links WHERE source = a.memory AND target = b.memory)
          AND NOT EXISTS (SELECT 1 FROM links WHERE source = b.memory AND target = a.memory)"""
    shared: dict[tuple[str, str], list[_Row]] = defaultdict(list)
    for row in _decode(db.execute(query, (each(memories),)).get):
        shared[row[0], row[1]].append(row)
    found: dict[str, list[Inferred]] = defaultdict(list)
    for (memory, _), rows in shared.items():
        found[memory].append(_link(sorted(rows, key=lambda row: (row[3], row[2]))))
    for links in found.values():
        links.sort(key=lambda link: (link.relation == RELATED, -link.confidence))
        del links[MOST_PER_MEMORY:]
    return found


def _link(rows: Sequence[_Row]) -> Inferred:
    doubt = 1.0
    for row in rows:
        doubt *= 1 - 1 / row[3]
    confidence = round(min(1 - doubt, 0.9), 2)
    for one, other, name, _, its, others in rows:
        if relation := extraction.relation(its, others):
            return Inferred(one, relation, other, confidence, name)
        if relation := extraction.relation(others, its):
            return Inferred(other, relation, one, confidence, name)
    one, other, name, _, its, others = rows[0]
    is_later = (its.observed_at, one) > (others.observed_at, other)
    return Inferred(
        one if is_later else other, RELATED, other if is_later else one, confidence, name
    )
