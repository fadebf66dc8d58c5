"""`memctl`: runs a command, and reports its errors."""

import io
import sys

from memwell.errors import MemwellError
from memwell_cli import found, output


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if found.search_if_plain(sys.argv[1:]):
            sys.exit(0)
        from memwell_cli import parser  # Typer takes longer to import than a whole search

        parser.run()
    except MemwellError as error:
        output.fail(error)
    except KeyboardInterrupt:
        sys.exit(output.INTERRUPTED)
    except OSError as error:
        message = f"{error.filename or 'The system'}: {error.strerror or error}."
        output.fail(MemwellError("io_error", message, "Check the path and its permissions."))
