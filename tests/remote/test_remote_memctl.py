"""`memctl` with a URL."""

import json
import shlex
import stat

import pytest

from tests.support.shim import Shim


def test_it_reads_and_writes_the_remote_memory(server, laptop, project):
    url, no_url = laptop.env["MEMWELL_URL"], {"MEMWELL_URL": ""}
    added = laptop.memctl("add", "The kettle is descaled monthly", "-p", project)
    assert added.returncode == 0, added.stderr
    assert "descaled" in laptop.memctl("search", "-p", project, "--url", url, env=no_url).stdout
    assert server.client(project).search("kettle")["results"]


@pytest.mark.parametrize("command", [["start"], ["config"], ["token", "list"], ["export", "x"]])
def test_what_needs_the_daemons_machine_is_refused(laptop, command):
    url = ["--url", laptop.env["MEMWELL_URL"], "--json"]
    done = laptop.memctl(*command, *url, env={"MEMWELL_URL": ""})
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, "local_only")


def test_setup_points_entries_and_hooks_at_it(server, laptop, project):
    setup = ["setup", "--client", "claude-code", "--yes"]
    assert "refused the token" in laptop.memctl(*setup, env={"MEMWELL_TOKEN": "wrong"}).stderr
    assert not (laptop.user_home / ".claude.json").exists()
    assert laptop.memctl(*setup).returncode == 0
    assert "Already set up" in laptop.memctl(*setup).stdout
    assert "Already set up" in laptop.memctl(*setup, env={"MEMWELL_URL": ""}).stdout

    token = laptop.env["MEMWELL_TOKEN"]
    [file] = [
        p for p in laptop.folder.rglob("*") if p.is_file() and token.encode() in p.read_bytes()
    ]
    assert (file.name, stat.S_IMODE(file.stat().st_mode)) == ("token", 0o600)
    entry = json.loads((laptop.user_home / ".claude.json").read_text())["mcpServers"]["memwell"]
    shim = Shim([entry["command"], *entry["args"]], "/", {"HOME": str(laptop.user_home)})
    shim.text("remember", content="Set up from afar", project=project)
    shim.close()
    assert server.client(project).search("afar")["results"]
    hooks = json.loads((laptop.user_home / ".claude" / "settings.json").read_text())["hooks"]
    assert shlex.split(hooks["Stop"][0]["hooks"][0]["command"])[2:] == entry["args"]


def test_a_remote_caller_is_told_no_path_of_the_daemons_machine(server, machine, project):
    local = server.client(str(server.repository(project)))
    for text in "The lift is out of order", "The lift is out of order.":
        local.remember(text)
    remote = machine("*=admin").client(project)
    applied = remote.call("patrol", {"action": "apply", "project": project})
    assert applied["snapshot"].startswith("$MEMWELL_HOME/")
    assert str(server.folder) not in str([applied, remote.status(), remote.explore("projects")])
    assert local.status()["home"] == str(server.home.folder)


def test_status_gives_no_size_of_zero_for_what_a_token_is_not_told(machine, laptop, project):
    told, untold = (each.memctl("status").stdout for each in (laptop, machine(f"{project}=read")))
    assert told.count(" MB") == 2
    assert "last backup" in untold
    assert " MB" not in untold
