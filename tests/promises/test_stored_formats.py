"""What was stored with a release opens, whole, in this version."""

import gzip
import json
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memwell import MemwellError
from memwell_daemon.ledger.events import ACTIONS
from memwell_daemon.store import migrations
from tests.support.http import HttpSandbox, call

SAMPLES = sorted(Path(__file__).parent.glob("format*"))
SCHEMA = "SELECT name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY name"


@pytest.fixture(params=SAMPLES, ids=lambda folder: folder.name)
def sample(request):
    return request.param


@pytest.fixture
def box(tmp_path):
    with closing(HttpSandbox(tmp_path, patrol_enabled=False)) as sandbox:
        yield sandbox


def only_as_far_as(expected, actual):
    """`actual` without the fields that later versions have added."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {name: only_as_far_as(expected[name], actual.get(name)) for name in expected}
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return [only_as_far_as(*pair) for pair in zip(expected, actual, strict=True)]
    return actual


def records_in(export):
    lines = map(json.loads, export.read_text(encoding="utf-8").splitlines())
    return {line["id"]: line for line in lines if "id" in line}


def check_whole(box, sample):
    expected, memory = json.loads((sample / "expected.json").read_bytes()), box.client("shop")
    for tool, arguments, answer in expected["answers"]:
        assert only_as_far_as(answer, memory.call(tool, arguments)) == answer
    assert memory.search("pnpm")["results"][0]["text"] == "We install with pnpm now."
    with pytest.raises(MemwellError, match="was erased"):
        memory.get(expected["erased"])
    memory.call("export", {"path": str(again := box.folder / "again.jsonl")})
    before = records_in(sample / "export.jsonl")
    assert only_as_far_as(before, records_in(again)) == before
    assert memory.remember("Staging is on port 8083.", key="staging")["revision"] == 3
    return expected


def test_the_database_opens_whole(box, sample):
    box.home.create()
    box.home.database.write_bytes(gzip.decompress((sample / "memory.db.gz").read_bytes()))
    token = check_whole(box, sample)["token"]
    assert call(box.http(token), "get", key="staging").status_code == 200
    with closing(apsw.Connection(":memory:")) as new:
        migrations.migrate(new)
        assert box.query(SCHEMA) == new.execute(SCHEMA).fetchall(), "add a migration"


def test_the_export_imports_whole(box, sample):
    assert box.memctl("import", sample / "export.jsonl").returncode == 0
    check_whole(box, sample)


def test_each_format_has_a_sample_and_each_kind_of_record_is_in_one():
    assert len(SAMPLES) == len(migrations.STEPS)
    stored = {r["action"] for each in SAMPLES for r in records_in(each / "export.jsonl").values()}
    assert stored >= {*ACTIONS, "project", "erase"}
