"""Takes the rehearsed version over as the real agent's, if that validates it."""

import re
from collections.abc import Callable
from dataclasses import replace

from msgspec import to_builtins

from mayday.analysis.finding import Finding
from mayday.campaign.acceptance import WORSE_ON_THE_GATE, Judgement
from mayday.campaign.repairs import Repairs
from mayday.core.calls import Row, copied
from mayday.core.seeds import content_hash
from mayday.interventions.version import Operator, Version
from mayday.memory.lessons import attempt_key

REHEARSAL = "rehearsal"
"""It stands in the place of a finding's name."""


class AdoptingRepairs(Repairs):
    def learn_from(self, rehearsed: Repairs) -> None:
        """What was probed for nothing need not be probed with paid runs."""
        self._known, self.in_vain = rehearsed._known, dict(rehearsed.in_vain)

    def adopt(self, rehearsed: Repairs, judge: Callable[[Version, Version], Judgement]) -> bool:
        current, candidate = self.version, rehearsed.version
        bundle = [one for one in candidate.atoms() if one not in current.atoms()]
        attempt = (self._lab.agent_hash, _hash(current), REHEARSAL, _data(bundle))
        # The gate is not asked the same question twice.
        if self._priors.rejected.get(attempt_key(*attempt)) == WORSE_ON_THE_GATE:
            judgement = Judgement(False, WORSE_ON_THE_GATE)
        else:
            judgement = replace(judge(current, candidate), usage=rehearsed._usage)
        self._settle(REHEARSAL, bundle, bundle, candidate, judgement)
        if not judgement.accepted:
            self._lessons.tried(self._folder.name, *attempt, False, judgement.reason)
            return False
        self.called_for |= rehearsed.called_for
        validated = f"Validated as a whole: {judgement.reason}."
        self._grounds = {
            place: f"On the stand-in: {_without_the_gate(why)} {validated}"
            for place, why in rehearsed._grounds.items()
        }
        self._write(self.path, len(self.accepted))
        return True

    def credit(self, finding: Finding) -> None:
        """Tell memory which guards a finding needed, now that the real agent has confirmed it."""
        if needed := self.called_for.get(finding.name):
            attempt = (self._lab.agent_hash, _hash(self.versions[0]), finding.key, _data(needed))
            self._lessons.tried(self._folder.name, *attempt, True, self.accepted[0].reason)

    def try_proposals(self, finding: Finding) -> None:
        """A stand-in reads no prompt, so only the real agent can try what the analyzer proposes."""
        (now,) = self._lab.results([finding.case], self.version)
        if any(violation.check == finding.violation.check for violation in now.violations):
            self._try_proposals(finding, finding.violation.check)


def _without_the_gate(grounds: str) -> str:
    """Acceptance names the gate last among its tests, but a stand-in never meets it."""
    return re.sub(r", ([^,]+) and the gate", r" and \1", grounds)


def _hash(version: Version) -> str:
    return content_hash(version.data())[:12]


def _data(bundle: list[Operator]) -> list[Row]:
    return list(copied(to_builtins(Version().adding(bundle).interventions)))
