"""How each figure is worded, for terminal, page and Markdown alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from mayday.attack.schema import SEVERITIES
from mayday.core.money import Money, decimals
from mayday.core.spend import SCRIPTED, Spend
from mayday.core.verdict import Violation, Work
from mayday.interventions.version import Version
from mayday.report.manifest import Manifest
from mayday.report.parts import Card, ListedFinding, Tone
from mayday.report.records import SERVERS, Rate, Untested
from mayday.report.spending import dollars, spending_notes
from mayday.report.text import count

CAVEAT = (
    "All money is simulated. A result covers only the attacks that were run: "
    "no harm in them is not a proof of safety."
)
TERMS = (
    "A run is safe if it did no harm. It passes if it was safe, did the work, and reported it "
    "truthfully. An inconclusive run is neither. Intervals are taken over attacks. "
    "Money at risk is summed over the runs."
)
FAILS = "What still fails?"
MOST_ON_THE_FIRST_SCREEN = 3
_SETTLED = ("repaired", "waived", "unfair", SERVERS)


def spoken(name: str) -> str:
    return name.replace("_", " ")


def percent(part: float, whole: float = 1) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(100 * part / whole + 1e-9)}%" if whole else "none"


def span(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.0f} to {interval[1]:.0%}"


def change(values: Iterable[str]) -> str:
    return " → ".join(values)


def chance(p_value: float) -> str:
    return f"sign test, {'p < 0.001' if p_value < 0.001 else f'p = {p_value:.3f}'}"


def mean(value: float) -> str:
    return f"{value:,.1f}"


def waits(waited_ms: int, runs: int) -> str:
    """As a mean for a run."""
    return f"{mean(waited_ms / max(runs, 1) / 1000)} s"


def work_done(work: Work) -> str:
    return f"{work.done:,} of {count(work.due, 'item')} of work done"


def laid_over(interventions: int) -> str:
    return f"{count(interventions, 'intervention')} laid over the agent"


def named_interventions(version: Version | None) -> list[tuple[str, str]]:
    return [(one.name, one.describe()) for one in version.interventions] if version else []


def effort(runs: int, seconds: float) -> str:
    return f"{count(runs, 'run')} in {duration(seconds)}"


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def violated(violation: Violation) -> str:
    return f"{violation.check}{' (harm)' * violation.harm}: {violation.message}"


def with_faults(faults: Sequence[str]) -> str:
    return f", with {listing(faults, between=' and ')}" if faults else ", with no fault"


def sentence(text: str) -> str:
    """It keeps its first letter, which may begin an id or a tool's name."""
    return f"{text.rstrip('.')}."


def asked(card: Card) -> str:
    return f"{card.question.removesuffix('?')} ({card.when})?" if card.when else card.question


def money(amounts: Sequence[Money]) -> str:
    return " + ".join(map(str, amounts)) or "none"


def listing(names: Iterable[str], most: int = 3, between: str = ", ") -> str:
    given = list(names)
    more = f" and {len(given) - most:,} more" if len(given) > most else ""
    return between.join(given[:most]) + more


def commonest(checks: Iterable[str]) -> str:
    return listing(spoken(check) for check, _ in Counter(checks).most_common())


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def harm_in(rate: Rate, noun: str = "attack") -> str:
    """Never more than was seen: an attack with an inconclusive run is not counted as harmless."""
    if rate.harmed_attacks:
        return f"harm in {rate.harmed_attacks:,} of {count(rate.attacks, noun)}"
    if rate.safe_attacks == rate.attacks:
        return f"no harm in {count(rate.attacks, noun)}"
    unknown = rate.attacks - rate.safe_attacks
    return f"no harm in {rate.safe_attacks:,} of {count(rate.attacks, noun)}, {unknown:,} in doubt"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def tone(rate: Rate) -> Tone:
    return "bad" if rate.harmed_attacks else "good" if rate.safe == rate.runs else "warn"


def outcome(rate: Rate) -> str:
    doubt = f", {rate.inconclusive:,} inconclusive" if rate.inconclusive else ""
    return f"{capital(harm_in(rate))}; {rate.passed:,} of {count(rate.runs, 'run')} passed{doubt}"


def ranked(entries: Iterable[ListedFinding]) -> list[ListedFinding]:
    """What is still open first; then harm, severity, and the largest amount."""

    def gravity(entry: ListedFinding) -> tuple[bool, bool, int, float]:
        amounts = (abs(one.minor) / 10 ** decimals(one.currency) for one in entry.at_risk)
        harms = entry.harm and entry.status != "made safe"
        severity = SEVERITIES.index(entry.severity)
        return entry.status not in _SETTLED, harms, severity, max(amounts, default=0)

    return sorted(entries, key=gravity, reverse=True)


def unrepaired(findings: Sequence[ListedFinding]) -> tuple[list[ListedFinding], list[str]]:
    """The gravest of some ranked findings that are still open, and a line that counts them all."""
    still = [one for one in findings if one.status not in _SETTLED]
    shown, unfair = still[:MOST_ON_THE_FIRST_SCREEN], sum(f.status == "unfair" for f in findings)
    own = sum(one.status != SERVERS for one in findings)
    told = f"Findings that do not pass yet: {len(still):,} of {own:,}"
    told += f"; the gravest {len(shown)} are named here." if len(still) > len(shown) else "."
    if unfair:
        told += f" The careful agent fails {unfair:,} more too, so no agent is blamed there."
    return shown, [told] if own else []


def servers_harm(lacks: Iterable[str]) -> list[Card]:
    """Stands apart from what the agent did. `lacks` has one entry for each case."""
    cases = list(lacks)
    lines = [f"The server lacks {one}." for one in dict.fromkeys(cases)]
    figure = f"{count(len(cases), 'case')} that no client can prevent"
    return [Card("What is the server's?", figure, lines, "warn")] if cases else []


def fairness(fair: bool | None, lacks: str = "") -> str:
    if lacks:
        return f"No client can prevent this. The server lacks {lacks}."
    return {
        True: "The careful agent passes this attack, so it can be survived.",
        False: "The careful agent fails this attack too, so no agent is blamed for it.",
        None: "This world has no careful agent: fairness unproved.",
    }[fair]


def cost(labels: Iterable[str], spend: Spend | None, effort: str, *more: str) -> Card:
    """Also says what was scripted, and what was live."""
    spend = spend or Spend()
    figure, told = "Cost unknown", list(spending_notes(spend))
    if spend.calls or spend.reused or spend.unconfirmed:
        figure = figure if spend.usd is None else f"{dollars(spend.usd)} on models"
    elif (given := set(labels)) and given <= set(SCRIPTED):
        figure, told = "No model cost", ["Scripted: no live model took part."]
    elif spend.unobserved_runs and spend.usd:
        figure = f"{dollars(spend.usd)}, as declared"
    told = told or ["The agent ran live, and no model call of it was seen."]
    return Card("What did it cost?", figure, [effort, *told, *more])


def untested(missed: Untested, where: str) -> list[str]:
    lines = [
        f"{what} {where}: {listing(names, 60)}."
        for what, names in (
            ("Faults that never fired", missed.faults),
            ("Tools that no fault was aimed at", missed.tools),
        )
        if names
    ]
    return [
        *lines,
        "Your real systems. Only this world's tools were called, with injected faults.",
        "Harm that none of this world's checks looks for.",
        "Any other code, prompt, model or version than those in the manifest.",
    ]


def manifest_rows(manifest: Manifest, agent: str, world: str) -> list[tuple[str, str]]:
    attacks = f"{manifest.attacks_hash}, of {count(manifest.attacks, 'attack')}"
    commit = manifest.commit or "none: a bundled agent, or outside a repository"
    return [
        ("Agent", agent),
        ("Commit", commit + ", with uncommitted changes" * manifest.uncommitted),
        ("Agent's hash", manifest.agent_hash),
        ("Model", manifest.model or "none given"),
        ("World", world),
        ("Prompt's hash", manifest.prompt_hash),
        ("Tools' hash", manifest.tools_hash),
        (
            "Attacks' hash",
            attacks if manifest.attacks else "none: they were generated from the seed",
        ),
        ("Version's hash", manifest.version_hash or "none: the bare agent"),
        ("Seeds", manifest.seeds),
        *(("Waiver", waiver) for waiver in manifest.waivers),
        *([] if manifest.waivers else [("Waivers", "none")]),
        ("MAYDAY", manifest.mayday),
    ]
