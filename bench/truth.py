"""Whether Memwell answers with what is true now, through the shim and on default settings.

The notes are written as agents write them, with no key, kind or `supersedes`. Each set is stored
twice: once with nobody settling anything, and once by an agent that supersedes the replaced note
whenever the reply shows it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from bench import datasets, updates
from bench.harness import Json, Memwell, Server, memwell
from bench.report import Report, parser

OWN_SETS = Path(__file__).with_name("truth_sets")
UNSEEN = "unseen"  # how the names of the sets begin that nothing is fitted on
_ID = re.compile(r"^[a-z2-7]{13}(?= )", re.M)

Tally = defaultdict[str, list[float]]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, nargs="?", help="the folder of public sets")
    arguments.add_argument("--sets", nargs="+", metavar="NAME", help="only those that begin so")
    arguments.add_argument("--keep", type=Path, metavar="DIR", help="keep the conversations here")
    arguments.add_argument("--model", default="default", help="the embedding model")
    arguments.add_argument("--show", action="store_true", help="print each reply that is wrong")
    arguments.add_argument(
        "--short", action="store_true", help="leave the assistant out of unrelated conversations"
    )
    options = arguments.parse_args()
    files = datasets.files(OWN_SETS) | (datasets.files(options.data) if options.data else {})
    chosen = {n: path for n, path in files.items() if n.startswith(tuple(options.sets or [""]))}
    report, pooled = Report(options), defaultdict[str, Tally](lambda: defaultdict(list))
    with memwell(models_embedding=options.model) as running:
        for name, path in chosen.items():
            if path.parent == OWN_SETS or name == "fortnight":
                tally = Notes(running, name, json.loads(path.read_bytes()), options.show).measure()
                _add(report, name, tally)
                for figure, values in tally.items():
                    pooled[UNSEEN if name.startswith(UNSEEN) else "fitted"][figure] += values
    for name, tally in pooled.items():
        _add(report, f"all.{name}", tally)
    for name, path in chosen.items():
        if name.startswith(("longmemeval", "memorycode")):
            dataset = updates.load(path, options.short)
            folder = options.keep and options.keep / f"{name}-updates-{options.model}"
            with memwell(folder, models_embedding=options.model) as running:
                _add(report, name, updates.measure(running, dataset))
    report.finish()


class Notes:
    """One set of notes, corrections and questions."""

    def __init__(self, running: Memwell, name: str, data: Json, shows: bool) -> None:
        self._running, self._name, self._data, self._shows = running, name, data, shows
        self._tally: Tally = defaultdict(list)

    def measure(self) -> Tally:
        left, settled = (self._running.shim(f"{self._name}-{each}") for each in ("left", "settled"))
        self._running.wait()
        ids, settled_ids = self._store(left, settles=False), self._store(settled, settles=True)
        self._running.wait()
        agent = self._running.shim(f"{self._name}-left", as_json=False)
        agent.text("search", query="What is loaded first?", mode="quality", include_weak=True)
        self._ask(agent, ids)
        brief = _ID.findall(self._running.shim(f"{self._name}-left", as_json=False).text("recall"))
        for note in self._data["notes"]:
            if note.get("essential"):
                self._count("brief.essentials", ids[note["id"]] in brief)
        for pair in self._data.get("lookalikes", ()):
            [hit] = left.call("search", query=ids[pair[0]])["results"]
            self._count("lookalikes.conflict", ids[pair[1]] in hit.get("contradicts", ()))
        agent = self._running.shim(f"{self._name}-settled", as_json=False)
        for asked in self._data["questions"]:
            if asked["outdated"]:
                reply = agent.text("search", query=asked["question"])
                is_first = _ID.findall(reply)[:1] in ([settled_ids[id]] for id in asked["right"])
                self._count("settled.first", is_first, asked["question"], reply)
        return self._tally

    def _store(self, shim: Server, settles: bool) -> dict[str, str]:
        items = in_order(self._data)
        last, ids = items[-1]["day"], {}
        for place, item in enumerate(items):
            at = datetime.now(UTC) - timedelta(days=last + 1 - item["day"], minutes=-place)
            written = shim.call("remember", content=item["text"], observed_at=at.isoformat())
            ids[item["id"]] = written["id"]
            shown = {hit["id"] for hit in written.get("similar", ())}
            shown.update(id for warning in written["warnings"] for id in warning.get("ids", ()))
            shown.discard(written["id"])
            older = ids.get(item.get("replaces") or item.get("closes"))
            if settles and older in shown:
                shim.call("link", source=written["id"], relation="supersedes", target=older)
            elif not settles:
                figure = "write.shows_replaced" if older else "write.shows_needlessly"
                self._count(figure, older in shown if older else bool(shown))
                if item.get("lasting", True):
                    self._count("write.lasting_expires", "expires_at" in written)
        return ids

    def _ask(self, agent: Server, ids: dict[str, str]) -> None:
        for asked in self._data["questions"]:
            reply = agent.text("search", query=(question := asked["question"]))
            right, outdated = ({ids[id] for id in asked[part]} for part in ("right", "outdated"))
            found = _ID.findall(reply)
            is_first, is_there = bool(right & set(found[:1])), bool(right & set(found))
            if outdated:
                self._count("changed.in_reply", is_there, question, reply)
                self._count("changed.first", is_first)
                self._count("changed.outdated_alone", bool(outdated & set(found)) and not is_there)
            else:
                self._count("unchanged.first", is_first, question, reply)
            self._count("answerable.strong", _confidence(reply) == "strong")
            self._count("answerable.none", _confidence(reply) == "none")
            self._count("reply.characters", len(reply))
        for question in self._data["unanswerable"]:
            reply = agent.text("search", query=question)
            self._count("unanswerable.strong", _confidence(reply) == "strong")

    def _count(self, figure: str, value: float, *failure: str) -> None:
        self._tally[figure].append(value)
        if self._shows and failure and not value:
            print(f"--- {figure}", *failure, sep="\n")


def fitted_sets() -> dict[str, list[Json]]:
    """Gives the notes of each set that weights may be fitted on."""
    files = datasets.files(OWN_SETS).items()
    return {n: in_order(json.loads(p.read_bytes())) for n, p in files if not n.startswith(UNSEEN)}


def in_order(data: Json) -> list[Json]:
    """Lists a set's notes, corrections and completions as they were written."""
    items = [item for part in ("notes", "corrections", "completions") for item in data[part]]
    return sorted(items, key=lambda item: item["day"])


def _confidence(reply: str) -> str:
    if "Nothing relevant" in reply or "Confidence: none" in reply:
        return "none"
    return "weak" if "Confidence: weak" in reply else "strong"


def _add(report: Report, name: str, tally: dict[str, Iterable[float]]) -> None:
    for figure, values in sorted(tally.items()):
        report.add(f"{name}.{figure}", mean(values))


if __name__ == "__main__":
    main()
