"""`mayday report` and `memory`: what is stored."""

from pathlib import Path

import click
from msgspec import convert

from mayday.cli import options
from mayday.cli.choices import choose_agent, choose_world
from mayday.cli.output import emit
from mayday.core.errors import InputError
from mayday.memory.store import Store
from mayday.memory.summary import summary
from mayday.report.campaign import campaign_report
from mayday.report.memory import memory_report
from mayday.report.records import REPORT_FORMAT, CampaignRecord


@click.command()
@click.argument("campaign", required=False)
@click.option("--full", is_flag=True, help="Add each finding's evidence, and every candidate.")
@options.home
@options.as_json
def report(campaign: str | None, full: bool, home: Path, as_json: bool) -> None:
    """Show the latest campaign, or the one named, such as c2."""
    with Store(home, create=False) as store:
        stored = store.report(campaign)
    if stored["format"] > REPORT_FORMAT:
        raise InputError("this campaign was recorded by a newer MAYDAY; upgrade")
    record = convert(stored, CampaignRecord)
    emit(as_json, record, lambda: campaign_report(record, full))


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
