"""A recording, and the verdict on a replay, for the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from mayday.core.calls import Row
from mayday.recording.records import Recording, Replay
from mayday.report import timeline
from mayday.report.text import VERDICT_STYLE, count, line


def steps(recording: Recording, name: str, full: bool = False) -> RenderableType:
    parent = f", a LIVE BRANCH of {recording.branch_of}" if recording.branch_of else ""
    ending = recording.ending
    notes = (
        line(f"The agent tried to {what}, outside its tools and models. A replay stops there.")
        for what in recording.unrecorded
    )
    return Group(
        line(f"{name}: recording {recording.id}{parent}", "bold"),
        *_lines(recording, full),
        line(f"{count(len(recording.steps), 'step')}; {ending.kind} {ending.detail}"),
        *notes,
    )


def verdict(result: Replay, name: str) -> RenderableType:
    """The steps are shown where they explain something."""
    head = line(f"{result.verdict.upper()}  {name}", VERDICT_STYLE[result.verdict])
    plain = result.verdict == "pass" and not any(step.fault for step in result.run.steps)
    shown = () if plain else _lines(result.run, False)
    return Group(head, *shown, line(result.message, indent=2))


def summary(recording: Recording, path: str) -> Row:
    return {
        "recording": path,
        "id": recording.id,
        "branch_of": recording.branch_of or None,
        "ending": recording.ending,
        "unrecorded": recording.unrecorded,
        "steps": recording.stored()["events"],
    }


def outcome(result: Replay, path: str) -> Row:
    told = {"verdict": result.verdict, "message": result.message, "divergence": result.divergence}
    return {"recording": path, **told, "steps": result.run.stored()["events"]}


def _lines(recording: Recording, full: bool) -> Iterator[RenderableType]:
    labels = [f"[{step.kind}, {step.origin}] " for step in recording.steps]
    return timeline.steps(recording, labels, full)
