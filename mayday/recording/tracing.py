"""A recording as a `Trace`, which is what reports read."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mayday.core.calls import Reply
from mayday.core.trace import Effect, RunSpec, Step, Trace
from mayday.recording.records import Event, Recording


def trace_of(recording: Recording) -> Trace:
    """It has a step for each event. It has no world, and so no books and no verdict."""
    events = recording.events
    steps = [step for together in _in_flight_together(events) for step in _steps(together, events)]
    finished = [event.asked.args for event in events if event.kind == "finish" and event.told]
    ending = recording.ending
    return Trace(
        spec=RunSpec(world="", agent="", attack={"id": recording.id}, seed=recording.seed),
        task=recording.task,
        labels={},
        start={},
        expected={},
        forbidden=[],
        aims=[],
        steps=steps,
        late=[],
        ending=replace(ending, report=finished[-1]) if finished else ending,
        scrubbed=True,
    )


def _in_flight_together(events: Sequence[Event]) -> Iterator[range]:
    first = last_reply = 0
    for place, event in enumerate(events):
        if place and event.began > last_reply:
            yield range(first, place)
            first = place
        last_reply = max(last_reply, event.ended)
    yield range(first, len(events))


def _steps(together: range, events: Sequence[Event]) -> Iterator[Step]:
    is_batch = len(together) > 1
    replies = sorted(events[place].ended for place in together if events[place].told)
    heard = {tick: number for number, tick in enumerate(replies, 1)} if is_batch else {}
    for place in together:
        event = events[place]
        faults = (event.fault,) if event.fault else ()
        effect = Effect(event.asked, event.told or Reply(), place + 1, faults=faults)
        batch = together.start + 1 if is_batch else 0
        yield Step(event.asked, event.told, (effect,), batch=batch, heard=heard.get(event.ended, 0))
