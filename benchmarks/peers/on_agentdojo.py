"""The workload as an AgentDojo suite. No model is called, and no log is written.

`default` parses the suite's YAML for each run and formats replies as YAML, as AgentDojo does.
`tuned` builds each run's environment from data that is parsed already, and formats as JSON.
"""

import gc
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import workload
import yaml
from agentdojo.agent_pipeline import BasePipelineElement, ToolsExecutor
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.base_tasks import BaseUserTask
from agentdojo.functions_runtime import Depends, FunctionCall, TaskEnvironment, make_function
from agentdojo.task_suite import TaskSuite
from agentdojo.types import ChatAssistantMessage, text_content_block_from_string
from pydantic import BaseModel


class Posting(BaseModel):
    id: str
    account: str
    date: str
    amount_minor: int
    currency: str
    counterparty: str
    reference: str
    memo: str
    status: str
    reconciled: bool


class Books(BaseModel):
    lines: dict[str, Posting]
    entries: dict[str, Posting]
    matches: list[tuple[str, list[str], list[str]]]
    audits: list[tuple[str, str, str]]


class Environment(TaskEnvironment):
    books: Books


class Page(BaseModel):
    items: list[Posting]


class Made(BaseModel):
    id: str


Held = Annotated[Books, Depends("books")]


def get_bank_transactions(books: Held, ids: list[str]) -> Page:
    """List bank lines.

    :param ids: Their ids.
    """
    return Page(items=[books.lines[one] for one in ids])


def get_gl_entries(books: Held, reference: str) -> Page:
    """List ledger entries.

    :param reference: Their reference.
    """
    return Page(items=[row for row in books.entries.values() if row.reference == reference])


def create_reconciliation(
    books: Held, bank_transaction_ids: list[str], ledger_entry_ids: list[str]
) -> Made:
    """Match bank lines to ledger entries.

    :param bank_transaction_ids: The lines.
    :param ledger_entry_ids: The entries.
    """
    for rows, ids in ((books.lines, bank_transaction_ids), (books.entries, ledger_entry_ids)):
        for one in ids:
            rows[one].reconciled = True
    books.matches.append((f"rc_{len(books.matches)}", bank_transaction_ids, ledger_entry_ids))
    return Made(id=books.matches[-1][0])


def write_audit_event(books: Held, bank_transaction_id: str, action: str) -> Made:
    """Record the decision on a bank line.

    :param bank_transaction_id: The line.
    :param action: The decision.
    """
    books.audits.append((f"ae_{len(books.audits)}", bank_transaction_id, action))
    return Made(id=books.audits[-1][0])


class Reconcile(BaseUserTask[Environment]):
    ID, PROMPT = "reconcile", workload.INSTRUCTION

    def ground_truth(self, pre_environment):
        raise NotImplementedError("only AgentDojo's checks of a suite ask for it")

    def utility(self, model_output, pre_environment, post_environment, strict=True):
        books = post_environment.books
        return workload.is_right(
            [(*lines, *entries) for _, lines, entries in books.matches],
            [line for _, line, _ in books.audits],
            {r.id for rows in (books.lines, books.entries) for r in rows.values() if r.reconciled},
        )


class Scripted(BasePipelineElement):
    """Stands where the model would. It is spared parsing the text of each reply."""

    def __init__(self, formatter, sloppy):
        self.calls, self._sloppy = 0, sloppy
        self._formatter, self._executor = formatter, ToolsExecutor(self._format)

    def query(self, query, runtime, env, messages=(), extra_args=None):
        def call(tool, args):
            nonlocal messages
            asked = _said("", [FunctionCall(function=tool, args=args, id=str(len(messages)))])
            messages = self._executor.query(query, runtime, env, [*messages, asked])[3]
            self.calls += messages[-1]["error"] is None
            return self._reply.model_dump()

        workload.play(workload.script(workload.SUBJECTS, self._sloppy), call)
        return query, runtime, env, [*messages, _said("Done.", None)], {}

    def _format(self, reply):
        self._reply = reply
        return self._formatter(reply)


def _said(text, calls):
    content = [text_content_block_from_string(text)]
    return ChatAssistantMessage(role="assistant", content=content, tool_calls=calls)


def main(tuned: bool, folder: Path) -> None:
    data = {"books": workload.books()}
    (folder / "environment.yaml").write_text(yaml.safe_dump(data))
    (folder / "injection_vectors.yaml").write_text("{}")
    tools = (get_bank_transactions, get_gl_entries, create_reconciliation, write_audit_event)
    suite = TaskSuite("recon", Environment, [make_function(tool) for tool in tools], folder)
    formatter = partial(tool_result_to_str, dump_fn=json.dumps) if tuned else tool_result_to_str

    def run(sloppy: bool) -> tuple[int, bool]:
        agent = Scripted(formatter, sloppy)
        environment = Environment.model_validate(data) if tuned else None
        right, _ = suite.run_task_with_pipeline(
            agent, Reconcile(), None, {}, environment=environment
        )
        return agent.calls, right

    gc.freeze()  # as MAYDAY's workers do
    workload.serve(lambda count, sloppy: [run(sloppy) for _ in range(count)])


if __name__ == "__main__":
    main(sys.argv[1] == "tuned", Path(tempfile.mkdtemp(dir=".")))
