import pytest

from memwell_daemon.code.sources import as_text

TEXT = 'name = "Zoë’s café"\n'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_source_file_reads_alike_however_it_was_saved(encoding):
    assert as_text(TEXT.replace("\n", "\r\n").encode(encoding)) == TEXT.encode()


def test_a_binary_file_has_no_text():
    assert as_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") is None
