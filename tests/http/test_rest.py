"""The registry as plain JSON, and its OpenAPI document."""

import jsonschema
import openapi_spec_validator
import pytest

from memwell_daemon.tools import registry
from memwell_daemon.transport.http import rest
from tests.support.http import call

JSON = {"Content-Type": "application/json; charset=utf-8"}


def test_a_call_is_answered_as_its_document_says(http, project):
    document = http.get("/openapi.json").json()
    openapi_spec_validator.validate(document)
    assert len(document["paths"]) == 1 + 12

    def checked(name, status="200", **arguments):
        post = document["paths"][f"/tools/{name}"]["post"]
        jsonschema.validate(arguments, post["requestBody"]["content"]["application/json"]["schema"])
        answer = http.post(f"/tools/{name}", json=arguments).json()
        schema = post["responses"][status]["content"]["application/json"]["schema"]
        jsonschema.validate(answer, schema | {"components": document["components"]})
        return answer

    id = checked("remember", content="Café opens at 9", project=project)["id"]
    assert checked("search", query="cafe", project=project)["results"][0]["id"] == id
    assert checked("get", ids=[id], history=True)["memories"][0]["content"] == "Café opens at 9"
    session = checked("recall", project=project)["session"]
    assert checked("checkpoint", goal="Open")["session"] == session
    checked("explore", view="graph", id=id)
    for view in ("timeline", "sessions", "projects", "review", "stats"):
        checked("explore", view=view, project=project)
    assert checked("revise", "default", id="nothing", content="x")["error"]["code"] == "not_found"


def test_every_operation_can_be_described():
    offered = {operation.name: operation for operation in registry.OPERATIONS}
    document = rest.document(offered, "http://localhost", {"tools": "all"}, needs_token=True)
    openapi_spec_validator.validate(document)
    assert set(document["paths"]) == {f"/tools/{name}" for name in ["call", *offered]}


def test_the_document_holds_what_the_token_is_offered(served, project):
    paths = served.http(served.token(f"{project}=read")).get("/openapi.json").json()["paths"]
    assert "/tools/search" in paths and "/tools/remember" not in paths


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"", 400, "bad_message"),
        (b"[]", 400, "bad_message"),
        (b"\xff\xfe{}", 400, "bad_message"),
        (b'{"name": "search", "args": {}}', 400, "bad_message"),
        (b'{"name": "search", "arguments": {"query": "\\ud800"}}', 400, "bad_message"),
        (b'{"name": "get", "arguments": {"ids": ' + b"[" * 50_000, 400, "bad_message"),
        (b'{"name": "remember"}', 400, "invalid_argument"),
        (b'\xef\xbb\xbf{"name": "nothing"}', 404, "unknown_tool"),
        (b'{"name": "search", "arguments": {"project": "nowhere"}}', 404, "not_found"),
        (b'{"name": "search", "arguments": {"query": "%s"}}' % (b"a" * 20_000), 413, "too_large"),
    ],
    ids=range(10),
)
def test_a_failure_has_a_status_and_the_usual_shape(http, body, status, code):
    reply = http.post("/tools/call", content=body, headers=JSON)
    error = reply.json()["error"]
    assert (reply.status_code, error["code"]) == (status, code)
    assert error["message"] and error["hint"]


def test_other_mistakes_have_that_shape_too(http, project):
    call(http, "remember", content="One", key="k", project=project)
    replies = [
        http.get("/nothing"),
        http.get("/tools/call"),
        http.post("/tools/call", data={"name": "search"}),
        call(http, "search", params={"tool": "admin"}),
        call(http, "remember", content="Two", key="k", expected_revision=0, project=project),
    ]
    assert [(reply.status_code, reply.json()["error"]["code"]) for reply in replies] == [
        (404, "not_found"),
        (405, "bad_method"),
        (415, "bad_content_type"),
        (400, "invalid_argument"),
        (409, "conflict"),
    ]


def test_a_write_with_an_idempotency_key_happens_once_even_over_a_restart(web):
    http, other = web.http(web.token()), web.http(web.token())
    id = call(http, "remember", content="Version 1").json()["id"]

    def revise(client, key, content):
        reply = call(client, "revise", {"Idempotency-Key": key}, id=id, content=content)
        return reply.json()["revision"]

    assert [revise(http, "a", "Version 2"), revise(http, "b", "Version 3")] == [2, 3]
    web.restart()
    assert revise(http, "a", "Version 2") == 2
    assert call(http, "get", ids=[id]).json()["memories"][0]["content"] == "Version 3"
    assert revise(other, "a", "Version 2") == 4
    assert revise(http, "a", "Version 5") == 5  # a key that is used again loses no other write


def test_a_call_needs_its_grant_and_no_tool_set(served, project):
    admin, writer = (served.http(served.token(f"{project}={at}")) for at in ("admin", "write"))
    call(writer, "remember", content="One")
    assert call(admin, "patrol", project=project).status_code == 200
    assert writer.post("/tools/status", json={}).json()["memories"] == 1
    assert call(writer, "patrol", project=project).status_code == 403
    assert call(admin, "backup").status_code == 403
    for narrowed in {"profile": "chat"}, {"read_only": "1"}:
        assert call(admin, "patrol", params=narrowed).status_code == 404


def test_erasing_names_a_backup_without_the_daemons_path(served, http, project):
    note = {"content": "The rent in Zanzibar is due", "project": project}
    id = http.post("/tools/remember", json=note).json()["id"]
    with served.client() as client:
        name = client.call("backup")["path"].rpartition("/")[2]

    reply = http.post("/tools/forget", json={"ids": [id], "action": "erase"})

    holder = {"sort": "backup", "name": f"backups/{name}", "command": "memctl backup --erase"}
    assert reply.json()["remaining"] == [holder]
    assert str(served.home.folder) not in reply.text
