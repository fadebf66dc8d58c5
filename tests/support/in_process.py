"""The daemon, its helpers and `memctl`, run in the tests' own process.

This is the shipped code, on its real socket. Only the start of Python and the imports are saved,
which cost a daemon a second and more.
"""

import gc
import importlib
import io
import logging
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from unittest import mock

import anyio
import anyio.from_thread
import anyio.lowlevel
import msgspec

from memwell import place
from memwell_cli import main as memctl_main
from memwell_cli import output
from memwell_daemon import app
from memwell_daemon.core import settings
from memwell_daemon.runtime import child, logs
from memwell_daemon.runtime.lock import Lock

_run_in_a_process, _emit_to_the_parent = child.run, child.emit
_helper = threading.local()


class Daemon:
    """Serves a home on a thread. Raises: MemwellError, where `memwelld` would refuse to start."""

    def __init__(self, home, env):
        self._ready = Future()
        self.thread = threading.Thread(target=self._run, args=[home, env], daemon=True)
        self.thread.start()
        self._ready.result()

    def ask_to_stop(self):
        with suppress(anyio.RunFinishedError):
            anyio.from_thread.run_sync(self._stop.set, token=self._loop)

    def _run(self, home, env):
        try:
            chosen = settings.load(home.config, env)
            home.create()
            with _locked(home) as lock, _logging_to(home.log, chosen.log):
                app.serve(home, chosen, lock, self._until_asked_to_stop)
        except BaseException as error:
            if self._ready.done():
                raise
            self._ready.set_exception(error)

    async def _until_asked_to_stop(self):
        self._stop, self._loop = anyio.Event(), anyio.lowlevel.current_token()
        self._ready.set_result(None)
        await self._stop.wait()


@contextmanager
def _locked(home):
    lock = Lock(home.lock)
    try:
        yield lock
    finally:
        lock.release()


@contextmanager
def _logging_to(path, chosen):
    """A process has one root logger, so each daemon's log gets the lines of the others too."""
    with mock.patch.object(logging, "basicConfig") as configure:
        logs.start(path, chosen)
    [handler] = configure.call_args.kwargs["handlers"]
    handler.setLevel(chosen.level.upper())
    logging.getLogger("memwell_daemon").setLevel(logging.DEBUG)
    logging.root.addHandler(handler)
    with closing(handler):
        try:
            yield
        finally:
            logging.root.removeHandler(handler)


def run_helper(module, arguments, item):
    """As `child.run`, on a thread. What goes to the helper and comes back is still JSON."""
    if module.startswith("memwell_daemon.models."):  # the hub's client reads its settings once
        yield from _run_in_a_process(module, arguments, item)
        return
    main, sent, is_ended = importlib.import_module(module).main, queue.SimpleQueue(), False
    _forget_files()

    def send(value):
        if is_ended:
            raise SystemExit
        sent.put(msgspec.json.encode(value))

    def work():
        _helper.send = send
        try:
            main(*msgspec.json.decode(msgspec.json.encode(arguments)))
            sent.put(None)
        except BaseException as error:
            sent.put(error)
        finally:
            gc.enable()  # some helpers turn it off

    threading.Thread(target=work, daemon=True).start()
    try:
        while (value := sent.get()) is not None:
            if isinstance(value, BaseException):
                raise value
            yield msgspec.json.decode(value, type=item)
    finally:
        is_ended = True


def emit(item):
    getattr(_helper, "send", _emit_to_the_parent)(item)


def _forget_files():
    """The importers cache a file's opening by its path, since a helper reads only one import."""
    for name, module in list(sys.modules.items()):
        if name.startswith("memwell_daemon.importers."):
            for value in vars(module).values():
                if getattr(value, "__module__", None) == name and hasattr(value, "cache_clear"):
                    value.cache_clear()


def memctl(program, arguments, cwd, env, input, is_typed):
    """As `subprocess.run` of it."""
    given = (_Terminal if is_typed else io.BytesIO)(input.encode("utf-8", "surrogateescape"))
    streams = {"stdin": given, "stdout": io.BytesIO(), "stderr": io.BytesIO()}
    texts = {name: io.TextIOWrapper(raw, "utf-8") for name, raw in streams.items()}
    forget_repositories()
    with ExitStack() as stack:
        stack.enter_context(environment(env))
        stack.enter_context(chdir(cwd))
        stack.enter_context(mock.patch.multiple(sys, argv=[str(program), *arguments], **texts))
        stack.enter_context(mock.patch.object(output, "as_json", False))
        try:
            memctl_main.main()
        except SystemExit as exit:
            status = exit.code or 0
    out, err = (_written(texts[name]) for name in ("stdout", "stderr"))
    return subprocess.CompletedProcess(arguments, status, out, err)


class _Terminal(io.BytesIO):
    def isatty(self):
        return True


def _written(stream):
    stream.seek(0)
    return stream.read()


def forget_repositories():
    """A new process would ask git again."""
    place._first_commit.cache_clear()


@contextmanager
def environment(env):
    before = dict(os.environ)
    adopt(env)
    try:
        yield
    finally:
        adopt(before)


def adopt(env):
    """Makes it the process's environment. Other threads read that, so it is never emptied."""
    for name in os.environ.keys() - env.keys():
        if not name.startswith("PYTEST_"):
            del os.environ[name]
    for name, value in env.items():
        if os.environ.get(name) != value and not name.startswith("PYTEST_"):
            os.environ[name] = value
    time.tzset()


@contextmanager
def on_sigterm(action):
    """A client stops a daemon by signalling its process, which here is the tests' own."""
    before = signal.signal(signal.SIGTERM, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
