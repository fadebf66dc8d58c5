"""Erasing a memory clears its working copies, and names the lasting ones."""

import gzip
import json
import os
import shlex
import subprocess
from contextlib import closing
from itertools import repeat
from pathlib import Path

import pytest

from memwell.errors import MemwellError
from memwell_daemon.core.access import OWNER, Identity
from memwell_daemon.transport.viewer.routes import VIEWER
from tests.backup.machines import Machine
from tests.cli.commands import error, in_terminal, result, text
from tests.support.sandbox import eventually

FIRST, SECOND = "The rent in Zanzibar is due in May", "The rent in Timbuktu is due in June"


def run_commands(box, remaining):
    """Runs what the reply says, as the user would."""
    for command in dict.fromkeys(holder["command"] for holder in remaining):
        program, *arguments = shlex.split(command)
        if program == "rm":
            os.remove(*arguments)
        else:
            text(box, *arguments, *["--yes"] * (arguments[0] != "backup"))


def sorts(reply):
    return sorted(holder["sort"] for holder in reply.get("remaining", []))


def holding(box, *words):
    return [file for word in words for w in (word, word.lower()) for file in box.files_holding(w)]


def test_erasing_reaches_activity_and_scratch(shared, memory):
    said = f"We decided to rent from {(word := 'x' + os.urandom(6).hex())}."
    id = memory.remember(said)["id"]
    memory.capture(f"{said} TODO: add retries to the uploader", source="activity")
    memory.remember(f"Note: {said.lower()}", kind="scratch")
    other = memory.remember("Look at line 40", kind="scratch")["id"]

    assert "copies" not in memory.forget(id, action="erase")

    assert shared.files_holding(word) == []
    assert [hit["id"] for hit in memory.search(kind="scratch")["results"]] == [other]
    memory.capture(flush=True)
    assert [hit["kind"] for hit in memory.search()["results"]] == ["todo"]


def test_erasing_names_the_turn_and_the_checkpoint_that_say_the_same(shared, memory, agent):
    said = f"We decided on {(word := 'x' + os.urandom(6).hex())} because it doesn't need C++."
    session = memory.recall()["session"]
    memory.capture(f"User: Hello again. {said}\nAssistant: Understood, thanks for that.")
    memory.checkpoint(summary=f"Learnt that {said.lower()}")
    [statement] = memory.search(kind="decision")["results"]
    [turn] = memory.search(word, kind="turn")["results"][:1]

    reply = agent.text("forget", ids=[statement["id"]], action="erase")

    assert f"still in: {turn['id']}" in reply
    assert f"checkpoints of {session}" in reply
    memory.forget(turn["id"], action="erase")
    shared.memctl("sessions", "erase", session, "--yes")
    assert shared.files_holding(word) == []


def test_erasing_by_filter_names_what_says_the_same(shared, memory, project):
    said = "The spare key is under the third flower pot"
    memory.remember(said, tags=["house"])
    memory.remember(f"Ines wrote: {said}, by the door", tags=["house"])
    quoting = memory.remember(f"For guests: {said.lower()}.")["id"]

    reply = text(shared, "forget", "--erase", "--yes", "--tag", "house", "--project", project)

    assert reply.splitlines()[1:] == [f"The same words remain: memctl forget --erase {quoting}"]


def test_the_commands_in_the_reply_remove_the_words_of_every_revision(box):
    with closing(box.client()) as memory:
        memory.recall()
        elder = memory.remember("We rent a flat in Zanzibar")["id"]
        id = memory.remember(f"{FIRST}. Pay it by cheque, to the agent.", supersedes=[elder])["id"]
        memory.remember(f"{FIRST}. Pay it by cheque, to the agent. Ask Ines", kind="scratch")
        memory.remember(f"Check: {FIRST}", kind="scratch")
        memory.checkpoint(summary=f"Learnt that {FIRST.lower()}")
        memory.remember(f"Yes, {FIRST}", speaker="user", thread="chat")
        reworded = memory.remember(f"Ines says: {FIRST}")["id"]
        memory.revise(reworded, content="Ines has moved")
        memory.fact("Ines", "said", FIRST)
        memory.revise(id, content=SECOND)
        kept = memory.remember("The shop opens at nine")["id"]
        backup = Path(memory.call("backup")["path"])
        memory.call("export")
        memory.call("export", {"format": "markdown"})
        taken = backup.stat().st_mtime_ns

        reply = memory.forget(id, action="erase")

    expected = "backup checkpoint export export fact memory scratch superseded turn"
    assert sorts(reply) == expected.split()
    run_commands(box, reply["remaining"])
    assert holding(box, "Zanzibar", "Timbuktu") == []
    assert backup.stat().st_mtime_ns == taken
    assert text(box, "backup", "--erase") == "No backup holds what is erased.\n"
    text(box, "restore", backup, "--yes")
    assert [hit["id"] for hit in result(box, "search", "--project", "demo")["results"]] == [kept]
    health = box.memctl("doctor").stdout
    assert "It is sound" in health and "The full-text index matches" in health


def test_a_waiting_record_is_named_and_erased(box, tmp_path):
    with closing(box.client()) as memory:
        id = memory.remember(FIRST)["id"]
        memory.remember(f"For guests:\n{FIRST}", project="other")
        text(box, "export", path := tmp_path / "other.jsonl", "--project", "other")
        header, _, record, _ = path.read_text().splitlines()
        text(box, "project", "erase", "other", "--yes")
        strange = dict.fromkeys(("id", "subject"), "b" * 13) | {"project": "a" * 13}
        record = json.loads(record) | strange
        record["data"]["project"] = "a" * 13
        path.write_text(f"{header}\n{json.dumps(record)}\n")
        box.memctl("import", path)

        reply = memory.forget(id, action="erase")

    assert sorts(reply) == ["waiting"]
    run_commands(box, reply["remaining"])
    box.memctl("import", path)
    assert holding(box, "Zanzibar") == []
    assert error(box, "forget", "--erase", "--waiting", id, "--yes")["code"] == "not_found"


def test_a_followed_file_is_named_and_left_alone(box):
    (rules := (shop := box.repository("shop")) / "CLAUDE.md").write_text(f"- {FIRST}\n")
    with closing(box.client(shop)) as memory:
        memory.recall()
        [hit] = eventually(lambda: memory.search()["results"])
        [holder] = memory.forget(hit["id"], action="erase")["remaining"]

    assert (holder["sort"], holder["name"]) == ("file", str(rules))
    assert FIRST in rules.read_text()
    subprocess.run(holder["command"], shell=True, env=box.env | {"EDITOR": "rm"}, check=True)
    assert not rules.exists()


@pytest.mark.parametrize("is_asked", [False, True])
def test_memctl_erases_from_the_backups_too(box, is_asked):
    id = result(box, "add", FIRST)["id"]
    text(box, "backup")
    text(box, "restore", "--latest", "--yes")  # which keeps the replaced database as well
    if is_asked:
        status, shown = in_terminal(box, "forget", "--erase", id, typed="y\ny\n")
        assert status == 0 and "Erase from 2 backups too?" in shown
    else:
        shown = text(box, "forget", "--erase", "--backups", "--yes", id)
    assert shown.count("Erased from") == 2 and "Still there" not in shown
    assert holding(box, "Zanzibar") == []


def test_a_backup_that_cannot_be_changed_is_named_for_deleting(box):
    sample = Path(__file__).parents[1] / "promises/format1/memory.db.gz"
    box.home.create()
    box.home.database.write_bytes(gzip.decompress(sample.read_bytes()))
    id = result(box, "search", "--all")["results"][0]["id"]
    [old] = (box.home.folder / "backups").glob("before-format-*.db")
    (broken := old.with_name("it's broken.db")).write_text("not a database, " * 100)
    before = old.read_bytes()

    reply = result(box, "forget", "--erase", "--backups", "--yes", id)

    backups = [holder for holder in reply["remaining"] if holder["sort"] == "backup"]
    assert [holder["name"] for holder in backups] == [str(old), str(broken)]
    assert text(box, "backup", "--erase").count("Left, as") == 2 and old.read_bytes() == before
    run_commands(box, backups)
    assert not (old.exists() or broken.exists())


def test_erasing_a_project_names_its_backups(box):
    text(box, "add", FIRST, "--project", "flat")
    text(box, "backup")
    assert "memctl backup --erase" in text(box, "project", "erase", "flat", "--yes")
    text(box, "backup", "--erase")
    assert holding(box, "Zanzibar") == []


def test_forget_and_link_refuse_a_memory_that_has_changed_since(shared, memory):
    id, other = memory.remember(FIRST)["id"], memory.remember("The shop opens at nine")["id"]
    memory.revise(id, content=SECOND)
    calls = {
        "source_revision": lambda seen: memory.link(id, "needs", other, source_revision=seen),
        "target_revision": lambda seen: memory.link(other, "supersedes", id, target_revision=seen),
        "expected_revision": lambda seen: memory.forget(id, action="erase", expected_revision=seen),
    }
    assert error(shared, "forget", id, "--expected-revision", "1")["code"] == "conflict"
    assert error(shared, "link", id, "needs", other, "--source-revision", "1")["code"] == "conflict"
    with pytest.raises(MemwellError, match="one id"):
        memory.forget(id, other, expected_revision=2)
    for field, call in calls.items():
        with pytest.raises(MemwellError, match="at revision 2") as refusal:
            call(1)
        assert (refusal.value.code, refusal.value.field) == ("conflict", field)
        call(2)


def test_erasing_a_fact_names_what_says_the_same(box):
    memory = box.client()
    stated = {"subject": "Ines", "predicate": "lives_at", "object": "12 Zanzibar Harbour Street"}
    id = memory.call("fact", stated)["id"]
    note = memory.remember("Send the parcel to 12 Zanzibar Harbour Street.")["id"]
    memory.remember("Ines lives at the top of a hill")
    text(box, "backup")

    erased = result(box, "fact", "erase", id, "--yes")

    assert (sorts(erased), erased["remaining"][0]["name"]) == (["backup", "memory"], note)
    run_commands(box, erased["remaining"])
    assert holding(box, "Zanzibar") == []


def test_erasing_a_session_names_what_says_the_same(box):
    memory = box.client()
    session = memory.checkpoint(goal="Budget", completed=["Counted", FIRST])["session"]
    note = memory.remember(f"Mind this. {FIRST}.")["id"]
    text(box, "backup")

    said = text(box, "sessions", "erase", session, "--yes")

    assert f"memctl forget --erase {note}" in said and "memctl backup --erase" in said
    text(box, "forget", "--erase", "--backups", "--yes", note)
    assert holding(box, "Zanzibar") == []


def test_erasing_names_an_instruction_and_a_fact_in_the_same_words(shared, memory, project):
    said = f"The {project} lease is signed by Ines Marr"
    rule = memory.call("instructions", {"add": f"Remember: {said}."})["added"]
    stated = {"subject": f"The {project} lease", "predicate": "is_signed_by", "object": "Ines Marr"}
    fact = memory.call("fact", stated)["id"]

    erased = memory.forget(memory.remember(said)["id"], action="erase")

    commands = [holder["command"] for holder in erased["remaining"]]
    assert commands == [f"memctl fact erase {fact}", f"memctl instructions remove {rule}"]


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("王伟将在三月份离开公司去竞争对手那里", "。继任者还没有确定。"),
        ("田中さんは三月に会社を辞めます", "！後任は未定です。"),
        ("राहुल मार्च में कंपनी छोड़ देंगे", "। उत्तराधिकारी तय नहीं है।"),
    ],
)
def test_a_quoted_sentence_is_named_in_any_script(box, first, rest):
    memory = box.client()
    id = memory.remember(first + rest)["id"]
    memory.remember(f"听说{first}了")
    memory.remember(first[:6])
    memory.call("checkpoint", {"summary": first})
    assert sorts(memory.forget(id, action="erase")) == ["checkpoint", "memory"]


def test_a_projects_description_is_named_and_so_is_one_that_it_once_had(box):
    memory = box.client()

    def erased():
        id = memory.remember(f"{FIRST}. Ask Ada.", project="flat")["id"]
        [holder] = memory.forget(id, action="erase")["remaining"]
        assert (holder["sort"], holder["name"]) == ("project", "flat")
        return holder

    memory.remember("The door is green", project="flat")
    text(box, "project", "describe", "flat", f"Our flat. {FIRST}!")
    text(box, *shlex.split(erased()["command"])[1:])
    assert "command" not in erased()


def test_an_erasure_that_is_resent_still_names_what_remains(box):
    memory = box.client()
    id = memory.remember(FIRST)["id"]
    memory.remember(f"For the books: {FIRST}.")
    text(box, "backup")
    memory._stamper._numbers = repeat(1000)  # as when the first answer is lost

    first, again = memory.forget(id, action="erase"), memory.forget(id, action="erase")

    assert (sorts(first), again) == (["backup", "memory"], first)


@pytest.mark.parametrize("said", [FIRST, "桑给巴尔的租金五月到期"])
def test_a_quotation_in_metadata_is_named(shared, memory, said):
    id = memory.remember(said)["id"]
    origin = {"from": [{"quote": f"Ada: {said}!"}]}
    quoting = memory.remember("See the lease", metadata=origin)["id"]
    memory.revise(quoting, metadata={"from": "Ada"})  # its history still has the words
    memory.remember("See the other lease", metadata={"quote": SECOND, "Zanzibar": 1})
    remaining = memory.forget(id, action="erase")["remaining"]
    assert [holder["name"] for holder in remaining if holder["sort"] == "memory"] == [quoting]


@pytest.mark.parametrize("field", ["tags", "sources", "files", "key"])
@pytest.mark.parametrize("between", [" ", "-", "_"])
def test_a_quotation_in_a_label_or_a_source_is_named(shared, memory, field, between):
    def labelled(content, words):
        label = between.join(words.split())
        return memory.remember(content, **{field: label if field == "key" else ["x", label]})["id"]

    owes = f"Ada owes x{os.urandom(3).hex()}"  # every project is searched, so no test may share it
    id = memory.remember(f"{owes} nine hundred")["id"]
    quoting = labelled("See the lease", f"{owes} nine hundred")
    labelled("See the other lease", f"{owes} nothing")
    remaining = memory.forget(id, action="erase")["remaining"]
    assert [holder["name"] for holder in remaining if holder["sort"] == "memory"] == [quoting]


@pytest.mark.parametrize("field", ["note", "query"])
def test_a_quotation_in_feedback_names_the_memory_that_was_judged(shared, memory, field):
    id = memory.remember(said := f"Ada owes x{os.urandom(3).hex()} nine hundred")["id"]
    judged = memory.remember("See the lease")["id"]
    for each in (id, judged):
        memory.call("feedback", {"id": each, "signal": "stale", field: f"Since {said}"})
    remaining = memory.forget(id, action="erase")["remaining"]
    assert [holder["name"] for holder in remaining if holder["sort"] == "memory"] == [judged]


@pytest.mark.parametrize(
    ("identity", "sees_paths"),
    [
        (OWNER, True),
        (VIEWER, True),
        (Identity(grants={"shop": "write"}), True),
        (Identity(grants={"*": "admin"}, is_remote=True), False),
    ],
)
def test_whoever_is_told_the_home_is_told_where_a_backup_is(tmp_path, identity, sees_paths):
    with closing(Machine(tmp_path / "home")) as machine:
        id = machine.remember(FIRST)
        (unreadable := Path(machine.call("backup")["path"])).write_text("no database " * 100)
        status = machine.call("status", identity=identity)
        [holder] = machine.call("forget", identity=identity, ids=[id], action="erase")["remaining"]
    assert bool(status["home"]) == (holder["name"] == str(unreadable)) == sees_paths
    assert "cannot be read" in holder["note"]
