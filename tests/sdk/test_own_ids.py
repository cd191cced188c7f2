"""Ids and stamps that a server makes, in its tools and in its reset."""

import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from mayday.core.errors import WorldError
from mayday.sdk.state.aliases import Aliases

PAYABLES = """
import os, secrets, time, uuid
from datetime import UTC, datetime, timedelta
from mayday import ToolError, World

SUSPENSE = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
state = {"bills": {}, "payments": {}}

def reset():
    state["payments"].clear()
    state["bills"].clear()
    for cents in (100, 250):
        bill = {"id": new_id(), "cents": cents, "changed": now(), "due": later()}
        state["bills"][bill["id"]] = bill

def now():
    return datetime.now(UTC).isoformat(timespec="microseconds")

def later():
    return datetime.now(UTC) + timedelta(days=30)

def new_id():
    return str(uuid.uuid4())

def declare():
    global world
    held = {"snapshot": lambda: state} if REMOTE else {"state": state}
    world = World("payables", sandbox=True, reset=reset, subjects="bills", **held)
    world.read(get_bill), world.write(pay), world.write(confirm)

def get_bill(bill_id: str) -> dict:
    return state["bills"][bill_id]

def pay(bill_id: str, changed: str) -> dict:
    bill = state["bills"][bill_id]
    if bill["changed"] != changed:
        raise ToolError("conflict")
    row = {"id": new_id(), "bill_id": bill_id, "from": SUSPENSE, "at": now(), "expires": later(),
           "second": int(time.time()), "code": "" if REMOTE else secrets.token_urlsafe(6)}
    state["payments"][row["id"]] = row
    return {**row, "said": f"Made {row['id']} at {row['at']}."}

def confirm(payment_id: str, code: str) -> None:
    if state["payments"][payment_id]["code"] != code:
        raise ToolError("invalid")
    state["payments"][payment_id]["confirmed"] = now()

def agent(task, tools):
    for subject in task.subjects:
        changed = tools.call("get_bill", bill_id=subject)["changed"]
        try:
            made = tools.call("pay", bill_id=subject, changed=changed)
        except ToolError:
            made = tools.call("pay", bill_id=subject, changed=changed)
        tools.call("confirm", payment_id=made["id"], code=made["code"])

REMOTE = False
"""
SERVERS = {
    "uuid4": "",
    "secrets": "new_id = lambda: 'pay_' + secrets.token_hex(12)",
    "uuid1": "new_id = lambda: str(uuid.uuid1(node=1))",
    "clock": "new_id = lambda: f'p-{time.time_ns()}'",
    "remote uuid4": "REMOTE = True",
    "remote hex": "REMOTE, new_id = True, lambda: 'pay_' + os.urandom(12).hex()",
}


@pytest.mark.parametrize("server", SERVERS)
def test_runs_repeat_and_their_scripts_play_with_no_hook(own, server):
    payables = own(f"{SERVERS[server]}\ndeclare()", PAYABLES)
    assert payables.judge("faults: [{kind: slow_reply}]").verdict == "pass"
    lost = "faults: [{kind: timeout_after_commit, tool: pay}]"
    assert payables.broken(lost) == ["extra_effect"]
    first, again = payables.trace(lost), payables.trace(lost)
    assert (first.start, first.steps) == (again.start, again.steps)
    assert [step.told.code for step in first.steps].count(None) == len(first.steps) - 1
    assert payables.played(first).steps == first.steps
    payments = first.final_state()["payments"]
    assert len(payments) == 3
    assert {row["expires"][:10] for row in payments.values()} == {"2026-04-15"}
    if "remote" not in server:
        assert {row["from"] for row in payments.values()} == {
            "7c9e6679-7425-40de-944b-e07fc1f90ae7"
        }


def test_id_does_not_depend_on_the_calls_before_it(own):
    payables = own("declare()", PAYABLES)
    whole = payables.trace()
    shorter = payables.played(whole, whole.moves()[3:])
    assert [step.told.code for step in shorter.steps] == [None] * 4
    assert shorter.steps[1].told.value["id"] == whole.steps[4].told.value["id"]


def test_randomness_is_the_systems_again_after_a_run(own):
    payables, drawn = own("declare()", PAYABLES), set()
    for _ in range(2):
        payables.trace()
        drawn.add(uuid.uuid4())
    assert len(drawn) == 2


def test_reset_that_draws_anything_else_still_stops_the_command(own):
    drawing = """
        usual = reset
        def reset():
            usual()
            next(iter(state["bills"].values()))["cents"] = int.from_bytes(os.urandom(3))
        declare()
    """
    with pytest.raises(WorldError, match="does not reset"):
        own(drawing, PAYABLES).judge()


@pytest.mark.parametrize(
    ("spell", "shown"),
    [
        (lambda now: f'"{now:%Y-%m-%d %H:%M:%S}"', '"2026-03-16 09:00:00"'),
        (lambda now: f'"{now:%Y-%m-%dT%H:%M:%S.%f}Z"', '"2026-03-16T09:00:05.000000Z"'),
        (
            lambda now: f'"{now + timedelta(hours=2):%Y-%m-%dT%H:%M:%S.%f}+02:00"',
            '"2026-03-16T11:00:05.000000+02:00"',
        ),
        (lambda now: str(int(now.timestamp() * 1000)), "1773651600000"),
        (lambda now: f"{now.timestamp():.6f}", "1773651605.0"),
        (lambda now: '"2024-05-05T23:00:15.123456"', '"2024-05-05T23:00:15.123456"'),
        (lambda now: "1234567890", "1234567890"),
    ],
)
def test_stamp_shows_the_virtual_time_in_its_own_form(spell, shown):
    opened = datetime(2026, 3, 16, 9, tzinfo=UTC)
    aliases = Aliases(opened, [])
    aliases.at(opened + timedelta(seconds=5))
    time.sleep(0.002)
    real = spell(datetime.now(UTC))
    assert aliases.outward(real) == shown
    assert aliases.inward(shown) == real
