"""What the caller's branch and folder say about a note."""

from contextlib import closing

import pytest

from memwell_daemon.core.caller import Place
from tests.backup.machines import Machine
from tests.support.checkout import Checkout

DECISION = "We decided to keep the basket in Redis"


@pytest.fixture
def shop(shared, project):
    checkout = Checkout.of(shared, project, {"basket.py": "store = 'sql'\n\n\n\n\nsize = 1\n"})
    checkout.git("branch", "-M", "main")
    yield checkout
    checkout.client.close()


def on_a_branch(shop):
    """Writes a note and a commit on `try/redis`, while main moves on in the same file."""
    shop.git("checkout", "-q", "-b", "try/redis")
    id = shop.client.remember(DECISION)["id"]
    shop.edit("basket.py", "sql", "redis")
    shop.commit()
    assert marks(shop, id) == []
    shop.git("checkout", "-q", "main")
    shop.edit("basket.py", "size = 1", "size = 2")
    shop.commit()
    return id


def marks(shop, id):
    [hit] = shop.client.search("basket in Redis")["results"]
    found = hit.get("review", [])
    assert shop.client.get(id)["memories"][0].get("review", []) == found
    for compact in (False, True):
        [line] = [n for n in shop.client.recall(compact=compact)["text"].split("\n") if id in n]
        assert ("branch" in line) == bool(found)
    return found


def test_a_note_from_an_unmerged_branch_says_so_even_when_that_is_deleted(shop):
    id = on_a_branch(shop)
    assert marks(shop, id) == ["from unmerged branch try/redis"]

    shop.git("branch", "-q", "-D", "try/redis")
    assert marks(shop, id) == ["from unmerged branch try/redis"]


@pytest.mark.parametrize(
    "merge",
    [
        ["merge", "-q", "--no-commit", "try/redis"],
        ["merge", "-q", "--squash", "try/redis"],
        ["cherry-pick", "try/redis"],
    ],
    ids=["merge", "squash", "rebase"],
)
def test_the_mark_goes_with_the_merge(shop, merge):
    id = on_a_branch(shop)
    assert marks(shop, id)

    shop.git(*merge)
    shop.commit()
    assert marks(shop, id) == []
    shop.git("branch", "-q", "-D", "try/redis")
    assert marks(shop, id) == []


def test_a_renamed_branch_is_followed(shop):
    shop.git("checkout", "-q", "-b", "draft")
    id = shop.client.remember(DECISION)["id"]
    shop.commit()
    shop.git("branch", "-m", "final")

    assert marks(shop, id) == []


@pytest.mark.parametrize("merge", [None, "--ff-only", "--no-ff"])
def test_the_branch_of_a_removed_worktree(shop, merge):
    other = shop.worktree("spike")
    id = other.client.remember(DECISION)["id"]
    other.commit()
    other.client.close()
    if merge:
        shop.git("merge", "-q", "--no-edit", merge, "spike")
    if merge == "--no-ff":  # as in a fresh clone, only the commit tells of it
        shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("worktree", "remove", other.root)
    shop.git("branch", "-q", "-D", "spike")

    assert marks(shop, id) == ([] if merge else ["from deleted branch spike"])


@pytest.mark.parametrize(
    "wording",
    [
        "The dev server listens on port {port}",
        "The dev server listens on port {port}, set in packages/{name}/vite.config.ts",
        "The {name} dev server listens on port {port}",
    ],
    ids=["written there", "names a file", "names the package"],
)
def test_in_a_monorepo_the_agents_folder_breaks_the_tie(shared, shop, wording):
    ports = {"admin": 3100, "storefront": 3200}
    shop.write({f"packages/{name}/src/main.ts": "" for name in ports})
    for name, port in ports.items():
        where = shop.root if "{name}" in wording else shop.root / "packages" / name
        with shared.client(where) as writer:
            writer.remember(wording.format(name=name, port=port))

    for name, port in ports.items():
        with shared.client(shop.root / "packages" / name / "src") as agent:
            first = agent.search("Which port does the dev server listen on?")["results"][0]
        assert str(port) in first["text"]


def test_a_note_from_another_package_says_so_and_is_no_conflict(shared, shop):
    shop.write({f"packages/{name}/src/main.ts": "" for name in ("api", "web")})
    with shared.client(shop.root / "packages/api") as api:
        theirs = api.remember("The dev server listens on port 3100")["id"]
    with shared.client(shop.root / "packages/web") as web:
        written = web.remember("The dev server listens on port 3200")
        assert written["warnings"] == []
        assert [hit["review"] for hit in written["similar"]] == [["written in packages/api"]]
        found = {hit["id"]: hit.get("review") for hit in web.search("dev server port")["results"]}
        assert found == {written["id"]: None, theirs: ["written in packages/api"]}
    with shared.client(shop.root / "packages/web/src") as below:
        [warning] = below.remember("The dev server listens on port 3300")["warnings"]
        assert warning["code"] == "contradiction"


def test_a_branch_of_ones_other_machine_is_not_called_deleted(box, tmp_path):
    remote = "example.com/acme/shop"
    there = Place(str(box.repository("laptop/shop")), remote=remote, branch="spike")
    here = Place(str(box.repository("desk/shop")), remote=remote, branch="main")
    with closing(Machine(tmp_path / "one")) as laptop, closing(Machine(tmp_path / "two")) as desk:
        laptop.call("remember", there, content=DECISION)
        desk.merge(laptop.export())
        desk.call("remember", here, content="The till takes cards")
        [hit] = desk.call("search", here, query="basket in Redis")["results"]
    assert hit["review"] == ["from unknown branch spike"]
