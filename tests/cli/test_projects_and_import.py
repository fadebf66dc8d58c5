import json

from tests.cli.commands import error, in_terminal, result, text

ROWS = "".join(json.dumps({"content": note}) + "\n" for note in ("Ports are fixed", "Use tabs"))


def listed(box):
    return {project["name"]: project for project in result(box, "project", "list")["projects"]}


def test_a_projects_life(shared, project):
    folder, renamed = shared.repository(project), f"{project}-shop"
    text(shared, "add", "One note", cwd=folder)
    text(shared, "project", "rename", ".", renamed, cwd=folder)
    text(shared, "project", "describe", renamed, "Sells things")
    text(shared, "project", "archive", renamed)
    [line] = [line for line in text(shared, "project", cwd=folder).splitlines() if line[0] == "*"]
    assert line.split()[1:3] == [renamed, "1"]
    assert "(archived) Sells things" in line
    text(shared, "project", "restore", renamed)
    assert not listed(shared)[renamed]["archived"]


def test_merging_and_erasing_ask_first(shared, memory, project):
    memory.remember("Here")
    memory.remember("There", project=(other := f"other-{project}"))
    assert error(shared, "project", "merge", other, project)["code"] == "needs_confirmation"
    text(shared, "project", "merge", other, project, "--yes")
    status, shown = in_terminal(shared, "project", "erase", project, typed="no\n")
    assert status == 1
    assert f"Erase {project} and its 2 memories" in shown
    assert result(shared, "project", "erase", project, "--yes")["erased"] == 2
    assert not listed(shared).keys() & {project, other}


def test_import_takes_a_relative_path_and_shows_progress(shared, project):
    (shared.user_home / (name := f"{project}.jsonl")).write_text(ROWS)
    status, shown = in_terminal(shared, "import", name, "--project", project)
    assert status == 0
    assert "Importing" in shown
    assert f"Stored 2 new memories in {project}" in shown
    again = shared.memctl("import", name, "--project", project)
    assert "2 already known" in again.stdout
    assert again.stderr == ""


def test_import_counts_an_exports_records(box):
    box.memctl("add", "The gate squeaks", "--project", "global")
    box.memctl("export", "one.jsonl")
    assert "; 1 record already known." in box.memctl("import", "one.jsonl").stdout


def test_import_from_a_pipe_stores_the_good_rows_and_names_the_bad(shared, memory, project):
    done = shared.memctl("import", "-", "-p", project, input=ROWS + "{broken\n")
    assert done.returncode == 1
    assert "line 3:" in done.stderr
    assert len(memory.search()["results"]) == 2


def test_import_names_a_missing_file(shared):
    assert str(shared.user_home / "none.jsonl") in error(shared, "import", "none.jsonl")["message"]
