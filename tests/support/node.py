"""The linters that come from npm, installed once into the repository's cache."""

import fcntl
import os
import shutil
import subprocess
from functools import cache

from tests.support.sandbox import REPOSITORY

PACKAGES = ["typescript@5.9", "svelte@5", "svelte-check@4"]
FOLDER = REPOSITORY / ".cache" / "node"

# Taken before the tests change HOME: npm needs its own settings to find its registry.
_ENVIRONMENT = dict(os.environ)


@cache
def node_modules():
    npm = shutil.which("npm", path=_ENVIRONMENT["PATH"])
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / "installed", "a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read().split() != PACKAGES:
            options = ["--no-audit", "--no-fund", "--ignore-scripts", "--no-package-lock"]
            places = ["--prefix", FOLDER, "--cache", FOLDER / "downloads"]
            command = [npm, "install", *options, *places, *PACKAGES]
            subprocess.run(command, env=_ENVIRONMENT, check=True, timeout=240)
            record.truncate(0)
            record.write(" ".join(PACKAGES))
    return FOLDER / "node_modules"
