"""Credentials that the user has chosen to keep.

The memory itself is redacted like any other. Its real content lies in a local table that nothing
reads but `get`, so no index, model, brief or export ever sees it.
"""

from typing import Any

import msgspec

from memwell_daemon.core.records import Notice
from memwell_daemon.memories import fields
from memwell_daemon.memories.arguments import FieldArguments
from memwell_daemon.memories.writes import Outcome
from memwell_daemon.store.database import Db
from memwell_daemon.text.content import as_json
from memwell_daemon.text.redaction import without_private


def follow(db: Db, stated: FieldArguments, outcome: Outcome, may_keep: bool) -> None:
    """Keeps the value that a write stated, or drops the one that it has replaced."""
    memory = outcome.revision.memory
    if stated.content is None:
        return
    if not stated.is_credential:
        if outcome.status != "created":
            drop(db, memory)
        return
    if may_keep:
        content = as_json(without_private(fields.content_of(stated)))
        query = "SELECT content FROM credentials WHERE memory = ?"
        if outcome.status == "duplicate" and db.execute(query, (memory,)).get != content:
            outcome.status = "revised"  # two values redact alike
        db.execute("INSERT OR REPLACE INTO credentials VALUES (?, ?)", (memory, content))
        outcome.notices = [notice for notice in outcome.notices if notice.code != "redacted"]
        message = "Its value is kept, unencrypted, and only `get` returns it."
        outcome.notices.append(Notice("credential_kept", message, [memory]))
    else:
        drop(db, memory)
        message = (
            "A credential's value is kept only if the user sets secrets.keep_credentials. "
            "Store where to find it instead, as a fact."
        )
        outcome.notices.append(Notice("credential_not_kept", message, [memory]))


def value_of(db: Db, memory: str) -> Any:
    content = db.execute("SELECT content FROM credentials WHERE memory = ?", (memory,)).get
    return None if content is None else msgspec.json.decode(content)


def drop(db: Db, memory: str) -> None:
    db.execute("DELETE FROM credentials WHERE memory = ?", (memory,))
