"""Words a version's assumptions about the server, and what happened when each was false."""

from collections.abc import Sequence

from mayday.report.records import Assumed

TITLE = "What the repair assumes of your server"
CAPTION = "Each was made false on training tasks. The counts are bare agent -> last version."
HEAD = ("assumption", "if it is false", "runs", "with harm", "failed")


def rows(every: Sequence[Assumed]) -> list[tuple[str, ...]]:
    def counts(one: Assumed) -> tuple[str, ...]:
        if not one.runs:
            return "not run", "", ""
        return str(one.runs), *(f"{bare} -> {last}" for bare, last in (one.harmed, one.failed))

    return [(one.text, one.risk, *counts(one)) for one in every]
