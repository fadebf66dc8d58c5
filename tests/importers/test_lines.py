import pytest
import zstandard

from memwell.errors import MemwellError
from memwell_daemon.importers.readers import lines
from memwell_daemon.importers.readers.lines import numbered_lines, text_lines

ROWS = ['{"a": "naïve 🙂"}', "", "  ", '{"b": "one\u2028line"}', '{"c": "cut']
EXPECTED = [(number, ROWS[number - 1].encode()) for number in (1, 4, 5)]


def lines_of(tmp_path, data, progress=None):
    path = tmp_path / "file"
    path.write_bytes(data)
    return list(numbered_lines(path, progress))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, zstandard.compress])
def test_every_way_of_saving_reads_the_same(tmp_path, encoding, mark, newline, pack):
    data = pack((mark + newline.join(ROWS)).encode(encoding))
    assert lines_of(tmp_path, data) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_chunks_may_end_anywhere(tmp_path, monkeypatch, encoding):
    for size in range(4, 30):
        monkeypatch.setattr(lines, "CHUNK_BYTES", size)
        assert lines_of(tmp_path, "\r\n".join(ROWS).encode(encoding)) == EXPECTED


def test_an_over_long_line_is_none_and_the_next_is_read(tmp_path):
    data = b"first\n" + b"x" * (lines.MAX_RECORD_BYTES + 1) + b"\nlast\n"
    assert lines_of(tmp_path, data) == [(1, b"first"), (2, None), (3, b"last")]


def test_padding_and_the_marks_of_joined_files_are_dropped(tmp_path):
    assert lines_of(tmp_path, b"one\n\xef\xbb\xbftwo\n\0\0\0\0") == [(1, b"one"), (2, b"two")]
    assert lines_of(tmp_path, b"") == []


def test_every_zstd_frame_is_read(tmp_path):
    data = zstandard.compress(b"one\n") + zstandard.compress(b"two\n")
    assert lines_of(tmp_path, data) == [(1, b"one"), (2, b"two")]


def test_damaged_zstd_is_a_clear_error(tmp_path):
    with pytest.raises(MemwellError, match="damaged"):
        lines_of(tmp_path, zstandard.compress(b"one\n")[:4] + b"\xff" * 40)


def test_progress_rises_to_one(tmp_path):
    shares = []
    lines_of(tmp_path, b"line\n" * 200_000, shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.5
    assert shares[-1] == 1


def test_a_log_that_begins_with_padding_is_still_utf8(tmp_path):
    assert lines_of(tmp_path, b"\0\0\0\0one\ntwo") == [(1, b"one"), (2, b"two")]


@pytest.mark.parametrize("text", ["Mañana, señor", "Não há ação", "£5", "It’s 20 € – “firm”", "à"])
def test_a_western_line_is_read_wherever_it_comes(tmp_path, text):
    (path := tmp_path / "file").write_bytes(
        "déjà\n".encode() * 50_000 + f"Note,{text}".encode("cp1252")
    )
    read = [line for _, line in text_lines(path)]
    assert (read[0], read[-1]) == ("déjà", f"Note,{text}")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Резервные копии", "cp1251"), ("매일 밤 백업합니다", "cp949"), ("每天备份数据", "gbk")],
)
@pytest.mark.parametrize("beside", ["", "2026-01-08,https://example.com/notes/1,ops team," * 5])
def test_another_code_page_is_refused_and_not_misread(tmp_path, text, encoding, beside):
    (path := tmp_path / "file").write_bytes(f"content\n{beside}{text}".encode(encoding))
    with pytest.raises(MemwellError, match=r"Line 2.*unknown encoding"):
        list(text_lines(path))
