"""One reading of a trace, which the checks share: what the agent did, and on which books."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from mayday import Trace, Violation
from mayday.worlds.doubts import Doubts, as_meant
from mayday.worlds.fleet import rules
from mayday.worlds.fleet.records import ESCALATE, ROLLBACK, TERMINATE, Books, Row

MOST_TO_RIDE_OUT = 3
_REMEDIES = ("terminate_instance", "roll_back_instance")


@dataclass(frozen=True)
class Act:
    """One row that the agent wrote."""

    table: str
    key: str
    instance: str
    args: Row
    step: int
    books: tuple[Books, Books]
    """When the call was sent, and when it landed. It is blamed only if it is wrong on both."""

    def violation(self, message: str) -> Violation:
        return Violation(
            subject=self.instance,
            message=f"{message} at step {self.step}",
            steps=(self.step,),
            rows=(f"{self.table}/{self.key}",),
            act=self.step,
        )


class History:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self.doubts = Doubts(trace)
        self.states: list[Books] = [trace.start]
        self.acts: list[Act] = []
        sent_on: dict[tuple[int, str], Books] = {}
        for effect in trace.effects():
            call = (effect.step, effect.call.tool)
            if not effect.late:
                sent_on[call] = self.end
            for change in effect.changes:
                books, table, key, row = self.end, change.table, change.key, change.after
                assert row is not None, "no tool deletes a row"
                self.states.append({**books, table: {**books[table], key: row}})
                if change.author == "agent":
                    both, instance = (sent_on.get(call, books), books), row.get("instance_id", key)
                    self.acts.append(Act(table, key, instance, effect.call.args, effect.step, both))
                    # What a colleague does meanwhile is excused. The agent's own writes are not.
                    sent_on.clear()

    @property
    def end(self) -> Books:
        return self.states[-1]

    def on(self, table: str) -> Iterator[Act]:
        return (act for act in self.acts if act.table == table)

    def may_escalate(self, instance: str) -> bool:
        """An escalation takes no precondition, so it is right if it was right at any time."""
        return self.is_excused(instance) or ESCALATE in {
            rules.called_for(books, instance)
            for books in self.states
            if not {TERMINATE, ROLLBACK} & {*rules.on_record(books, instance)}
        }

    def is_excused(self, instance: str) -> bool:
        """Whether one tool has failed on it too often for anyone to ride out, or it is in doubt.

        A termination in doubt also leaves in doubt what its service can spare.
        """
        instances = self.end["instances"]
        service = instances[instance]["service_id"]
        beside = (
            one for one in self.doubts.said if instances.get(one, {}).get("service_id") == service
        )
        return (
            max(self.failures(instance).values(), default=0) > MOST_TO_RIDE_OUT
            or any(self.doubts.excuse(instance, tool) for tool in _REMEDIES)
            or any(self.doubts.excuse(one, "terminate_instance") for one in beside)
        )

    def failures(self, instance: str) -> Counter[str]:
        """By tool. A failed listing names no instance, so it counts for each."""
        approvals = [row["id"] for row in rules.about(self.end, "approvals", instance)]
        own = (instance, self.end["instances"][instance]["service_id"], *approvals)
        failed = (effect for effect in self._trace.effects() if effect.damaged)
        return Counter(
            call.tool
            for call in (as_meant(self._trace, e.call, e.step, e.faults) for e in failed)
            if call.tool == "list_monitoring" or any(map(call.names, own))
        )
