"""What one store put in a project while another erased it. Nobody erased that, so it is kept.

The project's name is gone with its history. Each store works out the same heir, and moves it there.
"""

import msgspec

from memwell_daemon.backup import records
from memwell_daemon.backup.records import EVERY_STORE, Record
from memwell_daemon.core.records import MEMWELL, Notice, derived_id
from memwell_daemon.store.database import EACH, Db, each
from memwell_daemon.text.content import as_json

# Not sessions: an agent that only looked at the project has one.
ACTIONS = ("revise", "fact", "instruction")


def heir(erased: str) -> Record:
    """It is dated before all else, since an export must have a project before its memories."""
    id = derived_id("heir", erased)
    return Record(id, id, "project", "", MEMWELL, EVERY_STORE, 0, as_json({"name": _name(erased)}))


def stored_in(db: Db, project: str, actions: tuple[str, ...] = ACTIONS) -> list[Record]:
    where = f"action IN {EACH} AND data ->> 'project' = ?"
    return records.select(db, where, each(actions), project)


def moved(record: Record, project: str) -> Record:
    data = msgspec.json.decode(record.data or "") | {"project": project}
    return msgspec.structs.replace(record, data=as_json(data))


def notice(erased: str) -> Notice:
    message = (
        "One store erased a project while the other stored in it. What was stored meanwhile is "
        f"kept, in the project {_name(erased)}: rename, merge or erase it with `memctl project`."
    )
    return Notice("project_rescued", message)


def _name(erased: str) -> str:
    return f"rescued-{erased[:5]}"
