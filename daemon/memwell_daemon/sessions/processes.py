"""What the process table says about agents. psutil is slow to import, so that waits."""

import os

from memwell.launchers import LAUNCHERS

CLOCK_SLACK_MS = 5000


def host_of(pid: int) -> int | None:
    """Finds the agent that started a shim or a hook."""
    import psutil

    try:
        parent = psutil.Process(pid).parent()
        while parent and parent.name() in LAUNCHERS:
            parent = parent.parent()
    except (psutil.Error, ValueError, OverflowError):
        return None
    return parent.pid if parent and parent.pid not in (1, os.getpid()) else None


def is_running(pid: int, seen_at: int) -> bool:
    """Tells whether it still runs. One that began after `seen_at` only inherited the number."""
    import psutil

    try:
        process = psutil.Process(pid)
        is_same: bool = process.create_time() * 1000 <= seen_at + CLOCK_SLACK_MS
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError, OverflowError):
        return False
