"""How sync stands, in words, for `sync status`, `status` and `doctor`."""

from memwell.client import Result
from memwell_cli import output

NEXT = "Nothing is shared yet: run `memctl sync share`, `join` or `devices`."
UNSHARED = (
    "{0}: An admin has ended its sharing. What you have stays here, and nothing more is sent or "
    "received. `memctl sync leave {0}` ends this warning."
)


def summary(state: Result) -> str:
    """Puts it in one line."""
    counts = f"{state['pending']:,} pending, {state['set_aside']:,} set aside"
    success = f"last success {_last_success(state)}"
    return output.one_line(f"{state['role']} at {state['hub'] or 'the hub'}; {counts}; {success}")


def troubles(state: Result) -> list[str]:
    """Lists what is wrong in single spaces. A hub that is away is the state's own `problem`."""
    found = [f"{_name(space)}: {space['problem']}" for space in state["spaces"] if space["problem"]]
    found += map(UNSHARED.format, state["unshared"])
    for space in state["spaces"]:
        if space["set_aside"]:
            amount = output.counted(space["set_aside"], "record")
            found.append(f"{_name(space)}: {amount} set aside. {' '.join(space['reasons'])}")
    return list(map(output.one_line, found))


def described(state: Result) -> str:
    if not state["role"]:
        return "This machine has no hub. `memctl sync connect URL` connects it to one."
    overall = {
        "hub": state["hub"],
        "role": state["role"],
        "last success": _last_success(state),
        "problem": state["problem"],
        "pending": f"{state['pending']:,}",
        "set aside": f"{state['set_aside']:,}",
        "waiting": f"{state['waiting']:,} for earlier records" if state["waiting"] else None,
    }
    headers = ["PROJECT", "LEVEL", "PENDING", "SET ASIDE", "MEMBERS"]
    spaces = output.table(headers, map(_row, state["spaces"])) if state["spaces"] else NEXT
    return "\n\n".join(filter(None, [output.details(overall), spaces, "\n".join(troubles(state))]))


def _row(space: Result) -> list[str]:
    members = ", ".join(f"{role} ({level})" for role, level in space["members"].items())
    if not space["project"]:
        left_out = ", ".join(space["excluded"])
        members = f"only you; without {left_out}" if left_out else "only you"
    counts = f"{space['pending']:,}", f"{space['set_aside']:,}"
    is_renamed = space["project"] not in (None, space["hub_name"])
    name = _name(space) + f" ({space['hub_name']} on the hub)" * is_renamed
    return list(map(output.one_line, [name, space["level"] or "", *counts, members]))


def _name(space: Result) -> str:
    return str(space["project"] or "(your devices)")


def _last_success(state: Result) -> str:
    return output.local_time(state["last_success"]) or "none since the daemon started"
