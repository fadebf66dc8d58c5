"""The names that other programs rely on, and replies that tell a model its next step."""

import json

ARGUMENTS = {
    "recall": "project task budget",
    "remember": """content project kind tags importance key expected_revision supersedes files
        observed_at thread speaker""",
    "search": """query project limit include_weak mode kind tags state since until known_at
        valid_at now budget explain""",
    "get": "ids key project history known_at",
    "revise": "id expected_revision content merge",
    "forget": "ids action",
    "checkpoint": "project goal completed pending blockers next_action end",
    "capture": "text project",
    "explore": "view",
    "link": "",
    "fact": "",
    "feedback": "",
}


def test_the_default_tools_and_their_arguments(agent):
    tools = agent.request("tools/list")["result"]["tools"]
    offered = {tool["name"]: tool["inputSchema"]["properties"] for tool in tools}

    assert offered.keys() == ARGUMENTS.keys()
    for name, arguments in ARGUMENTS.items():
        assert set(arguments.split()) <= offered[name].keys()
    views = {"graph", "timeline", "sessions", "projects", "review", "stats"}
    assert views <= set(offered["explore"]["view"]["enum"])


def test_the_fields_of_results(shared, project):
    shim = shared.shim("--json", "--project", project)
    written = shim.json("remember", content="Otters hold hands")
    found = shim.json("search", query="otters")
    [got] = shim.json("get", ids=[written["id"]], history=True)["memories"]
    status = json.loads(shared.memctl("status", "--json").stdout)

    for result, fields in [
        (written, "id revision status project warnings"),
        (written["warnings"][0], "code message"),
        (found, "results confidence"),
        (shim.json("search", query="zebras"), "results confidence"),
        (found["results"][0], "id text kind project score"),
        (got, "id content kind revision state stale history"),
        (shim.json("recall"), "project session text"),
        (status, "pid version memories pending models"),
        (shim.error("get", ids=["nothing"]), "code message hint"),
    ]:
        assert set(fields.split()) <= result.keys()


def test_a_search_says_when_its_filter_or_its_date_found_nothing(memory, agent):
    memory.remember("The otter census is finished", kind="fact")

    assert "Only memories of that kind" in agent.text("search", query="otter", kind="decision")
    assert "Only memories" not in agent.text("search", query="otter", kind="fact")
    assert "None of these is from then" in agent.text("search", query="otter census in May 2020")
    assert "None of these" not in agent.text("search", query="otter census today")


def test_a_key_given_as_an_id_is_pointed_to_its_argument(agent):
    assert "A key goes in `key`" in agent.error("revise", id="package-manager", content="x")["hint"]


def test_resolving_a_bug_says_how_to_close_it(memory, agent):
    bug = memory.remember("The export crashes", kind="bug")["id"]
    fix = memory.remember("Guarded the export")["id"]

    reply = agent.text("link", source=fix, relation="resolves", target=bug)

    assert f'revise(id="{bug}", done=true)' in reply
    assert "done=true" not in agent.text("link", source=bug, relation="resolves", target=fix)


def test_a_near_miss_of_an_arguments_name_is_corrected(agent):
    assert agent.error("forget", id="x")["hint"] == "Did you mean `ids`?"
    assert agent.error("remember", contnet="Hello")["hint"] == "Did you mean `content`?"
    assert agent.error("search", qu="lift")["hint"] == "Did you mean `query`?"
