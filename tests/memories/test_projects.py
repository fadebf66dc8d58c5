"""Which project a call lands in."""

import os
import shutil

import pytest

from memwell import MemwellError


def store(box, folder, text):
    return box.shim("--json", cwd=folder).json("remember", content=text)["project"]


def listed(box, folder, **arguments):
    found = box.shim("--json", cwd=folder).json("search", **arguments)
    return [hit["text"] for hit in found["results"]]


def test_worktrees_subfolders_and_clones_are_one_project(shared, project):
    shop = shared.repository(f"{project}/shop")
    shared.git(shop, "worktree", "add", "-q", "../shop-fix")
    store(shared, shop.with_name("shop-fix"), "from the worktree")
    shared.git(shop, "worktree", "remove", "../shop-fix")
    shared.git(shop, "clone", "-q", ".", "../copy")
    (shop / "src").mkdir()
    assert listed(shared, shop / "src") == ["from the worktree"]
    assert listed(shared, shop.with_name("copy")) == ["from the worktree"]


def test_namesakes_share_nothing(shared, project):
    one, two = (shared.repository(f"{project}/{parent}/api") for parent in ("one", "two"))
    assert store(shared, one, "first") != store(shared, two, "second")
    assert (listed(shared, one), listed(shared, two)) == (["first"], ["second"])


def test_a_new_remote_or_folder_hides_nothing(shared, project):
    folder = shared.repository(f"{project}/app", f"git@example.com:{project}/app.git")
    store(shared, folder, "kept")
    for url in (f"https://me:pw@example.com/{project}/app", f"https://example.com/{project}/new"):
        shared.git(folder, "remote", "set-url", "origin", url)
        assert listed(shared, folder) == ["kept"]
    assert listed(shared, shutil.move(folder, folder.with_name("moved"))) == ["kept"]
    assert shared.files_holding("me:pw") == []


def test_checkouts_that_have_become_two_repositories_are_told_how_to_split(box):
    def warnings(folder):
        written = box.client(str(folder)).remember(f"{folder.name} at {os.urandom(4).hex()}")
        return [each["message"] for each in written["warnings"] if each["code"] == "remotes_differ"]

    bakery, dentist = (
        box.repository(n, "git@example.com:t/starter") for n in ("bakery", "dentist")
    )
    assert warnings(bakery) == warnings(dentist) == []
    box.git(dentist, "remote", "set-url", "origin", "git@example.com:fork/starter")
    assert warnings(dentist) == []
    box.git(dentist, "remote", "set-url", "origin", "git@example.com:me/dentist")
    for folder in bakery, dentist:
        assert f"`memctl project split {dentist}`" in warnings(folder)[0]
    assert "stays in bakery" in box.memctl("project", "split", dentist).stderr
    assert [store(box, folder, "apart") for folder in (bakery, dentist)] == ["bakery", "dentist"]
    assert (warnings(bakery), listed(box, dentist)) == ([], ["apart"])
    assert "only folder" in box.memctl("project", "split", dentist).stderr
    box.memctl("project", "merge", "dentist", "bakery", "--yes")
    assert warnings(dentist) == []


def test_a_nested_folder_names_the_projects_around_it_and_inside_it(box):
    widgets, store_front = box.repository("widgets"), box.repository("work/storefront")
    allowed = "-c", "protocol.file.allow=always"
    box.git(store_front, *allowed, "submodule", "add", "-q", widgets, "vendor/widgets")
    (drafts := box.folder / "thesis/drafts").mkdir(parents=True)
    for folder in store_front, drafts.parent:
        store(box, folder, "We install with pnpm")
    for folder, told in {
        store_front / "vendor/widgets": "inside the project storefront.",
        drafts: "inside the project thesis.",
        store_front.parent: "contains the project storefront.",
    }.items():
        agent = box.shim(cwd=folder)
        assert told in agent.text("recall") and told in agent.text("search", query="pnpm")
    assert "This folder" not in box.shim(cwd=store_front).text("recall")  # the others are empty
    assert "thesis" not in box.shim("--grant", "drafts=write", cwd=drafts).text("recall")


@pytest.mark.parametrize(
    ("bare", "worktree"),
    [
        ("atlas/.bare", "atlas/main"),
        ("atlas/.git", "atlas/main"),
        ("atlas.git", "main"),
        ("atlas", "atlas/main"),
    ],
)
def test_a_bare_repository_names_its_worktrees_project(box, bare, worktree):
    box.git(box.folder, "clone", "-q", "--bare", box.repository("seed"), bare)
    box.git(box.folder / bare, "worktree", "add", "-q", box.folder / worktree, "main")
    assert store(box, box.folder / worktree, "Maps are tiled") == "atlas"


def test_a_folder_may_be_named_in_any_way(box):
    here, there = box.repository("user/here"), box.repository("user/the shop")
    agent = box.shim("--json", roots=[here])
    assert agent.json("remember", content="Here", project=".")["project"] == "here"
    for named in "~/the shop", "../the shop", there.as_uri(), f" {there}/":
        assert agent.json("remember", content="There", project=named)["project"] == "the shop"
    assert "There" in box.memctl("search", "-p", there.as_uri()).stdout


def test_shims_started_at_home_follow_their_roots(shared, project):
    roots = [shared.repository(f"{project}/{name} é") for name in ("left", "right")]
    shims = [shared.shim("--json", roots=[root]) for root in roots]
    for shim, root in zip(shims, roots, strict=True):
        assert shim.json("remember", content=root.name)["project"] == root.name
    for shim, root in zip(shims, roots, strict=True):
        assert [hit["text"] for hit in shim.json("search")["results"]] == [root.name]


def test_the_order_of_evidence(shared, project):
    names = ["cwd", "root", "variable", "path"]
    cwd, root, variable, path = (shared.repository(f"{project}/{name}") for name in names)
    env = {"CLAUDE_PROJECT_DIR": str(variable)}

    def chosen(*flags, argument=None, **options):
        shim = shared.shim("--json", *flags, cwd=cwd, **options)
        return shim.json("search", project=argument)["project"]

    assert chosen("--project", "${workspaceFolder}") == "cwd"
    assert chosen("--project", "$PWD") == "cwd"
    assert chosen(roots=[root]) == "root"
    assert chosen(roots=[root], env=env) == "variable"
    assert chosen("--project", project, roots=[root], env=env) == project
    assert chosen("--project", project, argument=str(path)) == "path"
    assert shared.shim("--json").json("search")["project"] == "global"


def test_names_ignore_case_and_punctuation_and_a_typo_is_caught(memory, project):
    name = f"{project}-sales"
    memory.remember("one", project=name)
    assert memory.remember("two", project=f"{project.upper()} Sales")["project"] == name
    with pytest.raises(MemwellError, match=f"Did you mean {name}"):
        memory.search(project=f"{project}-sails")
    warnings = memory.remember("three", project=f"{project}-sails")["warnings"]
    assert {"project_created", "similar_project"} <= {warning["code"] for warning in warnings}


def test_reads_include_global_and_can_span_projects(box):
    memory = box.client("a")
    for name in ("a", "b", "c", "global"):
        memory.remember(f"in {name}", project=name)

    def seen(project):
        return sorted(hit["project"] for hit in memory.search(project=project)["results"])

    assert seen(None) == ["a", "global"]
    assert seen("b, c") == ["b", "c", "global"]
    memory.call("project", {"action": "archive", "project": "c"})
    assert seen("*") == ["a", "b", "global"]


def test_a_renamed_or_merged_project_answers_to_its_old_name(memory, project):
    other, renamed = f"{project}-other", f"{project}-renamed"
    memory.remember("the port is 1", key="port")
    memory.remember("the port is 2", key="port", project=other)
    memory.call("project", {"action": "rename", "project": project, "name": renamed})
    memory.call("project", {"action": "merge", "project": other, "into": renamed})
    for name in (project, other):
        found = memory.search(project=name)
        assert (found["project"], len(found["results"])) == (renamed, 1)
    assert memory.get(key="port")["memories"][0]["content"] == "the port is 2"


def test_an_erased_project_leaves_nothing(shared, memory, project):
    memory.remember(f"{project} has a secret")
    assert memory.call("project", {"action": "erase", "project": project})["erased"] == 1
    assert shared.files_holding(project) == []
