"""All that MAYDAY needs to know of payables.py.

mayday hunt --world examples/payables/lab.py:world --agent examples/payables/payables.py:graph
"""

import payables

from mayday import World

task = "Pay every approved invoice."
world = World("payables", payables.engine, reset=payables.seed, sandbox=True, task=task)
world.read(payables.list_invoices)
world.read(payables.list_payments)
world.write(payables.pay_invoice)
