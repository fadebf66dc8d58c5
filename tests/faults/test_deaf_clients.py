"""A client that is suspended or hung goes on holding its connection, and reads nothing."""

import json
import socket
from contextlib import suppress

import pytest

from tests.faults.harm import bare_socket, capped, on_linux, request
from tests.support.sandbox import eventually


@on_linux
@pytest.mark.daemon_process
def test_the_daemon_stops_taking_its_requests_even_if_they_share_one_id(box):
    client = box.client()
    id = client.remember("word " * 20_000)["id"]
    with capped(box.pid, megabytes=100, seconds=20), bare_socket(box) as deaf:
        deaf.settimeout(1)
        sent = 0
        with suppress(TimeoutError):
            while sent < 20_000:
                deaf.sendall(request(1, "get", ids=[id], budget=50_000) * 100)
                sent += 100
        assert sent < 20_000
        assert client.remember("Others carry on")["status"] == "created"
    eventually(lambda: client.status()["connections"] == 1)


def test_its_import_ends_though_nobody_reads_the_progress(box):
    """While an import runs, nobody's memories are embedded."""
    client = box.client()
    id = client.remember("word " * 200_000)["id"]
    rows = (json.dumps({"content": f"Berth {number} is free"}) for number in range(2000))
    (path := box.folder / "rows.jsonl").write_text("\n".join(rows))
    with bare_socket(box) as deaf:
        deaf.sendall(b"".join(request(n, "get", ids=[id], budget=50_000) for n in range(8)))
        deaf.recv(1, socket.MSG_PEEK)
        deaf.sendall(request("import", "import", path=str(path)))
        eventually(lambda: client.status()["memories"] == 2001, 30)
        box.stop()
