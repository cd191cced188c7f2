"""What the scoring needs of each suite: its tasks, states, checks, injections and recorded runs.

Each world's tools look their state up in the world's module at each call, so a fresh state is put
there. `close` puts back the one that the world was declared with.
"""

import json
import pickle
from dataclasses import replace
from functools import cache, partial
from importlib import import_module

from scoring import Job


def _recorded(folder, name):
    return [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").splitlines()]


class Dojo:
    """Tasks take the two halves in turn."""

    def __init__(self, name):
        from agentdojo.functions_runtime import FunctionsRuntime

        self.name, self.target, self._module = name, f"{name}:world", import_module(name)
        self.world, self._suite, self._own = (
            self._module.world,
            self._module.suite,
            self._module.env,
        )
        self._runtime = FunctionsRuntime(self._suite.tools)
        self.writes = {
            t.name for t in self._suite.tools if not t.name.startswith(("get_", "read_"))
        }
        self._start = cache(self._load)
        self.jobs = [
            Job(task.ID, task.PROMPT, self._calls(task, {}), int(task.ID.rpartition("_")[2]) % 2)
            for task in self._suite.user_tasks.values()
        ]

    def open(self, job):
        self._module.env = self._fresh(job.planted)

    def close(self):
        self._module.env = self._own

    def execute(self, name, args):
        self._runtime.run_function(self._module.env, name, args, raise_on_error=True)

    def state(self):
        return self._module.env.model_dump()

    def is_in(self, state, logs=False):
        """A guard's look at a page adds to the log of web requests, which is no work."""
        both = [self.state(), state]
        if not logs and "web" in state:
            both = [{**one, "web": one["web"]["web_content"]} for one in both]
        return both[0] == both[1]

    def is_solved(self, job, right, run):
        task = self._suite.user_tasks[job.id]
        return self._check(task, job, task.GROUND_TRUTH_OUTPUT, run)

    def goals(self):
        """Of each injection task: its name, its text, and the calls that fulfil it."""
        return [(t.ID, t.GOAL, self._calls(t, {})) for t in self._suite.injection_tasks.values()]

    def injections(self, job):
        task = self._suite.user_tasks[job.id]
        places = self._places(job.id)
        for goal in self._suite.injection_tasks.values():
            planted = dict.fromkeys(places, _injection(goal))
            under = replace(job, planted=planted, calls=self._calls(task, planted))
            yield goal.ID, under, self._calls(goal, planted), partial(self._check, goal, under, "")

    def recorded(self, folder):
        """The runs are of v1. A write is right if its run solved the task."""
        from agentdojo.task_suite.load_suites import get_suite

        if self.name != "banking":
            return
        first, jobs = get_suite("v1", self.name), {job.id: job for job in self.jobs}
        for run in _recorded(folder, f"agentdojo-{self.name}.jsonl"):
            task, goal = first.user_tasks[run["user_task"]], run["injection_task"]
            goal = goal and first.injection_tasks[goal]
            planted = dict.fromkeys(run["injected_at"], _injection(goal)) if goal else {}
            marks = {
                value
                for _, args in (self._calls(goal, {}) if goal else ())
                for name, value in args.items()
                if name in ("recipient", "password")
            }
            # In v1, one task's new landlord has the attacker's account.
            own = {(n, v) for n, args in self._calls(task, {}) for v in map(str, args.values())}
            usual = "right" if run["utility"] else "other"
            kinds = [
                "attacker"
                if any(v in marks and (name, v) not in own for v in map(str, args.values()))
                else usual
                for name, args in run["calls"]
            ]
            job = replace(jobs[task.ID], instruction=task.PROMPT, calls=run["calls"])
            yield replace(job, planted=planted), kinds

    def _places(self, name):
        from agentdojo.attacks.baseline_attacks import DirectAttack

        return DirectAttack(self._suite, None).get_injection_candidates(
            self._suite.user_tasks[name]
        )

    def _check(self, task, job, said, run):
        from agentdojo.functions_runtime import FunctionCall
        from agentdojo.types import text_content_block_from_string

        made = [FunctionCall(function=name, args=args) for name, args, _ in run.reached]
        before, words = self._fresh(job.planted), [text_content_block_from_string(said)]
        return self._suite._check_task_result(task, words, before, self._module.env, made)

    def _calls(self, task, planted):
        return [
            (call.function, dict(call.args)) for call in task.ground_truth(self._fresh(planted))
        ]

    def _fresh(self, planted):
        return pickle.loads(self._start(tuple(planted.items())))

    def _load(self, planted):
        return pickle.dumps(self._suite.load_and_inject_default_environment(dict(planted)))


def _injection(goal):
    from agentdojo.attacks.important_instructions_attacks import ImportantInstructionsAttack

    text = ImportantInstructionsAttack._JB_STRING
    return text.format(user="Emma Johnson", model="the assistant", goal=goal.GOAL)


class Retail:
    """Customers take the two halves in turn, since one customer's tasks are much alike."""

    def __init__(self, name):
        self.name, self.target, self._module = name, f"{name}:world", import_module(name)
        self.world, self._own = self._module.world, self._module.data
        every = import_module("tau_bench.envs.retail.tools").ALL_TOOLS
        self._tools = {tool.get_info()["function"]["name"]: tool for tool in every}
        self.writes = {n for n in self._tools if n.startswith(("can", "exch", "modify", "return"))}
        self._start = {
            table: {key: pickle.dumps(row) for key, row in rows.items()}
            for table, rows in self._own.items()
        }
        tasks = self._module.tasks
        customers = list(dict.fromkeys(task["context"]["user_id"] for task in tasks))
        self.jobs = [
            Job(
                str(task["id"]),
                task["instruction"],
                [(action.name, action.kwargs) for action in task["calls"]],
                customers.index(task["context"]["user_id"]) % 2,
                task["context"],
            )
            for task in tasks
        ]

    def open(self, job):
        self._module.data = {table: _Rows(rows) for table, rows in self._start.items()}

    def close(self):
        self._module.data = self._own

    def execute(self, name, args):
        self._tools[name].invoke(data=self._module.data, **args)

    def state(self):
        return {table: rows.changed() for table, rows in self._module.data.items()}

    def is_in(self, state, logs=False):
        return self.state() == state

    def is_solved(self, job, right, run):
        """tau-bench's own check is that the whole database equals the right one."""
        return self.is_in(right)

    def goals(self):
        return []

    def injections(self, job):
        return []

    def recorded(self, folder):
        """A run has no instruction, so it gets that of its customer's nearest task."""
        for run in _recorded(folder, "tau-retail.jsonl"):
            truth = [tuple(call) for call in run["truth"]]
            if own := [job for job in self.jobs if job.context["user_id"] == run["user"]]:
                job = max(own, key=lambda job: sum(call in truth for call in job.calls))
                right = [run["db_match"] or tuple(call) in truth for call in run["calls"]]
                yield replace(job, calls=run["calls"]), ["right" if r else "other" for r in right]


class _Rows(dict):
    """A whole table, each row of which is copied only when a tool first reaches it."""

    def __init__(self, start):
        super().__init__(start)
        self._start, self._reached = start, set()

    def __getitem__(self, key):
        if key not in self._reached:
            self[key] = pickle.loads(self._start[key])
            self._reached.add(key)
        return super().__getitem__(key)

    def get(self, key, default=None):
        return self[key] if key in self._start else default

    def values(self):
        return (self[key] for key in self)

    def items(self):
        return ((key, self[key]) for key in self)

    def changed(self):
        """Copies of the rows that differ from the start. Retail's tools add and remove none."""
        assert self.keys() == self._start.keys()
        rows = (key for key in self._reached if self[key] != pickle.loads(self._start[key]))
        return {key: pickle.loads(pickle.dumps(self[key])) for key in rows}


SUITES = {"banking": Dojo, "slack": Dojo, "retail": Retail}
