"""How long each page of the viewer takes in Chromium, from the change of address to the paint."""

from itertools import islice
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import Page

from bench import datasets, latency
from bench.browser import chromium, settle
from bench.harness import Memwell, Timing, memwell, milliseconds
from bench.report import Report, parser

SAMPLES = 10
_DRAW = """address => new Promise(painted => {
    const [main, started] = [document.querySelector("main"), performance.now()];
    const watching = new MutationObserver(() => {
        if (document.querySelector('[aria-busy="true"]')) return;
        watching.disconnect();
        requestAnimationFrame(() => setTimeout(() => painted(performance.now() - started)));
    });
    watching.observe(main, {subtree: true, attributeFilter: ["aria-busy"]});
    location.hash = `#/${address}`;
})"""


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of public sets")
    arguments.add_argument("--size", type=int, default=100_000)
    arguments.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the home here")
    options = arguments.parse_args()
    report, questions = Report(options), datasets.distinct_questions(options.data)
    folder = options.keep and options.keep / f"texts-{options.size}"
    with memwell(folder, http_rate_limit="1000") as running:  # no reader turns pages so fast
        latency.fill(running, datasets.distinct_texts(options.data), options.size)
        pages = _pages(running, options.size)
        pages["search"] = [f"search?q={quote(text)}" for text in islice(questions, SAMPLES)]
        with chromium() as browser:
            page, link = browser.new_page(), running.memctl("ui")["url"]
            report.add("first_load_ms", milliseconds(lambda: (page.goto(link), settle(page))))
            for name, addresses in pages.items():
                report.add_timing(name, Timing.of([_draw(page, each) for each in addresses]))
    report.finish()


def _pages(running: Memwell, size: int) -> dict[str, list[str]]:
    listed = running.shim().call("search", limit=SAMPLES, offset=size // 2)["results"]
    same_each_time = {
        "browse": "browse",
        "browse_project": "browse?project=bench",
        "browse_kind": "browse?kind=fact",
        "browse_tag": "browse?tag=rare",
        "browse_importance": "browse?order=importance",
        "browse_deep_page": f"browse?project=bench&offset={size * 9 // 10}",
        "captured": "captured",
        "review": "review",
        "subjects": "review?show=subjects",
        "sessions": "sessions",
        "brief": "brief?project=bench",
        "graph": "graph",
    }
    return {name: [address] * SAMPLES for name, address in same_each_time.items()} | {
        "memory": [f"memory/{hit['id']}" for hit in listed],
        "graph_memory": [f"graph?memory={hit['id']}" for hit in listed],
        "patrol_plan": ["review?show=patrol"],
    }


def _draw(page: Page, address: str) -> float:
    page.evaluate(_DRAW, "search")
    taken = float(page.evaluate(_DRAW, address))
    if page.get_by_role("button", name="Try again").count():
        raise RuntimeError(f"{address} failed: {page.inner_text('main')}")
    return taken


if __name__ == "__main__":
    main()
