"""All that the probe pass has taught: lookups, and the rules and guards that they make possible."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.core.seeds import content_hash
from mayday.core.trace import Trace
from mayday.interventions.desk.workflow import CheckFinish, FollowUp
from mayday.interventions.lookups import Lookups
from mayday.interventions.version import Operator
from mayday.repair.lookups import learn_lookup, subject_argument
from mayday.repair.probing import Probed, Sample, bad_writes, probe
from mayday.repair.rules.desk import hiding, learn_route
from mayday.repair.rules.learner import DEFAULT_MAY_HOLD, RuleLearner


class Knowledge:
    def __init__(self, lab: Lab, may_hold: float = DEFAULT_MAY_HOLD) -> None:
        self.lookups: Lookups = {}
        self.guards: list[Operator] = []
        self._lab = lab
        self._samples: dict[str, list[Sample]] = {}
        self._rules = RuleLearner(lab, may_hold)
        self._untouched: Counter[str] = Counter()
        self._studied: set[str] = set()

    def study(self, cases: Sequence[Case]) -> None:
        """Add the good writes of these books, and learn everything again."""
        parts = ("vary", "setup", "task")
        new = {content_hash(*map(case.attack.get, parts), case.seed): case for case in cases}
        new = {key: case for key, case in new.items() if key not in self._studied}
        if not new:
            return
        self._studied |= new.keys()
        probed = probe(self._lab, list(new.values()))
        self._untouched.update(probed.untouched)
        self._rules.add(probed)
        for sample in probed.samples:
            self._samples.setdefault(sample.call.tool, []).append(sample)
        self._learn_all()

    def study_failure(self, case: Case, trace: Trace) -> None:
        """A bad write may show a condition that good writes meet without showing it."""
        if self._rules.add(Probed([], bad_writes(self._lab, case, trace), [])):
            self._learn_all()

    def basis(self, tool: str) -> tuple[int, int]:
        """How many good and bad writes its rules were learned from."""
        return self._rules.basis(tool)

    def _learn_all(self) -> None:
        self.lookups, self.guards = {}, []
        tools, rules = self._lab.world.tool, self._rules.rules()
        for name in tools:
            if samples := self._samples.get(name):
                self._learn(name, samples)
            if rule := rules.get(name):
                subject = subject_argument(tools[name], samples) if samples else None
                self.guards += [rule, *hiding(rule, subject, tools)]

    def _learn(self, name: str, samples: list[Sample]) -> None:
        tools = self._lab.world.tool
        tool = tools[name]
        if lookup := learn_lookup(tool, samples, tools):
            self.lookups[name] = lookup
        if lookup and lookup.subject and not any(sample.decides for sample in samples):
            self.guards.append(FollowUp(tools=(name,)))
            if lookup.outcome_in:
                return
        if tool.hands_off and lookup and lookup.subject:
            taken = max(self._untouched, key=self._untouched.__getitem__, default="")
            self.guards.append(CheckFinish(tools=(name,), taken=taken))
            if lookup.outcome_in and (routed := learn_route(self._lab, samples)):
                self.guards.append(routed[0])
                self.lookups[name] = replace(lookup, outcome=routed[1])
