"""A recording, and the verdict on a replay, for the terminal."""

from msgspec import json
from rich.console import Group, RenderableType

from mayday.core.calls import Json, Row
from mayday.recording.records import Event, Recording, Replay
from mayday.report.text import VERDICT_STYLE, count, line, table

_WIDTH = 70


def steps(recording: Recording, name: str, full: bool = False) -> RenderableType:
    parent = f", a LIVE BRANCH of {recording.branch_of}" if recording.branch_of else ""
    ending = recording.ending
    notes = (
        line(f"The agent tried to {what}, outside its tools and models. A replay stops there.")
        for what in recording.unrecorded
    )
    return Group(
        line(f"{name}: recording {recording.id}{parent}", "bold"),
        _table(recording.events, full),
        line(f"{count(len(recording.events), 'step')}; {ending.kind} {ending.detail}"),
        *notes,
    )


def verdict(result: Replay, name: str) -> RenderableType:
    """The steps are shown where they explain something."""
    head = line(f"{result.verdict.upper()}  {name}", VERDICT_STYLE[result.verdict])
    events = result.run.events
    plain = result.verdict == "pass" and not any(event.fault for event in events)
    shown = () if plain or not events else (_table(events, False),)
    return Group(head, *shown, line(result.message, indent=2))


def summary(recording: Recording, path: str) -> Row:
    return {
        "recording": path,
        "id": recording.id,
        "branch_of": recording.branch_of or None,
        "ending": recording.ending,
        "unrecorded": recording.unrecorded,
        "steps": recording.events,
    }


def outcome(result: Replay, path: str) -> Row:
    told = {"verdict": result.verdict, "message": result.message, "divergence": result.divergence}
    return {"recording": path, **told, "steps": result.run.events}


def _table(events: tuple[Event, ...], full: bool) -> RenderableType:
    rows = []
    for number, event in enumerate(events, 1):
        told = event.told
        reply = "no reply"
        if told:
            reply = f"{told.code}: {told.error.message}" if told.error else _text(told.value)
        texts = (f"{event.asked.tool} {_text(event.asked.args or None)}", reply)
        cut = (t if full or len(t) <= _WIDTH else f"{t[: _WIDTH - 1]}…" for t in texts)
        rows.append((number, event.kind, f"{event.origin} {event.fault}", *cut))
    return table(("step", "kind", "source", "call", "reply"), rows)


def _text(value: Json) -> str:
    return "" if value is None else json.encode(value).decode()
