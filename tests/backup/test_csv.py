from datetime import datetime
from pathlib import Path

import pytest

from memwell import MemwellError
from memwell_daemon.importers.formats import registry
from memwell_daemon.importers.rows import Rejected, Row, Source
from tests.backup.stores import imported, stored

SAMPLE = Path(__file__).parents[1] / "data" / "peers" / "memories.csv"
CLEAN = 'content,observed_at,confidence\n"Café, then pier",2025-02-13,0.5\nFog,2025-03-04,1\n'


@pytest.fixture
def read(tmp_path):
    def read(text, name="rows.csv"):
        (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(registry.choose(path, None).rows(Source(path, lambda _: None)))

    return read


def test_columns_are_remembers_arguments_and_the_rest_is_metadata(memory):
    assert imported(memory, SAMPLE)["created"] == 3
    notes = stored(memory)
    first = notes["Tide tables are fetched at 04:00, daily"]
    assert (first["kind"], first["tags"], first["importance"]) == ("decision", ["tides", "cron"], 4)
    assert (first["confidence"], first["pinned"]) == (0.75, True)
    assert first["metadata"] == {"harbour": "Brest"}
    assert first["observed_at"] == "2025-02-13T00:00:00.000Z"
    assert 'The sign says "no wake"\nin two languages' in notes


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        "Notes, spring\n\n,,\n" + CLEAN.replace("\nFog", "\n,,\n\nFog") + "\n\n",
        CLEAN + CLEAN.partition("\n")[0],
        CLEAN.replace("\n", ",,\n"),
        f"```csv\n{CLEAN}```",
        "sep=;\nContent;Observed At;CONFIDENCE\nCafé, then pier;13.02.2025;0,5\nFog;04.03.25;1,0",
        "Text\tDate\tConfidence\nCafé, then pier\t2/13/25\t50%\nFog\t3/4/25\t100%".encode("utf-16"),
        'memory , observedAt, confidence\n"Café, then pier" , 13-Feb-25, .5\nFog, 45720, 1',
        'confidence|date|note\n0.5|Feb 13, 2025|Café, then pier\n1|"4 March 2025"|Fog',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, saved):
    rows = read(saved)
    assert [row.identity for row in rows] == [row.identity for row in read(CLEAN)]
    assert rows[0].arguments["content"] == "Café, then pier"
    assert datetime.fromisoformat(rows[1].arguments["observed_at"]).day == 4


def test_a_bad_row_costs_only_itself(read):
    rows = read(
        'content,date\n"open,2025-01-01\nfine,\nrain, then sun,2025-01-01\nx,01/02/2025\ny,'
    )
    assert [row.arguments["content"] for row in rows if isinstance(row, Row)] == ["fine", "y"]
    errors = {row.line: row.message for row in rows if isinstance(row, Rejected)}
    assert list(errors) == [2, 4, 5]
    assert "quote" in errors[2] and "3 cells" in errors[4] and "01/02/2025" in errors[5]


def test_one_column_needs_no_quotes_and_a_piped_table_no_name(read):
    assert read("content\nrain, then sun")[0].arguments == {"content": "rain, then sun"}
    assert read(CLEAN, "piped")[1].arguments["content"] == "Fog"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("a,b\n1,2", "name that column `content`"),
        ("kind,tags\nnote,sea", "name that column `content`"),
        ("content,Content\n1,2", "two columns"),
        ("content\nРезервные копии".encode("cp1251"), "Line 2.*UTF-8"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(read, saved, cause):
    with pytest.raises(MemwellError, match=cause):
        read(saved)


def test_a_row_of_the_kind_fact_is_not_taken_for_the_header(read):
    with pytest.raises(MemwellError, match="Add a header row"):
        read("Deploys are on Tuesdays,decision\nLogs are in UTC,fact\nFog is due,note\n")
    with pytest.raises(MemwellError, match="Add a header row"):
        read("Deploys are on Tuesdays,decision\nLogs are in UTC,fact\n")
    assert len(read("Harbour log,\nNote,Harbour\nFog is due,Brest\n")) == 1
