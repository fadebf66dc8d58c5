"""The merges of duplicates into canonical memories."""

import msgspec

from memwell_daemon.store.database import Db, Value


class Merge(msgspec.Struct):
    id: str
    duplicate: str
    canonical: str
    was_active: bool
    recorded_at: int
    ended_at: int | None


def select(db: Db, where: str, *parameters: Value) -> list[Merge]:
    query = f"SELECT {', '.join(Merge.__struct_fields__)} FROM merges WHERE {where}"
    return [Merge(*row) for row in db.execute(query, parameters)]
