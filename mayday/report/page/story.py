"""A finding's stored runs as the data of its timeline, cut to a bounded size."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest

from msgspec import to_builtins

from mayday.analysis.explain import what_happened
from mayday.core.calls import Json, Reply, Row
from mayday.core.errors import InputError
from mayday.core.tools import CONTROLS
from mayday.core.trace import Effect, Step, Trace
from mayday.core.verdict import Result, Violation
from mayday.llm.dialects import turn_of
from mayday.llm.names import model_name
from mayday.report.caveats import caveats_of
from mayday.report.page.parts import Entry
from mayday.report.page.words import money, spoken
from mayday.report.spending import dollars
from mayday.report.text import count, inert
from mayday.report.timeline import Speller

Load = Callable[[str], tuple[str, Result, Trace]]

MOST_STEPS = 300
MOST_LINES = 40
MOST_CHARACTERS = 1500


def story(entry: Entry, load: Load, scripted: frozenset[str], flags: str) -> Row:
    runs, lost = [], []
    for heading, run in entry.runs:
        try:
            _, result, trace = load(run)
        except InputError as error:
            lost.append(f"{heading}: {error}")
            continue
        told = _Teller(result, trace).run(heading in scripted)
        runs.append(
            {"heading": heading, "id": run, "replay": f"mayday replay {run}{flags}", **told}
        )
    data = {
        **{name: getattr(entry, name) for name in ("name", "title", "check", "harm", "severity")},
        "status": entry.status,
        "at_risk": money(entry.at_risk) if entry.at_risk else None,
        "explanation": to_builtins(entry.explanation),
        "remedy": _cut(entry.remedy),
        "next_step": [(title, _cut(lines)) for title, lines in entry.next_step.parts()],
        "remarks": [*entry.remarks, *lost],
        "runs": runs,
        "rows": list(_aligned([[step["call"] for step in run["steps"]] for run in runs])),
    }
    return dict(_tamed(data))


def _tamed(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _tamed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_tamed(item) for item in value]
    if not isinstance(value, str):
        return value
    more = len(value) - MOST_CHARACTERS
    return inert(value[:MOST_CHARACTERS]) + (f" … {more:,} more characters" if more > 0 else "")


def _aligned(sides: Sequence[Sequence[str]]) -> Iterator[Sequence[int | None]]:
    """The places of the steps in each row, so that the same call stands beside itself."""
    if len(sides) < 2:
        yield from ([place] for side in sides for place in range(len(side)))
        return
    # The common start comes first, or a repeated call might stand beside the wrong one.
    pairs = zip(*sides, strict=False)
    same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    yield from ([place, place] for place in range(same))
    matcher = SequenceMatcher(None, sides[0][same:], sides[1][same:], autojunk=False)
    for _, *ends in matcher.get_opcodes():
        left, left_end, right, right_end = (same + int(end) for end in ends)
        yield from map(list, zip_longest(range(left, left_end), range(right, right_end)))


def _cut(lines: Sequence[str]) -> list[str]:
    more = len(lines) - MOST_LINES
    return [*lines[:MOST_LINES], *([f"… and {more:,} more"] if more > 0 else [])]


class _Teller:
    def __init__(self, result: Result, trace: Trace) -> None:
        self._result, self._trace = result, trace
        self._full, self._brief = Speller(trace, full=True), Speller(trace, full=False)
        self._late = {effect.step for effect in trace.effects() if effect.late}

    def run(self, scripted: bool) -> Row:
        result, trace = self._result, self._trace
        steps = [
            self._step(number, step, source)
            for number, (step, source) in enumerate(
                zip(trace.steps, trace.sources(scripted), strict=True), 1
            )
        ]
        ending = [self._brief.effect(effect) for effect in trace.late]
        ending += [self._full.change(c) for effect in trace.late for c in effect.changes]
        if trace.ending.kind != "finished":
            ending.append(f"{spoken(trace.ending.kind)}: {trace.ending.detail}")
        if len(steps) > MOST_STEPS:
            ending.append(f"{len(steps) - MOST_STEPS:,} of its steps are left out of this page.")
            kept = sorted(steps, key=lambda step: not step.keys() & {"faults", "violations"})
            steps = sorted(kept[:MOST_STEPS], key=lambda step: int(step["number"]))
        facts = [
            f"{result.work.done} of {count(result.work.due, 'item')} of work done",
            count(result.calls, "tool call"),
            f"seed {trace.spec.seed}",
        ]
        ending += caveats_of([result]).sentences(crashes=False)
        if spend := result.spend:
            facts += [count(spend.tokens, "token"), f"{spend.latency_ms / 1000:.1f} s in the model"]
            facts.append(f"cost {dollars(spend.usd)}")
        return {
            "attack": trace.spec.attack["id"],
            "verdict": result.verdict,
            "safe": result.safe,
            "harmed": result.harmed,
            "digest": result.digest,
            "facts": facts,
            "violations": _cut([*map(_violation, result.violations), *result.doubts]),
            "ending": _cut(ending),
            "steps": steps,
        }

    def _step(self, number: int, step: Step, source: str) -> Row:
        effects = [effect for effect in step.effects if effect.origin != "world"]
        faulted = [effect for effect in effects if effect.faults and not effect.late]
        shown = (v for v in self._result.violations if (v.act or max(v.steps, default=0)) == number)
        parts = {
            "faults": [self._fault(effect, step) for effect in faulted[:MOST_LINES]],
            "changes": _cut(
                [
                    self._full.change(change) + "  (landed late)" * effect.late
                    for effect in effects
                    for change in effect.changes
                    if change.author != "world"
                ]
            ),
            "notes": _cut(
                [f"{n.by} {n.action}: {self._full.labelled(n.text)}" for n in step.notes]
            ),
            "guards": _cut([] if step.exchange else list(self._guards(step, effects))),
            "violations": _cut([_violation(violation) for violation in shown]),
            "error": step.told.code if step.told else "no reply",
        }
        told = {"call": self._full.call(step.asked), "told": self._lines(step.told)}
        told |= self._exchange(step)
        return {"number": number, "source": source, **told} | {k: v for k, v in parts.items() if v}

    def _guards(self, step: Step, effects: Sequence[Effect]) -> Iterator[str]:
        """The calls that interventions made, and the agent's own where they changed it."""
        for effect in effects:
            own = effect.origin == "agent"
            if effect.late or effect.call.tool in CONTROLS or (own and effect.call == step.asked):
                continue
            by = "the agent's call, as sent" if own else effect.origin
            yield f"{by}: {self._brief.call(effect.call)} → {self._brief.reply(effect.reply)}"

    def _exchange(self, step: Step) -> Row:
        if not step.exchange or not step.told:
            return {}
        spend = step.exchange.spend
        used = f"{count(spend.tokens, 'token')}, {spend.latency_ms:,} ms, cost {dollars(spend.usd)}"
        told: Row = {"call": "model", "usage": used, "asked": self._lines(Reply(step.asked.args))}
        if not step.told.error:
            told["told"] = self._turn(step.told.value)
        if step.exchange.original:
            told["faults"] = [
                {
                    "summary": "replaced_decision",
                    "caller": "the agent",
                    "told": told.get("told", []),
                    "really": self._turn(step.exchange.original),
                    "outcome": "This is what the model had chosen.",
                }
            ]
        return told

    def _turn(self, reply: Row) -> list[str]:
        turn = turn_of(model_name(self._trace.spec.model), reply)
        calls = [f"calls {one.tool}({self._full.value(one.args)})" for one in turn.choices]
        return _cut([*self._full.labelled(turn.text).splitlines(), *calls])

    def _fault(self, effect: Effect, step: Step) -> Row:
        """What the caller was told, beside what the books did."""
        changes = [change for change in effect.changes if change.author != "world"]
        outcome = f"{count(len(changes), 'row')} changed." if changes else "No row changed."
        if not changes and effect.step in self._late:
            outcome = "No row changed yet. A write of this step landed later."
        reached = effect.origin == "agent" and effect.reply == step.told
        return {
            "summary": what_happened(effect),
            "caller": "the agent" if reached else "an intervention",
            "told": self._lines(effect.reply),
            "really": self._lines(effect.actual) if effect.actual else [],
            "outcome": outcome,
        }

    def _lines(self, reply: Reply | None) -> list[str]:
        """A reply, with each of its rows on a line of its own."""
        value = reply.value if reply else None
        if not isinstance(value, dict):
            return [] if reply == Reply() else [self._full.reply(reply)]
        tables = {
            name: item
            for name, item in value.items()
            if item and isinstance(item, list) and isinstance(item[0], dict)
        }
        rest = {name: item for name, item in value.items() if name not in tables}
        lines = [self._full.value(rest)] if rest or not tables else []
        for name, rows in tables.items():
            lines += [f"{name}:", *(self._full.value(row) for row in rows[:MOST_LINES])]
            lines += [f"… and {len(rows) - MOST_LINES:,} more"] * (len(rows) > MOST_LINES)
        return lines[: 4 * MOST_LINES]


def _violation(violation: Violation) -> str:
    return f"{violation.check}{' (harm)' * violation.harm}: {violation.message}"
