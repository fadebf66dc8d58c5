"""Plays history.toml into a scratch home, whose daemon's clock it sets back meanwhile."""

import json
import multiprocessing
import os
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from bench.harness import Json, Memwell
from memwell import Client
from memwell.connection import connect_if_running

STEP_S = 10 * 60
ROUTINE_FROM_H, ROUTINE_EVERY_H = 1400, 55
CODE = {
    "src/holds.py": "def hold_seat(redis, seat):\n    return redis.set(seat, 1, nx=True, ex=480)\n",
    "src/webhooks.py": "def handle_event(db, event):\n    return db.insert_once(event.id)\n",
    "src/fares.py": "def vehicle_fare(length):\n    return ceil(length * 2) * 450\n",
}
LATER_FARES = "def vehicle_fare(length, height):\n    return band_of(length, height).fare\n"


@contextmanager
def daemon_with_slow_clock(home: Memwell) -> Iterator[Any]:
    """Its clock is as many seconds behind as the value says, so that weeks pass in a moment."""
    lag = multiprocessing.Value("d", 3000 * 3600.0)
    daemon = multiprocessing.Process(target=_serve, args=(home.env, lag))
    daemon.start()
    try:
        while not (connection := connect_if_running(home.home, {})):
            assert daemon.is_alive(), "the daemon did not start"
            time.sleep(0.1)
        connection.close()
        yield lag
    finally:
        daemon.terminate()
        daemon.join()


def _serve(environment: dict[str, str], lag: Any) -> None:
    from memwell_daemon.main import main

    os.environ.clear()
    os.environ.update(environment)
    real = time.time_ns
    time.time_ns = lambda: real() - int(lag.value * 1e9)
    sys.argv = ["memwelld"]
    main()


def play(home: Memwell, lag: Any, stack: ExitStack, routine: int) -> dict[str, str]:
    """Returns the ids of the memories that have a name, and of each branch's latest session."""
    named: dict[str, str] = {}
    history = tomllib.loads(Path(__file__).with_name("history.toml").read_text())
    sessions = [*history["sessions"], *_routine_sessions(history["routine"], routine)]
    for session in sorted(sessions, key=lambda session: -session["hours_ago"]):
        branch = session.get("branch", "main")
        folder = checkout(home, session["project"], branch)
        lag.value = session["hours_ago"] * 3600
        client = stack.enter_context(Client(folder, home=home.home.folder, name=session["agent"]))
        agent = Agent(client, session["agent"], folder, f"{branch}-{session['hours_ago']}", lag)
        if session.get("has_hooks"):
            named[branch] = agent.hook(event="start")["session"]
            client.checkpoint(goal=session["task"], session=named[branch])
        else:
            named[branch] = client.recall(task=session["task"])["session"]
        for step in session["steps"]:
            lag.value -= STEP_S
            name, given = step.pop("as", None), _with_ids(step, named)
            result = agent.take(given.pop("tool"), given)
            named |= {name: result["id"]} if name else {}
        if not session.get("is_live"):
            client.close()
    lag.value = 0
    (home.folder / "booking-api/src/fares.py").write_text(LATER_FARES)
    return named


class Agent:
    """Takes a session's steps: calls, the events of its hooks, and what is said in it."""

    def __init__(self, client: Client, name: str, folder: Path, id: str, lag: Any) -> None:
        self._client, self._name, self._folder, self._id, self._lag = client, name, folder, id, lag
        self._transcript = folder.with_name(f"{id}.jsonl")

    def take(self, tool: str, given: Json) -> Json:
        if tool == "talk":
            return self.talk(**given)
        return self.hook(**given) if tool == "hook" else self._client.call(tool, given)

    def hook(self, **event: Any) -> Json:
        if action := event.get("action"):
            action["folder"] = str(self._folder)
            action["files"] = [str(self._folder / path) for path in action.get("files", [])]
        where = {"folder": str(self._folder), "transcript": str(self._transcript)}
        who = {"client": self._name, "session": self._id, "at": int(self._now() * 1000)}
        return self._client.call("hook", where | who | event)

    def talk(self, **turns: str) -> Json:
        """Adds to the transcript as Claude Code does, and waits until that has been captured."""
        self.hook(event="prompt", prompt=turns["user"])
        at = datetime.fromtimestamp(self._now(), UTC).isoformat()
        common = {"sessionId": self._id, "cwd": str(self._folder), "timestamp": at}
        with self._transcript.open("a") as file:
            for role, text in turns.items():
                turn = {"type": role, "uuid": f"{at}-{role}"}
                message = {"message": {"role": role, "content": text}}
                print(json.dumps(common | turn | message), file=file)
        stopped = self.hook(event="stop")
        while self._client.status()["capturing"]:
            time.sleep(0.1)
        return stopped

    def _now(self) -> float:
        return time.time() - float(self._lag.value)


def _with_ids(value: Any, named: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_ids(each, named) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_ids(each, named) for each in value]
    return named[value[1:]] if str(value).startswith("@") else value


def _routine_sessions(routine: Json, count: int) -> Iterator[Json]:
    """Gives a session for each area in turn, until they hold so many notes."""
    for number, (project, area, tool) in enumerate(routine["areas"]):
        notes = list(islice(routine["notes"], max(count - number * len(routine["notes"]), 0)))
        if not notes:
            return
        words = {"area": area, "tool": tool, "n": 12 + 7 * number}
        steps = [
            {"tool": "remember", "kind": kind, "importance": 2, "content": text.format(**words)}
            for kind, text in notes
        ]
        yield {
            "agent": routine["agents"][number % len(routine["agents"])],
            "project": project,
            "hours_ago": ROUTINE_FROM_H - number * ROUTINE_EVERY_H,
            "task": f"Go over the {area}",
            "steps": [*steps, {"tool": "checkpoint", "summary": "Notes are stored.", "end": True}],
        }


def checkout(home: Memwell, name: str, branch: str) -> Path:
    def git(*arguments: str) -> None:
        author = ["-c", "user.name=Demo", "-c", "user.email=demo@example.com"]
        subprocess.run(["git", "-C", folder, *author, *arguments], env=home.env, check=True)

    if not (folder := home.folder / name).exists():
        (folder / "src").mkdir(parents=True)
        for path, code in CODE.items():
            (folder / path).write_text(code)
        git("init", "-q", "-b", "main")
        git("add", ".")
        git("commit", "-q", "-m", f"Start {name}")
    git("checkout", "-q", "-B", branch)
    return folder
