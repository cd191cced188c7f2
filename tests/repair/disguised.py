"""The recon world and ReconBot, with every tool and field renamed, and with decoy reads."""

from dataclasses import replace as changed
from hashlib import sha256

from msgspec.structs import replace

from mayday.core.calls import Call, Reply
from mayday.core.tools import Field, Paging, Tool
from mayday.core.verdict import Check
from mayday.core.world import ExpectedOutcome
from mayday.worlds.recon.agents import reconbot
from mayday.worlds.recon.world import WORLD as RECON

REAL = {}


def alias(name):
    if name:
        REAL[fake := "x" + sha256(name.encode()).hexdigest()[:6]] = name
        return fake
    return name


def rekeyed(value, rename):
    if isinstance(value, dict):
        return {rename(key): rekeyed(item, rename) for key, item in value.items()}
    return [rekeyed(item, rename) for item in value] if isinstance(value, list) else value


def disguise(call):
    return Call(alias(call.tool), rekeyed(call.args, alias))


def reveal(call):
    return Call(REAL.get(call.tool, call.tool), {REAL.get(k, k): v for k, v in call.args.items()})


def _fields(fields):
    """In another order too, but with a row's own id still first."""
    names = sorted(fields, key=lambda name: (name != "id", alias(name)))
    return {
        alias(n): changed(fields[n], of=alias(fields[n].of), fields=_fields(fields[n].fields))
        for n in names
    }


def _tool(tool):
    named = {
        key: alias(getattr(tool, key))
        for key in ("name", "observed_at", "idempotency", "precondition")
    }
    paths = ("items", "cursor", "next", "total")
    paging = tool.paging and Paging(**{key: alias(getattr(tool.paging, key)) for key in paths})
    return changed(
        tool,
        **named,
        description="",
        args=_fields(tool.args),
        reply=_fields(tool.reply),
        paging=paging,
    )


def _decoy(name, args, **row):
    return Tool(name=name, effect="read", args=args, reply={"rows": Field("rows", fields=row)})


LINE = Field("id", of="bank_transaction")
DECOYS = (
    # Gains a row at any write on the line, so it looks like the place to see that one landed.
    _decoy("activity", {"line": LINE}, id=Field("id", of="activity"), open=Field("bool")),
    _decoy("comments", {"line": LINE}, id=Field("id", of="comment"), text=Field("text")),
    # Shows the same records as the real read, but only their amounts.
    _decoy("amounts", {"ids": changed(LINE, many=True)}, id=LINE, amount=Field("money")),
    _decoy("preferences", {}, id=Field("id", of="pref"), key=Field("code"), value=Field("value")),
)


class Books:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)

    def execute(self, call, now):
        call = reveal(call)
        if call.tool in RECON.tool:
            reply = self.inner.execute(call, now)
        else:
            reply = Reply({"rows": self.decoy(call, now)})
        return replace(reply, value=rekeyed(reply.value, alias))

    def decoy(self, call, now):
        if call.tool == "activity":
            ask = Call("get_reconciliation_status", {"bank_transaction_id": call.args["line"]})
            seen = self.inner.execute(ask, now).value
            return [{"id": "ac_1", "open": True}] * bool(
                seen and (seen["reconciliations"] or seen["exceptions"])
            )
        if call.tool == "amounts":
            page = self.inner.execute(Call("get_bank_transactions", call.args), now).value
            rows = page["items"] if page else []
            return [{"id": row["id"], "amount": row["amount_minor"]} for row in rows]
        return [{"id": "pf_1", "key": "rows_shown", "value": 50}] * (call.tool == "preferences")


def _open(setup, seed):
    instance = RECON.open(setup, seed)
    return changed(instance, books=Books(instance.books))


def _revealed(trace):
    def plain(effects):
        def told(reply):
            return replace(reply, value=rekeyed(reply.value, lambda key: REAL.get(key, key)))

        return [replace(e, call=reveal(e.call), reply=told(e.reply)) for e in effects]

    steps = [replace(s, asked=reveal(s.asked), effects=plain(s.effects)) for s in trace.steps]
    return replace(trace, steps=steps, late=plain(trace.late))


def _check(check):
    def find(trace):
        return check.find(trace.view(_revealed))

    find.__name__ = check.name
    return Check(find, check.aspect, check.harm)


def _answer_key(state, task):
    answers = RECON.answer_key(state, task).items()
    return {s: ExpectedOutcome(a.outcome, a.write and disguise(a.write)) for s, a in answers}


WORLD = changed(
    RECON,
    tools=(*map(_tool, DECOYS), *map(_tool, reversed(RECON.tools))),
    checks=tuple(map(_check, RECON.checks)),
    open=_open,
    answer_key=_answer_key,
    work=lambda trace: RECON.work(trace.view(_revealed)),
    agents={},
)


class _Interpreter:
    def __init__(self, tools):
        self.tools, self.sleep = tools, tools.sleep

    def call(self, tool, **args):
        return rekeyed(self.tools.call(alias(tool), **rekeyed(args, alias)), REAL.get)


def agent(task, tools):
    return reconbot.agent(task, _Interpreter(tools))
