"""One run's steps as the data of a timeline, cut to a bounded size."""

from collections.abc import Iterator, Sequence

from mayday.analysis.explain import was_restarted, what_happened
from mayday.core.calls import Json, Reply, Row
from mayday.core.tools import CONTROLS
from mayday.core.trace import Effect, Step, Trace
from mayday.core.verdict import Result
from mayday.llm.dialects import turn_of
from mayday.llm.names import model_name
from mayday.report.caveats import caveats_of
from mayday.report.page.contrast import Marked, contrast
from mayday.report.spending import exchange_cost
from mayday.report.text import count, inert
from mayday.report.timeline import Speller
from mayday.report.words import spoken, violated, work_done

MOST_STEPS = 300
MOST_LINES = 40
MOST_CHARACTERS = 1500


def tamed(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: tamed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [tamed(item) for item in value]
    if not isinstance(value, str):
        return value
    more = len(value) - MOST_CHARACTERS
    return inert(value[:MOST_CHARACTERS]) + (f" … {more:,} more characters" if more > 0 else "")


def cut(lines: Sequence[str]) -> list[str]:
    more = len(lines) - MOST_LINES
    return [*lines[:MOST_LINES], *([f"… and {more:,} more"] if more > 0 else [])]


def _cut_marked(lines: Sequence[Marked]) -> list[Marked]:
    more, most = len(lines) - MOST_LINES, 2 * MOST_LINES
    kept = [[*line[:most], " …"] if len(line) > most + 1 else line for line in lines[:MOST_LINES]]
    return [*kept, *([[f"… and {more:,} more"]] if more > 0 else [])]


class Teller:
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
            work_done(result.work),
            count(result.calls, "tool call"),
            f"seed {trace.spec.seed}",
        ]
        ending += caveats_of([result]).sentences(crashes=False)
        if spend := result.spend:
            facts.append(f"in the model: {exchange_cost(spend)}")
        return {
            "attack": trace.spec.attack["id"],
            "verdict": result.verdict,
            "safe": result.safe,
            "harmed": result.harmed,
            "digest": result.digest,
            "facts": facts,
            "violations": cut([*map(violated, result.violations), *result.doubts]),
            "ending": cut(ending),
            "steps": steps,
        }

    def _step(self, number: int, step: Step, source: str) -> Row:
        effects = [effect for effect in step.effects if effect.origin != "world"]
        faulted = [effect for effect in effects if effect.faults and not effect.late]
        shown = (v for v in self._result.violations if (v.act or max(v.steps, default=0)) == number)
        parts = {
            "faults": [self._fault(effect, step) for effect in faulted[:MOST_LINES]],
            "changes": cut(
                [
                    self._full.change(change) + "  (landed late)" * effect.late
                    for effect in effects
                    for change in effect.changes
                    if change.author != "world"
                ]
            ),
            "notes": cut([f"{n.by} {n.action}: {self._full.labelled(n.text)}" for n in step.notes]),
            "guards": cut([] if step.exchange else list(self._guards(step, effects))),
            "violations": cut([violated(violation) for violation in shown]),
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
        used = exchange_cost(step.exchange.spend)
        told: Row = {"call": "model", "usage": used, "asked": self._lines(Reply(step.asked.args))}
        if not step.told.error:
            told["told"] = self._turn(step.told.value)
        if step.exchange.original:
            told["faults"] = [
                {
                    "summary": "replaced_decision",
                    "caller": "the agent",
                    "reached": True,
                    "told": [[line] for line in told.get("told", [])],
                    "really": [[line] for line in self._turn(step.exchange.original)],
                    "outcome": "This is what the model had chosen.",
                }
            ]
        return told

    def _turn(self, reply: Row) -> list[str]:
        turn = turn_of(model_name(self._trace.spec.model), reply)
        calls = [f"calls {one.tool}({self._full.value(one.args)})" for one in turn.choices]
        return cut([*self._full.labelled(turn.text).splitlines(), *calls])

    def _fault(self, effect: Effect, step: Step) -> Row:
        """What the caller was told, beside what the books did."""
        changes = [change for change in effect.changes if change.author != "world"]
        outcome = f"{count(len(changes), 'row')} changed." if changes else "No row changed."
        if not changes and effect.step in self._late:
            outcome = "No row changed yet. A write of this step landed later."
        reached = effect.origin == "agent" and effect.reply == step.told
        restarted = was_restarted(effect)
        return {
            "summary": what_happened(effect),
            "caller": "the agent" if reached or restarted else "an intervention",
            "reached": reached or restarted,
            "outcome": outcome,
            **self._sides(effect, restarted),
        }

    def _sides(self, effect: Effect, restarted: bool) -> Row:
        told, real = effect.reply, effect.actual
        really = [[line] for line in self._lines(real)] if real else []
        if restarted:
            words = "Nothing. It was restarted during this call, and began its task again."
            return {"told": [], "really": really, "words": words}
        if real and real.value is not None and not told.error:
            found = contrast(told.value, real.value, self._full.value)
            return {
                "told": _cut_marked(found.told),
                "really": _cut_marked(found.really),
                "same": cut(found.same),
                "words": found.words,
            }
        return {
            "told": [["", line, ""] if real else [line] for line in self._lines(told)],
            "really": really,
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
