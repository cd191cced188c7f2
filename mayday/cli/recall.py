"""`mayday report`, `advice` and `memory`: what is stored."""

import re
from pathlib import Path

import click
from msgspec import to_builtins
from rich.console import Group

from mayday.analysis.own_code import in_own_code
from mayday.campaign.holdout import envelope
from mayday.campaign.resume.earlier import recorded
from mayday.cli import options
from mayday.cli.output import emit, home_flag
from mayday.cli.outputs import Outputs, output_options
from mayday.core.world import World
from mayday.interventions.advice import advice_in
from mayday.interventions.version import read_version
from mayday.jobs.choices import choose_agent, choose_world
from mayday.memory.store import Store
from mayday.memory.summary import summary
from mayday.report.campaign import campaign_report
from mayday.report.memory import memory_report
from mayday.report.next_step import next_steps
from mayday.report.page.campaign import campaign_page
from mayday.report.sealed import sealed_report
from mayday.report.text import count, inert, line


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
    outputs.write(lambda: campaign_page(record, revealed, home_flag(home, kept=True)), home)
    data = {**to_builtins(record), **({"revealed": revealed} if revealed else {})}
    emit(
        as_json,
        data,
        lambda: Group(
            campaign_report(record, full, home_flag(home)),
            *sealed_report(record, revealed, home_flag(home)),
        ),
    )


@click.command()
@click.argument("source", required=False, metavar="[CAMPAIGN | VERSION.yaml]")
@click.option("--code", is_flag=True, help="Of a version, print the guards and not the texts.")
@options.world
@options.home
@options.as_json
def advice(source: str | None, code: bool, world: str, home: Path, as_json: bool) -> None:
    """Print what to change in your own code, tools or prompt. It needs no model.

    Of the latest campaign, or the one named: each finding's next step. Of a version file: its
    prompt changes and memory rules, or if it has none, each guard as a change to your code.
    """
    if source and (Path(source).is_file() or not re.fullmatch(r"c\d+", source)):
        _advise_from_version(Path(source), choose_world(world).world, code, as_json)
        return
    with Store(home, create=False) as store:
        record = recorded(store, source)
    findings = sorted([*record.findings, *record.server], key=lambda one: one.status == "repaired")
    told = f"Campaign {record.campaign} has {count(len(findings), 'finding')}."
    if not all(one.next_step.parts() for one in findings):
        told += " An earlier release made it, so ask for each one's fix with: mayday explain RUN"
    fields = ("name", "status", "run", "next_step")
    data = {"findings": [{name: getattr(one, name) for name in fields} for one in findings]}
    emit(as_json, data, lambda: Group(line(told, "bold"), *next_steps(findings)))


def _advise_from_version(path: Path, world: World, code: bool, as_json: bool) -> None:
    version = read_version(path, world.name, world.tool)
    texts = advice_in(version.interventions)
    words = [one.words() for one in texts]
    guards = (one for one in version.interventions if one not in texts)
    changes = in_own_code(guards, world.tool, version.lookups)
    if as_json:
        emit(True, {"advice": words, "code": changes}, Group)
    elif shown := changes if code or not words else words:
        click.echo("\n".join(map(inert, shown)))
    if not (changes or (words and not code)):
        click.echo("This version holds nothing of the kind.", err=True)
    elif words and changes and not (code or as_json):
        click.echo("It also holds guards. --code prints them as changes to your code.", err=True)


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
