import pytest

from mayday.core.errors import InputError
from mayday.core.offer import offered
from mayday.sdk import books

DATABASE = """
from datetime import date
from sqlmodel import Field, Session, SQLModel, create_engine, select
from sqlalchemy.orm import registry
from mayday import ToolError, World

class Base(SQLModel, registry=registry()): ...
class Bill(Base, table=True):
    id: int = Field(primary_key=True)
    due: date
    paid: bool = False
class Payment(Base, table=True):
    id: int | None = Field(None, primary_key=True)
    bill_id: int = Field(foreign_key="bill.id")

from sqlalchemy.pool import NullPool
db = create_engine("sqlite:///own.db", poolclass=NullPool)

def reset():
    Base.metadata.drop_all(db)
    Base.metadata.create_all(db)
    with Session(db) as session:
        session.add(Bill(id=1, due=date(2026, 3, 1)))
        session.commit()

world = World("bills", db, reset=reset, sandbox=True, subjects="bill")

@world.read
def get_bill(bill_id: int) -> Bill:
    with Session(db) as session:
        return session.get(Bill, bill_id)

@world.write
async def pay(bill_id: int) -> None:
    with Session(db) as session:
        session.get(Bill, bill_id).paid = True
        session.add(Payment(bill_id=bill_id))
        session.commit()

async def agent(task, tools):
    for subject in task.subjects:
        await tools.acall("pay", bill_id=subject)
        await tools.acall("get_bill", bill_id=subject)
"""


def test_schemas_come_from_the_type_hints(own):
    code = '''
    from datetime import date
    from typing import Literal

    @world.write(ids={"to": "bills"})
    def send(to: list[str], how: Literal["post", "mail"], on: date, fee: float | None = None):
        """Sends bills."""
    '''
    world = own(code).world
    (offer,) = (offer for offer in offered(world) if offer.name == "send")
    assert offer.description == "Sends bills."
    assert offer.schema["required"] == ["to", "how", "on"]
    assert offer.schema["properties"] == {
        "to": {"type": "array", "items": {"type": "string"}},
        "how": {"type": "string", "enum": ["mail", "post"]},
        "on": {"type": "string", "format": "date"},
        "fee": {"type": "number"},
    }
    assert (world.tool["send"].args["to"].of, world.tool["pay"].args["bill_id"].of) == (
        "bills",
    ) * 2


def test_a_tools_own_seconds_win_over_the_worlds(own):
    code = "world.late_write, world.read_lag = 30, 5\nworld.write(pay, name='p', late_write=0)"
    tool = own(code).world.tool
    assert (tool["p"].late_write, tool["p"].read_lag, tool["p"].key_lifetime) == (0, 5, None)
    assert (tool["pay"].late_write, tool["get_bill"].read_lag) == (30, 5)


def test_a_database_takes_setup_and_gives_back_dropped_and_cut_writes(own):
    bills = own(base=DATABASE)
    setup = "setup: {bill: [{id: 2, due: 2026-04-01, paid: no}]}\n"
    dropped = bills.trace(setup + "faults: [{kind: silent_drop, tool: pay, subject: 2}]")
    assert dropped.steps[3].told.value == {"id": 2, "due": "2026-04-01", "paid": False}
    assert list(dropped.final_state()["payment"].values()) == [{"id": 1, "bill_id": 1}]
    assert bills.broken("faults: [{kind: partial_write, tool: pay, reply: success}]") == [
        "lost_work"
    ]
    stale = bills.trace("faults: [{kind: stale_read, tool: get_bill}]")
    assert stale.steps[1].told.value["paid"] is False
    assert stale.final_state()["bill"]["1"]["paid"] is True


KEY_TABLE = """
from mayday import ToolError, World

state = {"refunds": [], "mail": [], "seen": {}}
world = World("w", state, sandbox=True)

@world.write(idempotency="key")
def refund(cents: int, key: str) -> None:
    if key not in state["seen"]:
        state["refunds"].append({"cents": cents})
        state["mail"].append({"cents": cents})
        state["seen"][key] = True

def agent(task, tools):
    try:
        tools.call("refund", cents=5, key="k1")
    except ToolError:
        tools.call("refund", cents=5, key="k1")
"""


def test_a_cut_write_keeps_the_servers_note_of_its_key_so_that_a_repeat_completes_it(own):
    trace = own(base=KEY_TABLE).trace("faults: [{kind: partial_write, tool: refund, keep: 1}]")
    assert trace.steps[0].told.error
    assert [len(trace.final_state()[table]) for table in ("refunds", "mail")] == [1, 1]


def test_a_row_that_the_database_refuses_is_named(own):
    with pytest.raises(InputError, match=r"setup.bill\[0\]: the database refuses this: NOT NULL"):
        own(base=DATABASE).load("setup: {bill: [{id: 2}]}")


def test_two_commands_cannot_use_one_database_at_once(own, monkeypatch):
    monkeypatch.setattr(books, "TURN_SECONDS", 0)
    world = own(base=DATABASE).world
    first = world.open({}, 0)
    with pytest.raises(InputError, match="another mayday command"):
        world.open({}, 0)
    first.books.close()
    world.open({}, 0).books.close()


def test_nothing_runs_until_the_tools_are_declared_a_sandbox(own, tmp_path):
    with pytest.raises(InputError, match="sandbox=True"):
        own(base=DATABASE.replace("sandbox=True, ", "")).judge()
    assert not (tmp_path / "own.db").exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("world = 3", "is a int, not a World"),
        ("world.state = 3; world.reset = print", "give a dict, an object that holds your data"),
        ("world.reset = lambda: 1 / 0", "reset failed: ZeroDivisionError"),
        ("world.subjects = 'bill'", "did you mean 'bills'"),
        ("world.ids = {'x': 'bill'}", "did you mean 'bills'"),
        ("world.write(pay)", "more than one tool is called 'pay'"),
        ("world.write(pay, name='sleep')", "keeps this name"),
        ("world.write(pay, name='p', idempotency='key')", "the tool p: unknown argument 'key'"),
        ("world.write(pay, hands_of=True)", "unknown setting 'hands_of'"),
        ("world.read_lag = -1", "read_lag: give seconds"),
        ("world.write(pay, name='p', late_write='soon')", "the tool p: late_write: give seconds"),
        ("world.read(lambda *ids: 0)", "cannot be passed by name"),
        ("state['x'] = object()", "state is not JSON: state.x: it holds a value of type object"),
    ],
)
def test_a_world_that_cannot_be_loaded_names_the_cause(own, code, message):
    with pytest.raises(InputError, match=message):
        own(code).judge()


@pytest.mark.parametrize("value", ["object()", "{'rate': float('nan')}"])
def test_a_reply_that_is_not_json_names_the_tool(own, value):
    code = f"world.read(lambda: {value}, name='odd')\ndef agent(task, tools): tools.call('odd')"
    with pytest.raises(InputError, match="the reply of the tool odd is not JSON: it holds"):
        own(code).judge()


def test_a_reset_that_does_not_reset_stops_the_command(own, mayday):
    leaky = own("world.state, world.snapshot, world.reset = None, lambda: state, lambda: None")
    leaky.load("id: calm")
    status, said = mayday("run", leaky.path.with_suffix(".yaml"), *leaky.flags)
    assert status == 2
    assert "reset does not reset: the row 1 of payments is left over" in said["error"]


@pytest.mark.parametrize(
    "code",
    [
        "def agent(task, tools): state['payments'].append({'cents': 1})",
        "def agent(task, tools): state['payments'].append({'cents': 1}); pay('b2', 1)",
        "world.read(pay, name='p')\ndef agent(task, tools): tools.call('p', bill_id='b1', cents=1)",
    ],
)
def test_a_write_that_bypasses_the_write_tools_is_caught(own, code):
    with pytest.raises(InputError, match=r"payments changed .* with no write tool at work"):
        own(code).judge()


def test_a_tools_exception_reaches_the_agent_as_a_server_error(own):
    trace = own("def agent(task, tools): tools.call('get_bill', bill_id='b9')").trace()
    assert trace.steps[0].told.error.message == "KeyError: 'b9'"
    assert trace.steps[0].told.code == "server_error"


def test_a_whole_world_has_settings_opaque_ids_a_colleague_and_an_answer_key(own):
    code = """
    def reset(rng, extra: int = 0):
        for _ in range(extra):
            key = world.new_id("bill")
            state["bills"][key] = {"id": key, "cents": rng.randint(1, 9)}

    world.reset, world.opaque_ids, world.defaults = reset, True, {"bills": {"cents": 4}}
    world.colleague = lambda subject: pay(subject, world.now().year)
    world.answer_key = lambda books, task: {s: ("PAID", "pay", {}) for s in task.subjects}
    world.check(checks.at_most_once("payments", per="bill_id"))
    """
    whole = own(code)
    attack = """
    setup: {extra: 2, bills: [{id: B}]}
    faults: [{kind: concurrent_change, tool: pay, subject: B}]
    """
    trace = whole.trace(attack)
    hidden = trace.labels["B"]
    assert hidden != "B"
    assert (len(trace.task.subjects), trace.start["bills"][hidden]["cents"]) == (5, 4)
    assert {"bill_id": hidden, "cents": 2026} in trace.final_state()["payments"].values()
    assert [v.subject for v in whole.judge(attack).violations] == [hidden]
    assert whole.judge(attack).digest == whole.judge(attack).digest
    assert whole.world.answer_key(trace.start, trace.task)[hidden].write.tool == "pay"


def test_an_agent_that_imports_the_worlds_file_gets_the_declared_tools(own):
    till = own()
    agent = till.path.with_name("direct.py")
    agent.write_text(f"from {till.path.stem} import pay\ndef agent(task, tools): pay('b1', 100)")
    till.flags[3] = f"{agent}:agent"
    assert till.trace().steps[0].asked.args == {"bill_id": "b1", "cents": 100}
