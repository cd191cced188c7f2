import json
import os
from urllib.request import Request, urlopen

from mayday import World, checks

URL = os.getenv("SANDBOX", "http://127.0.0.1:8421")


def state(method="GET"):
    with urlopen(Request(f"{URL}/test/state", method=method)) as reply:
        return json.load(reply)


world = World(
    "shop",
    http=URL,
    openapi="openapi.yaml",
    reset=lambda: state("DELETE"),
    snapshot=state,
    subjects="orders",
    sandbox=True,
)
world.check(checks.at_most_once("refunds", per="order_id"))
