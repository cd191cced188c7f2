"""`mayday contract derive` and `mayday contract check`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click
from msgspec import to_builtins
from rich.console import Group

from mayday import contracts
from mayday.cli import options
from mayday.cli.output import emit
from mayday.cli.recording import STATUS, agent_from, own_agent
from mayday.recording import report
from mayday.report.text import count, line, table

_DEFAULT = Path("contract.yaml")


@click.group()
def contract() -> None:
    """Derive a contract from recordings, or check an agent against one."""


@contract.command()
@click.argument("recordings", nargs=-1, type=options.PATH)
@click.option("--out", type=options.PATH, default=_DEFAULT, show_default=True, metavar="FILE")
@options.as_json
def derive(recordings: tuple[Path, ...], out: Path, as_json: bool) -> None:
    """Write what these recordings of good runs require, permit and order.

    RECORDINGS are files or folders; by default, those that the contract names. An existing
    contract keeps its `forbids` and `ignores`.
    """
    made = contracts.derive(recordings, out)
    terms = (
        ("requires", ", ".join(made.requires)),
        ("for each subject", ", ".join(made.for_each_subject)),
        ("permits", ", ".join(made.permits)),
        *(("order", f"{edge.first}, then {edge.then}") for edge in made.order),
        ("forbids", ", ".join(ban.tool for ban in made.bans)),
    )
    head = line(f"{out}: from {count(len(made.recordings), 'recording')}", "bold")
    shown = Group(head, table(("", ""), (term for term in terms if term[1])))
    emit(as_json, {"contract": str(out), **to_builtins(made)}, lambda: shown)


@contract.command()
@click.argument("file", metavar="[CONTRACT]", type=options.PATH, default=_DEFAULT)
@click.argument("recordings", nargs=-1, type=options.PATH)
@own_agent
@options.as_json
def check(file: Path, recordings: tuple[Path, ...], agent: str, as_json: bool) -> int:
    """Run the agent with its model live and its tools' replies recorded, up to a divergence.

    It gets the task of each recording: by default, of those that the contract names.
    """
    with redirect_stdout(sys.stderr):
        results = contracts.check(agent_from(agent), file, recordings)
    verdicts = {result.verdict for result in results.values()}
    verdict = next(one for one in ("fail", "inconclusive", "pass") if one in verdicts)
    runs = [report.outcome(result, path) for path, result in results.items()]
    shown = Group(*(report.verdict(result, path) for path, result in results.items()))
    emit(as_json, {"contract": str(file), "verdict": verdict, "runs": runs}, lambda: shown)
    return STATUS[verdict]
