"""Heavy work in a child process, where it holds neither the daemon's GIL nor its memory.

A module's `child.serve(main)` runs `main(*arguments)`. What that emits comes back as it is made.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from typing import IO, Any, TypeVar

import msgspec

from memwell.errors import MemwellError

T = TypeVar("T")

_ITEM, _ERROR = b"+", b"!"
_channel: IO[bytes]


def run(module: str, arguments: Sequence[Any], item: type[T]) -> Generator[T, None, None]:
    """Yields what the child emits. Closing the generator ends it, as does this process's death."""
    decode = msgspec.json.Decoder(item).decode
    command = [sys.executable, "-P", "-m", module]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere) as process:
        assert process.stdin and process.stdout
        try:
            process.stdin.write(msgspec.json.encode(arguments) + b"\n")
            process.stdin.flush()
            for line in process.stdout:
                if line.startswith(_ERROR):
                    raise MemwellError(**msgspec.json.decode(line[1:]))
                if line.endswith(b"\n"):
                    yield decode(line[1:])
            if code := process.wait():
                message = f"A helper process ({module}) ended with status {code}."
                raise MemwellError("internal", message, "Try again; it may have run out of memory.")
        finally:
            process.kill()


def serve(main: Callable[..., None]) -> None:
    """Runs `main` in the child, with the arguments that the parent sent."""
    global _channel
    _channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print
    os.nice(5)
    gc.freeze()
    gc.set_threshold(20_000)  # parsing makes many objects, and few cycles
    arguments = msgspec.json.decode(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        main(*arguments)
    except MemwellError as error:
        _send(_ERROR, error.as_dict())
    os._exit(0)


def emit(item: Any) -> None:
    """Sends one item from the child to its parent."""
    _send(_ITEM, item)


def _send(mark: bytes, value: Any) -> None:
    _channel.write(mark + msgspec.json.encode(value) + b"\n")
    _channel.flush()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)
