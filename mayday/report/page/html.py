"""Writes a page as one HTML file, which loads nothing and runs only its own script."""

import json
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from mayday.evaluator.scorecard import WEIGHTS
from mayday.report import words
from mayday.report.page import charts, components
from mayday.report.page.parts import MOST_FINDINGS, MOST_ROWS, Page
from mayday.report.page.steps import MOST_CHARACTERS
from mayday.report.page.story import Load, story
from mayday.report.parts import Anchor, Command
from mayday.report.text import count, inert

TIMELINE_BYTES = 6_000_000
"""For all timelines together. The findings past it are listed, with the command that shows them."""


def html(page: Page, load: Load, flags: str = "") -> str:
    """`flags` is what a printed command needs, in order to find the home."""
    script = components.script() + components.asset("page.js")
    style = components.style() + components.asset("page.css")
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        words=words, charts=charts, count=count, weights=WEIGHTS, most_rows=MOST_ROWS
    )
    environment.tests.update(
        anchor=lambda cell: isinstance(cell, Anchor), command=lambda cell: isinstance(cell, Command)
    )
    environment.filters["whole"] = lambda text: escape(inert(text))
    return environment.get_template("page.html").render(
        page=page,
        findings=page.findings[:MOST_FINDINGS],
        stories=list(_stories(page, load, flags)),
        flags=flags,
        style=Markup(style),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _text(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return inert(value[:MOST_CHARACTERS]) + "…" * (len(value) > MOST_CHARACTERS)


def _stories(page: Page, load: Load, flags: str) -> Iterator[tuple[Markup, list[str]]]:
    """Each as JSON, and with the words of its runs that a search finds it by."""
    room = TIMELINE_BYTES
    for entry in page.findings[:MOST_FINDINGS]:
        data = story(entry, load, flags)
        terms = data.pop("terms")
        # With no "<" in it, nothing in the data can end the element that holds it.
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        if (room := room - len(text)) < 0:
            return
        yield Markup(text), terms
