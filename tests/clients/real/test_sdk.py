"""The TypeScript SDK's client, which most editors are built on."""

import shutil
from pathlib import Path

import pytest

from tests.clients.real.programs import NODE, installed
from tests.support.sandbox import BIN

pytestmark = pytest.mark.client


def test_it_stores_and_finds_a_memory_through_the_shim(box):
    modules = installed("@modelcontextprotocol/sdk@1.32.3", "sdk")
    (box.folder / "node_modules").symlink_to(modules)
    script = shutil.copy(Path(__file__).with_name("sdk_client.mjs"), box.folder)
    (work := box.folder / "work").mkdir()
    box.start()
    done = box.run(NODE, script, BIN / "memwell-shim", "--home", box.home.folder, cwd=work)
    assert done.returncode == 0, done.stderr
    assert "recall" in done.stdout.split()
