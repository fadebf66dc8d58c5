import pytest

from memwell_daemon.importers.readers import markdown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- a\n  - b\n- c\n\nd", ["a\n  - b", "c", "d"]),
        ("Prefer:\n\n1. a\n2. b", ["Prefer:\n\n1. a\n2. b"]),
        ("**Later**\n4. a\n5. b", ["**Later**", "a", "b"]),
        ("Never push\n---\nTest first", ["Never push", "Test first"]),
        ("#\xa0Rules\n-\xa0a\n-\xa0b", ["a", "b"]),
        ("- a\n  ```\n# code\n  ```\n- b", ["a\n  ```\n# code\n  ```", "b"]),
        ("<details>\n- a\n- b", ["<details>", "a", "b"]),
        ("", []),
    ],
)
def test_rules_are_cut_as_their_writer_meant(text, expected):
    found = markdown.statements(list(enumerate(text.split("\n"), 1)))
    assert [statement.text for statement in found] == expected


@pytest.mark.parametrize("title", ["Testing", "Code style", "Conventions", "Rules", "Preferences"])
def test_an_underlined_heading_is_a_heading(title):
    text = f"Shop\n====\n\n{title}\n---\n- a\n\nThe till is slow.\n---\nb\n```\nc\n---\n```"
    found = list(markdown.statements(list(enumerate(text.split("\n"), 1))))
    assert [each.text for each in found] == ["a", "The till is slow.", "b\n```\nc\n---\n```"]
    assert (found[0].line, found[0].headings) == (6, ["Shop", title])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Use pnpm <!-- not yarn --> here<!-- x -->.", "Use pnpm here."),
        ("Use pnpm <!-- not\n\n- yarn\n--> here", "Use pnpm\n\n\n here"),
        ("Use `<!--` and <!-- `x` --> `-->`", "Use `<!--` and `-->`"),
        ("Open with <!-- in HTML <!-- x -->", "Open with <!-- in HTML"),
        ("Mark it ``a ` <!-- x -->``", None),
        ("- Mark it:\n  ```html\n  <p> <!-- x -->\n  ```", None),
        ("Mark it:\n\n    <p> <!-- x -->", None),
        ("Open with <!-- in HTML\n\n```\na --> b\n```", None),
    ],
)
def test_comments_go_unless_they_are_code(text, left):
    assert markdown.without_comments(text) == (left or text)
