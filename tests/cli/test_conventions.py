"""What holds for every command."""

import json
import os
import subprocess
import sys

import pytest

from memwell import __version__
from memwell_cli import output, parser
from tests.cli.commands import error, in_terminal, result, started, text

HOSTILE = "[bold red]x[/] [/nothing] :smile: \x1b]0;title\x07 \x1b[2J \x9b31m \u202e \rend"


def every_command(group=None):
    group = group or parser.command()
    for name in group.list_commands(None):
        yield (command := group.commands[name])
        if hasattr(command, "commands"):
            yield from every_command(command)


def test_every_command_has_help_and_the_shared_options():
    commands = list(every_command())
    assert {"add", "search", "rename", "pull"} <= {command.name for command in commands}
    for command in commands:
        flags = [flag for parameter in command.params for flag in parameter.opts]
        assert command.help, command.name
        assert (flags.count("--json"), flags.count("--home")) == (1, 1), command.name


def test_version(box):
    assert text(box, "--version") == f"memctl {__version__}\n"


def test_shared_options_go_before_between_or_after_the_names(shared, box):
    home = ["--home", os.path.relpath(shared.home.folder, box.user_home), "--json"]
    for arguments in ([*home, "project", "list"], ["project", *home], ["project", "list", *home]):
        assert json.loads(text(box, *arguments))["project"] == "global"
    assert not box.home.folder.exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["serch"], "search"), (["search", "--limit", "many"], "--limit"), (["call"], "tool")],
)
def test_a_usage_error_has_the_shape_of_any_other(box, arguments, named):
    done = box.memctl(*arguments, "--json")
    found = json.loads(done.stdout)["error"]
    assert (done.returncode, found["code"]) == (2, "usage")
    assert named in found["message"].lower()


def test_an_error_is_one_line_on_stderr(shared):
    done = shared.memctl("show", "aaaaaaaaaaaaa")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert error(shared, "show", "aaaaaaaaaaaaa")["code"] == "not_found"


def test_stored_text_is_neither_markup_nor_terminal_commands(shared, memory, project):
    id = memory.remember(HOSTILE, title=HOSTILE, tags=["\x1b[5m"], author="\x1b[7m")["id"]
    memory.call("project", {"action": "describe", "project": project, "description": HOSTILE})
    for arguments in (["search", "-p", project], ["show", id, "--history"], ["project"]):
        status, shown = in_terminal(shared, *arguments)
        assert status == 0
        assert not set(shown) & set("\x1b\x07\x9b\u202e\r")
        assert "[/nothing]" in shown
    as_json = text(shared, "show", id, "--json")
    assert not set(as_json) & set("\x1b\x07\x9b\u202e\r")
    assert json.loads(as_json)["memories"][0]["content"] == HOSTILE


def test_a_table_fits_the_terminal_and_keeps_ids_whole(shared, memory, project):
    id = memory.remember("配置 word " * 20)["id"]
    lines = in_terminal(shared, "search", "-p", project)[1].splitlines()
    assert len(lines) > 3
    assert lines[1].startswith(id)
    assert max(len(line) + line.count("配置") * 2 for line in lines) <= 80
    assert len(text(shared, "search", "-p", project).splitlines()) == 2


def test_the_c_locale_loses_nothing(shared, project):
    note, plain = "Đường dẫn → 配置 🎉", {"LC_ALL": "C", "LANG": "C"}
    id = result(shared, "add", note, "-p", project, env=plain)["id"]
    assert result(shared, "add", "-p", project, input=note, env=plain)["id"] == id
    assert note in text(shared, "search", "配置", "-p", project, env=plain)
    narrow = {"PYTHONIOENCODING": "ascii"}
    assert result(shared, "show", id, env=narrow)["memories"][0]["content"] == note
    assert "\\u914d" in text(shared, "show", id, env=narrow)


@pytest.mark.parametrize("arguments", [["status"], ["status", "--json"], ["--help"]])
def test_a_closed_pipe_ends_it_quietly(shared, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    process = started(shared, *arguments, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert process.communicate()[1] == b""


@pytest.mark.parametrize(
    ("words", "offered"), [("memctl sea", "search"), ("memctl project ren", "rename")]
)
def test_completion(box, words, offered):
    asking = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert text(box, env={"_MEMCTL_COMPLETE": "complete_bash", **asking}).split() == [offered]


def test_a_plain_command_imports_nothing_heavy(shared, project):
    done = shared.memctl("add", "note", "-p", project, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"rich", "pydantic", "memwell_daemon", "msgspec", "tomlkit"}


def test_times_at_the_ends_of_the_calendar_are_shown():
    assert output.local_time("1000-01-02T12:00:00.000Z", day_only=True).startswith("1000-01-0")


def test_it_runs_with_its_streams_closed(shared, memory, project):
    command = f'"{sys.prefix}/bin/memctl" add quiet -p {project} <&- >&- 2>&-'
    assert shared.run("sh", "-c", command).returncode == 0
    assert [hit["text"] for hit in memory.search()["results"]] == ["quiet"]


def test_a_wide_cell_wraps_instead_of_being_cut(box):
    box.set(models_embedding="/" + "§" * 150)
    shown = in_terminal(box, "config")[1]
    assert shown.count("§") == 150
    assert "models.embedding " in shown


def test_the_overview_names_each_command_in_a_whole_sentence(box):
    overview = box.memctl("--help", env={"COLUMNS": "80"}).stdout
    assert "..." not in overview.partition("\n")[2]
    assert [
        name for name in parser.command().list_commands(None) if f"\n  {name} " not in overview
    ] == []
