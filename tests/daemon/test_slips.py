"""Arguments as models really send them."""

import pytest

from memwell import MemwellError
from memwell_daemon.core import arguments
from memwell_daemon.tools import slips
from memwell_daemon.tools.registry import OPERATIONS
from tests.support import aging
from tests.support.results import ids

TOOLS = {each.name: each for each in OPERATIONS if each.tool_set in ("core", "admin", "chat")}


def read(tool, **given):
    return slips.parsed(TOOLS[tool], given)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_filler_in_any_optional_argument_is_left_out(tool):
    for name, argument in arguments.arguments_of(TOOLS[tool].arguments).items():
        fillers = [] if name in TOOLS[tool].verbatim else ["null"]
        fillers += [""] * (name not in TOOLS[tool].may_be_empty)
        fillers += [0, "0"] * ((getattr(argument.type, "ge", None) or 0) > 0)
        for filler in fillers:
            others = {"ids": ["a"]} if (tool, name) == ("get", "key") else {}
            kept = slips.mended(TOOLS[tool], others | {name: filler})
            assert kept == others | ({name: filler} if argument.required else {}), (name, filler)


LABELS = {
    "remember": "key kind tags author files thread speaker private_to window project",
    "revise": "tags",
    "search": "kind tags author thread window branch private_to files project",
    "capture": "thread",
    "recall_block": "member",
}
WORDS = ["none", "None", "Null", "NULL", "undefined", "N/A", "n/a"]
TAKING_WORDS = {
    "remember": "title sources",
    "revise": "content title",
    "search": "query",
    "recall": "task",
    "get": "key",  # which the call cannot do without
    "checkpoint": "goal task state summary completed pending blockers next_action",
    "capture": "text",
    "explore": "entity",
    "fact": "subject predicate object source",
    "feedback": "note query",
    "recall_block": "context instruction",
    "gate": "group sender context quoted addressee memory",
    "export": "path",
}


@pytest.mark.parametrize("word", WORDS)
def test_of_such_words_only_none_is_a_label(word):
    for tool, names in LABELS.items():
        given = dict.fromkeys(names.split(), word)
        assert slips.mended(TOOLS[tool], given) == (given if word == "none" else {}), tool
        assert slips.mended(TOOLS[tool], given, is_typed=True) == given, tool


@pytest.mark.parametrize("word", WORDS)
def test_any_other_word_is_a_value_in_free_text(word):
    for tool, names in TAKING_WORDS.items():
        for value in word, [word]:
            given = dict.fromkeys(names.split(), value)
            kept = slips.mended(TOOLS[tool], given)
            assert kept.keys() == given.keys(), tool
            assert all(each in (word, [word]) for each in kept.values()), tool


@pytest.mark.parametrize("word", WORDS[1:])
def test_such_a_word_is_left_out_where_it_could_only_be_refused(word):
    names = "limit state explain since known_at time_windows session"
    assert read("search", **dict.fromkeys(names.split(), word)) == read("search")
    names = "importance metadata pinned supersedes origin"
    assert slips.mended(TOOLS["remember"], dict.fromkeys(names.split(), word)) == {}
    assert read("remember", content="x", kind="N/A").kind is None


def test_the_key_none_is_a_key_and_an_agent_is_told_so(memory, agent):
    first = memory.remember("No proxy is used", key="none")["id"]
    assert memory.remember("No proxy is used at all", key="none")["id"] == first
    assert "`key` was taken as the word none" in agent.text("remember", content="Hi", key="none")
    assert "taken as" not in agent.text("remember", content="Ho", key="null")


def test_null_is_a_word_on_the_command_line_and_as_json(shared, memory, project):
    typed = ["--key", "null", "--title", "null", "--tag", "null", "-p", project]
    assert shared.memctl("add", "The column may be empty", *typed).returncode == 0
    other = memory.remember("The logo is teal")["id"]
    [got] = memory.get(key="null")["memories"]
    assert (got["title"], got["tags"]) == ("null", ["null"])
    listed = shared.memctl("search", "--tag", "null", "-p", project).stdout
    assert "column" in listed and "logo" not in listed
    called = shared.memctl("call", "search", '{"tags": ["null"]}', "-p", project).stdout
    assert "logo" in called
    memory.revise(other, content="null", content_type="json")
    assert memory.get(other)["memories"][0]["content"] is None


@pytest.mark.parametrize(
    ("tool", "others", "name", "sent"),
    [
        *(("patrol", {"action": "apply"}, "only", v) for v in ("null", "N/A", ["null"], [None])),
        *(("patrol", {"action": "Apply"}, "project", v) for v in ("null", "${x}", ".", " ", [])),
        ("patrol", {"action": "apply"}, "Only", "null"),
        ("patrol", {"action": "apply"}, "steps", "None"),
        ("patrol", {"action": "apply"}, "themes", "null"),
        ("forget_matching", {"dry_run": False, "action": "erase"}, "state", "null"),
        ("forget_matching", {"dry_run": "false"}, "min_importance", 0),
        ("forget_matching", {"dry_run": False}, "kind", []),
        ("forget_matching", {"dry_run": False}, "project", "[]"),
        ("fact", {"action": "end", "subject": "a", "predicate": "is"}, "object", []),
        ("export", {}, "project", "null"),
    ],
)
def test_a_placeholder_that_would_widen_a_change_is_refused(tool, others, name, sent):
    with pytest.raises(MemwellError, match=f"`{name.lower()}` holds only a placeholder"):
        read(tool, **others, **{name: sent})


def test_patrol_applies_nothing_for_a_placeholder(memory, project):
    [id] = aging.stored(memory, [{"content": "The trial ends", "expires_at": aging.ago(60)}])
    asked = {"project": project, "only": "null"}
    assert memory.call("patrol", asked)["total"] == 1
    with pytest.raises(MemwellError, match="placeholder"):
        memory.call("patrol", asked | {"action": "apply"})
    assert memory.get(id)["memories"][0]["state"] == "expired"


@pytest.mark.parametrize(
    ("tool", "others", "name", "sent", "meant"),
    [
        ("patrol", {"action": "apply"}, "only", "", []),
        ("search", {}, "time_windows", "", []),
        ("backlog", {"action": "finish"}, "memories", "", []),
        ("gate", {"message": "Hi"}, "group", "", ""),
        ("gate", {"message": "Hi"}, "verdict", " ", " "),
        ("get", {}, "key", "null", "null"),
        ("fact", {"action": "End"}, "object", "null", "null"),
        ("project", {"action": "rename", "project": "a"}, "name", "null", "null"),
        ("project", {"action": "merge", "project": "a"}, "into", "null", "null"),
        ("project", {"action": "describe", "project": "a"}, "description", "N/A", "N/A"),
    ],
)
def test_a_value_that_the_first_release_heeded_is_kept(tool, others, name, sent, meant):
    assert getattr(read(tool, **others, **{name: sent}), name) == meant


def test_a_blank_filter_does_not_widen_a_bulk_change(memory):
    memory.remember("The logo is teal")
    assert memory.call("forget_matching", {"author": " "})["count"] == 0


def test_none_clears_a_time(memory):
    id = memory.remember("The logo is teal", expires_at="2100-01-01")["id"]
    assert "expires_at" in memory.revise(id, expires_at="null", title="Logo")
    assert "expires_at" not in memory.revise(id, expires_at="None")


def test_ending_a_fact_of_null_leaves_the_other_values(memory):
    about = {"subject": "parse", "predicate": "returns"}
    null = memory.call("fact", about | {"action": "add", "object": "null"})["id"]
    memory.call("fact", about | {"object": "a tree"})
    assert memory.call("fact", about | {"action": "end", "object": "null"})["ended"] == [null]


def test_null_is_no_key_and_no_tag(memory):
    first = memory.remember("Builds are cached on the runner", key="null")["id"]
    second = memory.remember("The logo is teal", key="null", importance=0)["id"]
    assert first != second
    assert ids(memory.search("logo", tags=["null"], kind="null", limit=0)) == [second]


def test_what_has_a_meaning_keeps_it(shared, memory, project):
    id = memory.remember("The column may be null", title="Schema", tags=["null", "sql"])["id"]
    memory.remember("The logo is teal")
    memory.revise(id, title="", content="", tags="null")
    [got] = memory.get(ids=[id])["memories"]
    assert (got.get("title"), got["tags"]) == (None, ["null", "sql"])
    assert read("remember", content="x", expected_revision=0, confidence=0).expected_revision == 0
    assert memory.call("forget_matching", {"tags": ["null"], "dry_run": True})["count"] == 1
    typed = shared.memctl("search", "null", "-p", project).stdout
    assert "column" in typed and "logo" not in typed


@pytest.mark.parametrize(
    "tags",
    [
        ['["db","auth"]'],
        [["db", "auth"]],
        "db, auth",
        "['db', 'auth']",
        "[db, auth]",
        "db\nauth",
        "- db\n- auth",
    ],
)
def test_tags_in_any_form(tags):
    assert read("remember", content="x", tags=tags).tags == ["db", "auth"]


def test_an_item_stays_whole():
    whole = ["Smith, John", "[wip]", "[1]"]
    assert read("remember", content="x", tags=whole).tags == whole
    sources = ["https://example.com/@1,2", "https://example.com/b", "abc123"]
    assert read("remember", content="x", sources=", ".join(sources)).sources == sources


@pytest.mark.parametrize(
    ("sent", "steps"),
    [
        ("Moved users, orders and carts", None),
        ("[api] Added paging, see [the PR]", None),
        ("1. Build, 2. ship", None),
        (
            "- Moved users, orders\n  and carts\n* Tested",
            ["Moved users, orders\n  and carts", "Tested"],
        ),
        ("So far:\n1. Built, twice\n2) Shipped", ["So far:", "Built, twice", "Shipped"]),
        ('["a, b", "c"]', ["a, b", "c"]),
    ],
)
def test_steps_are_cut_only_at_bullets(sent, steps):
    assert read("checkpoint", completed=sent).completed == (steps or [sent])


def test_a_list_of_kinds_or_projects(memory, project):
    kinds = ("fact", "decision", "pattern")
    stored = [memory.remember(f"A {kind}", kind=[kind])["id"] for kind in kinds]
    assert set(ids(memory.search(kind=["fact", "decision"], project=[project]))) == set(stored[:2])
    with pytest.raises(MemwellError, match="one path"):
        memory.search(project=["/srv/other"])


@pytest.mark.parametrize(
    "written",
    [
        *("${workspaceFolder}", "${workspaceFolder}/api", "/${env:DIR}", "$CLAUDE_PROJECT_DIR"),
        *("$PWD", "$HOME/shop", "$(pwd)", "%CD%", "$env:PROJECT"),
    ],
)
def test_an_unexpanded_variable_is_no_project(memory, project, written):
    stored = memory.remember("The logo is teal", project=written)
    assert stored["project"] == project
    assert ids(memory.search("logo", project=written)) == [stored["id"]]


def test_a_variables_name_is_a_word_anywhere_else(memory, project):
    id = memory.remember("Never write below $HOME", key="$HOME", tags=["$HOME"])["id"]
    assert memory.get(key="$HOME")["memories"][0]["tags"] == ["$HOME"]
    assert ids(memory.search("$HOME", tags=["$HOME"])) == [id]
    assert memory.remember("Pay", project=f"$ave {project}")["project"] == f"$ave {project}"


def test_all_is_every_kind_unless_a_kind_has_that_name(memory):
    id = memory.remember("The trial runs on the old cluster")["id"]
    assert ids(memory.search("trial", kind="all")) == ids(memory.search(kind="Any")) == [id]
    own = memory.remember("The trial is for everyone", kind="all")["id"]
    assert ids(memory.search("trial", kind="all")) == [own]


def test_other_tools_names():
    asked = read("search", q="x", top_k=3, after="2026-01-01", minImportance=2, type="bug")
    assert asked == read(
        "search", query="x", limit=3, since="2026-01-01", min_importance=2, kind="bug"
    )


@pytest.mark.parametrize(
    ("tool", "given", "meant"),
    [
        ("search", {"top_k": 3, "limit": 4}, "limit"),
        ("search", {"cwd": "/srv/shop"}, "project"),
        ("forget_matching", {"before": "2026-01-01"}, "until"),
    ],
)
def test_a_name_that_is_not_safe_to_take_is_named(tool, given, meant):
    with pytest.raises(MemwellError, match=f"Did you mean `{meant}`"):
        read(tool, **given)


@pytest.mark.parametrize(
    "tail",
    [
        '</content>\n<parameter name="project">billing</parameter>',
        '</parameter>\n<parameter name="tags">["queue"]',
        '\n<parameter name="tags">["queue"]',
        "</parameter>\n<parameter=project>\nbilling",
        "</content>\n<kind>decision</kind>",
        "</content>\n</invoke>",
        "</content>",
        " Today</content>",
        "</arg_value><arg_key>tags</arg_key><arg_value>queue</arg_value>",
        '", "tags": ["queue"], "project": "billing"}',
    ],
)
def test_a_value_that_runs_into_the_calls_markup_is_refused(memory, tail):
    with pytest.raises(MemwellError, match="each argument separately"):
        memory.remember(f"The queue moved to NATS.{tail}")
    assert memory.search()["results"] == []
    with pytest.raises(MemwellError, match="`summary` holds the markup"):
        read("checkpoint", summary='Done.</summary>\n<parameter name="pending">tests')


@pytest.mark.parametrize(
    "text",
    [
        "An entry is <content>Hi.</content><title>x</title>",
        'The model sends `</content><parameter name="tags">` at times',
        "The feed lacks its </content>",
        'The body is {"content": "Hi", "tags": ["a"]}',
        'testng.xml needs <parameter name="browser" value="firefox"/>',
    ],
)
def test_a_note_about_markup_is_kept(text):
    assert read("remember", content=text).content == text
