"""`memctl sync`, as people type it."""

import json
import socket
from contextlib import ExitStack, closing
from urllib.parse import quote

import psutil
import pytest
from psycopg import sql

from memwell_daemon.sync import address
from tests.cli.commands import error, result, text
from tests.support.certificates import write_certificate
from tests.support.postgres import Postgres
from tests.support.sandbox import Sandbox, eventually

SECRET = "Zq7sEcReT"
PASSWORD = f"{SECRET} @/:?#%'\"\\é{SECRET}"


@pytest.fixture
def machine(team, tmp_path):
    """Makes a home that is connected as a role."""
    with ExitStack() as stack:

        def connected(role, name=None):
            (folder := tmp_path / (name or role)).mkdir()
            box = stack.enter_context(closing(Sandbox(folder)))
            team.postgres.add_role(role)
            text(box, "sync", "connect", team.url(quote(role)))
            return box

        yield connected


@pytest.fixture
def locked(team):
    team.postgres.add_role("locked")
    team.sql(sql.SQL("ALTER ROLE locked PASSWORD {}").format(PASSWORD))
    return team.url("locked")


def texts(box, project="shop"):
    return {hit["text"] for hit in result(box, "search", "-p", project)["results"]}


def said(box, *arguments, **options):
    done = box.memctl(*arguments, **options)
    return done.stdout + done.stderr


def refusal(box, *arguments, **options):
    done = box.memctl("sync", *arguments, **options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    assert SECRET not in done.stderr
    return done.stderr


@pytest.mark.daemon_process
def test_two_people_and_a_second_machine_stay_in_step_by_themselves(team, machine):
    ana, ben, laptop = machine("ana"), machine("ben"), machine("ana", "laptop")
    hers = ana.repository("shop", "git@example.com:acme/shop.git")
    his = ben.repository("store", "https://example.com/acme/shop")
    text(ana, "add", "The shop opens at nine", cwd=hers)
    text(ben, "add", "My own remark on Zanzibar", cwd=his)
    text(ana, "sync", "share", ".", "--yes", cwd=hers)
    text(ana, "sync", "grant", "shop", "ben", "write")
    assert "Joined shop as store" in text(ben, "sync", "join", "shop")
    assert "Joined store." in text(ben, "sync", "join", ".", cwd=his)
    for box in ana, laptop:
        text(box, "sync", "devices", "--yes")

    ben.restart()
    text(ben, "add", "The till takes cards", cwd=his)
    text(ana, "add", "I like tabs", "-p", "global", "-k", "preference")
    shared = {"The shop opens at nine", "The till takes cards"}
    eventually(lambda: texts(ana) == texts(laptop) == shared | {"I like tabs"})
    assert texts(ben, "store") == shared | {"My own remark on Zanzibar"}
    assert not team.holds("Zanzibar")

    assert "ana (admin), ben (write)" in text(ben, "sync", "status")
    assert "ben at " in text(ben, "status")
    text(ana, "sync", "revoke", "shop", "ben")
    eventually(lambda: "no longer a member" in text(ben, "sync"))
    findings = json.loads(ben.memctl("doctor", "--json").stdout)["findings"]
    assert [each["level"] for each in findings if each["check"] == "sync"] == ["warning"]
    text(ben, "sync", "leave", "store")
    text(ben, "sync", "disconnect")
    assert result(ben, "status")["sync"] is None and texts(ben, "store") > shared


@pytest.mark.parametrize(
    ("begin", "end"), [("share shop", "unshare shop"), ("devices", "devices --off")]
)
def test_nothing_leaves_or_is_deleted_without_a_yes(team, machine, begin, end):
    ana, begin, end = machine("ana"), ["sync", *begin.split()], ["sync", *end.split()]
    text(ana, "add", "The rent in Zanzibar is due", "-p", "shop")

    assert error(ana, *begin)["code"] == "needs_confirmation"
    assert "leaves this machine" in said(ana, *begin, input="n\n", is_typed=True)
    text(ana, "sync", "now")
    assert not team.holds("Zanzibar")
    text(ana, *begin, input="y\n", is_typed=True)
    assert error(ana, *end)["code"] == "needs_confirmation"
    assert "from the hub" in said(ana, *end, input="n\n", is_typed=True)
    assert team.holds("Zanzibar")
    text(ana, *end, "--yes")
    assert not team.holds("Zanzibar") and texts(ana) == {"The rent in Zanzibar is due"}


def test_only_an_admin_who_shares_is_told_how_to_grant(machine):
    ana, ben = machine("ana"), machine("ben")
    text(ana, "add", "The shop opens at nine", "-p", "shop")
    assert "sync grant shop" in text(ana, "sync", "share", "shop", "--yes")
    text(ana, "sync", "grant", "shop", "ben", "write")
    text(ben, "sync", "join", "shop")
    assert "sync grant" not in text(ben, "sync", "share", "shop", "--yes")


def test_an_exclusion_holds_until_it_is_changed(team, machine):
    ana = machine("ana")
    text(ana, "add", "The rent in Zanzibar is due", "-p", "client")
    text(ana, "sync", "devices", "--except", "client", "--yes")
    text(ana, "sync", "devices", "--yes")
    assert "without client" in text(ana, "sync", "status") and not team.holds("Zanzibar")
    text(ana, "sync", "devices", "--except", "", "--yes")
    assert team.holds("Zanzibar")


def test_names_and_notes_stay_text(team, machine):
    ana, role = machine("ana"), "[red]b\x1b[2J\nen"
    team.postgres.add_role(role)
    text(ana, "add", "Clear \x1b[2J the\nscreen", "-p", "shop")
    shown = text(ana, "sync", "share", "shop", "--yes")
    text(ana, "sync", "grant", "shop", role, "read")
    shown += text(ana, "sync", "status")
    assert "\x1b" not in shown and "[red]b\\x1b[2J en (read)" in shown and "the screen" in shown


@pytest.mark.daemon_process
@pytest.mark.parametrize("place", ["url", "PGPASSWORD", ".pgpass", "PGPASSFILE"])
def test_a_password_outlasts_a_restart_and_is_never_shown(team, box, locked, place):
    def restart():
        """As a program would that has a database of its own."""
        text(box, "restart", env={"PGPASSWORD": "another", "PGPORT": "1"})

    restart()
    own = {}
    if place == "url":
        locked = locked.replace("locked@", f"locked:{quote(PASSWORD, safe='')}@")
    elif place == "PGPASSWORD":
        own["PGPASSWORD"] = PASSWORD
    else:
        file = box.user_home / (".pgpass" if place == ".pgpass" else "passwords")
        file.write_text("*:*:*:locked:" + PASSWORD.replace("\\", "\\\\").replace(":", "\\:"))
        file.chmod(0o600)
        own |= {"PGPASSFILE": file.name} if place == "PGPASSFILE" else {}
    shown = text(box, "sync", "connect", locked, "--json", env=own)
    text(box, "add", "The shop opens at nine", "-p", "shop")
    restart()
    shown += text(box, "sync", "devices", "--yes")
    assert team.holds("opens at nine")

    team.sql("ALTER ROLE locked PASSWORD 'changed'")
    box.restart()
    assert "PGPASSWORD" in refusal(box, "now")
    text(box, "backup", box.home.folder / "backups" / "copy.db")
    text(box, "export", box.home.folder / "exports" / "all.jsonl")
    for command in "config", "status", "logs", "sync":
        shown += text(box, command) + text(box, command, "--json")
    assert SECRET not in shown
    assert box.files_holding(SECRET) == ["hub.conninfo"] * (place in ("url", "PGPASSWORD"))
    assert address.file_in(box.home).stat().st_mode & 0o077 == 0
    text(box, "sync", "disconnect")
    assert box.files_holding(SECRET) == []


def test_each_mistake_gets_one_line_with_its_cause_and_fix(team, box, locked):
    here, empty = team.postgres.folder, team.postgres.add_database()
    team.postgres.add_role("ana")
    mistakes = {
        "a database": "is not a PostgreSQL address",
        f"mysql://ana:{SECRET}@/shop": "is not a PostgreSQL address",
        locked: "Check the password",
        locked.replace("locked@", f"locked:{SECRET}@"): "Check the password",
        team.url("nobody"): 'role "nobody" does not exist. Check the role',
        team.postgres.url("ana", "none"): 'database "none" does not exist. Check the database',
        team.postgres.url("ana", empty): "memctl sync init",
        f"postgresql://ana@/hub?host={here}/none": "that the server is running",
    }
    for url, expected in mistakes.items():
        assert expected in refusal(box, "connect", url)
    assert "Check the password" in refusal(
        box, "connect", f"host={here}", "user=locked", f"password={SECRET}"
    )
    assert "owner" in refusal(box, "init", team.postgres.url("ana", empty))
    assert "memctl sync connect" in refusal(box, "now")

    text(box, "sync", "connect", team.url("ana"))
    text(box, "add", "The shop opens at nine", "-p", "shop")
    assert "memctl sync share shop" in refusal(box, "grant", "shop", "owner", "read")
    assert "memctl sync grant" in refusal(box, "join", "theirs")
    assert "memctl sync devices" in refusal(box, "share", "global")
    text(box, "sync", "share", "shop", "--yes")
    assert "CREATE ROLE" in refusal(box, "grant", "shop", "nobody", "read")
    address.file_in(box.home).write_text(f"password='{SECRET}")
    box.restart()
    assert "memctl sync connect" in refusal(box, "now")


@pytest.mark.parametrize("password", ["a@{}", "{}/a", "a@b:{}", "a@b/{}", "{}%", "a/b?{}", "%ff{}"])
def test_a_password_that_was_not_encoded_is_refused_before_any_connection(password):
    with pytest.raises(Exception, match="%-encoded") as refused:
        address.parse(f"postgresql://ana:{password.format(SECRET)}@localhost/hub", {})
    assert SECRET not in str(refused.value)


@pytest.mark.parametrize("words", ["sync postgresql://a:{}@/b", "sync now password={}"])
def test_a_misplaced_address_is_quoted_without_its_password(box, words):
    refused = error(box, *words.format(SECRET).split())
    assert refused["code"] == "usage" and SECRET not in refused["message"]


def test_another_host_needs_verified_tls(postgres, box):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Only `localhost` is taken for this machine, so in capitals it stands for another host.
    url, folder = f"postgresql://postgres@LOCALHOST:{port}/postgres", box.user_home
    with closing(Postgres()) as server:
        server.url = lambda role, database: f"host={server.folder} port={port} user={role}"
        listening = "listen_addresses=localhost", f"port={port}"
        with (server.data / "pg_hba.conf").open("a") as rules:
            rules.write("host all all samehost trust\n")
        server.start(*listening)
        assert "needs verified TLS" in refusal(box, "init", url)
        text(box, "sync", "init", f"{url}?sslmode=disable")
        text(box, "sync", "init", url, env={"PGSSLMODE": "prefer"})
        text(box, "sync", "init", url.lower())

        server.stop()
        write_certificate(folder, "own")
        write_certificate(folder, "other")
        for ending in "crt", "key":
            server.put(f"server.{ending}", (folder / f"own.{ending}").read_bytes())
        server.start(*listening, "ssl=on")
        assert "sslrootcert=FILE" in refusal(box, "connect", url)
        assert "sslrootcert=FILE" in refusal(box, "connect", f"{url}?sslrootcert=other.crt")
        text(box, "sync", "connect", f"{url}?sslrootcert=own.crt")
        assert address.load(box.home)["sslrootcert"] == str(folder / "own.crt")
        query = (
            "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE client_port > 0"
        )
        assert set(server.sql(query)) == {(True,)}


@pytest.mark.daemon_process
def test_the_driver_is_not_needed_until_there_is_a_hub(box, tmp_path):
    tried = tmp_path / "tried"
    (tmp_path / "psycopg.py").write_text(f"open({str(tried)!r}, 'w').close()\nraise ImportError")
    box.env["PYTHONPATH"] = str(tmp_path)
    with box.client("shop") as client:
        client.remember("The shop opens at nine")
        client.call("recall")
        assert client.status()["sync"] is None and not client.call("sync")["state"]["role"]
    daemon = psutil.Process(box.pid)
    assert not tried.exists() and not daemon.net_connections("inet")
    assert "memwell[postgres]" in refusal(box, "connect", f"host={tmp_path}")
    assert tried.exists()


def test_the_preview_quotes_the_earlier_wordings_that_leave(machine):
    ana = machine("ana")
    for content in "Ben is slow, so use tabs", "Use tabs":
        id = result(ana, "add", content, "--key", "tabs", "-k", "decision", "-p", "shop")["id"]
    preview = said(ana, "sync", "share", "shop", input="n\n", is_typed=True)

    assert f"with 1 earlier wording:\n  {id} Ben is slow, so use tabs\n" in preview


def test_a_member_is_warned_of_an_unsharing_until_they_leave(machine):
    ana, ben = machine("ana"), machine("ben")
    text(ana, "add", "The shop opens at nine", "-p", "shop")
    text(ana, "sync", "share", "shop", "--yes")
    text(ana, "sync", "grant", "shop", "ben", "write")
    text(ben, "sync", "join", "shop")
    warning = "shop: An admin has ended its sharing."

    assert warning not in said(ana, "sync", "unshare", "shop", "--yes") + said(ana, "sync", "now")
    assert warning in said(ben, "sync", "now")
    ben.restart()
    assert warning in said(ben, "sync", "now") and warning in text(ben, "sync", "status")
    assert warning not in said(ben, "sync", "leave", "shop") + said(ben, "sync", "now")
    assert texts(ben) == {"The shop opens at nine"}


def test_a_renamed_project_shows_the_name_that_others_join_it_by(machine):
    ana, ben = machine("ana"), machine("ben")
    text(ana, "add", "The shop opens at nine", "-p", "shop")
    text(ana, "sync", "share", "shop", "--yes")
    assert "on the hub" not in text(ana, "sync", "status")
    text(ana, "project", "rename", "shop", "store")

    assert "store (shop on the hub)" in text(ana, "sync", "status")
    assert "`memctl sync join shop`" in text(ana, "sync", "grant", "store", "ben", "write")
    assert "Joined shop." in text(ben, "sync", "join", "shop")
