"""A real PostgreSQL on loopback, started from the installed binaries."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from glob import glob
from pathlib import Path

import psycopg
import pytest

PASSWORD = "tr0ub4dor-horse"


class Server:
    def __init__(self, programs, folder):
        self._programs, self._data = programs, folder / "data"
        self._as = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
        (folder / "password").write_text(PASSWORD)
        if self._as["user"]:  # it refuses to run as root
            shutil.chown(folder, "nobody")
        made = [programs / "initdb", self._data, "-U", "ada", "--pwfile=password", "--no-sync"]
        made += ["--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        subprocess.run(made, check=True, stdout=subprocess.DEVNULL, **self._as)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def url(self, name="postgres"):
        return f"postgresql://ada:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def start(self):
        asked = [self._programs / "postgres", "-D", self._data, "-F", "-k", "", "-h", "127.0.0.1"]
        self._process = subprocess.Popen([*asked, "-p", str(self.port)], **self._as)
        while self._process.poll() is None:
            try:
                return self.sql(self.url(), "SELECT 1")
            except psycopg.OperationalError:
                time.sleep(0.05)
        pytest.fail("PostgreSQL did not start")

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait()

    def sql(self, url, statement):
        with psycopg.connect(url, autocommit=True) as connection:
            done = connection.execute(statement)
            return done.fetchall() if done.description else []


def running():
    found = [*glob("/usr/lib/postgresql/*/bin/initdb"), shutil.which("initdb")]
    if not any(found):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        made = Server(Path(next(filter(None, found))).parent, Path(folder))
        made.start()
        yield made
        made.stop()
