"""What `protect` adds to one call, apart from the tools' own time. Run it with python."""

import asyncio
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import process_time

import mayday

VERSION = Path(__file__).parents[2] / "examples" / "production" / "version.yaml"
CALLS, ROUNDS, LIMIT_MS = 300, 5, 1.0
PAYMENT = {"supplier_id": "norda", "amount": 12_500}


# The tools do nothing, so that nearly all that is measured is the guards and their driver.
def get_supplier(supplier_id: str):
    return {"id": supplier_id, "active": True, "owed": 12_500}


def pay(supplier_id: str, amount: int, key: str | None = None):
    return {"id": "p1", "supplier_id": supplier_id, "amount": amount}


def cpu_ms(guarded, tool, args, awaited):
    """Each call is the first of its operation, which is the dearest."""

    async def timed():
        operations = [guarded.operation(f"op-{number}") for number in range(CALLS)]
        began = process_time()
        for tools in operations:
            await tools.acall(tool, **args) if awaited else tools.call(tool, **args)
        return (process_time() - began) * 1000 / CALLS

    return median(asyncio.run(timed()) for _ in range(ROUNDS))


def main():
    print("CPU ms a call  read  guarded write")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for logged in (False, True):
            log = Path(folder, "log") if logged else None
            guarded = mayday.protect([get_supplier, pay], VERSION, log=log)
            for awaited in (False, True):
                read = cpu_ms(guarded, "get_supplier", {"supplier_id": "norda"}, awaited)
                write = cpu_ms(guarded, "pay", PAYMENT, awaited)
                label = ("acall" if awaited else "call") + (", log" if logged else "")
                print(f"{label:13}  {read:.2f}  {write:.2f}")
                worst = max(worst, read, write)
    return worst >= LIMIT_MS


if __name__ == "__main__":
    sys.exit(main())
