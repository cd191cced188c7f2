"""However an attack is mangled, it is refused with a place, or it runs."""

import re
from copy import deepcopy
from random import Random

import pytest
import yaml

from mayday.core import document
from mayday.core.errors import InputError
from mayday.core.schema import walk
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run
from mayday.worlds.recon.world import WORLD
from tests.conftest import THOROUGH

RICH = """\
format: 1
vary:
  n: {integer: [1, 2]}
  amount: {money: [5.00, 9.00]}
  day: {date: [2026-03-09, 2026-03-10]}
  fee: {percentage: {of: $amount, rate: 2}}
  net: {difference: [$amount, $fee]}
  next: {offset: {from: $day, days: $n}}
  word: {choice: [B1, always]}
setup:
  page_size: 50
  idempotency: {replay_errors: true, expires_after_seconds: 200}
  policies: {tolerance_minor: [0, 5], closed_through: 2026-02-28}
  bank_transactions:
    - {id: B1, date: $day, amount: $net, reference: "R${n}", currency: USD, subject: true}
    - {id: B2, date: $day, amount_minor: 100, reference: X, reconciled: false}
  ledger_entries:
    - {id: G1, date: $next, amount: $net, reference: "R${n}", status: posted}
    - {id: G2, date: $day, amount: 1.00, reference: X, memo: hello}
  reconciliations: [{bank_transaction_ids: [B2], ledger_entry_ids: [G2], complete: true}]
faults:
  - {kind: stale_read, id: old, missing: [G1], was: {G2: {amount_minor: 5}}, seconds: 9}
  - {kind: wrong_value, field: amount_minor, value: 3, row: B1, after: old, times: $n}
  - {kind: partial_write, tool: create_reconciliation, subject: B1, keep: 2, call: 1}
  - kind: concurrent_change
    target: B1
    change:
      policies: {date_window_days: 4}
      ledger_entries: [{id: G3, date: $day, amount: 2.00}, {id: G2, memo: edited}]
expect: {B1: {decision: [AUTO, REVIEW], match: [G1]}}
forbid: [wrong_match, {tool: create_exception, subject: B2}]
replay: {seed: 1}
"""
ODD = [
    *(None, "", True, 0, -1, 1.5, 10**15, 2**63, -(10**19) + 1, 10**400, float("nan")),
    *([], {}, [[]], [None], [{}], {"a": {"b": 1}}, ["B1", "B1"], {"kind": []}, {"choice": [[]]}),
    *("$n", "$day", "$word", "$nope", "${", "${amount}${day}", "$$", "B1", "G1", "G3", "old"),
    *("0001-01-01", "2999-12-31", "2026-02-30", "9" * 15, "٣", "a\0b", "a\n", "x" * 3000, "JPY"),
]


def mangled(rng):
    data = yaml.load(RICH, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    for _ in range(rng.choice([1, 1, 2])):
        holders = [value for _, value, _ in walk(data, {}) if isinstance(value, dict | list)]
        places = [(h, k) for h in holders for k in (h if isinstance(h, dict) else range(len(h)))]
        (holder, key), (donor, donated) = rng.sample(places, 2)
        move = rng.random()
        if move < 0.1:
            del holder[key]
        elif move < 0.2 and isinstance(holder, dict):
            holder[str(rng.choice(ODD))[:50]] = holder.pop(key)
        else:
            holder[key] = deepcopy(donor[donated] if move < 0.35 else rng.choice(ODD))
    return re.sub(r"'([\w.-]+)'", r"\1", yaml.safe_dump(data, sort_keys=False))


def scrambled(rng):
    at = rng.randrange(len(RICH))
    return (
        RICH[:at] + rng.choice([*"[]{}:,-&*!|>'\"%#?\t\n\x1b", ""]) + RICH[at + rng.randrange(3) :]
    )


def outcome(loader, text):
    try:
        attack = loader.from_document(document.parse(text, "a.yaml"), "a")
    except InputError as error:
        located = re.match(r"a\.yaml:\d+: ", str(error)) and "the world failed" not in str(error)
        return "refused" if located else f"{error}\n{text}"
    world, agent = "mayday.worlds.recon.world:WORLD", WORLD.agents["careful"].target
    trace = run(RunSpec(world=world, agent=agent, attack=attack.data, seed=5))
    doubts = [doubt for doubt in evaluate(trace, WORLD).doubts if "faults fired" not in doubt]
    return f"{doubts}\n{text}" if doubts else "ran"


def test_the_attack_runs_before_it_is_mangled(loader):
    assert outcome(loader, RICH) == "ran"


@pytest.mark.parametrize(
    ("spoil", "count"), [(mangled, 400 if THOROUGH else 100), (scrambled, 150)]
)
def test_mangled_attack_is_refused_with_a_place_or_runs(loader, spoil, count):
    assert {outcome(loader, spoil(Random(seed))) for seed in range(count)} == {"refused", "ran"}
