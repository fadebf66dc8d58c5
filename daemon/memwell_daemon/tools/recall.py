"""`recall`: what an agent should know before it starts."""

from typing import Annotated

import msgspec

from memwell_daemon.core import budget
from memwell_daemon.core.arguments import about
from memwell_daemon.core.times import now_ms
from memwell_daemon.search import finding
from memwell_daemon.search.when import When
from memwell_daemon.store import filters, revisions
from memwell_daemon.store.database import Db
from memwell_daemon.store.filters import Filter
from memwell_daemon.tools import hits
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.filtering import ProjectNames
from memwell_daemon.tools.operation import Operation

PER_SECTION = 20
PREVIEW_TOKENS = 80


class Recall(msgspec.Struct, kw_only=True):
    project: ProjectNames | None = None
    task: Annotated[str, about("What you are about to do", max_length=4000)] | None = None
    budget: Annotated[int, about("Tokens. Default 1500", ge=1, le=100_000)] = 1500


class Recalled(msgspec.Struct):
    project: str
    session: str | None
    text: str


async def recall(call: Call, asked: Recall) -> Recalled:
    def open_session(db: Db) -> str:
        call.scope(db, asked.project)
        call.services.roster.sweep(db)
        is_one = not {",", "*"} & set(asked.project or "")
        return call.open_session(db, asked.project if is_one else None)[0].id

    session = await call.write(open_session) if call.may_write else None

    def read(db: Db) -> Recalled:
        scope = call.scope(db, asked.project)
        wanted = Filter(projects=scope.projects, now=now_ms(), not_kinds=("turn", "credential"))
        room = asked.budget - budget.tokens(budget.fence("", scope.name))
        as_text, lines, shown = msgspec.structs.replace(call, as_json=False), [], set[int]()
        for heading, seqs in _sections(db, call, wanted, asked.task).items():
            listed = hits.hits_of(
                db, revisions.by_seq(db, [s for s in seqs if s not in shown]), wanted.now
            )
            if fitted := hits.fit(as_text, listed, scope.name, room - 5, PREVIEW_TOKENS):
                lines.append(
                    "\n".join([f"{heading}:", *(hits.line(h, scope.name) for h in fitted)])
                )
                room -= budget.tokens(lines[-1]) + 1
            shown.update(seqs)
        text = budget.fence("\n".join(lines), scope.name)
        return Recalled(
            scope.name, session, text if lines else f"Nothing to recall in {scope.name}."
        )

    return await call.read(read)


def _sections(db: Db, call: Call, wanted: Filter, task: str | None) -> dict[str, list[int]]:
    pinned = msgspec.structs.replace(wanted, pinned=True)
    preferences = msgspec.structs.replace(wanted, kinds=["preference"])
    sections = {
        "Pinned": filters.listed(db, pinned, "recent", PER_SECTION),
        "Preferences": filters.listed(db, preferences, "recent", PER_SECTION),
    }
    if task:
        space, postings = call.services.generations.serving, call.services.postings
        found = finding.find(db, When(task), wanted, PER_SECTION, space, postings)
        sections["For this task"] = [c.seq for c in found.ranked if c.seq in found.relevant]
    return sections | {"Recent": filters.listed(db, wanted, "recent", PER_SECTION)}


RECALL = Operation(
    name="recall",
    description="Call this first in every conversation: what is known about the project.",
    arguments=Recall,
    handler=recall,
    render=lambda recalled: recalled.text,
    access="read",
)
