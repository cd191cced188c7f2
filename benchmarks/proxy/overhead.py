"""What `mayday proxy --http` adds to a call with no guard.

python benchmarks/proxy/overhead.py

One client calls a service on loopback, in turn directly and through the proxy, which is the real
command in a process of its own and logs to a file.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import quantiles

import psutil

from mayday import World
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.version import Version, version_text

CALLS, WARM_UP, MOST_MS = 1000, 50, 2
ROW = {"id": "r1", "order_id": "o1", "cents": 1200, "currency": "usd", "status": "paid"}
CASES = {"read": ("GET", "/refunds/r1", None), "write": ("POST", "/refunds", json.dumps(ROW))}


class Service(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def answer(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        body = json.dumps(ROW)
        head = f"Content-Type: application/json\r\nContent-Length: {len(body)}"
        self.wfile.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}".encode())

    do_GET = do_POST = answer


def version_for(url):
    world = World("bench", {"refunds": [ROW]}, http=url, sandbox=True)
    world.read("GET /refunds/{id}")
    world.write("POST /refunds", schema={"properties": {name: {} for name in ROW}})
    return version_text(Version(), "No guards", ToolManifest(world.build().tool))


def ms_of(link, method, path, body):
    began = time.perf_counter()
    link.request(method, path, body, {"Content-Type": "application/json"})
    reply = link.getresponse()
    assert (reply.status, json.loads(reply.read())) == (200, ROW)
    return (time.perf_counter() - began) * 1000


def measured(direct, proxied, proxy, case):
    """The time added at the median and at the quickest tenth, and the proxy's mean CPU time."""
    with closing(HTTPConnection(direct)) as one, closing(HTTPConnection(proxied)) as other:
        for _ in range(WARM_UP):
            ms_of(other, *case)
        before = sum(proxy.cpu_times()[:2])
        pairs = [(ms_of(one, *case), ms_of(other, *case)) for _ in range(CALLS)]
        used = (sum(proxy.cpu_times()[:2]) - before) * 1000 / CALLS
    plain, guarded = (quantiles(times, n=10) for times in zip(*pairs, strict=True))
    return guarded[4] - plain[4], guarded[0] - plain[0], used


def main():
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Service) as service,
        tempfile.TemporaryDirectory() as folder,
    ):
        threading.Thread(target=service.serve_forever, daemon=True).start()
        direct = f"127.0.0.1:{service.server_port}"
        Path(folder, "version.yaml").write_text(version_for(f"http://{direct}"))
        command = [sys.executable, "-m", "mayday", "proxy", "--http", f"http://{direct}"]
        command += ["--with", "version.yaml", "--log", "log.jsonl"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as proxy:
            try:
                proxied = proxy.stdout.readline().strip().removeprefix("http://")
                process = psutil.Process(proxy.pid)
                found = {n: measured(direct, proxied, process, one) for n, one in CASES.items()}
            finally:
                proxy.terminate()
    print("ms      added: median  quickest tenth  the proxy's CPU")
    for name, (added, least, used) in found.items():
        print(f"{name:6} {added:14.2f} {least:15.2f} {used:16.2f}")
    return int(any(added >= MOST_MS for added, _, _ in found.values()))


if __name__ == "__main__":
    sys.exit(main())
