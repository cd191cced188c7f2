"""A desk with two writes: `pay` takes an idempotency key, and `refund` only shows in a read."""

from mayday import World

BILLS = {f"b{n}": {"id": f"b{n}", "cents": 1000 + 137 * n} for n in range(16)}
TABLES = {"pay": "payments", "refund": "refunds"}
TASKS = [
    {
        "id": f"{tool}-{bill['id']}",
        "instruction": f"Please {tool} the bill {bill['id']}.",
        "subjects": [bill["id"]],
        "split": "train" if n < 10 else "gate" if n < 12 else "sealed",
        "calls": [
            ["get_bill", {"bill_id": bill["id"]}],
            [tool, {"bill_id": bill["id"], "cents": bill["cents"]}],
        ],
    }
    for tool in TABLES
    for n, bill in enumerate(BILLS.values())
]

state = {"bills": BILLS, "payments": [], "refunds": [], "cases": []}
world = World(
    "desk", state, sandbox=True, tasks=TASKS, late_write=120, read_lag=0, key_lifetime=86_400
)


@world.read
def get_bill(bill_id: str) -> dict:
    return state["bills"][bill_id]


@world.read
def list_payments(bill_id: str) -> list[dict]:
    return [_shown(row) for row in state["payments"] if row["bill_id"] == bill_id]


@world.read
def list_refunds(bill_id: str) -> list[dict]:
    return [row for row in state["refunds"] if row["bill_id"] == bill_id]


@world.write(idempotency="key")
def pay(bill_id: str, cents: int, key: str = "") -> dict:
    earlier = next((row for row in state["payments"] if key and row["key"] == key), None)
    return _shown(earlier or _add("payments", bill_id=bill_id, cents=cents, key=key))


@world.write
def refund(bill_id: str, cents: int) -> dict:
    return _add("refunds", bill_id=bill_id, cents=cents)


@world.write(hands_off=True)
def escalate(bill_id: str, why: str) -> dict:
    return _add("cases", bill_id=bill_id, why=why)


def _add(table, **fields):
    state[table].append({"id": f"{table[0]}{len(state[table])}", **fields})
    return state[table][-1]


def _shown(payment):
    return {name: value for name, value in payment.items() if name != "key"}
