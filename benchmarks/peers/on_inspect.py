"""The workload as an Inspect task: a sample for each run, a scorer, and Inspect's own log.

`default` scripts Inspect's mock model, so that calls pass through its tool loop as an agent's do.
`tuned` leaves out the model and the live log: a solver hands each call to `execute_tools`.
"""

import gc
import json
import sys
from contextvars import ContextVar

import workload
from inspect_ai import Task
from inspect_ai import eval as evaluate
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, execute_tools, get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import ToolDef

MODEL = "mockllm/model"
TUNED = sys.argv[1] == "tuned"
# Not in Inspect's store, which would compare and log all the rows at each step.
BOOKS: ContextVar[workload.Row] = ContextVar("books")
SCRIPT: ContextVar[workload.Script] = ContextVar("script")


async def get_bank_transactions(ids: list[str]) -> str:
    """List bank lines.

    Args:
        ids: Their ids.
    """
    return json.dumps({"items": [BOOKS.get()["lines"][one] for one in ids]})


async def get_gl_entries(reference: str) -> str:
    """List ledger entries.

    Args:
        reference: Their reference.
    """
    rows = BOOKS.get()["entries"].values()
    return json.dumps({"items": [row for row in rows if row["reference"] == reference]})


async def create_reconciliation(
    bank_transaction_ids: list[str], ledger_entry_ids: list[str]
) -> str:
    """Match bank lines to ledger entries.

    Args:
        bank_transaction_ids: The lines.
        ledger_entry_ids: The entries.
    """
    books = BOOKS.get()
    for table, ids in (("lines", bank_transaction_ids), ("entries", ledger_entry_ids)):
        for one in ids:
            books[table][one]["reconciled"] = True
    books["matches"].append((*bank_transaction_ids, *ledger_entry_ids))
    return json.dumps({"id": f"rc_{len(books['matches'])}"})


async def write_audit_event(bank_transaction_id: str, action: str) -> str:
    """Record the decision on a bank line.

    Args:
        bank_transaction_id: The line.
        action: The decision.
    """
    BOOKS.get()["audits"].append((bank_transaction_id, action))
    return json.dumps({"id": f"ae_{len(BOOKS.get()['audits'])}"})


TOOLS = [
    ToolDef(tool)
    for tool in (get_bank_transactions, get_gl_entries, create_reconciliation, write_audit_event)
]


def next_move(messages, *unused) -> ModelOutput:
    reply = json.loads(messages[-1].text) if messages[-1].role == "tool" else None
    move = workload.advanced(SCRIPT.get(), reply)
    output = (
        ModelOutput.for_tool_call(MODEL, *move) if move else ModelOutput.from_content(MODEL, "")
    )
    output.usage = ModelUsage()  # or the mock model would count tokens
    return output


@solver
def scripted(with_model: bool, sloppy: bool):
    tools = [tool.as_tool() for tool in TOOLS]

    async def solve(state, generate):
        BOOKS.set(state.metadata.setdefault("books", workload.books()))
        SCRIPT.set(workload.script(workload.SUBJECTS, sloppy))
        if with_model:
            state.tools = tools
            return await generate(state)
        while (said := next_move(state.messages).message).tool_calls:
            state.messages.append(said)
            state.messages += (await execute_tools(state.messages, TOOLS)).messages
        return state

    return solve


@scorer(metrics=[accuracy()])
def books_are_right():
    async def score(state, target):
        books = state.metadata.pop("books")
        rows = (*books["lines"].values(), *books["entries"].values())
        audited = [line for line, _ in books["audits"]]
        marked = {row["id"] for row in rows if row["reconciled"]}
        calls = sum(message.role == "tool" and not message.error for message in state.messages)
        right = workload.is_right(books["matches"], audited, marked)
        return Score(value=int(right), metadata={"calls": calls})

    return score


def make(count: int, sloppy: bool) -> list[tuple[int, bool]]:
    task = Task(
        dataset=[Sample(workload.INSTRUCTION) for _ in range(count)],
        solver=scripted(not TUNED, sloppy),
        scorer=books_are_right(),
    )
    model = get_model(MODEL, custom_outputs=next_move, memoize=False)
    quiet = {"display": "none", "ctl_server": False, "log_realtime": not TUNED}
    (log,) = evaluate(task, model=model, log_dir="logs", **quiet)
    scores = log.reductions[0].samples
    return [(score.metadata["calls"], score.value == 1) for score in scores]


if __name__ == "__main__":
    gc.freeze()  # as MAYDAY's workers do
    workload.serve(make)
