"""Two plainer versions to set the last one beside, so that a report shows what learning added."""

from mayday.analysis.lab import Lab
from mayday.campaign.repairs import PROBED_COMPANIES
from mayday.campaign.training import Training
from mayday.interventions.version import Version
from mayday.repair.knowledge import Knowledge
from mayday.repair.proposals import precautions
from mayday.repair.search import laid_over


def baselines(lab: Lab, training: Training, may_hold: float) -> tuple[Version, Version]:
    """Stock guards with nothing learned, and those with what clean work teaches.

    Neither has met an attack, and neither is tested before it is scored.
    """
    known, empty = Knowledge(lab, may_hold), Version(world=lab.world.name)

    def guarded() -> Version:
        bundle = precautions(list(lab.world.tool), lab.world, known, empty)
        return laid_over(empty, bundle, known)

    stock = guarded()
    known.study(training.clean("probe", PROBED_COMPANIES))
    return stock, guarded()
