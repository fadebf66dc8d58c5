"""`memctl token`."""

import pytest

from memwell.errors import MemwellError
from memwell_daemon.auth import tokens
from tests.cli.commands import result, text
from tests.support.http import call
from tests.support.sandbox import eventually


def test_a_token_is_shown_once_kept_nowhere_and_revoked_at_once(served, project):
    grants = ["--grant", f"{project}=write", "--grant", "global=read"]
    token = result(served, "token", "create", project, *grants, "--days", "30")["token"]
    http = served.http(token)
    id = call(http, "remember", content="From afar", project=project).json()["id"]
    assert served.query("SELECT author FROM changes WHERE subject = ?", id) == [(project,)]
    eventually(lambda: served.query("SELECT used_at FROM tokens WHERE name = ?", project)[0][0])
    listed = next(row for row in text(served, "token", "list").splitlines() if project in row)
    assert f"{project}=write, global=read" in listed and "never" not in listed
    result(served, "export", exported := served.folder / "all.jsonl")
    assert tokens.digest(token) not in exported.read_text()
    assert served.files_holding(token.removeprefix(tokens.PREFIX)) == []
    assert text(served, "token", "revoke", project) == f"Revoked {project}.\n"
    assert call(http, "search", project=project).status_code == 401


def test_stdout_holds_the_token_alone(served, project):
    token = served.memctl("token", "create", project, "--grant", "*=read").stdout.removesuffix("\n")
    assert call(served.http(token), "search").status_code == 200


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"name": "a/b", "grants": ["*=read"]}, "invalid_argument"),
        ({"name": "Memctl", "grants": ["*=read"]}, "invalid_argument"),
        ({"name": "ci", "grants": ["acme=own"]}, "invalid_argument"),
        ({"name": "ci"}, "invalid_argument"),
        ({"name": "ci", "action": "revoke"}, "not_found"),
    ],
)
def test_a_mistake_is_named(served, asked, code):
    with pytest.raises(MemwellError) as refused:
        served.client().call("token", {"action": "create", **asked})
    assert refused.value.code == code


def test_a_name_is_taken_once(served, project):
    served.token(name=project)
    with pytest.raises(MemwellError, match="already"):
        served.token(name=project.upper())


def test_no_remote_caller_may_manage_tokens(http):
    assert call(http, "token", params={"tools": "all,local"}).status_code == 403


def test_a_restore_leaves_the_tokens_as_they_are(web):
    revoked, kept = web.http(web.token(name="old")), web.http(web.token())
    result(web, "backup", backup := web.folder / "before.db")
    web.revoke("old")
    later = web.http(web.token())
    result(web, "restore", backup, "--yes")
    web.start()
    assert [call(c, "search").status_code for c in (revoked, kept, later)] == [401, 200, 200]
    web.stop()
    web.home.database.write_bytes(b"damaged" * 1000)
    result(web, "restore", backup, "--yes")
    assert web.query("SELECT * FROM tokens") == []


def test_a_grant_of_a_project_that_does_not_exist_is_remarked_on(served, project):
    made = served.memctl("token", "create", f"t{project}", "--grant", f"{project}=read")
    assert made.stdout.strip().startswith("memwell_") and made.stdout.count("\n") == 1
    assert f"No project is named {project} yet." in made.stderr
