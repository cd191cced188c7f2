"""The report of one run: its steps, what they did to the books, and why it failed."""

import re
from collections.abc import Iterator, Sequence

from msgspec import json
from rich.console import Group, RenderableType

from mayday.analysis.explain import Explanation, what_happened
from mayday.core.calls import Call, Json, Reply
from mayday.core.tools import CONTROLS
from mayday.core.trace import Change, Effect, Step, Trace
from mayday.evaluator.diff import state_diff
from mayday.evaluator.scorecard import WEIGHTS
from mayday.llm.dialects import turn_of
from mayday.llm.names import model_name
from mayday.report.caveats import caveats_of
from mayday.report.runs import Run, headline
from mayday.report.spending import exchange_cost, spending
from mayday.report.text import count, heading, line, table
from mayday.report.words import fairness, percent, spoken, violated, work_done

_BRIEF = 150


def timeline(run: Run, trace: Trace, who: str, full: bool) -> RenderableType:
    result, spell = run.result, Speller(trace, full)
    parts = [headline(run), line(f"run {run.id} of {who}, seed {run.spec.seed}", "dim")]
    parts.append(heading("Steps"))
    sources = trace.sources(scripted=who.endswith("(scripted)"))
    # With no model, all steps have one label, which stands beside the agent's name.
    parts += steps(trace, [f"[{source}] " if trace.spec.model else "" for source in sources], full)
    parts += [line(f"afterwards: {spell.effect(e)}", "yellow", indent=6) for e in trace.late]
    changes = [change for change in state_diff(trace) if change.author != "world"]
    parts += [heading("Changes to the books"), *(line(spell.change(c), indent=2) for c in changes)]
    if not changes:
        parts.append(line("none", indent=2))
    if result.violations or result.doubts:
        parts.append(heading("Violations"))
    for violation in result.violations:
        style = "red" if violation.harm else ""
        parts.append(line(violated(violation), style, indent=2))
        if violation.lacks:
            parts.append(line(f"This is the server's: it lacks {violation.lacks}.", indent=4))
    parts += [line(f"Breaks an assumption: {one}", "yellow", indent=2) for one in result.breaks]
    parts += [line(doubt, "yellow", indent=2) for doubt in result.doubts]
    for name, faults in (("Never fired", result.unfired), ("Averted", result.averted)):
        parts += [heading(name), line(", ".join(faults), indent=2)] if faults else []
    if trace.output:
        parts += [
            heading("Printed by the agent"),
            *(line(t, indent=2) for t in trace.output.splitlines()),
        ]
    rows = [(spoken(part), percent(result.scorecard[part]), WEIGHTS[part]) for part in WEIGHTS]
    parts += [
        heading(f"Score {result.score:g} of 100, {work_done(result.work)}"),
        table(("", "earned", "weight"), rows),
    ]
    return Group(*parts, *spending(result.spend), *caveats_of([result]).lines(crashes=False))


def steps(trace: Trace, labels: Sequence[str], full: bool) -> Iterator[RenderableType]:
    spell = Speller(trace, full)
    for number, (step, label) in enumerate(zip(trace.steps, labels, strict=True), 1):
        yield from (_exchange if step.exchange else _step)(f"{number:>4}  {label}", step, spell)


def explanation(told: Explanation, fair: bool | None) -> RenderableType:
    proposed = (*told.proposals, *told.attacks)
    return Group(
        heading(f"Root cause: {told.cause}"),
        line(told.title, indent=2),
        line(f"From {told.source}", "dim", indent=2),
        heading("Shown by these steps of the shrunk run"),
        table(
            ("", ""),
            [(f"step {item.step}", " ".join((item.text, *item.rows))) for item in told.evidence],
        ),
        heading("Experiments"),
        *(line(text, indent=2) for text in told.necessary or ["nothing could be taken away"]),
        *([heading("Proposed by the model, and not yet tried")] if proposed else []),
        *(line(json.format(json.encode(one), indent=0).decode(), indent=2) for one in proposed),
        line(),
        line("No agent is blamed." if told.cause == "server_lacks" else fairness(fair)),
    )


def _exchange(lead: str, step: Step, spell: "Speller") -> Iterator[RenderableType]:
    assert step.exchange, "the step of a model"
    assert step.told, "which is recorded only with its reply"
    spend, name = step.exchange.spend, model_name(spell.model)
    used = exchange_cost(spend)
    yield line(f"{lead}model{f': {used}' if spend.calls else ''}", "magenta")
    if spell.full:
        yield line(f"asked: {spell.value(step.asked.args)}", "dim", indent=8)
    if step.told.error or spell.full:
        yield line(f"-> {spell.reply(step.told)}", "dim", indent=6)
    elif text := turn_of(name, step.told.value).text:
        yield line(f"-> {spell.value(text)}", "dim", indent=6)
    if step.exchange.original:
        turns = turn_of(name, step.exchange.original), turn_of(name, step.told.value)
        for own, other in zip(turns[0].choices, turns[1].choices, strict=True):
            if own != other:
                chosen = spell.call(Call(own.tool, own.args or {}))
                yield line(f"injected replaced_decision: it had chosen {chosen}", "yellow", 8)


def _step(lead: str, step: Step, spell: "Speller") -> Iterator[RenderableType]:
    yield line(f"{lead}{spell.call(step.asked)}")
    if step.batch:
        arrival = f"; its reply came as number {step.heard}" if step.heard else ""
        yield line(f"one of the parallel calls from step {step.batch}{arrival}", "dim", indent=8)
    quiet = 0
    for effect in step.effects:
        if effect.origin == "world":
            continue
        if (
            effect.faults
            or effect.late
            or (effect.origin != "agent" and (effect.changes or spell.full))
        ):
            yield line(spell.effect(effect), "yellow" if effect.faults else "", indent=8)
        elif effect.origin != "agent" and effect.call.tool not in CONTROLS:
            quiet += 1
    if quiet:
        yield line(f"{count(quiet, 'more call')} by interventions", "dim", indent=8)
    for note in step.notes:
        yield line(f"{note.by} {note.action}: {spell.labelled(note.text)}", "cyan", indent=8)
    if step.told is None or step.told != Reply():
        yield line(f"-> {spell.reply(step.told)}", "dim", indent=6)


class Speller:
    """Writes calls and rows on one line, with the attack's labels for their ids."""

    def __init__(self, trace: Trace, full: bool) -> None:
        self.full, self.model = full, trace.spec.model
        self._labels = {id_: label for label, id_ in trace.labels.items()}
        self._ids = re.compile("|".join(map(re.escape, self._labels)) or "(?!)")

    def labelled(self, text: str) -> str:
        return self._ids.sub(lambda found: self._labels[found[0]], text)

    def value(self, value: Json) -> str:
        if isinstance(value, dict) and not self.full:
            value = {
                name: count(len(item), "row")
                if item and isinstance(item, list) and isinstance(item[0], dict)
                else item
                for name, item in value.items()
            }
        text = self.labelled(json.format(json.encode(value), indent=0).decode())
        return text if self.full or len(text) <= _BRIEF else f"{text[:_BRIEF]}..."

    def call(self, call: Call) -> str:
        return f"{call.tool}({', '.join(f'{k}={self.value(v)}' for k, v in call.args.items())})"

    def reply(self, reply: Reply | None) -> str:
        if reply is None:
            return "no reply: the agent was stopped"
        if reply.error:
            return f"{reply.error.code}: {self.labelled(reply.error.message)}"
        return self.value(reply.value)

    def effect(self, effect: Effect) -> str:
        if effect.late:
            return f"the write of step {effect.step} landed late: {self.reply(effect.reply)}"
        by = "" if effect.origin == "agent" else f"{effect.origin} called {self.call(effect.call)}"
        fault = f"injected {what_happened(effect)}" if effect.faults else ""
        return "; ".join(filter(None, (by, fault)))

    def change(self, change: Change) -> str:
        before, after = change.before or {}, change.after or {}
        sign = "~" if before and after else "+" if after else "-"
        fields = [
            f"{name}: {self.value(before.get(name))} -> {self.value(value)}"
            if before
            else f"{name}={self.value(value)}"
            for name, value in after.items()
            if value != before.get(name) and value != change.key
        ]
        by = "  (a colleague)" if change.author == "other" else ""
        return f"{sign} {change.table}/{self.labelled(change.key)}  {', '.join(fields)}{by}"
