"""What a project is made of, and who is in it, for the brief."""

from collections.abc import Sequence

from memwell_daemon.index import entities
from memwell_daemon.store.database import Db
from memwell_daemon.text.entities.extraction import EntityType

_LINES: tuple[tuple[str, EntityType, int], ...] = (
    ("Stack", "technology", 8),
    ("Key components", "component", 5),
    ("People", "person", 5),
)


def lines(db: Db, projects: Sequence[int]) -> list[str]:
    found = []
    for heading, type, most in _LINES:
        named = entities.commonest(db, projects, type, 2 * most)
        names = [entity.name for entity in named if entities.is_in_use(db, entity)]
        if type == "person":  # "Priya" is "Priya Nair"
            names = [name for name in names if not any(n.startswith(f"{name} ") for n in names)]
        if names:
            found.append(f"{heading}: {', '.join(names[:most])}")
    return found
