"""The options that write a command's results elsewhere too: as HTML, as Markdown, and as spans."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mayday.cli.output import home_flag
from mayday.core import document
from mayday.core.errors import InputError
from mayday.core.events import Events
from mayday.memory.store import Store
from mayday.report.page.markdown import markdown
from mayday.report.page.parts import Page
from mayday.report.text import inert
from mayday.runner.events import RunTraced

if TYPE_CHECKING:
    from mayday.report.otlp import Exporter

Command = Callable[..., Any]

_FILE = click.Path(path_type=Path, dir_okay=False, readable=False)
_PAGES = (
    click.option("--html", type=_FILE, metavar="FILE", help="Write the report as one HTML file."),
    click.option(
        "--markdown", type=_FILE, metavar="FILE", help="Write a summary for a pull request."
    ),
)
_OTLP = click.option(
    "--otlp", metavar="URL", help="Send each run to an OpenTelemetry collector, over HTTP."
)


@dataclass(frozen=True)
class Outputs:
    html: Path | None
    markdown: Path | None
    exporter: "Exporter | None"

    def write(self, page: Callable[[], Page], home: Path, always: Path | None = None) -> None:
        """`always` is an HTML file that the command writes unasked, and names itself."""
        if not (always or self.html or self.markdown):
            return
        made = page()
        if always or self.html:
            from mayday.report.page.html import html  # imports Jinja

            with Store(home, create=False) as store:
                text = html(made, store.load_run, home_flag(home, kept=True))
            for path in filter(None, (always, self.html)):
                document.save(path, text)
        if self.markdown:
            document.save(self.markdown, markdown(made))
        for path in filter(None, (self.html, self.markdown)):
            click.echo(inert(f"Wrote {path}"), err=True)

    @contextmanager
    def exporting(self, events: Events) -> Iterator[None]:
        if (exporter := self.exporter) is None:
            yield
            return
        try:
            with events.on(RunTraced, lambda run: exporter.add(run.result, run.trace)):
                yield
        finally:
            exporter.flush()


def output_options(otlp: bool = True) -> Callable[[Command], Command]:
    """Adds the options, and hands them to the command as one argument, `outputs`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(
            html: Path | None, markdown: Path | None, otlp: str | None = None, **given: Any
        ) -> Any:
            for path in filter(None, (html, markdown)):
                _check(path)
            if html and markdown and html.resolve() == markdown.resolve():
                raise InputError(f"--html and --markdown both name {html}; give each its own file")
            if otlp is None:
                return command(**given, outputs=Outputs(html, markdown, None))
            exporter = _exporter(otlp)
            try:
                return command(**given, outputs=Outputs(html, markdown, exporter))
            finally:
                click.echo(inert(exporter.close()), err=True)

        result: Command = gathered
        for option in reversed([*_PAGES, *[_OTLP] * otlp]):
            result = option(result)
        return result

    return decorate


def _check(path: Path) -> None:
    """Before the work, which may take a night."""
    if not path.name:
        raise InputError("--html and --markdown need the name of a file")
    folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written: {folder} is no folder that you may write to")


def _exporter(url: str) -> "Exporter":
    try:
        from mayday.report.otlp import Exporter
    except ImportError:
        raise InputError("--otlp needs an extra: pip install 'mayday-recon[otlp]'") from None
    return Exporter(url)
