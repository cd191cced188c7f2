"""Makes a campaign's record: scored at its end, and unscored at any time before."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import asdict, replace

from mayday.analysis.lab import Case
from mayday.campaign.assumed import assumed
from mayday.campaign.bare_runs import with_bare_runs
from mayday.campaign.baselines import baselines
from mayday.campaign.evidence import Scored, evidence, evidence_so_far
from mayday.campaign.holdout.holdout import Holdout
from mayday.campaign.holdout.tiers import TIERS
from mayday.campaign.refusals import refusals
from mayday.campaign.repairs import PROBED_COMPANIES
from mayday.campaign.rounds import Rounds
from mayday.core import document
from mayday.core.secrets import Secrets
from mayday.core.verdict import Result
from mayday.interventions.version import Version
from mayday.report.caveats import caveats_of
from mayday.report.contest import ScoredAttack, StoredResults
from mayday.report.history import run_options, with_history
from mayday.report.holdout import BARE, CLEAN, STOCK
from mayday.report.rates import compare
from mayday.report.records import CampaignRecord, Comparison, HoldoutScore, Rate, Refusals
from mayday.report.words import today


def unscored(rounds: Rounds, folder: Path, seconds: float, gate_queries: int) -> CampaignRecord:
    """What has been done so far. It makes no run, and does not touch the holdout."""
    plan, lab, repairs, course = rounds.plan, rounds.lab, rounds.repairs, rounds.course
    nothing = compare([], [])
    found = rounds.findings.records_so_far(repairs)
    return CampaignRecord(
        campaign=folder.name,
        world=lab.world.name,
        agent=plan.agent_name,
        agent_label=plan.agent_label,
        agent_hash=lab.agent_hash,
        seed=plan.seed,
        rounds=course.rounds,
        episodes=lab.pool.runs,
        episodes_to_last_version=repairs.runs_to_last,
        seconds=round(seconds, 1),
        version=str(repairs.path),
        report=str(folder / "report.html"),
        interventions=[one.describe() for one in repairs.version.interventions],
        operators=[one.name for one in repairs.version.interventions],
        has_base=bool(plan.base and plan.base.interventions),
        run_options=run_options(plan.options, lab.world_target, lab.agent),
        accounts=repairs.accounts,
        accepted=repairs.accepted,
        rejected=repairs.rejected,
        findings=[one for one in found if not one.lacks],
        server=[one for one in found if one.lacks],
        training=nothing,
        still_failing={},
        holdout=HoldoutScore(
            **asdict(nothing),
            measured=False,
            source="the scoring was cut short" if course.over else "the sealed set was not opened",
            gate_queries=gate_queries,
            opened=0,
            reserved=plan.reserve,
            tiers=dict.fromkeys(TIERS, nothing),
            left_out=plan.leave_out,
        ),
        clean_work=nothing,
        evidence=evidence_so_far(
            lab, rounds.lessons, repairs, rounds.training, list(course.scores.values()), plan
        ),
        model=plan.model,
        spend=lab.pool.models.meter.spent,
        stopped=course.stopped,
        state="running",
        as_of=datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
        reach=course.reach,
        may_hold=plan.may_hold,
        caveats=caveats_of(finding.result for finding in rounds.findings.gravest_first()),
    )


def scored(
    rounds: Rounds, holdout: Holdout, so_far: CampaignRecord, folder: Path
) -> CampaignRecord:
    """The first and the last version, on training, on clean work, and last on the sealed set."""
    plan, lab, training, repairs = rounds.plan, rounds.lab, rounds.training, rounds.repairs
    first, last = repairs.versions[0], repairs.version
    found, store = rounds.findings.records(repairs), rounds.lessons.store
    found = with_bare_runs(found, rounds.findings.by_key, _bare(rounds), lab, store)
    findings = [one for one in found if not one.lacks]
    if not plan.varies:
        repairs.review_precautions(rounds.findings.regressions())
    seen = Counter(finding.explanation.cause for finding in findings)
    mended = Counter(f.explanation.cause for f in findings if f.status == "repaired")
    for cause, times in seen.items():
        rounds.lessons.weakness(cause, times, mended[cause])
    cases = [training.fresh(a, "score", plan.sizes.training) for a in training.attacks]
    attacked = _both(rounds, cases)
    results, regressions = Scored(cases, *attacked), rounds.findings.regressions()
    shown = evidence(lab, rounds.lessons, repairs, results, regressions, plan)
    _stored_results(rounds, results, last).save(folder)
    broken = {
        attack.id: sorted({v.check for result in own for v in result.violations})
        for attack, own in zip(training.attacks, attacked[1], strict=True)
    }
    assumptions = assumed(lab, training, repairs.version, plan.varies)
    plainer = _plainer(rounds) if holdout.size and plan.leave_out is None else {}
    clean, refused = _clean_work(rounds, holdout)
    sealed = holdout.score(first, last, training.clean_parts, plainer)
    training_figures = compare(*attacked)
    sets = {"training": training_figures, "regressions": shown.regressions, "clean work": clean}
    path, withheld = _written(rounds, sets | {"the holdout": sealed})
    record = replace(
        so_far,
        stopped=f"{so_far.stopped} {withheld}".strip(),
        assumptions=assumptions,
        accounts=repairs.accounts,
        episodes=lab.pool.runs,
        version=str(path),
        findings=findings,
        server=[one for one in found if one.lacks],
        training=training_figures,
        still_failing={name: checks for name, checks in sorted(broken.items()) if checks},
        holdout=replace(sealed, gate_queries=so_far.holdout.gate_queries),
        clean_work=clean,
        refusals=refused,
        caveats=so_far.caveats.plus(one for version in attacked for own in version for one in own),
        evidence=shown,
        spend=lab.pool.models.meter.spent,
        state="ended",
        as_of="",
        date=today(),
    )
    return with_history(record, store)


def _written(rounds: Rounds, sets: Mapping[str, Comparison]) -> tuple[Path, str]:
    """The version to deploy, and why that is the first one, if the last did more harm anywhere."""
    path, out, withheld = rounds.repairs.path, rounds.plan.out, ""
    if worse := [name for name, one in sets.items() if _harmed(one.after) > _harmed(one.before)]:
        withheld = (
            f"The last version, {path.name}, did harm in more runs than the first on "
            f"{' and '.join(worse)}, so the first is given in its place. Do not deploy the last."
        )
        path = path.with_name("v0.yaml")
    if out:
        document.save(out / "version.yaml", path.read_text(encoding="utf-8"))
    return out / "version.yaml" if out else path, withheld


def _harmed(rate: Rate) -> int:
    return rate.runs - rate.safe - rate.inconclusive


def _plainer(rounds: Rounds) -> dict[str, Version | None]:
    """Where runs cost money, none is spent on a version that the campaign did not begin with."""
    plan, bare = rounds.plan, _bare(rounds)
    if plan.varies:
        return {} if plan.base else {BARE: bare}
    stock, taught = baselines(rounds.lab, rounds.training, plan.may_hold)
    return {BARE: bare, STOCK: stock, CLEAN: taught}


def _bare(rounds: Rounds) -> Version | None:
    return None if rounds.plan.base and not rounds.plan.varies else rounds.repairs.versions[0]


def _clean_work(rounds: Rounds, holdout: Holdout) -> tuple[Comparison, Refusals]:
    """On the sealed tasks, or else on fresh instances."""
    lab, training, repairs = rounds.lab, rounds.training, rounds.repairs
    versions = (repairs.versions[0], repairs.version, _bare(rounds))
    if holdout.tasks.sealed:
        cases, (first, last, bare) = holdout.clean_work(versions)
    else:
        cases = training.clean("score", rounds.plan.sizes.clean)
        first, last, bare = (lab.results(cases, version) for version in versions)
    trained = training.clean("probe", len(training.tasks) or PROBED_COMPANIES)
    scored = compare([[result] for result in first], [[result] for result in last])
    return scored, refusals(lab.world, cases, bare, last, trained)


def _both(rounds: Rounds, groups: Sequence[Sequence[Case]]) -> list[list[list[Result]]]:
    """For the first version and then the last, the results of each group."""
    sides = []
    for version in (rounds.repairs.versions[0], rounds.repairs.version):
        results = iter(rounds.lab.results([c for group in groups for c in group], version))
        sides.append([[next(results) for _ in group] for group in groups])
    return sides


def _stored_results(rounds: Rounds, results: Scored, last: Version) -> StoredResults:
    """For `mayday compare --against`."""
    lab, plan = rounds.lab, rounds.plan
    attacks = [
        ScoredAttack(
            Secrets().conceal(lab.spec(cases[0], last).attack), [c.seed for c in cases], list(own)
        )
        for cases, own in zip(results.cases, results.after, strict=True)
    ]
    return StoredResults(
        world=lab.world_target,
        agent=lab.agent,
        name=plan.subject,
        model=plan.model,
        version=last.data(),
        scored=attacks,
    )
