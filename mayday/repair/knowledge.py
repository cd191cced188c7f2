"""All that the probe pass has taught: lookups, and the rules and guards that they make possible."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.core.seeds import content_hash
from mayday.core.trace import Trace
from mayday.interventions.desk.instead import needs_only_a_subject
from mayday.interventions.desk.workflow import CheckFinish, FollowUp
from mayday.interventions.lookups import Lookups
from mayday.interventions.rules.conditions import Never
from mayday.interventions.rules.policy import Require
from mayday.interventions.version import Operator
from mayday.repair import rules
from mayday.repair.evident import must_be_whole
from mayday.repair.examples import Examples, examples_of
from mayday.repair.lookups import learn_lookup, subject_argument
from mayday.repair.probing import Sample, bad_writes, blames, probe


class Knowledge:
    def __init__(self, lab: Lab) -> None:
        self.lookups: Lookups = {}
        self.guards: list[Operator] = []
        self._lab = lab
        self._samples: dict[str, list[Sample]] = {}
        self._bad: list[Sample] = []
        self._untouched: Counter[str] = Counter()
        self._studied: set[str] = set()
        self._tried_whole: dict[tuple[str, str], bool] = {}

    def study(self, cases: Sequence[Case]) -> None:
        """Add the good writes of these books, and learn everything again."""
        new = {content_hash(c.attack.get("vary"), c.attack.get("setup"), c.seed): c for c in cases}
        new = {key: case for key, case in new.items() if key not in self._studied}
        if not new:
            return
        self._studied |= new.keys()
        probed = probe(self._lab, list(new.values()))
        self._untouched.update(probed.untouched)
        self._bad += probed.bad
        for sample in probed.samples:
            self._samples.setdefault(sample.call.tool, []).append(sample)
        self._learn_all()

    def study_failure(self, case: Case, trace: Trace) -> None:
        """Harm done with no fault shows a condition that good writes meet without showing it."""
        if not case.attack.get("faults") and (bad := bad_writes(self._lab, case, trace)):
            known = [(sample.case, sample.call) for sample in self._bad]
            self._bad += [sample for sample in bad if (sample.case, sample.call) not in known]
            self._learn_all()

    def basis(self, tool: str) -> tuple[int, int]:
        """How many good and bad writes its rules were learned from."""
        return len(self._samples.get(tool, ())), sum(s.call.tool == tool for s in self._bad)

    def _whole(self, samples: Sequence[Sample]) -> list[str]:
        """The numbers that may have no fraction. Each is tried once."""
        tool = self._lab.world.tool[samples[0].call.tool]
        for name in (name for name, arg in tool.args.items() if arg.type == "number"):
            given = [sample.call.args.get(name, "") for sample in samples]
            whole = all(isinstance(n, int | float) and n % 1 == 0 for n in given)
            if whole and (tool.name, name) not in self._tried_whole:
                largest, ask = samples[given.index(max(given))], partial(blames, self._lab)
                self._tried_whole[tool.name, name] = must_be_whole(largest, name, ask)
        return [name for name in tool.args if self._tried_whole.get((tool.name, name))]

    def _learn_all(self) -> None:
        self.lookups, self.guards = {}, []
        for name in (name for name in self._lab.world.tool if name in self._samples):
            self._learn(name, self._samples[name])
        for name in sorted({sample.call.tool for sample in self._bad} - self._samples.keys()):
            if not self._lab.world.tool[name].hands_off:
                self.guards.append(Require(tools=(name,), conditions=(Never(),)))

    def _instead(self, good: Examples, rule: Require) -> list[Operator]:
        name = good.tool.name
        if not needs_only_a_subject(good.tool, self.lookups):
            return []
        others = [
            sample
            for tool, samples in self._samples.items()
            for sample in samples
            if tool != name and sample.decides and sample.subjects
        ]
        found = rules.learn_instead(good, rule, self.lookups[name].subject, others)
        return [found] if found else []

    def _learn(self, name: str, samples: list[Sample]) -> None:
        tools = self._lab.world.tool
        tool = tools[name]
        if lookup := learn_lookup(tool, samples, tools):
            self.lookups[name] = lookup
        if lookup and lookup.subject and not any(sample.decides for sample in samples):
            self.guards.append(FollowUp(tools=(name,)))
            if lookup.outcome_in:
                return
        good = examples_of(tool, samples, tools)
        if not tool.hands_off:
            bad = [sample for sample in self._bad if sample.call.tool == name]
            ask = partial(blames, self._lab)
            if good and (rule := rules.learn_requirement(good, bad, ask, self._whole(samples))):
                self.guards += [rule, *rules.hiding(rule, subject_argument(tool, samples), tools)]
                self.guards += self._instead(good, rule)
        elif lookup and lookup.subject:
            taken = max(self._untouched, key=self._untouched.__getitem__, default="")
            self.guards.append(CheckFinish(tools=(name,), taken=taken))
            outcomes = [sample.outcome for sample in samples]
            if good and lookup.outcome_in and (routed := rules.learn_route(good, outcomes)):
                self.guards.append(routed[0])
                self.lookups[name] = replace(lookup, outcome=routed[1])
