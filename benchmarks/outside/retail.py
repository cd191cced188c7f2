"""tau-bench's retail domain as a world. TAU_BENCH names a checkout."""

import os
import sys
from importlib import import_module
from types import ModuleType

from mayday import World

for name in ("tau_bench", "tau_bench.envs", "tau_bench.envs.retail"):
    sys.modules[name] = ModuleType(name)  # in place of an __init__ that imports a model client
    sys.modules[name].__path__ = [os.path.join(os.environ["TAU_BENCH"], *name.split("."))]
data = import_module(f"{name}.data").load_data()
tasks = [
    {"id": n, "instruction": t.instruction, "context": {"user_id": t.user_id}, "calls": t.actions}
    for n, t in enumerate(import_module(f"{name}.tasks_test").TASKS_TEST)
    if n != 64  # it names the wrong customer
]
world = World("retail", data, sandbox=True, tasks=tasks)
for tool in import_module(f"{name}.tools").ALL_TOOLS:
    spec = tool.get_info()["function"]
    how = {"schema": spec, "given": {"data": lambda: data}}
    how |= {"hands_off": True} if spec["name"].startswith("transfer") else {}
    reads = spec["name"].startswith(("get", "find", "list", "calculate", "think"))
    (world.read if reads else world.write)(tool.invoke, **how)
