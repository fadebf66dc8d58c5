"""Each documented limit: all of it can be used, and far past it costs the daemon little."""

import json
import resource
import threading
from contextlib import ExitStack, closing
from random import Random

import pytest

from bench import prose
from memwell import wire
from memwell_daemon.store.database import MAX_QUEUED_WRITES, Database
from tests.faults.harm import bare_socket, capped, on_linux, refusal, request
from tests.support.sandbox import Sandbox, eventually

pytestmark = [on_linux, pytest.mark.daemon_process]

MIB = 2**20
ROOM = 16 * MIB - 2000  # in a message, beside its envelope


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """What is measured is the daemon, so no other test shares it."""
    with closing(Sandbox(tmp_path_factory.mktemp("limits"))) as sandbox:
        sandbox.start()
        yield sandbox


def words(size):
    random = Random(0)
    return " ".join(prose.note(random) for _ in range(size // 60))[: size - 1] + "."


def nested(depth):
    return json.loads("[" * depth + "7" + "]" * depth)


def names(count):
    return [f"n{number}" for number in range(count)]


def answer(client, line):
    client.sendall(line)
    return json.loads(client.makefile("rb").readline())["result"]


def connections(client):
    return json.loads(answer(client, request(1, "status"))["content"][0]["text"])["connections"]


AT_THE_LIMIT = {
    "content": lambda: {"content": words(MIB)},
    "content in one word": lambda: {"content": "x" * MIB},
    "content without spaces": lambda: {"content": "配置缓存" * (MIB // 12)},
    "metadata": lambda: {"content": "a", "metadata": {"m": "x" * (MIB - len('{"m":""}'))}},
    "nesting": lambda: {"content": nested(64)},
    "lists": lambda: {"content": "b", "tags": names(64), "files": names(64), "sources": names(64)},
}
FAR_OVER = {
    "content": ("remember", lambda: {"content": "word " * (ROOM // 5)}, "1 MiB"),
    "content of small values": ("remember", lambda: {"content": [[]] * (ROOM // 3)}, "values"),
    "content of fewer": ("remember", lambda: {"content": [[]] * 1_200_000}, "1 MiB"),
    "metadata": ("remember", lambda: {"content": "x", "metadata": {"m": "x " * 8**7}}, "1 MiB"),
    "nesting": ("remember", lambda: {"content": nested(500)}, "64 levels"),
    "nesting as text": (
        "remember",
        lambda: {"content": "x", "metadata": "[" * 2_400_000},
        "64 levels",
    ),
    "tags": ("remember", lambda: {"content": "x", "tags": names(10**6)}, "64 items"),
    "tags as text": ("remember", lambda: {"content": "x", "tags": "ab," * 2_400_000}, "64 items"),
    "files": ("remember", lambda: {"content": "x", "files": names(10**6)}, "64 items"),
    "sources": ("remember", lambda: {"content": "x", "sources": names(10**6)}, "64 items"),
    "query": ("search", lambda: {"query": "word " * (ROOM // 5)}, "16 KiB"),
}


@pytest.mark.parametrize("case", AT_THE_LIMIT)
def test_a_memory_at_the_limit_comes_back_whole(own, project, case):
    client, given = own.client(project), AT_THE_LIMIT[case]()
    with capped(own.pid, megabytes=200, seconds=20):
        [memory] = client.get(client.remember(**given)["id"])["memories"]
        assert client.search()["results"]
    for name, value in given.items():
        assert memory[name] == value or sorted(memory[name]) == sorted(value), name


@pytest.mark.parametrize("query", [words(16_384), " ".join(names(2900)), "配" * 5461], ids=len)
def test_a_query_at_the_limit_is_answered(own, project, query):
    client = own.client(project)
    id = client.remember(query[:200])["id"]
    with capped(own.pid, megabytes=100, seconds=10):
        assert client.search(query, include_weak=True)["results"][0]["id"] == id


@pytest.mark.parametrize("case", FAR_OVER)
def test_far_over_a_limit_is_refused_cheaply(own, project, case):
    client, (tool, arguments, limit) = own.client(project), FAR_OVER[case]
    with capped(own.pid, megabytes=250, seconds=5):
        refused = refusal(client.call, tool, arguments())
    assert (refused.code, limit in refused.message) == ("too_large", True), refused
    assert client.remember("Still here")["status"] == "created"


def test_a_message_at_the_limit_is_read_and_an_endless_one_is_not_kept(own):
    line = request(1, "status")
    with bare_socket(own) as client, capped(own.pid, megabytes=150, seconds=20):
        assert not answer(client, line[:-1].ljust(wire.MAX_MESSAGE_BYTES) + b"\n")["isError"]
        client.sendall(line[:-2])
        for _ in range(400):
            client.sendall(b" " * MIB)
        assert "16 MiB" in answer(client, b"}\n")["content"][0]["text"]
        assert not answer(client, line)["isError"]


def test_all_512_connections_work_and_as_many_again_are_told_why_not(box):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 1024), hard))
    late = box.client()
    with capped(box.pid, megabytes=200, seconds=30), ExitStack() as stack:
        clients = [stack.enter_context(bare_socket(box)) for _ in range(512)]
        for _ in range(512):
            assert "limit of 512 connections" in refusal(late.status).message
        for client in clients:
            assert not answer(client, request(1, "search"))["isError"]
        clients[0].close()
        eventually(lambda: connections(clients[1]) == 511)
        assert late.status()["connections"] == 512


def test_every_write_that_the_queue_takes_is_made_and_the_rest_are_refused(tmp_path):
    def insert(name):
        return database.write(lambda db: db.execute("INSERT INTO uses VALUES (?, 1, 1)", [name]))

    began, released = threading.Event(), threading.Event()
    with closing(Database(tmp_path / "memory.db", readers=1)) as database:
        database.write(lambda db: began.set() or released.wait())
        began.wait()
        taken = [insert(name) for name in names(MAX_QUEUED_WRITES)]
        refused = {refusal(insert, "late").message for _ in range(MAX_QUEUED_WRITES)}
        released.set()
        assert refused == {"The write queue is at its limit of 4096."}
        taken[-1].result()
        insert("afterwards").result()
        assert (
            database.read(lambda db: db.execute("SELECT count(*) FROM uses").get).result() == 4097
        )
