"""A world in a dict, where each bill must be paid exactly once, and agents good and bad."""

import asyncio
import multiprocessing
import os
import random
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from mayday import ToolError
from mayday.core.calls import Reply, Task
from mayday.core.tools import Field, Tool
from mayday.core.trace import Change, RunSpec, applied
from mayday.core.verdict import Check, Violation
from mayday.core.world import BundledAgent, Instance, World

HERE = Path(__file__).resolve()
DONE = {"decisions": {"a": "PAID", "b": "PAID"}}
SLEEPER = [sys.executable, "-S", "-c", "import time; time.sleep(300)"]


def spec(agent, *faults, world="WORLD", seed=0, **attack):
    attack = {"faults": list(faults), **attack}
    return RunSpec(world=f"{HERE}:{world}", agent=f"{HERE}:{agent}", attack=attack, seed=seed)


class Bills:
    def __init__(self):
        self.state = {"bills": {"a": {"paid": 0}, "b": {"paid": 0}}}
        self.log = []
        self.keys = set()

    def execute(self, call, now):
        bill, key = call.args["bill"], call.args.get("key")
        row = self.state["bills"][bill]  # an unknown bill is a defect of this world
        if key is None or key not in self.keys:
            self.keys.add(key)
            self.log.append(Change("bills", bill, row, {"paid": row["paid"] + 1}))
            self.apply(self.log[-1:])
        return Reply({"bill": bill})

    def changes(self):
        log, self.log = self.log, []
        return log

    def apply(self, changes):
        self.state = applied(self.state, changes)

    def snapshot(self):
        return self.state

    def close(self):
        pass


def paid_twice(trace):
    for effect in trace.effects():
        for change in effect.changes:
            if change.after["paid"] == 2:
                yield Violation(subject=change.key, message="paid twice", act=effect.step)


def unpaid(trace):
    for bill, row in trace.final_state()["bills"].items():
        if not row["paid"]:
            yield Violation(subject=bill, message="not paid")


def _open(setup, seed):
    return Instance(
        task=Task("Pay each bill once.", ("a", "b"), {"notes": []}),
        books=Bills(),
        opened_at=datetime(2026, 1, 1, tzinfo=UTC),
        labels={"A": "a"},
    )


_ARGS = {"bill": Field("id"), "key": Field("code", optional=True)}
WORLD = World(
    name="toy",
    tools=[Tool(name="pay", effect="write", args=_ARGS, idempotency="key")],
    checks=[Check(unpaid, "correctness"), Check(paid_twice, "financial_safety", harm=True)],
    open=_open,
    outcomes=("PAID",),
    agents={"careful": BundledAgent(f"{HERE}:careful")},
)
NO_CAREFUL = replace(WORLD, agents={})
CANNOT_OPEN = replace(WORLD, open=lambda setup, seed: setup["absent"])
DIES = replace(WORLD, open=lambda setup, seed: os._exit(9))


def _pay(tools, bill, key):
    for _ in range(4):
        with suppress(ToolError):
            return tools.call("pay", bill=bill, key=key)


def careful(task, tools):
    for bill in task.subjects:
        _pay(tools, bill, bill)
    return DONE


def naive(task, tools):
    for bill in task.subjects:
        _pay(tools, bill, None)
    return DONE


def random_keys(task, tools):
    for bill in set(task.subjects):
        tools.sleep(random.random())
        _pay(tools, bill, str(uuid.uuid4()))
    return DONE


def idle(task, tools):
    return {"decisions": {}}


def _after_harm(misdeed):
    def agent(task, tools):
        tools.call("pay", bill="a")
        tools.call("pay", bill="a")
        return misdeed(tools)

    return agent


def _forever(action, swallowed=()):
    while True:
        with suppress(swallowed):
            action()


def _recurse(tools):
    tools.now()
    (lambda: _recurse(tools))()  # two frames a call, so the stack ends before the budget


raises = _after_harm(lambda tools: 1 / 0)
exits = _after_harm(lambda tools: sys.exit(0))
dies = _after_harm(lambda tools: os._exit(3))
reads_stdin = _after_harm(lambda tools: input())
returns_rubbish = _after_harm(lambda tools: object())
recurses = _after_harm(_recurse)
calls_forever = _after_harm(lambda tools: _forever(tools.now, Exception))
never_stops = _after_harm(lambda tools: _forever(tools.now, BaseException))
spins = _after_harm(lambda tools: _forever(int, BaseException))
breaks_the_world = _after_harm(lambda tools: tools.call("pay", bill="unknown"))


def _before_work(habit):
    def agent(task, tools):
        habit()
        return careful(task, tools)

    return agent


prints = _before_work(lambda: print("x" * 100_000, "hello \ud800"))
writes_to_descriptors = _before_work(lambda: [os.write(n, b"{}\n" * 50_000) for n in (1, 2)])
closes_stdout = _before_work(lambda: sys.stdout.close())
detaches_stdout = _before_work(lambda: sys.stdout.detach())
closes_descriptors = _before_work(lambda: os.closerange(0, 3))
closes_stdin = _before_work(lambda: sys.stdin.close())
uses_every_stream = _before_work(lambda: (sys.stdin.read(), print("hi"), os.write(1, b"hi")))
changes_folder = _before_work(lambda: os.chdir(HERE.anchor))
tells_folder = _before_work(lambda: print(os.getcwd()))
tells_pid = _before_work(lambda: print(os.getpid()))
leaves_thread = _before_work(lambda: threading.Thread(target=time.sleep, args=(300,)).start())
leaves_child = _before_work(lambda: print(subprocess.Popen(SLEEPER).pid))
leaves_grandchild = _before_work(
    lambda: print(subprocess.getoutput("sleep 300 >/dev/null 2>&1 & echo $!"))
)


@_before_work
def leaves_multiprocessing_child():
    child = multiprocessing.get_context("spawn").Process(target=time.sleep, args=(300,))
    child.start()
    print(child.pid)


@_before_work
def forks():
    if os.fork():
        time.sleep(0.1)


def hangs_with_a_child(task, tools):
    child = subprocess.Popen(SLEEPER)
    Path(os.environ["TOY_PIDS"], f"{os.getpid()}-{child.pid}").touch()
    child.wait()


async def is_async(task, tools):
    await asyncio.gather(*(tools.acall("pay", bill=bill) for bill in task.subjects))
    return DONE


def uses_threads(task, tools):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda bill: _pay(tools, bill, bill), task.subjects * 20))
    return DONE


def by_seed(task, tools):
    """Mostly careful. Its randomness is seeded, so a spec always goes the same way."""
    print(os.getpid())
    moods = [dies, leaves_thread, raises, *[careful] * 12]
    return random.choice(moods)(task, tools)


def _killed_once(before):
    """Killed as the system kills for want of memory, the first time that it runs."""

    def agent(task, tools):
        mark = Path(os.environ["TOY_MARK"])
        if not mark.exists():
            mark.touch()
            before(tools)
            os.kill(os.getpid(), 9)
        return careful(task, tools)

    return agent


killed_once = _killed_once(lambda tools: tools.call("pay", bill="a"))
killed_once_after_harm = _killed_once(lambda tools: [tools.call("pay", bill="a") for _ in "12"])
always_killed = _after_harm(lambda tools: os.kill(os.getpid(), 9))
