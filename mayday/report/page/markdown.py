"""Writes a page as a short Markdown summary, for a pull request."""

import re
from collections.abc import Iterator, Sequence

from mayday.report import words
from mayday.report.page.parts import Page
from mayday.report.parts import Card, ListedFinding
from mayday.report.tables import figure_table
from mayday.report.text import count, inert

MOST_ROWS = 15
MOST_CHARACTERS = 400
NEXT_STEPS_CHARACTERS = 20_000

_PLAIN = re.compile(r"(?!.*www\.)(?:[^\W_]|(?<=[^\W_])_(?=[^\W_])|[-,.;()%'/+=→…$])*[:?]?", re.I)


def markdown(page: Page) -> str:
    lines = [
        f"## MAYDAY: {text(page.headline)}",
        "",
        text(f"{page.title}: {page.subject}, {page.date}."),
        "",
    ]
    lines += [f"> **Note:** {text(warning)}\n" for warning in page.warnings[:MOST_ROWS]]
    lines += [f"> Go on with: `{page.resume}`, in the same home.\n"] if page.resume else []
    lines += [line for card in page.answers for line in _card(card)]
    measured = [figures for figures in page.figures if figures.rates[-1].runs]
    lines += _table((table := figure_table(measured)).head, table.rows)
    for table in page.tables:
        lines += [
            "",
            f"**{text(table.title)}.** {text(table.caption)}",
            *_table(table.head, table.rows),
        ]
    still = [entry for entry in page.findings if entry.status != "repaired"]
    lines += _table(
        ("finding", "status", "severity", "check", "at risk", "run"),
        [(e.name, e.status, e.severity, e.check, words.money(e.at_risk), e.run) for e in still],
    )
    lines += _next_steps(page.findings)
    lines += ["", " ".join(map(text, (*page.notes, words.CAVEAT))), ""]
    lines += ["<details><summary>What was tested</summary>"]
    for manifest in page.manifests.values():
        lines += _table(("", ""), manifest, 2 * MOST_ROWS)
    return "\n".join([*lines, "", "</details>", ""])


def text(given: str, most: int = MOST_CHARACTERS) -> str:
    """A word that could be markup, a link or a mention goes into <code>, spelled in entities."""
    shown = inert(given[:most]) + "…" * (len(given) > most)
    return " ".join(map(_word, shown.split()))


def _word(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word.replace("$", "\\$")
    if word == "<":
        return "&lt;"
    spelled = "".join(c if c.isalnum() or not c.isascii() else f"&#{ord(c)};" for c in word)
    return f"<code>{spelled}</code>"


def _next_steps(findings: Sequence[ListedFinding]) -> Iterator[str]:
    """In the order of the page, for as long as they fit in a comment."""
    advised = [entry for entry in findings if entry.next_step.parts()]
    if not advised:
        return
    yield from ("", "<details><summary>Next steps</summary>", "")
    room = NEXT_STEPS_CHARACTERS
    for place, entry in enumerate(advised):
        lines = [f"- **{text(entry.name)}** ({text(entry.status)})"]
        for title, told in entry.next_step.parts():
            lines += [f"  - {title}", *(f"    - {text(one, 4 * MOST_CHARACTERS)}" for one in told)]
        if (room := room - sum(map(len, lines))) < 0:
            yield from ("", f"And {len(advised) - place:,} more, in the full report.")
            break
        yield from lines
    yield from ("", "</details>")


def _card(card: Card) -> Iterator[str]:
    told = " ".join(map(text, (f"{card.figure}.", *card.lines)))
    yield f"- **{text(words.asked(card))}** {told}"
    for one in card.findings:
        yield f"  - **{text(one.name)}** ({one.severity}): {text(one.still)} {text(one.source)}"


def _table(
    head: Sequence[str], rows: Sequence[Sequence[object]], most: int = MOST_ROWS
) -> Iterator[str]:
    if not rows:
        return
    yield from ("", f"| {' | '.join(head)} |", "|---" * len(head) + "|")
    yield from (f"| {' | '.join(text(str(cell)) for cell in row)} |" for row in rows[:most])
    if len(rows) > most:
        yield from ("", f"And {count(len(rows) - most, 'more row')}.")
