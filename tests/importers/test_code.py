"""Importing source files, folders, documents and git history."""

import json
import os

import pytest

from memwell_daemon.importers.formats.chunks import MAX_BYTES, split
from tests.support.checkout import Checkout

FILLER = "\n".join(f"        step_{n} = {n}" for n in range(70))
CART = f'''"""The cart."""
import math

RATE = 7


# Rounds half up, as the invoice does.
def round_price(price):
    return math.floor(price + 0.5)


class Cart:
    """Holds items."""

    def total(self):
{FILLER}

    @property
    def discount(self):
        return "voucher"
'''
FUNCTIONS = {
    "a.py": "def one():\n    pass\n\ndef two():\n    pass\n",
    "a.js": "export function one() {\n}\n\nconst two = () => {\n};\n",
    "a.ts": "interface one {\n}\n\nexport async function two<T>(): Promise<T> {\n}\n",
    "a.tsx": "function one() {\n  return <p/> }\n\nexport const two = () => (\n  <p/>);\n",
    "a.rs": "#[derive(Debug)]\nstruct one;\n\npub fn two() {\n}\n",
    "a.go": "type one struct {\n}\n\nfunc two() {\n}\n",
    "a.java": "class one {\n}\n\ninterface two {\n}\n",
    "a.kt": "fun one() {\n}\n\nobject two {\n}\n",
    "a.swift": "struct one {\n}\n\nfunc two() {\n}\n",
    "a.svelte": "<script>function one() {\n}\n\nfunction two() {\n}\n</script>\n<p>hello</p>\n",
}


def spans(path, text):
    return [(chunk.name, chunk.first, chunk.last) for chunk in split(path, text.encode())]


def chunks(checkout, **arguments):
    found = checkout.client.search(kind="chunk", limit=100, **arguments)["results"]
    return {hit.get("title") or hit["text"]: hit for hit in found}


def run_import(checkout, path="", **arguments):
    return checkout.client.call("import", {"path": str(checkout.root / path), **arguments})


def counts(imported):
    return [imported[name] for name in ("created", "revised", "removed")]


@pytest.mark.parametrize("path", FUNCTIONS)
def test_each_language_is_split_at_its_definitions(path):
    assert [span for span in spans(path, FUNCTIONS[path]) if span[0]] == [
        ("one", 1, 2),
        ("two", 4, 5),
    ]


def test_a_large_class_is_split_into_its_methods():
    assert spans("cart.py", CART) == [
        ("", 1, 4),
        ("round_price", 7, 9),
        ("Cart", 12, 13),
        ("Cart.total", 15, 85),
        ("Cart.discount", 87, 89),
    ]


def test_markdown_is_split_at_its_headings_and_not_inside_a_fence():
    text = (
        "---\ntitle: x\n---\nIntro\n# Guide\n## Install\n```sh\n# a comment\n```\n\n"
        "Use\n---\nCall it.\n# Notes #\nNone yet.\n"
    )
    assert spans("a.md", text) == [
        ("", 1, 4),
        ("Guide > Install", 5, 9),
        ("Guide > Use", 11, 13),
        ("Notes", 14, 15),
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.py", "def (((( oops\n" * 900), ("a.txt", "配置" * 5000), ("a.py", CART * 3)],
    ids=["unparsable", "one long line", "code"],
)
def test_splitting_loses_nothing_and_keeps_pieces_small(path, text):
    pieces = [chunk.text for chunk in split(path, text.encode())]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert max(len(piece.encode()) for piece in pieces) <= MAX_BYTES


def test_a_folder_is_imported_without_what_is_ignored_or_unreadable(shared, project):
    outside = shared.folder / f"{project}.py"
    outside.write_text("def secret_outside(): pass\n")
    files = {
        "src/cart.py": CART,
        "docs/guide.md": "# Deploying\r\nPush the tag.\r\n".encode("utf-16"),
        "docs/old.txt": "Caf\xe9 menu".encode("cp1252"),
        ".gitignore": "generated/\n",
        "generated/api.py": "def generated(): pass\n",
        "node_modules/left/index.js": "function padLeft() {}\n",
        "logo.png": b"\x89PNG\0",
        "data.py": b"\0\1\2",
        "huge.py": "x = 1\n" * 200_000,
        "bundle.js": "var a=1;" * 2000,
    }
    shop = Checkout.of(shared, project, files)
    (shop.root / "link.py").symlink_to(outside)
    os.mkfifo(shop.root / "pipe.py")
    done = shared.memctl("import", shop.root, "--json")  # from elsewhere
    imported = json.loads(done.stdout)
    assert imported["projects"] == [project]
    assert imported["skipped"] == {
        "neither source code nor text": 2,
        "binary": 1,
        "over 1 MiB": 1,
        "minified": 1,
    }
    found = chunks(shop)
    assert {title.partition("::")[0] for title in found} == {
        "src/cart.py",
        "docs/guide.md",
        "docs/old.txt",
    }
    assert found["docs/guide.md::Deploying"]["text"] == "# Deploying\nPush the tag."
    assert found["docs/old.txt"]["text"] == "Café menu"
    best = shop.client.search("round price")["results"][0]
    assert best["title"] == "src/cart.py::round_price"


def test_importing_again_replaces_what_changed(shared, project):
    shop = Checkout.of(shared, project, {"cart.py": CART, "lib/tax.py": "def tax(): return 7\n"})
    assert counts(run_import(shop)) == [6, 0, 0]
    assert counts(run_import(shop)) == [0, 0, 0]
    shop.edit("cart.py", "voucher", "coupon")
    shop.edit("cart.py", "def round_price", "def round_up")
    (shop.root / "lib/tax.py").unlink()
    assert counts(run_import(shop, dry_run=True)) == [1, 1, 2]
    assert counts(run_import(shop, "cart.py")) == [1, 1, 1]
    assert counts(run_import(shop, "lib")) == [0, 0, 1]
    assert not shop.client.search("voucher")["results"]
    assert "lib/tax.py::tax" not in chunks(shop)

    shop.git("checkout", ".")
    found = chunks(shop)
    shop.client.forget(found["cart.py::Cart"]["id"])
    shop.client.forget(found["cart.py::Cart.total"]["id"], action="erase")
    assert counts(run_import(shop)) == [0, 3, 1]
    assert set(chunks(shop)) == {
        "cart.py",
        "cart.py::round_price",
        "cart.py::Cart.discount",
        "lib/tax.py::tax",
    }
    assert "voucher" in chunks(shop)["cart.py::Cart.discount"]["text"]


def test_two_folders_of_one_name_can_share_a_project(shared, memory, project):
    for parent in ("one", "two"):
        (folder := shared.folder / project / parent / "docs").mkdir(parents=True)
        (folder / "index.md").write_text(f"Manual {parent}")
        assert counts(memory.call("import", {"path": str(folder), "project": project})) == [1, 0, 0]
    found = memory.search("manual")["results"]
    assert [hit["title"] for hit in found] == ["docs/index.md"] * 2


def test_git_history_seeds_a_project(shared, project):
    shop = Checkout.of(shared, project, {"a.py": "x = 1\n"})
    shop.write({"pay/stripe é.py": "y = 2\n"})
    shop.commit("Retry failed webhooks\n\nStripe drops some.\n\nSigned-off-by: A <a@example.com>")
    shop.commit("wip")
    imported = json.loads(shared.memctl("import", "--git", "--json", cwd=shop.root).stdout)
    assert (imported["created"], sum(imported["skipped"].values())) == (3, 1)
    [hit] = shop.client.search("webhooks")["results"]
    [commit] = shop.client.get(hit["id"])["memories"]
    assert commit["content"] == "Retry failed webhooks\n\nStripe drops some."
    assert (commit["author"], commit["files"]) == ("Test", ["pay/stripe é.py"])
    assert commit["sources"] == [f"commit {shop.git('rev-parse', 'HEAD~')[:12]}"]
    shop.commit("Pin the API's version")
    assert counts(run_import(shop, format="git")) == [1, 0, 0]


def test_git_history_needs_a_repository(shared, project):
    (folder := shared.folder / project).mkdir()
    done = shared.memctl("import", "--git", folder)
    assert done.returncode == 1
    assert "a git repository that has commits" in done.stderr


def dates(checkout):
    return {title: hit["observed_at"][:10] for title, hit in chunks(checkout).items()}


def commit_on(checkout, day, files):
    checkout.write(files)
    checkout.git("add", "-A")
    checkout.git("commit", "-q", "-m", "Change some files", f"--date={day}T12:00:00Z")


def test_a_chunk_is_dated_by_its_files_history(shared, project):
    shop, old = Checkout(shared, shared.repository(project)), "# 1.0\n\nFixed:\nWhat changed\n"
    commit_on(shop, "2019-03-04", {"CHANGES.md": old, "lib/tax é.py": FUNCTIONS["a.py"]})
    commit_on(shop, "2021-05-06", {"CHANGES.md": f"# 2.0\n\nFixed:\nRefunds\n\n{old}"})
    commit_on(shop, "2022-01-02", {"pay.py": "def pay(): pass\n", "draft.py": "def old(): pass\n"})
    shop.write({"draft.py": "def new(): pass\n"})
    os.utime(shop.root / "draft.py", (1_700_000_000,) * 2)
    run_import(shop)
    assert dates(shop) == {
        "CHANGES.md::1.0": "2019-03-04",
        "CHANGES.md::2.0": "2021-05-06",
        "lib/tax é.py::one": "2019-03-04",
        "lib/tax é.py::two": "2019-03-04",
        "pay.py::pay": "2022-01-02",
        "draft.py::new": "2023-11-14",  # not committed, so by its own time
    }
    assert shop.client.search("what changed this week?")["results"] == []

    commit_on(shop, "2024-07-08", {"lib/tax é.py": FUNCTIONS["a.py"].replace("two()", "two(a)")})
    assert counts(run_import(shop, "lib")) == [0, 1, 0]
    assert [dates(shop)[f"lib/tax é.py::{name}"] for name in ("one", "two")] == [
        "2019-03-04",
        "2024-07-08",
    ]


def test_without_git_a_chunk_has_its_files_time_but_none_to_come(shared, memory, project):
    (folder := shared.folder / project).mkdir()
    for name, seconds in {"old.md": 1_551_700_000, "ahead.md": 4_000_000_000}.items():
        (folder / name).write_text("# One\nText\n# Two\nText\n")
        os.utime(folder / name, (seconds, seconds))
    memory.call("import", {"path": str(folder), "project": project})
    found = memory.search(kind="chunk", until="+1m")["results"]
    assert [hit["observed_at"][:4] == "2019" for hit in found] == [False, False, True, True]
