"""Four real processes on one ledger and a loopback HTTP bank, killed at random.

    python -m benchmarks.writing.kills [--kills 1000] [--ledger postgresql://...]

The bank loses or delays 30% of writes or their replies, and its lists lag. Any process may take up
any unfinished operation, also one that another is still running. To keep the run short, the bank's
delays are fractions of a second, and a dead process's lease runs out after one second, not five.
"""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import get_context
from pathlib import Path

import mayday
from mayday.interventions.intents import UNSETTLED
from mayday.production import ledger as ledgers

PROCESSES, THREADS = 4, 2
TROUBLE, LATE, LAG = 0.3, 0.6, 0.1
KINDS = ("keyed", "witnessed", "held", "blind")
"""`witnessed` has declared bounds. `held` is witnessed too, with none, under in_doubt="hold"."""
DECLARED = {
    "late_write": {"keyed": 2, "witnessed": 2, "held": 2},
    "read_lag": {"witnessed": 0.5},
    "key_lifetime": 3600,
}
_ARGS = "payee: {type: id, of: payees}, cents: {type: money}"
_LOOKUP = "{subject: payee, read: payments, by: payee, rows: rows, same: {cents: cents}}"
_WRITE = "effect: write, reply: {id: {type: code}}"
VERSION = f"""
format: 3
lookups: {{witnessed: {_LOOKUP}, held: {_LOOKUP}}}
interventions:
  - {{use: stable_key, tools: [keyed]}}
  - {{use: look_before_retry, tools: [witnessed, held]}}
  - {{use: retry_write, tools: [keyed, witnessed, held, blind]}}
tools:
  payments:
    effect: read
    args: {{payee: {{type: id, of: payees}}}}
    reply: {{rows: {{type: rows, fields: {{id: {{type: id, of: p}}, cents: {{type: money}}}}}}}}
  keyed: {{{_WRITE}, idempotency: key, args: {{{_ARGS}, key: {{type: code, optional: true}}}}}}
  witnessed: {{{_WRITE}, args: {{{_ARGS}}}}}
  held: {{{_WRITE}, args: {{{_ARGS}}}}}
  blind: {{{_WRITE}, args: {{{_ARGS}}}}}
"""


class Bank(ThreadingHTTPServer):
    """It also hands out the operations, and notes what each was told in the end."""

    daemon_threads, request_queue_size = True, 128

    def __init__(self, seed):
        super().__init__(("127.0.0.1", 0), Handler)
        self.rng, self.lock, self.closing = random.Random(seed), threading.Lock(), False
        self.rows, self.keys, self.open, self.told, self.troubled = {}, {}, {}, {}, Counter()

    def handle_error(self, request, client_address):
        pass  # its clients are killed in mid-request

    def take(self):
        due = [n for n, since in self.open.items() if since < time.monotonic() - 0.3]
        if not due and self.closing:
            return "wait" if self.open else "stop"
        again = due and (self.closing or len(due) > 12 or self.rng.random() < 0.5)
        number = self.rng.choice(due) if again else len(self.open) + len(self.told)
        self.open[number] = time.monotonic()
        return number

    def done(self, number, told):
        self.open.pop(number, None)
        self.told[number] = "paid" if self.told.get(number) == "paid" else told

    def payments(self, payee):
        now = time.monotonic()
        return {"rows": [row for at, row in self.rows.get(payee, ()) if at + LAG <= now]}

    def pay(self, payee, cents, key=None):
        trouble = self.rng.random() < TROUBLE and self.rng.choice(("request", "reply", "late"))
        self.troubled[bool(trouble)] += 1
        if trouble != "request" and not (row := self.keys.get(key)):
            row = {"id": f"p{sum(self.troubled.values())}", "cents": cents}
            at = time.monotonic() + self.rng.uniform(0, LATE) * (trouble == "late")
            self.rows.setdefault(payee, []).append((at, row))
            self.keys |= {key: row} if key else {}
        if trouble:
            raise ConnectionAbortedError
        return {"id": row["id"]}

    def tally(self):
        self.closing = True
        made = Counter(row["cents"] for rows in self.rows.values() for _, row in rows)
        told = [[number, told, made[number + 1]] for number, told in self.told.items()]
        return {"told": told, "troubled": self.troubled[True] / max(self.troubled.total(), 1)}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with self.server.lock:
            body = json.dumps(getattr(self.server, self.path[1:])(**asked)).encode()
        time.sleep(0.02 * (self.path == "/pay"))  # so that kills often come in mid-write
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def ask(port, route, **args):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("POST", f"/{route}", json.dumps(args).encode())
        return json.load(connection.getresponse())
    finally:
        connection.close()


def work(port, version, ledger):
    def payments(payee: str):
        return ask(port, "payments", payee=payee)

    def keyed(payee: str, cents: int, key: str | None = None):
        return ask(port, "pay", payee=payee, cents=cents, key=key)

    def plain(payee: str, cents: int):
        return ask(port, "pay", payee=payee, cents=cents)

    tools = {"payments": payments, "keyed": keyed, **dict.fromkeys(KINDS[1:], plain)}
    guarded = mayday.protect(tools, version, ledger=ledger, in_doubt="hold", **DECLARED)

    def operate():
        while (number := ask(port, "take")) != "stop":
            if number == "wait":
                time.sleep(0.1)
                continue
            told = "paid"
            with guarded.operation(f"op{number}") as operation:
                try:  # each amount is used once, so that the tally can tell whose a row is
                    operation.call(KINDS[number % 4], payee=f"s{number % 200}", cents=number + 1)
                except mayday.ToolError as error:
                    told = "in doubt" if error.in_doubt else "refused"
            ask(port, "done", number=number, told=told)

    threads = [threading.Thread(target=operate) for _ in range(THREADS)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)


def measure(kills, ledger, folder, seed=0):
    (version := folder / "version.yaml").write_text(VERSION)
    ledgers.LEASE_SECONDS, rng, forking = 1.0, random.Random(seed), get_context("fork")
    import mayday.production.protect  # noqa: F401  (once here, and not in each process)

    with Bank(seed) as bank:
        port, serving = bank.server_port, forking.Process(target=bank.serve_forever, daemon=True)
        serving.start()

    def started():
        process = forking.Process(target=work, args=(port, version, ledger), daemon=True)
        process.start()
        return process

    workers = [started() for _ in range(PROCESSES)]
    try:
        for _ in range(kills):
            time.sleep(rng.uniform(0.05, 0.4))
            victim = rng.randrange(PROCESSES)
            assert workers[victim].is_alive(), "a process ended by itself"
            os.kill(workers[victim].pid, signal.SIGKILL)
            workers[victim].join()
            workers[victim] = started()
        ask(port, "tally")
        for worker in workers:
            worker.join(120)
        return _counted(ask(port, "tally"), ledger)
    finally:
        for process in (*workers, serving):
            with suppress(ProcessLookupError):
                process.kill()
            process.join()


def _counted(tally, ledger):
    opened = ledgers.SharedLedger(ledger)
    listed = {intent.operation for intent in opened.find("unsettled", UNSETTLED)}
    opened.close()
    counts = {kind: Counter() for kind in KINDS}
    for number, told, made in tally["told"]:
        count, to_a_person = counts[KINDS[number % 4]], f"op{number}" in listed
        count["writes"] += 1
        count["duplicates"] += made > 1
        count["silent losses"] += not made and (
            told == "paid" or (told != "refused" and not to_a_person)
        )
        count["told it was not saved, and it was"] += bool(made) and told == "refused"
        count["to a person"] += to_a_person
    return counts, tally["troubled"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--ledger", help="an empty PostgreSQL database; by default, a SQLite file")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counts, troubled = measure(
            given.kills, given.ledger or f"{folder}/intents.db", Path(folder)
        )
    print(f"{given.kills:,} kills; {troubled:.0%} of tries were lost or late")
    for kind, count in counts.items():
        print(f"{kind:10}", ", ".join(f"{number:,} {what}" for what, number in count.items()))
    return any(count["duplicates"] or count["silent losses"] for count in counts.values())


if __name__ == "__main__":
    sys.exit(main())
