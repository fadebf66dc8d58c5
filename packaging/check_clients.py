"""Checks `memctl setup` against real clients, and the shim against the TypeScript SDK.

    .venv/bin/python packaging/check_clients.py FOLDER

npm installs the clients in FOLDER, unless they are there. Each then runs with a scratch HOME, a
clean environment, no account and no network. It needs Linux, Node.js and `unshare`.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
SDK = "@modelcontextprotocol/sdk"
CPU = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine())
TIMEOUT_S = 300


class Check(NamedTuple):
    package: str
    program: str  # in node_modules; install scripts are not run, so some have no link in .bin
    expected: str  # in what `mcp list` prints


CHECKS = {
    "claude-code": Check(
        "@anthropic-ai/claude-code",
        f"@anthropic-ai/claude-code-linux-{CPU}/claude",
        r"memwell: .*\bConnected",
    ),
    "codex": Check("@openai/codex", ".bin/codex", r"memwell .*memwell-shim.*\benabled"),
    "gemini": Check("@google/gemini-cli", ".bin/gemini", r"memwell: .*\bConnected"),
    "opencode": Check(
        "opencode-ai", f"opencode-linux-{CPU}/bin/opencode", r"memwell .*\bconnected"
    ),
}


class Scratch:
    """A user who has started each client once, and trusts the folder that they work in."""

    def __init__(self, folder: Path) -> None:
        self.user, self.work, self.memory = folder / "user", folder / "work", folder / "the memory"
        for made in (self.user / ".gemini", self.work, self.memory):
            made.mkdir(parents=True)
        trusted = {"projects": {str(self.work): {"hasTrustDialogAccepted": True}}}
        (self.user / ".claude.json").write_text(json.dumps(trusted))
        trusted_folders = self.user / ".gemini" / "trustedFolders.json"
        trusted_folders.write_text(json.dumps({str(self.work): "TRUST_FOLDER"}))
        (self.memory / "config.toml").write_text('[models]\nembedding = "off"\nreranker = "off"\n')

    def run(self, *command: str | Path) -> tuple[bool, str]:
        node = Path(shutil.which("node") or "node").parent
        offline = ["unshare", "--net", *(["--map-current-user"] if os.getuid() else [])]
        # A file, not a pipe: a client may leave a child behind that holds it open.
        with tempfile.TemporaryFile("w+") as printed:
            done = subprocess.run(
                [*offline, *command],
                cwd=self.work,
                env={"HOME": str(self.user), "PATH": f"{node}:{os.defpath}", "NO_COLOR": "1"},
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                timeout=TIMEOUT_S,
                check=False,
            )
            printed.seek(0)
            return done.returncode == 0, re.sub(r"\x1b\[[\d;]*m", "", printed.read())

    def memctl(self, *arguments: str) -> None:
        has_passed, printed = self.run(BIN / "memctl", "--home", self.memory, *arguments)
        if not has_passed:
            sys.exit(printed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="where the clients are installed")
    parser.add_argument("--verbose", action="store_true", help="show what each one prints")
    options = parser.parse_args()
    modules = install(options.folder.resolve())
    results = []

    def report(package: str, what: str, has_passed: bool, printed: str) -> None:
        version = json.loads((modules / package / "package.json").read_text())["version"]
        print(f"{'ok    ' if has_passed else 'FAILED'} {package} {version}: {what}", flush=True)
        if options.verbose or not has_passed:
            print(printed)
        results.append(has_passed)

    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder))
        try:
            scratch.memctl("setup", "--yes", "--client", ",".join(CHECKS))
            for check in CHECKS.values():
                has_run, printed = scratch.run(modules / check.program, "mcp", "list")
                is_listed = has_run and bool(re.search(check.expected, printed))
                report(check.package, "lists Memwell", is_listed, printed)
            script = shutil.copy(Path(__file__).with_name("check_sdk.mjs"), modules.parent)
            driven = scratch.run("node", script, BIN / "memwell-shim", "--home", scratch.memory)
            report(SDK, "stores and finds a memory", *driven)
            scratch.memctl("setup", "--yes", "--remove")
            for check in CHECKS.values():
                has_run, printed = scratch.run(modules / check.program, "mcp", "list")
                is_gone = has_run and "memwell" not in printed
                report(check.package, "no longer lists it after --remove", is_gone, printed)
        finally:
            scratch.memctl("stop")
    sys.exit(not all(results))


def install(folder: Path) -> Path:
    modules = folder / "node_modules"
    packages = [SDK, *(check.package for check in CHECKS.values())]
    if not all((modules / package).exists() for package in packages):
        folder.mkdir(parents=True, exist_ok=True)
        quietly = ["--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(["npm", "install", *quietly, "--prefix", folder, *packages], check=True)
    return modules


if __name__ == "__main__":
    main()
