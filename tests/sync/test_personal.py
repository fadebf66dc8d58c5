"""Notes that stay personal in a shared project, and what happens at the border with the team's."""

import pytest

OPENS = "The shop opens at nine"


@pytest.mark.parametrize(
    ("is_earlier", "change", "is_shared"),
    [
        (False, {"tags": ["a"]}, True),
        (False, {"kind": "preference"}, False),
        (False, {"personal": True}, False),
        (True, {"tags": ["a"]}, False),
        (True, {"personal": False}, True),
    ],
)
def test_a_note_says_at_once_whether_it_is_shared(earlier, is_earlier, change, is_shared):
    _, ben, id = earlier
    if not is_earlier:
        id = ben.remember("The till is blue")
        assert ben.get(id)["shared"]
        ben.sync()
    ben.call("revise", id=id, **change)
    assert ben.get(id)["shared"] == is_shared
    ben.sync()
    assert ben.get(id)["shared"] == is_shared
