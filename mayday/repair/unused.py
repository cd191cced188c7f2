"""Makes up calls of a write that no training task makes, to find out what kind of write it is.

Work that training never saw will use such tools. These calls teach no rule, since nobody has said
that they are good work.
"""

from collections.abc import Iterator, Mapping, Sequence

from mayday.analysis.lab import Case, Lab
from mayday.core import paths
from mayday.core.calls import Call, Json
from mayday.core.canonical import NUMERIC
from mayday.core.tools import Field, Tool
from mayday.repair.probing import Play, Sample, played

_MOST_KNOWN_VALUES = 4
_WANTED = 2
_SAMPLES_READ = 40


def made_up_writes(lab: Lab, tool: Tool, samples: Sequence[Sample]) -> list[Sample]:
    """Those that the tool took. `samples` are of other tools, and lend their books and values."""
    base = min(samples, key=lambda sample: len(sample.earlier))
    assert base.case, "every probed sample has its case"
    books = base.case.attack.without("assert", "forbid")
    taken: list[Sample] = []
    for call in _calls(tool, _known([base, *samples[:_SAMPLES_READ]]), base.now):
        ((made, _, trace),) = played(lab, [Play(Case(books, base.case.seed), [call])])
        if made and trace and any(e.changes for e in trace.effects() if e.call == call):
            taken += made
        if len(taken) == _WANTED:
            break
    return taken


def _known(samples: Sequence[Sample]) -> dict[str, list[Json]]:
    """By the name of a field or an argument, the values that it was seen to have."""
    calls = (sample.call.args for sample in samples)
    replies = (read.reply.value for sample in samples for read in sample.reads_before)
    found: dict[str, dict[Json, None]] = {}
    for path, value in (leaf for whole in (*calls, *replies) for leaf in paths.leaves(whole)):
        if path and isinstance(value, str | int) and not isinstance(value, bool):
            found.setdefault(paths.last_name(path), {})[value] = None
    return {name: list(values) for name, values in found.items()}


def _calls(tool: Tool, known: Mapping[str, Sequence[Json]], now: str) -> Iterator[Call]:
    """New values show best in a read. A tool may insist on known ones, or on fewer arguments."""
    seen = []
    for all_known, with_optional in ((False, True), (True, True), (False, False), (True, False)):
        for turn in range(_MOST_KNOWN_VALUES):
            call = Call(tool.name)
            for place, (path, arg) in enumerate(tool.arguments.by_path.items()):
                own = path in (tool.idempotency, tool.precondition)
                if own or (arg.optional and not with_optional):
                    continue
                name = paths.last_name(path)
                there = known.get(name) or known.get("id" if arg.type == "id" else "", ())
                fitting = [one for one in there if not arg.problem([one] if arg.many else one)]
                if fitting and (arg.type == "id" or (all_known and arg.type != "text")):
                    value = fitting[turn % len(fitting)]
                else:
                    value = _new_value(name, arg, 2 + place + turn, now)
                call = call.with_value(path, [value] if arg.many else value)
            if call not in seen and not tool.problem(call.args):
                seen.append(call)
                yield call


def _new_value(name: str, arg: Field, number: int, now: str) -> Json:
    """Each argument gets one of its own, so that a row shows which field repeats which."""
    if arg.type == "enum":
        return arg.values[number % len(arg.values)]
    if arg.type == "bool":
        return not arg.default
    if arg.type in NUMERIC:
        return number
    if arg.type == "rows":
        return [{n: _new_value(n, field, number, now) for n, field in arg.fields.items()}]
    return {"date": now[:10], "time": now}.get(arg.type, f"trial-{name}-{number}")
