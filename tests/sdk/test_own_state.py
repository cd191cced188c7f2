import random
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

import pytest

from mayday.core.errors import WorldError
from mayday.sdk.state import DictKeeper, Snapshots, differences


@dataclass
class Account:
    name: str
    cents: int = field(compare=False)


def start(objects):
    state = {
        "orders": {
            f"o{n}": {"cents": n, "tags": ["new"], "due": date(2026, 1, 1)} for n in range(4)
        },
        "numbered": {1: {"cents": Decimal("1.0")}, 2: 7},
        "refunds": [{"id": "r", "cents": 1}, {"id": "r", "cents": 2}],
        "count": 0,
    }
    return state | ({"accounts": {"a": Account("A", 5)}, "pair": (1, [2])} if objects else {})


CHANGES = [
    lambda s, n: s["orders"].update({f"n{n}": {"cents": n, "tags": []}}),
    lambda s, n: s["orders"].update({f"n{n}": n}),
    lambda s, n: s["orders"].pop(f"o{n % 4}", None),
    lambda s, n: s["orders"].update({f"o{n % 4}": s["orders"].pop(f"o{n % 4}", {"tags": []})}),
    lambda s, n: s["orders"].get("o1", {}).update(cents=n),
    lambda s, n: s["orders"].get("o2", {}).pop("due", None),
    lambda s, n: s["orders"].get("o3", {"tags": []})["tags"].append(n),
    lambda s, n: s["numbered"][1].update(cents=Decimal("1." + "0" * (n % 3 + 1))),
    lambda s, n: s["numbered"].update({n + 2: n}),
    lambda s, n: s["refunds"].append({"id": f"r{n % 5}", "cents": n}),
    lambda s, n: s["refunds"].append({"cents": None}),
    lambda s, n: s["refunds"].insert(0, {"id": n}),
    lambda s, n: s["refunds"] and s["refunds"].pop(n % len(s["refunds"])),
    lambda s, n: s["refunds"] and s["refunds"][0].update(cents=n),
    lambda s, n: s.update(count=[n, {"a": n}, [n], None][n % 4]),
    lambda s, n: s.pop("count", None),
    lambda s, n: "accounts" in s and setattr(s["accounts"]["a"], "cents", n),
    lambda s, n: "pair" in s and s["pair"][1].append(n),
]


@pytest.mark.parametrize("objects", [False, True])
def test_dict_read_row_by_row_is_always_what_a_whole_snapshot_shows(objects):
    state, rng = start(objects), random.Random(1)
    keeper, whole = DictKeeper(state), Snapshots(lambda: state, "")
    first, changed = whole.read(), 0
    for _ in range(40):
        keeper.reset()
        seen, before = keeper.read(), first
        assert seen == first
        for _ in range(12):
            assert keeper.untouched() is not objects
            rng.choice(CHANGES)(state, rng.randrange(50))
            after = whole.read()
            assert after == before or not keeper.untouched()
            now = keeper.read()
            assert now == after
            assert sorted(map(repr, differences(seen, now))) == sorted(
                map(repr, differences(before, after))
            )
            changed += after != before
            seen, before = now, after
        for row in seen["numbered"].values():  # as a careless check might, in its own trace
            row.clear()
    assert changed > 300


def test_row_that_stands_in_two_tables_is_one_row_after_a_reset_too():
    row = {"cents": 1}
    state = {"orders": {"o": row}, "open": [row]}
    DictKeeper(state).reset()
    assert state["orders"]["o"] is state["open"][0] is not row


@pytest.mark.parametrize("value", [float("nan"), [None, float("inf")], object()])
def test_changed_row_that_is_not_json_is_refused(value):
    state = start(objects=False)
    keeper = DictKeeper(state)
    keeper.reset()
    state["orders"]["o1"]["cents"] = value
    with pytest.raises(WorldError, match="not JSON"):
        keeper.read()
