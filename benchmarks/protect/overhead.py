"""What `protect` adds to one call, and how unrelated operations overlap.

python benchmarks/protect/overhead.py [POSTGRESQL_URL]
"""

import asyncio
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from uuid import uuid4

import mayday

VERSION = Path(__file__).parents[2] / "examples" / "production" / "version.yaml"
CALLS, ROUNDS = 300, 5
OPERATIONS, TOOL_SECONDS, LEAST_GAIN = 16, 0.05, 12


def tools_taking(seconds):
    def get_supplier(supplier_id: str):
        if seconds:
            time.sleep(seconds)
        return {"id": supplier_id, "active": True, "owed": 12_500}

    def pay(supplier_id: str, amount: int, key: str | None = None):
        if seconds:
            time.sleep(seconds)
        return {"id": "p1", "supplier_id": supplier_id, "amount": amount}

    return [get_supplier, pay]


def ms_a_call(guarded, tool, awaited=False, **args):
    """Each call is the first of its operation, which is the dearest."""

    async def timed():
        operations = [guarded.operation(uuid4().hex) for _ in range(CALLS)]
        began = time.perf_counter()
        for tools in operations:
            call = tools.acall if awaited else tools.call
            reply = call(tool, supplier_id="norda", **args)
            if awaited:
                await reply
        return (time.perf_counter() - began) * 1000 / CALLS

    return median(asyncio.run(timed()) for _ in range(ROUNDS))


def gain_side_by_side(guarded):
    def pay(number):
        with guarded.operation(uuid4().hex) as tools:
            tools.call("pay", supplier_id=f"s{number}", amount=12_500)

    def seconds(threads):
        with ThreadPoolExecutor(threads) as pool:
            began = time.perf_counter()
            list(pool.map(pay, range(OPERATIONS)))
            return time.perf_counter() - began

    seconds(OPERATIONS)  # opens the connections
    return median(seconds(1) / seconds(OPERATIONS) for _ in range(ROUNDS))


def main(postgres=None):
    print(f"{'':22}read ms  write ms  async write ms  {OPERATIONS} side by side")
    gains = []
    with tempfile.TemporaryDirectory() as folder:
        ways = {
            "in memory": {},
            "in memory, with a log": {"log": Path(folder, "log")},
            "SQLite": {"ledger": Path(folder, "intents.db")},
        } | ({"PostgreSQL": {"ledger": postgres}} if postgres else {})
        for name, settings in ways.items():
            guarded = mayday.protect(tools_taking(0), VERSION, **settings)
            read = ms_a_call(guarded, "get_supplier")
            plain, awaited = (ms_a_call(guarded, "pay", a, amount=12_500) for a in (False, True))
            slow = mayday.protect(tools_taking(TOOL_SECONDS), VERSION, **settings)
            gains.append(gain_side_by_side(slow))
            print(f"{name:22}{read:7.2f}{plain:10.2f}{awaited:16.2f}{gains[-1]:16.1f}x")
    return min(gains) < LEAST_GAIN


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
