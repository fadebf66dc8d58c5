"""A real PostgreSQL in a temporary folder, on a Unix socket, run by an unprivileged user."""

import glob
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psycopg

from tests.support.sandbox import eventually

_PLACES = ["/usr/lib/postgresql/*/bin", "/opt/homebrew/opt/postgresql*/bin", "/usr/sbin"]
PATH = os.pathsep.join([os.environ["PATH"], *(found for p in _PLACES for found in glob.glob(p))])
PORT = 5432


def program(name):
    return shutil.which(name, path=PATH)


def _ps(*options):
    return subprocess.run(["ps", *options], capture_output=True, text=True).stdout.strip()


def _is_running(pid):
    return _ps("-o", "stat=", "-p", str(pid))[:1] not in ("", "Z")


def _signal(pids, how):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, how)


class Postgres:
    """Roles log in without a password, but for those whose names begin with `locked`."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="memwell-pg-", dir="/tmp"))  # a short path
        self.data = self.folder / "data"
        self._user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        os.chown(self.folder, self._user.pw_uid, self._user.pw_gid)
        self._numbers, self._process = count(), None
        self.run("initdb", "-D", self.data, "-U", "postgres", "--no-sync", "-E", "UTF8").wait()
        rules = "local all locked scram-sha-256\nlocal all all trust\n"
        (self.data / "pg_hba.conf").write_text(rules)

    def run(self, name, *arguments):
        """Starts one of PostgreSQL's programs as the server's user, in a session of its own."""
        as_user = {"user": self._user.pw_uid, "group": self._user.pw_gid} if not os.getuid() else {}
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(
                [program(name), *map(str, arguments)],
                cwd=self.folder,
                env={"PATH": PATH, "LC_ALL": "C"},
                stdout=log,
                stderr=log,
                start_new_session=True,
                **as_user,
            )

    def put(self, name, content):
        """Writes a private file in the server's data folder."""
        (path := self.data / name).write_bytes(content)
        path.chmod(0o600)
        os.chown(path, self._user.pw_uid, self._user.pw_gid)

    def start(self, *settings):
        chosen = ["listen_addresses=", "max_connections=250", "shared_buffers=32MB", *settings]
        options = [word for setting in chosen for word in ("-c", setting)]
        self._process = self.run("postgres", "-D", self.data, "-k", self.folder, *options)
        eventually(self._is_up)

    def stop(self, how=signal.SIGINT):
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

    def kill(self):
        """Sends SIGKILL to the server and all of its processes."""
        pids = self._freeze()
        _signal(pids, signal.SIGKILL)
        self._process.wait()
        self._process = None
        eventually(lambda: not any(map(_is_running, pids)))

    @contextmanager
    def stopped(self):
        """Meanwhile the server hangs, with its connections open."""
        pids = self._freeze()
        try:
            yield
        finally:
            _signal(pids, signal.SIGCONT)

    def _freeze(self):
        self._process.send_signal(signal.SIGSTOP)  # first, so that it starts no more children
        parents = [line.split() for line in _ps("-A", "-o", "pid=,ppid=").splitlines()]
        children = [int(pid) for pid, parent in parents if int(parent) == self._process.pid]
        _signal(children, signal.SIGSTOP)
        return [self._process.pid, *children]

    def close(self):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def url(self, role, database):
        return f"postgresql://{role}@/{database}?host={self.folder}"

    def sql(self, statement, *parameters, role="postgres", database="postgres"):
        with psycopg.connect(self.url(role, database), autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def add_role(self, name):
        if not self.sql("SELECT 1 FROM pg_roles WHERE rolname = %s", name):
            self.sql(f'CREATE ROLE "{name}" LOGIN')

    def add_database(self):
        """Makes an empty one. Its owner is no superuser, as on a managed server."""
        self.add_role("owner")
        self.sql(f"CREATE DATABASE {(name := f'hub{next(self._numbers)}')} OWNER owner")
        return name

    def _is_up(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.sql("SELECT 1")
        except psycopg.OperationalError:
            return False
