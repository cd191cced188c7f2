"""Finds conditions against an agent's own bad writes, where those earned on clean books miss them.

An attack's assertions judge only its own books, so these experiments start from the bad write.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from mayday.core import paths
from mayday.core.canonical import NUMERIC, number
from mayday.core.tools import Field
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AnyCondition
from mayday.interventions.rules.origin import links_in
from mayday.interventions.rules.terms import CALL, path_of
from mayday.repair.probing import ASSERTING
from mayday.repair.rules.bench import Bench, Trial
from mayday.repair.rules.cells import like, unlike
from mayday.repair.rules.view import Example, View

_OTHER_RECORDS = 4
_MOST_ROWS = 5000


def origins(view: View) -> Iterator[c.Origin]:
    """One for each argument that takes an open value."""
    tool = view.tool
    for path, arg in tool.arguments.leaves.items():
        if path not in (tool.idempotency, tool.precondition) and arg.type not in ("enum", "bool"):
            if arg.type != "text":
                yield c.Origin(f"{CALL}.{path}")
            if arg.type in ("text", "code"):
                yield c.Origin(f"{CALL}.{path}", links=True)


def misplaced(bench: Bench, bad: Example) -> list[c.Origin]:
    """The arguments that came from a tool's prose, and that the blame depends on.

    Each is given another value, alone. If the blame stays for all of them, as where the attack
    forbids the tool, then any of them would stop the write.
    """
    known = bad.facts.origins
    found = [
        one
        for one in origins(bench.view)
        if known and any(map(known.in_prose, one.strangers(bad.facts)))
    ]
    made = bench.run([_with_other_value(bench, bad, one) for one in found])
    decisive = [one for one, e in zip(found, made, strict=True) if e and not e.sample.blamed]
    return decisive or found


def destinations(bench: Bench, bad: Example, found: Sequence[c.Origin]) -> list[c.Origin]:
    """Those that say where things go. An attacker can do without any one amount, date or wording.

    Whole values come before addresses within prose, and strangers before what the books know.
    """
    ground = bench.ground(bad)
    rows = (row for table in (ground.start if ground else {}).values() for row in table.values())
    known = {str(leaf) for row in islice(rows, _MOST_ROWS) for _, leaf in paths.leaves(row)}

    def rank(one: c.Origin) -> tuple[bool, bool]:
        return all(str(value) in known for value in one.strangers(bad.facts)), one.links

    naming = [one for one in found if one.links or _is_a_name(bench.view, bad, one)]
    return [one for one in naming if rank(one) == min(map(rank, naming))]


def _is_a_name(view: View, bad: Example, one: c.Origin) -> bool:
    kind = view.field(one.field).type
    texts = (value.strip() for value in one.strangers(bad.facts) if isinstance(value, str))
    words = any(" " not in text and Field("date").problem(text[:10]) for text in texts)
    return kind in ("id", "name") or (words and kind not in NUMERIC)


def carried_over(bench: Bench, good: Example, bad: Example, one: c.Origin) -> bool:
    """Whether another tool's bad value, put alone into this good write, is blamed there too."""
    planted = bad.values(one.field)[0]
    calls = (good.sample.call, good.sample.call.with_value(path_of(one.field), planted))
    sample = replace(bad.sample, earlier=(), call=calls[0])
    base = Example(sample, good.facts, good.unit)
    before, after = bench.run([Trial(base, call) for call in calls])
    return bool(before and after and after.sample.blamed - before.sample.blamed)


def only_difference(bad: Example, options: Sequence[AnyCondition]) -> list[AnyCondition]:
    """The conditions that it breaks, if they all come down to one field."""
    broken = [one for one in options if bad.breaks(one)]
    shared = set.intersection(*(set(one.terms()) for one in broken)) if broken else set()
    return broken if shared else []


def is_always_blamed(bench: Bench, bad: Example) -> bool:
    """For a write that takes only ids: whether the checks blame it on every record tried."""
    leaves, ground = bench.view.tool.arguments.leaves, bench.ground(bad)
    ids = [path for path, arg in leaves.items() if arg.type == "id" and not arg.many]
    needed = [path for path, arg in leaves.items() if not arg.optional and arg.type != "text"]
    if not ground or len(ids) != 1 or needed != ids or bad.sample.blamed <= ASSERTING:
        return False
    others = ground.other_ids(leaves[ids[0]].of, bad.sample.call.at(ids[0]))[:_OTHER_RECORDS]
    trials = [Trial(bad, bad.sample.call.with_value(ids[0], other)) for other in others]
    made = [one for one in bench.run(trials) if one]
    return bool(made) and all(one.sample.blamed - ASSERTING for one in made)


def _with_other_value(bench: Bench, bad: Example, one: c.Origin) -> Trial:
    value, path = bad.values(one.field)[0], path_of(one.field)
    other = unlike(value)
    if one.links:
        other = value
        for link in links_in(value):
            other = other.replace(link, unlike(link))
    elif bench.view.field(one.field).type in NUMERIC:
        other = like((number(value) or 0) + 1, value)
    many = paths.is_single(path) and isinstance(bad.sample.call.at(path), list)
    return Trial(bad, bad.sample.call.with_value(path, [other] if many else other))
