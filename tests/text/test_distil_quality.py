"""A guard on model-written, model-labelled turns. `bench.sessions` measures real ones."""

from tests.support.capture_cases import judge


def test_nine_in_ten_kept_statements_are_worth_keeping():
    judged = [judge(f"capture_{name}.txt") for name in ("first", "second", "held_out")]
    good, junk = ([text for each in judged for text in getattr(each, n)] for n in ("good", "junk"))
    assert len(good) >= 9 * len(junk), junk
    assert len(good) >= 120  # keeping next to nothing would pass otherwise
