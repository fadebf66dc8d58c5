"""From starting a shim to the end of its handshake, with the daemon up and with it down."""

from bench.harness import Timing, memwell, milliseconds
from bench.report import Report, parser


def main() -> None:
    report = Report(parser(__doc__).parse_args())
    with memwell() as running:
        running.wait()
        report.add_timing("daemon_up", Timing.of([milliseconds(running.shim) for _ in range(30)]))
        cold = []
        for _ in range(10):
            running.stop()
            cold.append(milliseconds(running.shim))
        report.add_timing("daemon_down", Timing.of(cold))
    report.finish()


if __name__ == "__main__":
    main()
