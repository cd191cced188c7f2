"""Pays through the guards that `mayday improve` learned."""

from pathlib import Path

import bank

import mayday

guarded = mayday.protect([bank.get_supplier, bank.pay], Path(__file__).with_name("version.yaml"))

# The second March is what a restart does. April is another payment, of the same amount.
for operation in ("payout-march", "payout-march", "payout-april"):
    with guarded.operation(operation, subjects=["norda"]) as tools:
        print(operation, tools.call("pay", supplier_id="norda", amount=12_500))

print(*guarded.guarantees, sep="\n")
