"""`mayday intents`: the writes that wait for a person, and that person's answers."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime

import click

from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.interventions.intents import Intent, LedgerError
from mayday.production import answering
from mayday.production.ledger import SharedLedger
from mayday.report.text import count, inert

_ANSWERS: dict[str, answering.Answer] = {
    "landed": "landed",
    "not_landed": "not landed",
    "approve": "approved",
    "deny": "denied",
}


@click.command()
@click.option("--ledger", required=True, metavar="PATH or URL", help="The one given to `protect`.")
@click.option("--landed", metavar="ID", help="You have checked, and this write was saved.")
@click.option("--not-landed", metavar="ID", help="It was not, and cannot be any more.")
@click.option("--approve", metavar="ID", help="Let this held write pass when it is asked again.")
@click.option("--deny", metavar="ID", help="Refuse this held write.")
@click.option(
    "--prune",
    type=click.FloatRange(0, 36_500),
    metavar="DAYS",
    help="Forget the settled intents that are older than this.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def intents(ledger: str, prune: float | None, as_json: bool, **answers: str | None) -> None:
    """List the writes that are in doubt or held, and record a person's answer."""
    given = [(id_, _ANSWERS[name]) for name, id_ in answers.items() if id_ is not None]
    if len(given) > 1:
        raise InputError("give one answer at a time")
    with closing(SharedLedger(ledger, create=False)) as opened:
        try:
            answered = [answering.answer(opened, *one) for one in given]
            pruned = None if prune is None else opened.prune(time.time() - prune * 86_400)
            waiting = answering.waiting(opened)
        except LedgerError as error:
            raise InputError(f"cannot use the ledger: {error}") from None
    if as_json:
        told = {"intents": [*map(_shown, waiting)], "answered": [*map(_shown, answered)]}
        click.echo(json.dumps({**told, "pruned": pruned}, indent=2))
        return
    lines = [f"{one.id} is recorded as {one.answer}." for one in answered]
    lines += [] if pruned is None else [f"Forgot {count(pruned, 'settled intent')}."]
    lines += [line for one in waiting for line in _lines(_shown(one))]
    click.echo("\n".join(map(inert, lines + ["Nothing is in doubt or held."] * (not waiting))))


def _shown(intent: Intent) -> Row:
    doubted = intent.in_doubt or intent.unconfirmed
    died = "the process that sent it never heard the reply" if intent.fate == "sent" else ""
    said = intent.failure and f"{intent.failure.code}: {intent.failure.message}".rstrip(": ")
    return {
        "id": intent.id,
        "state": "in doubt" if doubted else intent.answer if not intent.unsettled else intent.fate,
        "operation": intent.operation,
        "tool": intent.tool,
        "args": intent.args,
        "since": datetime.fromtimestamp(intent.changed, UTC).isoformat("T", "seconds"),
        "why": died or said or intent.why,
    }


def _lines(shown: Row) -> list[str]:
    yes, no = ("--approve", "--deny") if shown["state"] == "held" else ("--landed", "--not-landed")
    operation, args, why = (
        json.dumps(shown[name], ensure_ascii=False) for name in ("operation", "args", "why")
    )
    return [
        f"{shown['id']}  {shown['state']} since {shown['since']}, in the operation {operation}",
        f"  {shown['tool']} {args}",
        f"  {why[1:-1]}",
        f"  Answer with {yes} {shown['id']} or {no} {shown['id']}",
    ]
