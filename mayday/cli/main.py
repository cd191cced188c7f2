"""The `mayday` command: finds the subcommand, and turns errors into messages and exit statuses."""

import io
import json
import os
import sys
from importlib import import_module
from keyword import iskeyword

import click

from mayday.core.errors import InputError, Paused

BAD_INPUT, INCONCLUSIVE, INTERRUPTED = 2, 3, 130

# The summaries stand here, so that --help need not import the commands.
COMMANDS = {
    "improve": ("improve", "Attack an agent, repair it, and score the repair on a holdout."),
    "run": ("run", "Run attacks on an agent."),
    "lab": ("lab", "Try faults on an agent in a browser, step by step."),
    "import": ("importing", "Turn your bank statements and ledger into books to attack."),
    "hunt": ("hunt", "Search for failures that no attack was written for."),
    "new": ("attacks", "Start an attack from a commented template."),
    "validate": ("attacks", "Check attacks, and prove that they can be survived."),
    "schema": ("attacks", "Print the JSON Schema of an attack, for editors."),
    "show": ("inspect", "Show a run's steps and its changes to the books."),
    "explain": ("inspect", "Shrink a failed run, and name its root cause."),
    "replay": ("inspect", "Make a run again, and compare."),
    "export": ("export", "Write a run as a pytest case."),
    "accept": ("accept", "Record anew the work that regressions hold the agent to."),
    "ingest": ("ingest", "Turn production traces into recordings, tasks and attacks."),
    "record": ("recording", "Run an agent on real tools, and record every step."),
    "recording": ("recording", "Show a recording, replay it, or branch from it."),
    "contract": ("contract", "Derive a contract from recordings, or check an agent against one."),
    "selfcheck": ("selfcheck", "Show that the evaluator catches planted defects."),
    "compare": ("compare", "Show agents, models and versions side by side."),
    "advice": ("recall", "Print what to change in your own code, tools or prompt."),
    "report": ("recall", "Show the latest campaign."),
    "verify": ("verify", "Judge the stored traces again, and compare."),
    "proxy": ("proxy", "Guard a real MCP server with a version."),
    "watched": ("watched", "Count how often each watching condition would have stopped a write."),
    "intents": ("intents", "List the writes that are in doubt or held, and answer them."),
    "memory": ("recall", "Show what has been learned."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"mayday.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name + "_" * iskeyword(cmd_name))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mayday-recon", prog_name="mayday")
def mayday() -> None:
    """Breaks tool-using agents on purpose, then teaches them not to break that way again.

    Exit status: 0 all passed, or the job was done; 1 a failure was found; 2 bad usage or input;
    3 no failure, but something inconclusive; 130 interrupted.
    """


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        return int(mayday.main(arguments, "mayday", standalone_mode=False) or 0)
    except InputError as error:
        return _refuse(str(error), BAD_INPUT, arguments)
    except Paused as error:
        return _refuse(f"paused: {error}", INCONCLUSIVE, arguments)
    except click.ClickException as error:
        error.show()
        _refuse_in_json(error.format_message(), arguments)
        return BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        return _refuse("interrupted", INTERRUPTED, arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _refuse(message: str, status: int, arguments: list[str]) -> int:
    from mayday.core.secrets import Secrets
    from mayday.report.text import inert  # imports rich, which --help does without

    message = Secrets().conceal(message)  # it may quote an error of the user's own code
    click.echo(inert(message), err=True)
    _refuse_in_json(message, arguments)
    return status


def _refuse_in_json(message: str, arguments: list[str]) -> None:
    if "--json" in arguments:
        click.echo(json.dumps({"error": message}))
