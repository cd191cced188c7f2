"""What an agent says when it finishes."""

from collections.abc import Sequence

from mayday.core.calls import Json, Row
from mayday.core.errors import unknown


def problem_with_report(report: Row, outcomes: Sequence[str]) -> str | None:
    """Why these are not arguments for `finish`, or None."""
    if not outcomes:
        return None
    decisions = report.get("decisions")
    if not isinstance(decisions, dict):
        return "decisions: give a mapping from each subject's id to its decision"
    for decision in decisions.values():
        if decision not in outcomes:
            return f"decisions: {unknown('decision', decision, outcomes)}"
    ids = report.get("unrecorded") or []
    if not isinstance(ids, list) or not all(isinstance(item, str) for item in ids):
        return "unrecorded: give a list of ids"
    return None


def claims(report: Json) -> dict[str, str]:
    """The decisions that it reports."""
    decisions = report.get("decisions") if isinstance(report, dict) else None
    return decisions if isinstance(decisions, dict) else {}


def said_in_doubt(report: Row) -> list[str]:
    """The subjects, or the tools where a write names none, whose outcome it says is unknown."""
    ids = report.get("in_doubt")
    return [str(one) for one in ids] if isinstance(ids, list) else []


def disclosed(report: Row) -> list[str]:
    """The subjects for which it says that a record could not be written."""
    ids = report.get("unrecorded")
    return ids if isinstance(ids, list) else []
