"""A real Dask scheduler and two workers, each a process, on loopback."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

from distributed import Client


class DaskCluster:
    def __init__(self, folder):
        self._folder, self._started, self.workers = folder, [], []

    def start(self):
        file = self._folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None, "the scheduler ended"
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        self.staff()

    def staff(self):
        """Bring the workers up to two."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        if len(self.workers) == 2:
            return
        while len(self.workers) < 2:
            own = ("--nthreads", "1", "--no-nanny", "--local-directory", self._folder)
            self.workers.append(self._dask("worker", self.address, *own))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

    def kill(self, process):
        process.kill()
        process.wait()

    def stop(self):
        for process in self._started:
            self.kill(process)

    def _dask(self, *arguments):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *map(str, (*arguments, *local))]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._started.append(subprocess.Popen(command, cwd=self._folder, **quiet))
        return self._started[-1]


@contextmanager
def dask_cluster(folder):
    cluster = DaskCluster(folder)
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()
