"""`check`: what `memctl doctor` asks a running daemon."""

import anyio
import apsw
import msgspec

from memwell_daemon.backup import health
from memwell_daemon.backup.health import Finding
from memwell_daemon.index import vectors
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation
from memwell_daemon.tools.services import Services


class Check(msgspec.Struct, kw_only=True):
    mend: bool = False


class Checked(msgspec.Struct):
    findings: list[Finding]


async def check(call: Call, asked: Check) -> Checked:
    services = call.services
    if asked.mend:
        await call.write(health.mend)
        for worker in services.workers:  # or the damage is warned of until each has tried again
            worker.forget_failure(apsw.CorruptError)
    return Checked(await anyio.to_thread.run_sync(_examine, services))


def _examine(services: Services) -> list[Finding]:
    found = health.examine(services.home, services.settings)
    if any(each.check == "database" and each.level == "problem" for each in found):
        return found
    for space in services.searcher.generations.spaces:
        with services.database.reading() as db:
            stored = vectors.keys(db, space.generation)
            services.database.await_followers()
            lacking = set(stored).difference(space.index.keys())
        with services.database.reading() as db:  # some may have been erased meanwhile
            if lacking := lacking and lacking.intersection(vectors.keys(db, space.generation)):
                message = f"The index in memory lacks {len(lacking):,} of them."
                found.append(Finding("vectors", "problem", message, "Run `memctl restart`."))
    return found


def render(checked: Checked) -> str:
    return "\n".join(f"{f.level} {f.check}: {f.message} {f.fix}".strip() for f in checked.findings)


CHECK = Operation(
    name="check",
    description="Check the database, its indexes, the models and the backups.",
    arguments=Check,
    handler=check,
    render=render,
    access="owner",
    tool_set="local",
)
