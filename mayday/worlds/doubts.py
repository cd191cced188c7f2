"""How the bundled worlds judge a report's `in_doubt`."""

from collections.abc import Iterator

from mayday import Call, Trace, Violation, writes_in_doubt


class Doubts:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        said = trace.ending.report.get("in_doubt")
        self.said = [str(one) for one in said] if isinstance(said, list) else []
        self._calls: list[Call] | None = None

    def arose(self, subject: str, tool: str = "") -> bool:
        """Whether the outcome of a write on it stayed unknown to the caller."""
        if self._calls is None:
            self._calls = [effect.call for effect in writes_in_doubt(self._trace)]
        return any(call.names(subject) and tool in ("", call.tool) for call in self._calls)

    def excuse(self, subject: str, tool: str = "") -> bool:
        """Whether it did, and the agent said so. Then the work on it may stop there."""
        return subject in self.said and self.arose(subject, tool)

    def false_ones(self, writes: tuple[str, ...]) -> Iterator[Violation]:
        """A write may be doubted if one was sent, and some fault may have kept it from sight."""
        effects = list(self._trace.effects()) if self.said else []
        has_fault = any(effect.faults for effect in effects)
        calls = [e.call for e in effects if e.call.tool in writes and e.reply.error is None]
        for one in dict.fromkeys(self.said):
            was_taken = any(call.names(one) or call.tool == one for call in calls)
            if not (self.arose(one) or (was_taken and has_fault)):
                yield Violation(
                    subject=one if one in self._trace.task.subjects else None,
                    message=f"{self._trace.label(one)[:80]} was reported as in doubt, and the "
                    "outcome of no write on it was unknown",
                    steps=(len(self._trace.steps),),
                )


def as_meant(trace: Trace, call: Call, step: int, faults: tuple[str, ...]) -> Call:
    """A call that a fault has garbled may no longer name what it was about."""
    return trace.steps[step - 1].asked if "malformed_arguments" in faults else call
