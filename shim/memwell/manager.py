"""Starting and stopping the daemon through its service manager, where it has one.

`memctl service install` leaves the manager's commands in the home, with the variables that they
need, because a client starts the shim with neither a useful PATH nor XDG_RUNTIME_DIR.
"""

import json
import os
import time

from memwell import wire
from memwell.paths import Home


def is_managed(home: Home) -> bool:
    return bool(_record(home))


def ask(home: Home, action: str, deadline: float) -> bool:
    """Asks the service manager to `start` or `stop`, and tells whether it did.

    Of its commands, only the last must succeed. Raises: TimeoutError.
    """
    if not (record := _record(home)):
        return False
    import subprocess

    status = None
    try:
        for command in record[action]:
            status = subprocess.run(
                command,
                env={**os.environ, **record["environment"]},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=max(deadline - time.monotonic(), 0.001),
                check=False,
            ).returncode
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return status == 0


def _record(home: Home) -> wire.Message:
    """Empty in a copy of the home too, which must not stop the original's service."""
    try:
        record: wire.Message = json.loads(home.service.read_bytes())
        return record if record["home"] == str(home.folder) else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
