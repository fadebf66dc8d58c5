"""What can happen to a hub or a replica, and what a member can send with plain SQL."""

import json
import shutil
from contextlib import closing
from itertools import count

from memwell_daemon.core.records import new_id
from memwell_daemon.ledger import rebuild
from memwell_daemon.projects import remotes
from memwell_daemon.text.times import iso, now_ms

TABLES = ("spaces", "records")
PUSH = """SELECT * FROM memwell.push(
    %s, 0, NULL, %s::text[], %s::text[], %s::text[], %s::text[], %s::bytea[])"""

_numbers = count()


def back_up(team):
    """Copies the hub's rows, and gives the function that puts them back."""
    copy = f"public.copy{next(_numbers)}"
    team.sql("".join(f"CREATE TABLE {copy}{t} AS TABLE memwell.{t};" for t in TABLES))
    put_back = "DELETE FROM memwell.{0}; INSERT INTO memwell.{0} TABLE {1}{0};"
    return lambda: team.sql("".join(put_back.format(table, copy) for table in TABLES))


def copy_of(team, machine):
    """Starts another machine on a copy of this one's home."""
    folder = team.folder / f"copy{next(_numbers)}"
    folder.mkdir(mode=0o700)
    shutil.copy(machine.home.folder / "hub.conninfo", folder)
    with machine.services.database.reading() as db:
        (folder / "memory.db").write_bytes(db.serialize("main"))
    (copy := team._closing.enter_context(closing(type(machine)(folder)))).write(rebuild.start)
    return copy


def space_of(machine, name="shop"):
    [(id,)] = machine.query("SELECT id FROM spaces WHERE name = ?", name)
    return id


def forge(team, role, space, action, data=None, subject=None, body=None, **line):
    """Pushes a record as a member would by hand. Returns its subject."""
    id = line.setdefault("id", new_id())
    subject, act = subject or id, line.pop("act", "erase" if action == "erase" else "change")
    usual = {"at": iso(now_ms() + 1000), "author": "psql", "store": "psql", "project": space}
    line = usual | {"subject": subject, "action": action, "data": data} | line
    body = json.dumps(line).encode() if body is None else body
    team.sql(PUSH, space, [subject], [id], ["psql"], [act], [body], role=role)
    return subject


def backlog(machine):
    state = machine.sync("status")["state"]
    return state["pending"], state["set_aside"], state["waiting"]


def know_remote(db):
    id = db.execute("SELECT id FROM projects WHERE name = 'shop'").get
    remotes.learn(db, {id: ["example.com/acme/shop"]})
