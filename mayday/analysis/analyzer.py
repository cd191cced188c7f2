"""Has a model explain a finding and propose repairs, and believes only what can be checked.

It is given one finding and its world. It has no way to a verdict, or to the holdout.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace as replace_finding
from typing import Any

from msgspec import MsgspecError, convert, json
from msgspec.structs import replace

from mayday.analysis.briefing import (
    MOST_PROPOSALS,
    Cited,
    Diagnosis,
    answer_schema,
    briefing,
    quoted,
    system_prompt,
)
from mayday.analysis.explain import CitedStep, Explanation, causes
from mayday.analysis.finding import Finding
from mayday.analysis.lab import Lab
from mayday.analysis.literals import copied_literal
from mayday.attack.loader import Loader
from mayday.core import document
from mayday.core.calls import Row, copied
from mayday.core.errors import InputError, Paused, unknown
from mayday.core.schema import Validator, schema_of
from mayday.core.seeds import content_hash
from mayday.core.trace import Trace
from mayday.interventions.advice import Advice
from mayday.interventions.desk.instead import Instead
from mayday.interventions.rules.earlier import translated
from mayday.interventions.version import Operator
from mayday.llm.trouble import Outage, RequestRejected

LONGEST_TEXT = 600
MOST_EVIDENCE = 12


def explained_by_model(lab: Lab, finding: Finding) -> Finding:
    """The finding as it is, where no analyzer is named or memory holds a model's answer."""
    board = lab.pool.models
    if board.analyzer is None or finding.explanation.source.startswith("model "):
        return finding
    dialect, name = board.analyzer.dialect, board.analyzer.name
    asked, shape = briefing(finding, lab.world), dialect.shaped(answer_schema(lab.world))
    best: Explanation | None = None
    problems: list[str] = []
    for _ in range(2):
        again = f"\nYour last answer was refused for these reasons:\n{quoted(problems)}"
        message = {"role": "user", "content": asked + again * bool(problems)}
        try:
            turn = dialect.turn(board.consult(dialect.request(system_prompt(), [message]) | shape))
        except RequestRejected as error:  # some servers take no schema
            problems, shape = [str(error)], {}
            continue
        except (Outage, Paused) as error:
            problems = [str(error)]
            break
        explanation, problems = _checked(turn.text, finding, lab)
        if explanation is None and turn.stop == "cut":
            problems = ["it was cut off; --max-tokens limits a reply"]
        best = explanation or best
        if not problems:
            break
    source = (
        f"experiments, as {name} gave no answer that holds: {problems[0][:200]}" if problems else ""
    )
    told = (
        replace(best, source=f"model {name}, with its steps and rows checked")
        if best
        else replace(finding.explanation, source=source)
    )
    return replace_finding(finding, explanation=told)


def _checked(text: str, finding: Finding, lab: Lab) -> tuple[Explanation | None, list[str]]:
    """No explanation if a citation fails. A proposal that fails is only left out."""
    try:
        answer = json.decode(text[text.find("{") : text.rfind("}") + 1], type=Diagnosis)
    except (MsgspecError, RecursionError) as error:
        return None, [f"it is not the JSON object that was asked for: {error}"]
    if problems := list(_false_claims(answer, finding.trace)):
        return None, problems

    def kept(check: Callable[[Any], Row], given: list[Any], sort: str) -> list[Row]:
        good = []
        for place, one in enumerate(given[:MOST_PROPOSALS]):
            try:
                good.append(check(one))
            except (InputError, MsgspecError, RecursionError) as error:
                problems.append(f"{sort}[{place}]: {error}")
        return good

    def intervention(one: str | Row) -> Row:
        return _intervention(json.decode(one) if isinstance(one, str) else one, finding, lab)

    proposals = [
        *kept(intervention, [{**one, "use": "prompt"} for one in answer.prompts], "prompts"),
        *kept(intervention, [{**one, "use": "lesson"} for one in answer.lessons], "lessons"),
        *kept(intervention, list(answer.guards), "guards"),
    ]
    explanation = replace(
        finding.explanation,
        cause=answer.cause,
        title=_one_line(answer.summary),
        evidence=tuple(
            CitedStep(cited.step, _one_line(cited.text), cited.rows)
            for cited in answer.evidence[:MOST_EVIDENCE]
        ),
        proposals=tuple(proposals),
        attacks=tuple(kept(lambda one: _attack(one, lab), list(answer.attacks), "attacks")),
    )
    return explanation, problems


def _false_claims(answer: Diagnosis, trace: Trace) -> Iterator[str]:
    if answer.cause not in causes():
        yield unknown("cause", answer.cause, causes())
    if not answer.summary.strip() or not answer.evidence:
        yield "give a summary, and at least one step as evidence"
    for cited in answer.evidence[:MOST_EVIDENCE]:
        yield from _miscited(cited, trace)


def _miscited(cited: Cited, trace: Trace) -> Iterator[str]:
    if not 1 <= cited.step <= len(trace.steps):
        yield f"there is no step {cited.step}"
        return
    step = trace.steps[cited.step - 1]
    if cited.tool != step.asked.tool:
        yield f"step {cited.step} is a call of {step.asked.tool}, not of {cited.tool[:80]!r}"
    changes = [c for effect in trace.effects() if effect.step == cited.step for c in effect.changes]
    seen, final = json.encode([step.asked, step.told]), trace.final_state()
    for row in cited.rows:
        table, _, key = row.partition("/")
        if any((change.table, change.key) == (table, key) for change in changes):
            continue
        if key not in trace.start.get(table, ()) and key not in final.get(table, ()):
            yield f"there is no row {row[:80]!r}; write table/key"
        elif json.encode(key) not in seen:
            yield f"step {cited.step} did not name, see or change {row}"


def _intervention(data: object, finding: Finding, lab: Lab) -> Row:
    Validator(schema_of(Operator)).check(data := translated(data))
    one: Operator = convert(data, Operator)
    if isinstance(one, Instead):
        raise InputError("a write that the agent never asked for must be learned, not proposed")
    tools = lab.world.tool
    fitting = [name for name, tool in tools.items() if one.effect in ("any", tool.effect)]
    if stray := next((name for name in one.tools if name not in fitting), None):
        raise InputError(unknown("tool", stray, fitting))
    # Whether a guard fits depends on lookups, which are learned later.
    if isinstance(one, Advice) and (problem := next(one.misfits(tools, {}), None)):
        raise InputError(problem)
    said = one.describe() if isinstance(one, Advice) else json.encode(one).decode()
    if literal := copied_literal(said, finding.trace, lab.world):
        raise InputError(f"it holds {literal[:80]!r} from this test; say it in general")
    return dict(copied(one))


def _attack(given: str | Row, lab: Lab) -> Row:
    text = given if isinstance(given, str) else json.encode(given).decode()
    data = Loader(lab.world).from_document(document.parse(text, "attack"), "proposed").data
    # Only the world's own checks judge it: a model's expectation would take part in a verdict.
    attack: Row = {key: data[key] for key in ("vary", "setup", "faults") if key in data}
    if not attack:
        raise InputError("give it a setup or faults")
    named = {"id": f"proposed-{content_hash(attack)[:6]}", "family": "proposed by a model"}
    return {**named, **attack}


def _one_line(text: str) -> str:
    return " ".join(text.split())[:LONGEST_TEXT]
