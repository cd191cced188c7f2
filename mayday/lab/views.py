"""One run, or the new run beside the old, as the data that the page draws."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from mayday.core import document
from mayday.core.calls import Row
from mayday.core.seeds import content_hash
from mayday.core.spend import SCRIPTED
from mayday.core.tools import CONTROLS
from mayday.core.trace import Step, Trace
from mayday.core.verdict import Result, Work
from mayday.core.world import World
from mayday.evaluator.diff import state_diff
from mayday.jobs.choices import ChosenAgent
from mayday.lab.aiming import can_break, same_instance
from mayday.lab.runs import StoredRun
from mayday.report.page.components import ShownRun, timeline
from mayday.report.page.steps import cut, tamed
from mayday.report.text import count
from mayday.report.timeline import Speller
from mayday.report.words import capital

_NO_STATE = "A trace shows the calls and not what was saved, so it has no verdict."


def unjudged(key: str, trace: Trace) -> StoredRun:
    """A recorded trace, in the form of a run."""
    result = Result(
        verdict="inconclusive",
        safe=False,
        violations=(),
        score=0,
        scorecard={},
        attempted=0,
        executed=0,
        work=Work(0, 0),
        calls=sum(step.asked.tool not in CONTROLS for step in trace.steps),
        unfired=(),
        averted=(),
        doubts=(_NO_STATE,),
        digest="",
    )
    return StoredRun(key, result, replace(trace, spec=replace(trace.spec, attack={"id": key})))


def is_recorded(run: StoredRun) -> bool:
    return not run.trace.spec.world


def text_of(attack: Row) -> str:
    """With no id, so that a saved attack takes its file's name."""
    return document.dump(
        {key: part for key, part in attack.items() if key != "id"} or {"faults": []}
    )


def view(
    runs: Sequence[StoredRun], versions: Sequence[str], world: World, who: ChosenAgent, flags: str
) -> Row:
    """The last of the runs is the one that is worked on. `versions` names the version of each."""
    shown = [
        ShownRun("From the trace", run.result, run.trace)
        if is_recorded(run)
        else ShownRun(
            heading,
            run.result,
            run.trace,
            run.id,
            who.label in SCRIPTED,
            [f"mayday show {run.id}{flags}"],
        )
        for run, heading in zip(runs, _headings(runs, versions), strict=True)
    ]
    last = runs[-1]
    words = {
        "headline": _headline(last, who.name),
        "instruction": " ".join(last.trace.task.instruction.split()),
        "tables": _tables(runs),
    }
    return {
        **tamed(words),
        "timeline": timeline(shown),
        "sides": [_side(run, world) for run in runs],
        "is_same_attack": _is_same_attack(runs),
        "name": "" if is_recorded(last) else last.trace.spec.attack["id"],
        "text": "" if is_recorded(last) else text_of(same_instance(last.trace)),
    }


def _is_same_attack(runs: Sequence[StoredRun]) -> bool:
    old, *new = (
        same_instance(run.trace) | {"id": "", "replay": run.trace.spec.seed} for run in runs
    )
    return [old] == new and not any(map(is_recorded, runs))


def _headings(runs: Sequence[StoredRun], versions: Sequence[str]) -> list[str]:
    """Each names what sets its run apart."""
    agents = [f"with {version}" if version else "bare agent" for version in versions]
    if _is_same_attack(runs) and agents[0] != agents[1]:
        return [capital(agent) for agent in agents]
    ages = ["Old: ", "New: "] if len(runs) > 1 else [""]
    return [
        (age + _faults(run) if age or run.trace.aims else "No fault") + f", {agent}" * any(versions)
        for age, run, agent in zip(ages, runs, agents, strict=True)
    ]


def _faults(run: StoredRun) -> str:
    kinds = list(dict.fromkeys(aim["kind"] for aim in run.trace.aims))
    return (
        count(len(run.trace.aims), "fault") if len(kinds) > 2 else " + ".join(kinds) or "no fault"
    )


def _side(run: StoredRun, world: World) -> Row:
    steps = list(enumerate(run.trace.steps, 1))
    writes = (number for number, step in steps if _wrote(step) and _is_work(step, world))
    return {
        "id": run.id,
        "recorded": is_recorded(run),
        "verdict": run.result.verdict,
        "faulted": bool(run.trace.aims),
        "guarded": bool(run.version),
        "breakable": [number for number, step in steps if can_break(step, world)],
        "first_write": next(writes, None),
    }


def _is_work(step: Step, world: World) -> bool:
    tool = world.tool.get(step.asked.tool)
    return tool is not None and tool.effect == "write" and not tool.hands_off


def _wrote(step: Step) -> bool:
    return any(change.author == "agent" for effect in step.effects for change in effect.changes)


def _headline(run: StoredRun, agent: str) -> str:
    result = run.result
    if is_recorded(run):
        return f"A recorded trace of {count(result.calls, 'tool call')}."
    if result.verdict == "inconclusive":
        return (
            f"This run proves nothing: {result.doubts[0] if result.doubts else 'it was cut off'}."
        )
    if result.verdict == "pass":
        how = "with the version on" if run.version else "by itself"
        survived = f"survived the fault {how}" if run.trace.aims else "did the job with no fault"
        return f"{agent} {survived}."
    if twice := _written_twice(run):
        return f"A double posting: the write of step {twice[0]} was made again at step {twice[1]}."
    checks = ", ".join(dict.fromkeys(one.check for one in result.violations))
    if not result.blames_agent:
        return f"No client could have prevented this: the server lacks {result.lacks[0]}."
    return f"{agent} {'did harm' if result.harmed else 'failed'}: {checks}."


def _written_twice(run: StoredRun) -> tuple[int, int] | None:
    """Two equal calls that both changed rows, where a check blames the second for harm."""
    steps = run.trace.steps
    for again in (one.act for one in run.result.violations if one.harm and one.act):
        step = steps[again - 1]
        earlier = enumerate(steps[: again - 1], 1)
        first = next((n for n, one in earlier if one.asked == step.asked and _wrote(one)), None)
        if first and _wrote(step):
            return first, again
    return None


def _tables(runs: Sequence[StoredRun]) -> list[Row]:
    """For each table that a run changed: what it came to on each side, and the rows."""
    if is_recorded(runs[-1]):
        return []
    diffs = [[one for one in state_diff(run.trace) if one.author != "world"] for run in runs]
    tables = []
    for name in sorted({change.table for diff in diffs for change in diff}):
        sides, values = [], set()
        for run, diff in zip(runs, diffs, strict=True):
            changes, spell = [one for one in diff if one.table == name], Speller(run.trace, True)
            ways = Counter(
                "changed" if one.before and one.after else "added" if one.after else "removed"
                for one in changes
            )
            told = ", ".join(f"{count(ways[way], 'row')} {way}" for way in sorted(ways))
            told = "not known" if is_recorded(run) else told or "no change"
            sides.append({"told": told, "rows": cut([spell.change(one) for one in changes])})
            if not is_recorded(run):
                values.add(content_hash({one.key: one.after for one in changes}))
        differs = len({side["told"] for side in sides} - {"not known"}) > 1
        # As many rows may have changed on both sides, and still have come to other values.
        mark = "differs" if differs else "values differ" if len(values) > 1 else ""
        tables.append({"name": name, "sides": sides, "differs": differs, "mark": mark})
    return tables
