"""What the manual's examples take for granted: a repository, memories with ids, and a few files."""

import json
import re
import shutil
import socket
import sqlite3
from contextlib import closing

from tests.support import aging

FILES = {
    "shop/docs/design.md": "# Design\n\nOrders are immutable.\n",
    "shop/notes.jsonl": '{"content": "Staging is on 8081", "tags": ["ops"]}\n',
    "shop/notes.csv": "content,kind\nDeploys are on Tuesdays,decision\n",
    "shop/cases/mine.jsonl": json.dumps(
        {
            "suite": "judge",
            "name": "a",
            "message": "Anyone?",
            "answer": "No",
            "expect": {"action": "drop"},
        }
    ),
    "shop/CLAUDE.md": "# Shop\n\n- Never push to main.\n",
    ".claude/projects/-home-ana-shop/memory/ports.md": "The mail stub listens on port 2525.\n",
    "src/library/net.py": "def retry_request():\n    return 3\n",
}
_OTHER_PROGRAMS = """
    CREATE TABLE memories (id INTEGER PRIMARY KEY, content, created_at, expires_at, archived);
    INSERT INTO memories VALUES (1, 'Orion is a hunter', '2020-01-01', NULL, 0),
        (2, 'Orion is a hunter', '2020-01-02', NULL, 0),
        (3, 'Call back', '2020-01-03', '2020-02-01', 0);
"""


class Stage:
    def __init__(self, box):
        self.box = box
        self.folder = box.repository("user/shop")
        box.env["EDITOR"] = "sed -i.old s/Tuesday/Monday/"
        for name, text in FILES.items():
            (box.user_home / name).parent.mkdir(parents=True, exist_ok=True)
            (box.user_home / name).write_text(text)
        with closing(sqlite3.connect(self.folder / "bot.db")) as other:
            other.executescript(_OTHER_PROGRAMS)

    def set(self, is_served):
        """Takes away what the last page left. The daemon stays, unless its settings must change."""
        box = self.box
        if is_served or box.env.pop("MEMWELL_TOKEN", None) or box.home.config.exists():
            box.stop()
            box.home.config.unlink(missing_ok=True)
        port = str(_free_port())
        box.set(http_port=port if is_served else None)
        with box.client(self.folder) as memory:
            for project in memory.explore("projects")["projects"]:
                if project["name"] != "global":
                    memory.call("project", {"action": "erase", "project": project["name"]})
            for token in memory.call("token", {"action": "list"})["tokens"]:
                memory.call("token", {"action": "revoke", "name": token["name"]})
            self.words = {"FILE": "notes.csv", "7411": port} | _stored(memory)
            if is_served:
                self._stand_in_for_the_other_machine(memory)

    def filled_in(self, example):
        pattern = rf"(?<![\w-])({'|'.join(self.words)})(?![\w-])"
        return re.sub(pattern, lambda found: self.words[found[1]], example)

    def _stand_in_for_the_other_machine(self, memory):
        asked = {"action": "create", "name": "example", "grants": ["*=write"]}
        self.box.env["MEMWELL_TOKEN"] = memory.call("token", asked)["token"]
        (file := self.box.folder / "token").write_text(self.box.env["MEMWELL_TOKEN"])
        self.words["https://memory.example.com"] = memory.status()["url"]
        self.words["/run/secrets/memwell"] = str(file)
        shutil.rmtree(client := self.box.user_home / ".codex", ignore_errors=True)
        client.mkdir()


def _stored(memory):
    def id_of(content, **fields):
        return memory.remember(content, **fields)["id"]

    aging.stored(memory, aging.old(aging.BILLING))
    id_of("The old shop is in PHP", project="shop-old")
    id_of("Releases go out on a Tuesday", tags=["spike"], observed_at="2025-01-01")
    id = id_of("We flush Redis every Tuesday")
    return {
        "ID": id,
        "6hhjphp5aujf6": id,
        "KEPT": id,
        "DUPLICATE": id_of("Redis gets flushed on Tuesdays"),
        "BUG": id_of("Logins fail after midnight", kind="bug"),
        "FIX": id_of("The token's clock now uses UTC"),
        "RUN": "last",
    }


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]
