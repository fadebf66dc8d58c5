"""Reading the log of records, from which every derived table follows. The ledger writes it."""

import msgspec

from memwell_daemon.store.database import Db, Value

COUNTER_BITS = 16
TEAMMATE = "@"  # with a name, the person of a record that another person made
EVERY_STORE = ""  # the store of a record that each store works out alike


class Record(msgspec.Struct, array_like=True):
    """One change to shared data. `store/format2/01-ledger.sql` describes its fields."""

    id: str
    subject: str
    action: str
    parents: str
    author: str
    store: str
    clock: int
    recorded_at: int
    project: str
    person: str
    data: str | None
    seq: int = 0  # 0 until it is in the log

    @property
    def is_teammates(self) -> bool:
        return self.person.startswith(TEAMMATE)

    @property
    def teammate(self) -> str | None:
        return self.person.removeprefix(TEAMMATE) if self.is_teammates else None

    @property
    def doer(self) -> str:
        """Names who made it: the agent or program, after the teammate if it is theirs."""
        return f"teammate {self.teammate} via {self.author}" if self.teammate else self.author

    @property
    def logical_ms(self) -> int:
        """Gives its date, unless a wall clock was wrong or went back before it was written."""
        return self.clock >> COUNTER_BITS


COLUMNS = ", ".join(Record.__struct_fields__[:-1])


def select(db: Db, where: str, *parameters: Value, table: str = "changes") -> list[Record]:
    query = f"SELECT {COLUMNS}, seq FROM {table} WHERE {where}"
    return [Record(*row) for row in db.execute(query, parameters)]


def history(db: Db, subject: str) -> list[Record]:
    """Lists a subject's records in the order that every store agrees on, parents first.

    Of records that several stores made with one id, the earliest stands for all.
    """
    earliest: dict[str, Record] = {}
    for record in select(db, "subject = ? ORDER BY clock, store, id", subject):
        earliest.setdefault(record.id, record)
    return list(earliest.values())


def first_sql(column: str, subject: str) -> str:
    """Gives the SQL for a column of a subject's first record. Both arguments are SQL."""
    return f"""(SELECT {column} FROM changes c WHERE c.subject = {subject}
        ORDER BY c.clock, c.store, c.id LIMIT 1)"""


def teammate_sql(subject: str) -> str:
    """Gives the SQL for the teammate who began a subject, which is NULL for this user."""
    return first_sql(f"iif(c.person GLOB '{TEAMMATE}*', substr(c.person, 2), NULL)", subject)


def teammate_of(db: Db, seq: int) -> str | None:
    """Names the teammate who made a record, unless this user did."""
    query = f"SELECT substr(person, 2) FROM changes WHERE seq = ? AND person GLOB '{TEAMMATE}*'"
    name: str | None = db.execute(query, (seq,)).get
    return name


def began_elsewhere(db: Db, subject: str) -> bool:
    """Tells whether a subject's first record was made in another store."""
    query = f"SELECT {first_sql('c.store', '?')} NOT IN (?, id) FROM store"
    return bool(db.execute(query, (subject, EVERY_STORE)).get)


def knows(db: Db, id: str) -> bool:
    """Tells whether a record, or the subject of one, has this id. An erased subject still does."""
    query = "SELECT 1 FROM changes WHERE id = ?1 OR subject = ?1 LIMIT 1"
    return db.execute(query, (id,)).get is not None


def is_erased(db: Db, subject: str) -> bool:
    query = "SELECT action FROM changes WHERE subject = ? LIMIT 1"  # a tombstone is the only record
    return bool(db.execute(query, (subject,)).get == "erase")


def last_edit(db: Db, subject: str) -> Record | None:
    """Finds the subject's record that arrived last, leaving out those that only tell of a use."""
    found = select(db, "subject = ? AND action != 'use' ORDER BY seq DESC LIMIT 1", subject)
    return found[0] if found else None


def latest_ms(db: Db) -> int:
    """Gives the latest date among the recent records, which is ahead if a clock was or is wrong."""
    query = """SELECT coalesce(max(recorded_at), 0)
        FROM (SELECT recorded_at FROM changes ORDER BY seq DESC LIMIT 100)"""
    return int(db.execute(query).get)


def last_seq(db: Db) -> int:
    seq: int = db.execute("SELECT coalesce(max(seq), 0) FROM changes").get
    return seq


def subjects_since(db: Db, seq: int) -> list[str]:
    """Lists what has been changed after the record `seq`. Using a memory does not change it."""
    query = "SELECT subject FROM changes WHERE seq > ? AND action != 'use'"
    return [subject for (subject,) in db.execute(query, (seq,))]
