"""What the tests of changing memories share."""

from playwright.sync_api import expect


def now(memory, id):
    return memory.get(id)["memories"][0]


def click_twice(tab, button, between):
    """A double click, so slow that the page is drawn anew between its halves."""
    button.hover()
    for count in 1, 2:
        tab.page.mouse.down(click_count=count)
        tab.page.mouse.up(click_count=count)
        between()


def read_dialog(tab, *texts, then="Close"):
    dialog = tab.page.get_by_role("dialog")
    for text in texts:
        expect(dialog).to_contain_text(text)
    tab.button(then, dialog).click()
