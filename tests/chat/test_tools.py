"""The gate as a tool and a command, profiles, --read-only, and the example."""

import json

import pytest

from memwell.gate import Gate, Message, StoredCounters
from tests.cli.commands import text
from tests.support.endpoint import serving
from tests.support.sandbox import REPOSITORY

ASKED = "Does anyone know when the hall opens?"
YES = json.dumps({"speak": True, "text": "At nine."})


def tool_names(shim):
    return {tool["name"] for tool in shim.request("tools/list")["result"]["tools"]}


def test_the_calling_agent_can_be_the_judge(shared, memory, project):
    memory.remember("The hall opens at nine")
    shim = shared.shim("--profile", "chat", "--project", project)
    asked = {"message": ASKED, "group": project, "at": "2026-01-08T12:00:00Z"}
    candidate = shim.text("gate", **asked)
    assert candidate.startswith("candidate")
    assert "The hall opens at nine" in candidate
    assert "Text: At nine." in shim.text("gate", **asked, verdict=YES)

    later = memory.gate(**asked | {"at": "2026-01-08T12:00:20Z"})
    assert (later["action"], later["trace"][-1]["gate"], later["wait_s"]) == (
        "drop",
        "interval",
        40,
    )
    assert memory.gate(**asked | {"at": "2026-01-08T12:01:00Z"})["action"] == "candidate"


def test_the_command_and_the_library_share_their_counters(shared, project):
    def gate(*arguments, **options):
        return text(shared, "gate", "-g", project, *arguments, **options).splitlines()

    assert gate("--dry-run", "--verdict", YES, input=ASKED)[-1] == "send: At nine."
    library = Gate(lambda _: YES, counters=StoredCounters(shared.home.gate))
    assert library.decide(Message(ASKED, project)).action == "send"
    shown = gate(ASKED, "--at", StoredCounters(shared.home.gate).peek(project).remarked_at + 1)
    assert [line.split()[:2] for line in shown[4:6]] == [
        ["daily_cap", "pass"],
        ["interval", "veto"],
    ]


def test_the_endpoint_judges_redacted_text_within_its_cap_and_across_a_restart(box):
    token = "ghp_" + "Zq7Lm2Xc9Vb4Nk8Jh3Gf6Ds1Aw5Er0Ty2UiO"
    with serving(YES) as endpoint:
        box.set(extractor_url=endpoint.url, extractor_daily_requests=3, gate_judge="endpoint")
        text(box, "config", "set", "gate.daily_cap", "1")
        text(box, "config", "set", "gate.names", "Mem")
        client, day = box.client(), "2026-01-08T12:00:00Z"
        said = f"{ASKED} Use {token} <private>Hushington</private>"
        sent = client.gate(said, context=[said], memory=said, sender=token, at=day)
        assert (sent["action"], sent["text"]) == ("send", "At nine.")
        assert client.gate("@Mem hi", dry_run=True)["action"] == "candidate"
        endpoint.content = "I would rather not say."
        assert "not a JSON object" in client.gate("@Mem hi")["reason"]
        endpoint.status = 500
        assert "(500)" in client.gate("@Mem hi")["reason"]

        box.restart()
        client = box.client()
        assert client.gate(ASKED, at="2026-01-08T18:00:00Z")["trace"][-1]["gate"] == "daily_cap"
        capped = client.gate("@Mem hi")
    assert (capped["action"], "daily_requests" in capped["reason"]) == ("drop", True)
    assert len(endpoint.requests) == 3
    body = endpoint.requests[0][2]
    assert ("[redacted:" in body, token in body, "Hushington" in body) == (True, False, False)


def test_a_profile_chooses_the_tools_and_the_gates_defaults(shared, project):
    plain, everything = tool_names(shared.shim()), tool_names(shared.shim("--tools", "all"))
    chat = shared.shim("--profile", "chat", "--json")
    assert tool_names(chat) == {"remember", "recall_block", "gate", "eval"}
    assert tool_names(shared.shim("--tools", "chat")) == plain | tool_names(chat)
    assert tool_names(shared.shim("--profile", "project")) == everything - {"gate"}
    assert tool_names(shared.shim("--profile", "both")) == everything
    assert "`gate`" in chat.opening["result"]["instructions"]
    assert "`checkpoint`" not in chat.opening["result"]["instructions"]

    reserved = shared.shim("--profile", "project", "--tools", "chat", "--json")
    assert reserved.json("gate", message=ASKED, group=project)["trace"][-1]["gate"] == "enabled"
    assert chat.json("gate", message=ASKED, group=project)["action"] == "candidate"


def test_a_call_may_leave_out_its_arguments(shared):
    shim = shared.shim("--profile", "chat")
    reply = shim.request("tools/call", {"name": "eval"})["result"]
    assert "policy: 9 of 9 pass" in reply["content"][0]["text"]


def test_a_read_only_connection_changes_nothing(box):
    def everything():
        box.stop()  # which writes whatever was waiting
        tables = box.query("SELECT name FROM sqlite_schema WHERE type = 'table'")
        rows = {name: box.query(f'SELECT * FROM "{name}"') for (name,) in tables}
        return rows, {path.name for path in box.home.folder.iterdir()} - {"start.lock"}

    folder = box.repository("club")
    writer = box.client(str(folder))
    id = writer.remember("The hall opens at nine")["id"]
    box.wait()
    writer.explore("stats")  # waits for its entities
    before = everything()

    shim = box.shim("--read-only", "--tools", "all", "--json", cwd=folder)
    assert shim.json("search", query="hall opens")["results"]
    assert shim.json("recall_block", message=ASKED)["ids"] == [id]
    for _ in range(2):
        gated = shim.json("gate", message=ASKED, verdict=YES)
        assert (gated["action"], gated["warnings"][0]["code"]) == ("send", "not_counted")
    arguments = {"get": {"ids": [id]}, "explore": {"view": "stats"}, "recall": {"task": "hall"}}
    arguments["gate"] = {"message": ASKED}
    for name in tool_names(shim):
        shim.reply(shim.post(name, **arguments.get(name, {})))
    shim.request("resources/read", {"uri": f"memwell://memory/{id}"})
    assert shim.error("remember", content="x")["code"] == "unknown_tool"
    shim.close()
    assert everything() == before


@pytest.mark.parametrize(("name", "value"), [("daily_cap", "-1"), ("profile", "party")])
def test_a_bad_setting_is_named(box, name, value):
    assert f"gate.{name}" in box.memctl("config", "set", f"gate.{name}", value).stderr


def test_an_empty_setting_goes_back_to_the_profile(box):
    box.home.create()
    box.home.config.write_text("[gate]\ndaily_cap = 3\n")
    assert text(box, "config", "set", "gate.daily_cap", "") == "gate.daily_cap = (unset)\n"
    assert "daily_cap" not in box.home.config.read_text()


def test_the_example_recalls_and_holds_its_tongue(shared):
    chat = {
        "ana: remember the boiler is serviced by Hendriks": "(stored)",
        "ana (private): remember my locker is number 12": "(stored)",
        "ben: good morning!": "(drop: the judge says no: nothing to add)",
        "ben: @ana is the boiler on?": "(drop: it is meant for someone else)",
        "cy: who do we call for that?": "Mem: As I remember: the boiler is serviced by Hendriks",
        "ben (private): locker number?": "(drop: the judge says no: nothing to add)",
        "ana: locker number?": "(drop: the judge says no: nothing to add)",
        "ana (private): locker number?": "Mem: As I remember: my locker is number 12",
    }
    done = shared.run("python", REPOSITORY / "examples" / "chat_loop.py", input="\n".join(chat))
    assert (done.stdout.splitlines(), done.stderr) == (list(chat.values()), "")
