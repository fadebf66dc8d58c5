"""`doctor`."""

from typing import Annotated

import typer

from memwell.errors import MemwellError
from memwell.paths import Home
from memwell_cli import output
from memwell_cli.doctor.findings import Finding

MOST_ROUNDS = 3  # one fix can open the way to further checks

app = typer.Typer()


@app.command()
def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Apply the fixes that are safe.")] = False,
) -> None:
    """Check everything, with the daemon up or down. Exits with 1 if there is a problem."""
    findings, fixed = _examine(), list[Finding]()
    for _ in range(MOST_ROUNDS if fix else 0):
        if not (mendable := [finding for finding in findings if finding.mend]):
            break
        for mend in dict.fromkeys(finding.mend for finding in mendable if finding.mend):
            try:
                mend()
            except (MemwellError, OSError) as error:
                output.note(f"A fix failed: {error}")
        findings = _examine()
        left = {(finding.check, finding.message) for finding in findings}
        fixed += [each for each in mendable if (each.check, each.message) not in left]
    is_well = all(finding.level != "problem" for finding in findings)
    result = {"ok": is_well, "findings": _plain(findings), "fixed": _plain(fixed)}
    output.show(result, lambda: _described(findings, fixed))
    if not is_well:
        raise typer.Exit(1)


def _examine() -> list[Finding]:
    from memwell_cli.doctor import daemon, machine

    home = Home()
    # First, since starting a daemon changes the home's permissions.
    files = [machine.permissions(home), machine.disk(home)]
    return [*files, *daemon.checks(home), machine.service(home), *machine.clients(home)]


def _plain(findings: list[Finding]) -> list[dict[str, object]]:
    return [
        {"check": f.check, "level": f.level, "message": f.message, "fix": f.fix}
        | {"fixable": bool(f.mend)}
        for f in findings
    ]


def _described(findings: list[Finding], fixed: list[Finding]) -> str:
    rows = [["fixed", finding.check, finding.message] for finding in fixed]
    rows += [[f.level, f.check, "\n".join(filter(None, [f.message, f.fix]))] for f in findings]
    levels = [finding.level for finding in findings]
    counts = [output.counted(levels.count(level), level) for level in ("problem", "warning")]
    return f"{output.table(['', '', ''], rows)}\n\n{', '.join(counts)}."
