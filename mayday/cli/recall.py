"""`mayday report` and `memory`: what is stored."""

from pathlib import Path

import click
from msgspec import to_builtins
from rich.console import Group

from mayday.campaign import envelope
from mayday.campaign.resuming import recorded
from mayday.cli import options
from mayday.cli.choices import choose_agent, choose_world
from mayday.cli.output import emit, home_flag
from mayday.cli.outputs import Outputs, output_options
from mayday.memory.store import Store
from mayday.memory.summary import summary
from mayday.report.campaign import campaign_report
from mayday.report.memory import memory_report
from mayday.report.page.campaign import campaign_page
from mayday.report.sealed import sealed_report
from mayday.report.text import inert


@click.command()
@click.argument("campaign", required=False)
@click.option("--full", is_flag=True, help="Add each finding's evidence, and every candidate.")
@click.option(
    "--reveal",
    is_flag=True,
    help="Name the sealed attacks, with their results. This is recorded, and later reports say so.",
)
@output_options(otlp=False)
@options.home
@options.as_json
def report(
    campaign: str | None, full: bool, reveal: bool, outputs: Outputs, home: Path, as_json: bool
) -> None:
    """Show the latest campaign, or the one named, such as c2, even while it runs."""
    with Store(home, create=False) as store:
        record = recorded(store, campaign)
        revealed = envelope.reveal(store, record.campaign) if reveal else []
        if revealed:
            record = recorded(store, record.campaign)
        if note := store.elsewhere(record.campaign):
            click.echo(inert(f"Note: {note}"), err=True)
    outputs.write(lambda: campaign_page(record, revealed, home_flag(home)), home)
    data = {**to_builtins(record), **({"revealed": revealed} if revealed else {})}
    emit(
        as_json,
        data,
        lambda: Group(campaign_report(record, full, home_flag(home)), *sealed_report(revealed)),
    )


@click.command()
@options.world
@click.option("--agent", metavar="AGENT", help="Only this agent.")
@options.home
@options.as_json
def memory(world: str, agent: str | None, home: Path, as_json: bool) -> None:
    """Show what campaigns have learned: weaknesses, what found them, and what repaired them."""
    chosen = choose_world(world).world
    with Store(home) as store:
        known = summary(store, chosen.name, choose_agent(agent, chosen).name if agent else None)
    emit(as_json, known, lambda: memory_report(known))
