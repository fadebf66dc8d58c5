"""Searching by file, the lift for files in play, and chunks beside notes."""

import json
import time

from memwell_daemon.code.watcher import CLOCK_SLACK_NS
from tests.support.checkout import Checkout
from tests.support.results import ids
from tests.support.sandbox import eventually

FILES = {"src/pay/card.py": "def charge_card(): pass\n", "src/mail.py": "", "lib/mail.py": ""}


def test_what_do_we_know_about_this_file(shared, project):
    shop = Checkout.of(shared, project, FILES)
    stated, written, by_symbol, other = (
        shop.client.remember(content, files=files)["id"]
        for content, files in [
            ("Amounts are in cents", [f"{shop.root}/src/pay/card.py"]),
            ("Never log in card.py", None),
            ("`charge_card` is not idempotent", None),
            ("Amounts are formatted by locale", ["src/mail.py"]),
        ]
    )
    newest_first = [by_symbol, written, stated]
    eventually(lambda: ids(shop.client.search(files=["src/pay/card.py"])) == newest_first)
    for path in ("./src/pay/", f"{shop.root}/src/pay/card.py"):
        assert ids(shop.client.search(files=[path])) == newest_first
    assert ids(shop.client.search("amounts", files=["card.py"])) == [stated]
    assert ids(shop.client.search(files=["mail.py"])) == [other]
    assert ids(shop.client.search(files=["lib/mail.py", "src/pa"])) == []
    done = shared.memctl("search", "--file", "mail.py", "--json", cwd=shop.root / "src")
    assert ids(json.loads(done.stdout)) == [other]


def test_files_in_play_break_ties_and_no_more(shared, project):
    shop = Checkout.of(shared, project, {"a.txt": "", "b.txt": "", "c.txt": ""})
    shop.write({"b.txt": "uncommitted"})
    long_enough = time.time_ns() + 2 * CLOCK_SLACK_NS  # or these files count as just saved
    eventually(lambda: time.time_ns() > long_enough)
    a, b, c = (
        shop.client.remember(f"Cache timeout {words}", files=[f"{name}.txt"], kind="note")["id"]
        for name, words in [("a", "tuning guide"), ("b", "metrics page"), ("c", "outage story")]
    )
    eventually(lambda: ids(shop.client.search("cache timeout")) == [b, c, a])
    shop.until_watched()

    def order_after_a_save():
        shop.write({"a.txt": ""})  # saved, though git sees no change
        return ids(shop.client.search("cache timeout"))

    eventually(lambda: order_after_a_save() == [a, b, c])
    assert ids(shop.client.search("cache timeout outage"))[0] == c


def test_chunks_do_not_crowd_out_notes(shared, project):
    code = "".join(f"def retry_upload_{n}():\n    retry(upload)\n\n" for n in range(120))
    shop = Checkout.of(shared, project, {"jobs.py": code})
    said = "After the March outage we chose to retry an upload only once, as the vendor bills each"
    note = shop.client.remember(said, kind="decision")["id"]
    assert shop.client.call("import", {"path": str(shop.root)})["created"] == 120
    found = ids(shop.client.search("retry upload"))
    assert len(found) == 10
    assert note in found[:3]
    assert ids(shop.client.search(limit=3))[0] == note
    assert "def retry" not in shop.client.recall(task="retry upload")["text"]
    assert shop.client.remember("def retry_upload_1():\n    retry(upload)")["warnings"] == []


def test_a_chunk_gives_its_lines_and_says_when_it_is_out_of_date(shared, project):
    token = "ghp_" + "a1B2" * 9
    code = f"def charge():\n    return 1\n\ndef refund():\n    return '{token}'\n"
    shop = Checkout.of(shared, project, {"pay.py": code})
    assert shop.client.call("import", {"path": str(shop.root)})["redacted"] == 1
    shop.edit("pay.py", "return 1", "return 2")
    agent = shared.shim(cwd=shop.root)
    assert "lines 4-5] pay.py::refund: def refund" in agent.text("search", query="refund")
    assert "stale: pay.py changed since it was imported" in agent.text("search", query="charge")
    agent.close()
