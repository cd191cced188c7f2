"""All that the probe pass has taught: lookups, and the rules and guards that they make possible."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.core.seeds import content_hash
from mayday.core.trace import Trace
from mayday.interventions.desk.workflow import CheckFinish, FollowUp, Once, is_paperwork
from mayday.interventions.lookups import Lookups
from mayday.interventions.version import Operator
from mayday.interventions.writes import Traits
from mayday.repair.lookups import learn_lookup, subject_argument
from mayday.repair.probing import Probed, Sample, bad_writes, probe
from mayday.repair.rules.desk import hiding, learn_route
from mayday.repair.rules.learner import DEFAULT_MAY_HOLD, RuleLearner
from mayday.repair.traits import Behaviour, are_repeated, behaviour_of, whole_flags
from mayday.repair.unused import made_up_writes


class Knowledge:
    def __init__(self, lab: Lab, may_hold: float = DEFAULT_MAY_HOLD) -> None:
        self.lookups: Lookups = {}
        self.traits: dict[str, Traits] = {}
        self.guards: list[Operator] = []
        self._behaviour: dict[str, Behaviour] = {}
        self._flags: dict[str, dict[str, bool]] = {}
        self._lab = lab
        self._samples: dict[str, list[Sample]] = {}
        self._made_up: dict[str, list[Sample]] = {}
        self._rules = RuleLearner(lab, may_hold)
        self._untouched: Counter[str] = Counter()
        self._studied: set[str] = set()

    def study(self, cases: Sequence[Case]) -> None:
        """Add the good writes of these books, and learn everything again."""
        parts = ("vary", "setup", "task")
        new = {content_hash(*map(case.attack.data.get, parts), case.seed): case for case in cases}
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

    def study_cut_writes(self, trace: Trace) -> None:
        """Where training has cut a write short, find out how a read shows that."""
        cut = {effect.call.tool for effect in trace.effects() if "partial_write" in effect.faults}
        for name in sorted((cut & self.lookups.keys()) - self._flags.keys()):
            self._flags[name] = whole_flags(self._lab, self.lookups[name], self._samples_of(name))
            self.lookups[name] = replace(self.lookups[name], settled=self._flags[name])

    def takes_key(self, name: str) -> bool:
        """Whether the tool has an idempotency key, and no experiment has seen it ignored."""
        known = self._behaviour.get(name)
        return bool(self._lab.world.tool[name].idempotency) and not (
            known and known.traits.ignores_key
        )

    def is_doubled(self, name: str) -> bool:
        """Whether an experiment has seen a repeat of the write change the books again."""
        return name in self._behaviour and self._behaviour[name].doubles

    def basis(self, tool: str) -> tuple[int, int]:
        """How many good and bad writes its rules were learned from."""
        return self._rules.basis(tool)

    def _learn_all(self) -> None:
        self.lookups, self.guards = {}, []
        tools, rules = self._lab.world.tool, self._rules.rules()
        for name in tools:
            if samples := self._samples_of(name):
                self._learn(name, samples)
            if rule := rules.get(name):
                subject = subject_argument(tools[name], samples) if samples else None
                self.guards += [rule, *hiding(rule, subject, tools)]

    def _samples_of(self, name: str) -> list[Sample]:
        """Where a world lists tasks, those that training has not seen may use any write."""
        world, tool = self._lab.world, self._lab.world.tool[name]
        if name in self._samples or tool.effect != "write" or tool.hands_off:
            return self._samples.get(name, [])
        if name not in self._made_up and world.tasks and self._samples and not world.outcomes:
            others = [sample for some in self._samples.values() for sample in some[:10]]
            self._made_up[name] = made_up_writes(self._lab, tool, others)
        return self._made_up.get(name, [])

    def _learn(self, name: str, samples: list[Sample]) -> None:
        tools = self._lab.world.tool
        tool = tools[name]
        if name not in self._behaviour:
            self._behaviour[name] = behaviour_of(self._lab, tool, samples)
        behaviour = self._behaviour[name]
        self.traits[name] = replace(behaviour.traits, repeats=are_repeated(tool, samples))
        if lookup := learn_lookup(tool, samples, tools):
            self.lookups[name] = lookup = replace(lookup, settled=self._flags.get(name, {}))
        if not self._lab.world.outcomes:
            lookup = None
        if lookup and behaviour.says_once and not lookup.among_others:
            self.guards.append(Once(tools=(name,)))
        if lookup and lookup.subject and not tool.hands_off and is_paperwork(tool, self.lookups):
            self.guards.append(FollowUp(tools=(name,)))
            return
        if tool.hands_off and lookup and lookup.subject:
            taken = max(self._untouched, key=self._untouched.__getitem__, default="")
            self.guards.append(CheckFinish(tools=(name,), taken=taken))
            if lookup.outcome_in and (routed := learn_route(self._lab, samples)):
                self.guards.append(routed[0])
                self.lookups[name] = replace(lookup, outcome=routed[1])
