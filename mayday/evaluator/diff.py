"""The difference that a run made to the books."""

from mayday.core.trace import Change, Trace


def state_diff(trace: Trace) -> list[Change]:
    """For each row that ended otherwise than it began, one change, by its last author."""
    net: dict[tuple[str, str], Change] = {}
    for effect in trace.effects():
        for change in effect.changes:
            first = net.get((change.table, change.key), change)
            net[change.table, change.key] = Change(
                change.table, change.key, first.before, change.after, change.author
            )
    return [change for change in net.values() if change.before != change.after]
