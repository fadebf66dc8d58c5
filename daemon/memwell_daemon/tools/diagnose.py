"""`diagnose`: what is wrong with the memory, and what it holds."""

from memwell_daemon.patrol.arguments import Diagnose, rules_of
from memwell_daemon.patrol.diagnosis import Diagnosis
from memwell_daemon.tools.call import Call
from memwell_daemon.tools.operation import Operation, counted
from memwell_daemon.tools.patrol import request_for, surveyed

NAMED = 5


async def diagnose(call: Call, asked: Diagnose) -> Diagnosis:
    rules, anchors = rules_of(call.services.settings.patrol, asked.now), call.services.code.anchors
    request = await request_for(call, "diagnosis", asked.project, rules)
    request.stale = list(
        await call.read(lambda db: anchors.stale_in(db, call.caller, request.projects))
    )
    found = await surveyed(request)
    assert found.diagnosis
    return found.diagnosis


def render(diagnosis: Diagnosis) -> str:
    summary = diagnosis.summary
    lines = [f"{counted(summary.memories, 'memory', 'memories')} in {diagnosis.project}"]
    for name in ("kind", "age", "project", "use"):
        counts = list(getattr(summary, f"by_{name}").items())[: NAMED * 3]
        lines += [f"by {name}: {', '.join(f'{k} {n}' for k, n in counts)}"] if counts else []
    findings = [
        f"{f.severity} {f.code} ({f.count}): {f.message} {', '.join(f.evidence[:NAMED])}"
        for f in diagnosis.findings
    ]
    return "\n".join([*lines, *(findings or ["No findings."])])


DIAGNOSE = Operation(
    name="diagnose",
    description="Find conflicts, duplicates, and stale, overdue or oversized memories.",
    arguments=Diagnose,
    handler=diagnose,
    render=render,
    access="read",
    tool_set="admin",
)
