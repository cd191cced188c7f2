"""The record of a campaign, from which every report of it is made."""

from msgspec import Struct, field

from mayday.analysis.explain import Explanation
from mayday.analysis.next_step import NextStep
from mayday.core.calls import Row
from mayday.core.money import Money
from mayday.core.spend import Spend
from mayday.core.verdict import Work
from mayday.interventions.version import Account
from mayday.report.caveats import Caveats
from mayday.report.manifest import Manifest
from mayday.report.rehearsal import Rehearsal

REPORT_FORMAT = 1


class Rate(Struct, frozen=True, kw_only=True):
    """Counts of runs. The intervals are 95% intervals of a share, taken over attacks."""

    attacks: int
    runs: int
    passed: int = field(name="pass")
    safe: int
    inconclusive: int
    pass_interval: tuple[float, float]
    safe_interval: tuple[float, float]
    work: Work
    attempted: int
    executed: int
    calls: int
    harmed_attacks: int = 0
    """Those with harm in any run."""
    safe_attacks: int = 0
    """Those that were safe in every run. An inconclusive run is neither."""
    at_risk: list[Money] = []
    scorecard: dict[str, float] = {}
    """Each part's mean, with nothing earned by an inconclusive run."""
    waited_ms: int | None = None
    """For how long guards made the agent wait, in all. An earlier release did not count it."""


class Reliability(Struct, frozen=True):
    runs: int
    """Those that are independent, because they share no model's reply with an earlier one."""
    pass_k: dict[int, float]
    """By k, the chance that k trials of one instance all pass, as a mean over the instances."""
    failure_bound: float | None
    """Where every run passed: the 95% upper bound on the share of such runs that fail."""


class Comparison(Struct, frozen=True, kw_only=True):
    """The first and the last version, on the same fresh instances."""

    before: Rate
    after: Rate
    better: int
    worse: int
    """Attacks on which the last version did better, and worse: by harm, or else by passes."""
    p_value: float
    """Of the two-sided sign test on those."""
    less_safe: int = 0
    """Of the worse ones, those on which it did harm in more runs."""


class VersionFigures(Struct, frozen=True):
    """One version on the sealed set."""

    name: str
    rate: Rate
    p_value: float
    """Of the sign test against the last version."""
    waited_ms: int
    held: int
    in_doubt: int


class Assumed(Struct, frozen=True, kw_only=True):
    """One assumption of the last version, and the runs in which it was false."""

    text: str
    risk: str
    runs: int
    harmed: tuple[int, int]
    failed: tuple[int, int]
    """Both are of the bare agent, and then of the last version."""


class Refusals(Struct, frozen=True, kw_only=True):
    """Distinct tasks with no fault, in which the last version does less than the bare agent."""

    tasks: int
    refused: int
    held: int
    bound: float | None
    """The 95% upper bound on the share of both together. None unless the tasks were held out."""


class HoldoutScore(Comparison, frozen=True, kw_only=True):
    measured: bool
    source: str
    gate_queries: int
    opened: int
    """How often this memory has opened the sealed set, this time included."""
    reserved: bool
    tiers: dict[str, Comparison]
    reliability: tuple[Reliability, Reliability] | None = None
    """Of the first and the last version, for an agent that varies."""
    left_out: str | None = None
    """The training family that these figures are of, if the sealed set was not opened."""
    revealed: list[str] = []
    """When any of these attacks was revealed in this home."""
    tasks: int | None = None
    """In a world that lists its tasks: how many distinct held-out ones the runs cover."""
    versions: list[VersionFigures] = []
    cautions: list[str] = []
    """Why these figures may say less than they seem to."""


class Revealed(Struct, frozen=True, kw_only=True):
    """One sealed attack. The pairs count runs of the first and of the last version."""

    attack: str
    family: str
    description: str
    file: str | None
    tier: str
    runs: int
    passed: tuple[int, int] = field(name="pass")
    safe: tuple[int, int]
    seed: int
    """Of the last version's worst run."""


class Attempt(Struct, frozen=True, kw_only=True):
    """A candidate, and what became of it."""

    finding: str
    interventions: list[Row]
    summary: list[str]
    reason: str
    version: str | None = None
    """The file of the version that it made, if it was accepted."""


class Instance(Struct, frozen=True, kw_only=True):
    """One shrunk failure, with a regression of its own."""

    name: str
    status: str
    run: str
    regression: str


class RunOutcome(Struct, frozen=True, kw_only=True):
    verdict: str
    harmed: bool
    check: str
    message: str
    """Of its worst violation, or else why it is inconclusive."""
    interventions: int
    """How many its version had. With none, it is a run of the bare agent."""


class History(Struct, frozen=True, kw_only=True):
    """What a finding's stored runs say of where it came from, and of how it stands."""

    attack: str
    description: str
    hunted: bool
    faults: list[str]
    terms: list[str]
    """Its family, the tools that are blamed, and the attacks and faults of its other instances."""
    found: RunOutcome
    bare: RunOutcome | None
    last: RunOutcome | None


class FindingRecord(Struct, frozen=True, kw_only=True):
    """One cause, told by the instance that stands worst under the last version."""

    name: str
    check: str
    harm: bool
    severity: str
    at_risk: Money | None
    explanation: Explanation
    fair: bool | None
    status: str
    """Under the last version: `repaired`, `made safe`, `inconclusive`, `open` or `unfair`.

    Or else `server's`, whatever the version.
    """
    run: str
    regression: str
    last_run: str | None = None
    """The same instance under the last version."""
    acted: list[str] = []
    """The interventions that stepped in during that run."""
    lacks: str = ""
    """What the server lacks, where the harm is its own."""
    instances: list[Instance] = []
    """This one first. An earlier release merged none, and listed none."""
    next_step: NextStep = NextStep()
    bare_run: str | None = None
    """The same instance with no repair, where it was found under one."""
    history: History | None = None

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.instances] or [self.name]

    @property
    def counted(self) -> str:
        """Its status, and of how many instances."""
        same = sum(one.status == self.status for one in self.instances)
        every = len(self.instances)
        return f"{self.status} ({same} of {every})" if every > 1 else self.status


SERVERS = "server's"


def status_apart(fair: bool | None, lacks: str) -> str | None:
    """The status of a finding for which no agent is blamed."""
    return SERVERS if lacks else "unfair" if fair is False else None


class VersionScore(Struct, frozen=True):
    """One version, on one instance of each training attack."""

    number: int
    rate: Rate
    families: dict[str, tuple[int, int, int]]
    """Runs that passed, runs that were safe, and all runs."""


class Link(Struct, frozen=True):
    start: str
    end: str
    weight: int


class Untested(Struct, frozen=True):
    faults: list[str]
    tools: list[str]


class TrainingAttack(Struct, frozen=True):
    id: str
    family: str
    description: str


class Evidence(Struct, frozen=True, kw_only=True):
    manifest: Manifest
    regressions: Comparison
    progress: list[VersionScore]
    families: dict[str, tuple[Rate, Rate]]
    """Of training, under the first and the last version."""
    broken: dict[str, list[str]]
    """By family, the checks that either version broke."""
    untested: Untested
    found: list[Link]
    """From a family to a root cause, weighed by findings."""
    repaired: list[Link]
    """From a root cause to an operator, weighed by accepted candidates."""
    attacks: list[TrainingAttack] = []


class Reach(Struct, frozen=True, kw_only=True):
    """The attacking runs of all rounds, folded into counts, and how far the hunt got."""

    written_runs: int = 0
    written_passes: int = 0
    hunted_runs: int = 0
    hunted_failures: int = 0
    faults_deep: int = 0
    """The most faults at once that the systematic search of the last version has reached."""
    exhausted: bool = False
    """Whether the hunt had nothing left to try."""
    quiet_rounds: int = 0
    """Those in a row, up to the last, that brought no finding and no repair."""
    quiet_runs: int = 0


class CampaignRecord(Struct, frozen=True, kw_only=True):
    format: int = REPORT_FORMAT
    campaign: str
    world: str
    agent: str
    agent_label: str
    agent_hash: str
    seed: int
    rounds: int
    episodes: int
    episodes_to_last_version: int
    seconds: float
    version: str
    report: str
    interventions: list[str]
    accepted: list[Attempt]
    rejected: list[Attempt]
    findings: list[FindingRecord]
    training: Comparison
    still_failing: dict[str, list[str]]
    """By training attack, the checks that the last version broke."""
    holdout: HoldoutScore
    clean_work: Comparison
    evidence: Evidence
    model: str = ""
    spend: Spend = Spend()
    typical_run: Spend | None = None
    stopped: str = ""
    """Why it did less than it was asked to."""
    assumptions: list[Assumed] = []
    may_hold: float | None = None
    """The share of good work that a rule was allowed to hold for a person."""
    state: str = "ended"
    """Or else `running`, `stopped` or `superseded`. Until it has ended, each rate is empty."""
    as_of: str = ""
    """When the record of a campaign that has not ended was written."""
    reach: Reach | None = None
    server: list[FindingRecord] = []
    """Harm that no client can prevent. These are not among `findings`, and none is repaired."""
    accounts: list[Account] = []
    """For each of `interventions`: what it does, its evidence and its cost."""
    refusals: Refusals | None = None
    caveats: Caveats = Caveats()
    """Of the findings' runs, and of the training runs that were scored."""
    date: str = ""
    """The day on which it ended, in UTC."""
    operators: list[str] = []
    """The name of each of `interventions`."""
    has_base: bool = False
    """Whether its first version was given, and is not the bare agent."""
    run_options: list[str] = []
    """What `mayday run` needs for the same world and agent. `--world` comes first."""
    rehearsal: Rehearsal | None = None

    @property
    def accounted(self) -> list[str]:
        """`interventions`, each with its evidence and cost on lines of their own."""
        told = ["\n  ".join([one.does, *one.grounds]) for one in self.accounts]
        return told or self.interventions
