"""The manual keeps up with the code."""

import re
import runpy

from tests.support.sandbox import REPOSITORY


def test_the_reference_is_what_the_code_says():
    pages = runpy.run_path(str(REPOSITORY / "packaging" / "reference.py"))["pages"]()
    for name, text in pages.items():
        assert (REPOSITORY / "docs" / "reference" / name).read_text() == text, "run `make docs`"


def test_every_link_leads_somewhere_and_every_page_is_in_the_readme():
    readme, pages = REPOSITORY / "README.md", list((REPOSITORY / "docs").rglob("*.md"))
    linked = {
        page: {
            (page.parent / target).resolve()
            for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
        }
        for page in [readme, *pages]
    }
    assert [path for paths in linked.values() for path in paths if not path.exists()] == []
    assert {page.resolve() for page in pages} <= linked[readme]


def anchors_in(page):
    """Names each heading as GitHub does. A comment in a block of code is no heading."""
    prose = re.sub(r"^( *)```.*?^\1```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.+)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_to_a_section_names_a_heading():
    broken = [
        f"{page.name}: {path}#{anchor}"
        for page in [REPOSITORY / "README.md", *(REPOSITORY / "docs").rglob("*.md")]
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)\s]+)\)", page.read_text())
        if anchor not in anchors_in(page.parent / (path or page.name))
    ]
    assert broken == []
