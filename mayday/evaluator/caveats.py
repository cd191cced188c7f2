"""What a comparison leaves unchecked, and what looks wrong in its reference."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from mayday.core.trace import Trace
from mayday.core.verdict import Check
from mayday.evaluator.difference import Difference, told
from mayday.evaluator.fields import moved
from mayday.evaluator.rowless import tools_without_rows
from mayday.evaluator.terms import Terms

Teller = Callable[[Trace], Iterable[str]]

_MOST_NAMED = 30
_TAKEN_AS_RIGHT = {
    "agent": "the agent's fault-free behaviour, which was taken as right",
    "regression": "the work recorded in the attack's `due`, which was taken as right",
}
_KINDS = {
    "id": "ids and stamps",
    "stamp": "ids and stamps",
    "volatile": "ids and stamps",
    "key": "idempotency keys",
    "text": "text",
    "running total": "running totals",
}


@dataclass(frozen=True)
class Candid(Check):
    """A check that also says what it did not look at in a run, and what looks wrong to it."""

    leaves_out: Teller = lambda trace: ()
    warns: Teller = lambda trace: ()


def source_of(trace: Trace) -> str:
    """Who wrote the reference. Known calls that are not the task's own are a regression's."""
    source, listed = trace.references[0].source, trace.listed
    return "regression" if source == "calls" and (not listed or listed.calls is None) else source


def unchecked(trace: Trace, found: Difference, terms: Terms) -> Iterator[str]:
    reference = trace.references[0]
    if taken := _TAKEN_AS_RIGHT.get(source_of(trace)):
        yield taken
    fields: dict[str, list[str]] = {}
    for (table, path), why in sorted(found.fields.left_out.items()):
        fields.setdefault(_KINDS[why], []).append(f"{table}.{path}")
    if terms.volatile_tables:
        fields["volatile tables"] = sorted(terms.volatile_tables)
    yield from (f"{kind} ({_listed(names)})" for kind, names in sorted(fields.items()))
    used = dict.fromkeys(e.call.tool for e in trace.effects() if e.call.tool in terms.tools)
    writes = [terms.tools[name] for name in used if terms.tools[name].effect == "write"]
    if hand_offs := [tool.name for tool in writes if tool.hands_off]:
        yield f"the content of hand-offs ({_listed(hand_offs)})"
    if unseen := tools_without_rows(trace, terms):
        yield f"writes that leave no row ({_listed(unseen)})"
    covers = terms.tools if reference.covers is None else reference.covers
    if others := [tool.name for tool in writes if not tool.hands_off and tool.name not in covers]:
        yield f"writes that the answer key does not name ({_listed(others)})"
    if found.touched:
        yield "the work on records that a colleague changed"


def warnings(trace: Trace, found: Difference, terms: Terms) -> Iterator[str]:
    asked: set[bytes] = set()
    for deed in found.reference.deeds:
        if deed.request in asked and any(e.verb == "adds" or moved(e) for _, e in deed.facts):
            yield (
                f"the reference itself makes {told(deed.effect.call)} more than once, "
                "so that repeat is taken as right"
            )
            break
        asked.add(deed.request)
    listed = trace.listed.calls or () if trace.listed else ()
    refused = Counter(call.tool for call in listed) - Counter(
        effect.call.tool for effect in trace.references[0].writes
    )
    for name in (n for n in refused if n in terms.tools and terms.tools[n].effect == "write"):
        yield f"a call of {name} in the task's `calls` is refused, so nothing is due for it"
    due = trace.spec.attack.get("due")
    if due and due["seed"] == trace.spec.seed and trace.references[0].source == "agent":
        yield "the attack's books have changed since its `due` was recorded; run `mayday accept`"


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (", and more" if len(names) > _MOST_NAMED else "")
