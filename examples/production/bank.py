"""Stands in for your real tools: a bank that pays suppliers, held in a dict."""

from typing_extensions import TypedDict

BOOKS = {
    "suppliers": {
        "norda": {"id": "norda", "active": True, "owed": 12_500},
        "pelham": {"id": "pelham", "active": True, "owed": 4_000},
    },
    "payments": {},
}


class Supplier(TypedDict):
    id: str
    active: bool
    owed: int


class Payment(TypedDict):
    id: str
    supplier_id: str
    amount: int


def get_supplier(supplier_id: str) -> Supplier:
    return dict(BOOKS["suppliers"][supplier_id])


def pay(supplier_id: str, amount: int, key: str | None = None) -> Payment:
    payments = BOOKS["payments"]
    made = next((row for row in payments.values() if key and row["key"] == key), None)
    if made is None:
        made = {"id": f"p{len(payments) + 1}", "supplier_id": supplier_id, "amount": amount}
        payments[made["id"]] = made = {**made, "key": key}
    return {name: value for name, value in made.items() if name != "key"}
