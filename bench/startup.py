"""What it costs to reach the daemon: starting a shim, a call that does nothing, and `memctl`."""

import subprocess

from bench.harness import BIN, Memwell, Timing, against_bare_python, memwell, milliseconds, timed
from bench.report import Report, parser
from memwell import wire

NOTES = 200


def floors(running: Memwell, report: Report) -> None:
    """The SDK answers a `ping`. A heartbeat goes a tool's way, but does no work."""
    shim = running.shim()
    report.add_timing("floor.ping", timed(lambda _: shim.request("ping", {}), range(1000)))
    report.add_timing("floor.call", timed(lambda _: shim.text(wire.HEARTBEAT), range(1000)))


def command_line(running: Memwell, report: Report) -> None:
    """Times a search in a git repository. One with options has to import their parser."""
    folder = running.folder / "bench"
    subprocess.run(["git", "init", "-q", folder], env=running.env, check=True)
    shim = running.shim(str(folder))
    for number in range(NOTES):
        shim.call("remember", content=f"Service {number} listens on port {8000 + number}.")
    running.wait()

    def search(words: list[str]) -> None:
        command = [BIN / "memctl", "search", *words]
        done = subprocess.run(command, env=running.env, cwd=folder, capture_output=True)
        if b"listens" not in done.stdout:
            raise RuntimeError(f"memctl search found nothing: {done.stderr!r}")

    for first, name, options in (0, "search", []), (30, "search_with_options", ["--limit", "10"]):
        queries = [[f"port of service {n}", *options] for n in range(first, first + 30)]
        timing, ratio = against_bare_python(search, queries, running.env)
        report.add_timing(f"memctl.{name}", timing)
        report.add(f"memctl.{name}.times_bare_python", ratio)


def main() -> None:
    report = Report(parser(__doc__).parse_args())
    with memwell() as running:
        running.wait()
        floors(running, report)
        command_line(running, report)
        report.add_timing("daemon_up", Timing.of([milliseconds(running.shim) for _ in range(30)]))
        cold = []
        for _ in range(10):
            running.stop()
            cold.append(milliseconds(running.shim))
        report.add_timing("daemon_down", Timing.of(cold))
    report.finish()


if __name__ == "__main__":
    main()
