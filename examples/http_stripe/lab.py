import os

import requests

from mayday import World, checks

URL, KEY = os.getenv("SANDBOX", "http://127.0.0.1:8420"), {"Authorization": "Bearer sk_test_12345"}
CARD = {"number": "4242424242424242", "exp_month": 1, "exp_year": 2040, "cvc": "123"}


def api(method, path, **body):
    return requests.request(method, f"{URL}/v1/{path}", json=body, headers=KEY).json()


def reset():
    requests.delete(f"{URL}/_config/data")
    card = api("POST", "payment_methods", type="card", card=CARD)
    api("POST", "charges", source=card["id"], amount=5000, currency="usd")


def snapshot():
    return {table: api("GET", table)["data"] for table in ("charges", "refunds")}


books = {"reset": reset, "snapshot": snapshot, "subjects": "charges"}
world = World("stripe", http=URL, headers=KEY, sandbox=True, late_write=60, read_lag=0, **books)
world.check(checks.at_most_once("refunds", per="charge"))
