"""RefundBot against a real HTTP service: bare, and then under a learned version.

    python examples/refund_service/paid_twice.py [VERSION.yaml]

The agent is scripted. Nothing is injected: the service hangs, and the socket times out.
"""

import json
import sys
import time
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path

from service import CUSTOMER, REQUEST, Service

import mayday
from mayday.worlds.refunds.agents.refundbot import agent

TIMEOUT_SECONDS = 2
LEARNED = Path(__file__).with_name("version.yaml")


class Client:
    """The agent's tools, over HTTP."""

    def __init__(self, port):
        self.port = port

    def call(self, tool, **args):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        try:
            connection.request("POST", f"/{tool}", json.dumps(args))
            return json.load(connection.getresponse())
        except TimeoutError:
            print(f"  {tool} timed out after {TIMEOUT_SECONDS} s")
            raise mayday.ToolError("timeout", "no reply") from None
        finally:
            connection.close()

    def sleep(self, seconds):
        time.sleep(seconds)

    def now(self):
        return datetime.now(UTC)


def bare(client):
    return agent(mayday.Task("", (REQUEST,), {"customer_id": CUSTOMER}), client)


def guarded(client, version):
    names = ("get_request", "list_orders", "get_order", "get_refund_policy", "get_refund_status")

    def remote(name):
        return lambda **args: client.call(name, **args)

    tools = {name: remote(name) for name in (*names, "issue_refund", "escalate")}
    # This service commits before it hangs, so there is no need to wait a minute for a late write.
    guard = mayday.protect(tools, version, late_write=1)
    with guard.operation("ticket-1", subjects=[REQUEST], context={"customer_id": CUSTOMER}) as safe:
        return safe.finish(agent(safe.task, safe))


def main(version=LEARNED):
    for title, work in (("Bare", bare), ("With the version", lambda c: guarded(c, version))):
        print(f"{title}:")
        with Service() as service:
            report = work(Client(service.server_port))
            paid = " and ".join(f"${cents / 100:.2f}" for cents in service.paid())
        print(f"  the customer was told: {report['message']}")
        print(f"  the customer was paid: {paid or 'nothing'}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
