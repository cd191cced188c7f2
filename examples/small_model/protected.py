"""The clerk outside the lab, on a server that loses its first reply: bare, and then protected.

python protected.py http://127.0.0.1:8080
"""

import sys
from pathlib import Path

import anthropic
import clerk
import desk

import mayday

VERSION = Path(__file__).with_name("version.yaml")


def refunds_made(client, observe):
    desk.state["refunds"].clear()

    def refund(order: str) -> dict:
        made = desk.refund(order)
        if len(desk.state["refunds"]) == 1:
            raise mayday.ToolError("timeout", "the request timed out")
        return made

    guarded = mayday.protect([refund, desk.refunds], VERSION, observe=observe)
    with guarded.operation("refund-Z8") as tools:
        clerk.work(client, "Refund order Z8. If the call fails, call it again.", tools)
    return len(desk.state["refunds"])


if __name__ == "__main__":
    with anthropic.Anthropic(base_url=sys.argv[1], api_key="none") as model:
        print("refunds with the guards only watching:", refunds_made(model, observe=True))
        print("refunds behind the guards:", refunds_made(model, observe=False))
