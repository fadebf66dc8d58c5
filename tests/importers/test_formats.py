import json

import pytest

from memwell import MemwellError


@pytest.fixture
def rows(tmp_path):
    notes = [{"content": f"Gauge {number} is calibrated"} for number in range(300)]
    path = tmp_path / "rows.jsonl"
    path.write_text("\n".join([*map(json.dumps, [*notes, notes[0]]), "{"]))
    return str(path)


def test_a_dry_run_counts_as_the_real_one_does_and_stores_nothing(memory, project, rows):
    rehearsed = memory.call("import", {"path": rows, "dry_run": True})
    assert project not in str(memory.explore("projects")["projects"])
    imported = memory.call("import", {"path": rows})
    for result in (rehearsed, imported):
        counts = result["created"], result["duplicates"], result["rejected"]
        assert (result["format"], counts, result["projects"]) == ("jsonl", (300, 1, 1), [project])


def test_an_unknown_format_or_a_missing_file_is_named(memory, rows):
    with pytest.raises(MemwellError, match=r"`format`.*jsonl"):
        memory.call("import", {"path": rows, "format": "papyrus"})
    with pytest.raises(MemwellError, match="cannot be read"):
        memory.call("import", {"path": rows + ".gone"})
