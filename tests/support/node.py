"""Programs that come from npm, installed once into the repository's cache."""

import fcntl
import os
import shutil
import subprocess
from functools import cache

from tests.support.sandbox import REPOSITORY

LINTERS = ("typescript@5.9", "svelte@5", "svelte-check@4")

# Taken before the tests change HOME: npm needs its own settings to find its registry.
_ENVIRONMENT = dict(os.environ)


@cache
def node_modules(packages=LINTERS, name="node"):
    folder = REPOSITORY / ".cache" / name
    npm = shutil.which("npm", path=_ENVIRONMENT["PATH"])
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "installed", "a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read().split() != list(packages):
            options = ["--no-audit", "--no-fund", "--ignore-scripts", "--no-package-lock"]
            places = ["--prefix", folder, "--cache", folder / "downloads"]
            command = [npm, "install", *options, *places, *packages]
            subprocess.run(command, env=_ENVIRONMENT, check=True, timeout=600)
            shutil.rmtree(folder / "downloads", ignore_errors=True)
            record.truncate(0)
            record.write(" ".join(packages))
    return folder / "node_modules"
