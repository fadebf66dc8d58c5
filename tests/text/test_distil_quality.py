from tests.support.capture_cases import judge


def test_four_in_five_kept_items_are_worth_keeping_in_cases_the_rules_were_not_written_from():
    judged = judge("capture_held_out.txt")
    assert judged.cases >= 200
    assert len(judged.good) >= 4 * len(judged.junk), judged.junk
    assert len(judged.good) > len(judged.missed)  # keeping next to nothing would pass otherwise
