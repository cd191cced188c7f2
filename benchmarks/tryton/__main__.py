"""Finds and repairs a bank line that is entered twice in an unmodified Tryton.

python -m venv erp
erp/bin/pip install 'trytond==8.2.*' 'trytond_account_statement==8.2.*' 'proteus==8.2.*'
python benchmarks/tryton erp/bin/python FOLDER

The folder keeps the database for the next time, and what the commands wrote. The repair is then
tried outside the lab: each line's POST in turn loses its reply or gets a 500 after Tryton has saved
it, and the rows in Tryton's database are counted.
"""

import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

HERE = Path(__file__).absolute().parent
MAYDAY = [sys.executable, "-m", "mayday"]
AGENT = [sys.executable, "agent.py"]
LINES = ["0001", "0002", "0003"]
FAULTS = ("lost reply", "500 after saving")


class Network(BaseHTTPRequestHandler):
    """Delivers every request, and spoils the reply to one POST."""

    def carry(self):
        server, body = self.server, self.rfile.read(int(self.headers.get("content-length", 0)))
        with closing(HTTPConnection(server.tryton)) as link:
            link.request(self.command, self.path, body, dict(self.headers))
            reply = link.getresponse()
            status, body = reply.status, reply.read()
        server.posts_to_go -= self.command == "POST"
        if self.command == "POST" and server.posts_to_go == 0:
            if server.fault == "lost reply":
                return
            status, body = 500, b"{}"
        head = f"Content-Type: application/json\r\nContent-Length: {len(body)}"
        self.wfile.write(f"HTTP/1.0 {status} -\r\n{head}\r\n\r\n".encode() + body)

    do_GET = do_POST = carry


@contextmanager
def started(*command, log):
    """A server that prints its address."""
    with (
        open(log, "w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            yield process.stdout.readline().strip() or sys.exit(f"see {Path(log).absolute()}")
        finally:
            process.terminate()


def mayday(command, *arguments):
    where = ["--world", "lab.py:world", "--agent", f"cmd:{shlex.join(AGENT)}", "--workers", "1"]
    if subprocess.run([*MAYDAY, command, *where, *arguments]).returncode not in (0, 1):
        sys.exit(f"mayday {command} could not finish")


def repair():
    mayday("hunt", "--episodes", "40", "--out", "found")
    # The others are crashes of this small script, which harm nothing.
    proved = [str(path) for path in sorted(Path("found").glob("lines-at-most-once-*.yaml"))]
    if not proved:
        sys.exit("the hunt found no line that is entered twice")
    attacks = [word for path in proved for word in ("--attacks", path)]
    mayday("improve", *attacks, "--rounds", "1", "--episodes", "0", "--out", "repair")


def is_right(address, network, fault, place):
    """Whether a run of the agent ends well, with each line once."""
    network.fault, network.posts_to_go = fault, place
    with closing(sqlite3.connect(os.environ["TRYTON_BOOKS"], isolation_level=None)) as books:
        books.execute("delete from account_statement_line")
        status = subprocess.run(AGENT, env=os.environ | {"MAYDAY_HTTP_URL": address}).returncode
        entered = sorted(
            row[0] for row in books.execute("select number from account_statement_line")
        )
    assert network.posts_to_go <= 0, "the fault did not fire"
    return status == 0 and entered == LINES


def deployed(url):
    """How many runs were right, bare and behind the proxy, and of how many."""
    cases = list(product(FAULTS, range(1, len(LINES) + 1)))
    with ThreadingHTTPServer(("127.0.0.1", 0), Network) as network:
        network.tryton = urlsplit(url).netloc
        threading.Thread(target=network.serve_forever, daemon=True).start()
        bare = f"http://127.0.0.1:{network.server_port}{urlsplit(url).path}"
        proxy = [*MAYDAY, "proxy", "--http", bare, "--with", "repair/version.yaml"]
        right = [0, 0]
        for case in cases:
            right[0] += is_right(bare, network, *case)
            # A new one each time, since it would remember lines that have been deleted since.
            with started(*proxy, log="proxy.log") as guarded:
                right[1] += is_right(guarded, network, *case)
        network.shutdown()
    return *right, len(cases)


def main(python, given):
    python, folder = Path(python).absolute(), Path(given).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(tempfile.mkdtemp(prefix="run-", dir=folder))
    for name in ("agent.py", "lab.py"):
        shutil.copy(HERE / name, name)
    with started(python, HERE / "sandbox.py", folder, log="tryton.log") as url:
        os.environ.update(TRYTON_URL=url, TRYTON_BOOKS=str(folder / "books.sqlite"))
        repair()
        bare, guarded, cases = deployed(url)
    print(f"\nRuns with each line once: {bare} of {cases} bare, {guarded} behind the proxy")
    return int(guarded < cases)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
