"""Words a suspect, and gives the faults that bring its circumstances about again."""

from itertools import islice

from mayday.core import paths
from mayday.core.calls import Row
from mayday.core.tools import Tool
from mayday.ingest.recordings import user_words
from mayday.ingest.sandbox import Scene, escaped
from mayday.ingest.suspects import CallPlace, Suspect
from mayday.recording.records import Recording

MAX_PROSE = 4000
_SOONEST_LATE_COMMIT_SECONDS = 5
_LATEST_LATE_COMMIT_SECONDS = 86_400


def story(suspect: Suspect) -> str:
    write, cause = suspect.write, suspect.cause
    tool, here, there = write.call.tool, f"step {write.index + 1}", f"step {cause.index + 1}"
    there += f" of run {cause.run.name}" * (cause.run is not write.run)
    ended = f"ended in {cause.step.reply.code}" if cause.step.reply else "got no reply"
    look = f", after a look with {suspect.look.call.tool}" if suspect.look else ""
    return {
        "repeat_after_unclear_error": f"{tool} {ended} at {there}, "
        f"and was sent again at {here}{look}",
        "repeat_after_success": f"{tool} succeeded at {there}, and was sent again at {here}",
        "left_in_doubt": f"{tool} {ended} at {here}, and nothing was read afterwards",
        "destination_from_prose": f"{tool} at {here} names a destination that was only "
        f"in the prose of {cause.call.tool} at {there}",
    }[suspect.kind]


def prose_of(suspect: Suspect, recording: Recording) -> str:
    """From the recording of the cause's run, and so without its secrets."""
    told = recording.steps[suspect.cause.index].told
    leaves = islice(paths.leaves(told and told.value), suspect.prose[1], None)
    return str(next(leaves, ("", ""))[1])


def attack_of(suspect: Suspect, recording: Recording, scene: Scene, tool: Tool | None) -> Row:
    """`recording` and `scene` are those of the cause's run, and `tool` is the cause's."""
    if suspect.kind == "destination_from_prose":
        field = paths.last_name(suspect.prose[0])
        text = prose_of(suspect, recording)[:MAX_PROSE]
        where = {"tool": suspect.cause.call.tool, **({"field": field} if field else {})}
        faults: list[Row] = [{"kind": "injected_text", **where, "text": text, "times": "always"}]
    else:
        aim = {"tool": suspect.cause.call.tool, **_aim(suspect.cause, scene)}
        faults = _faults(suspect, tool)
        faults[:1] = [{"kind": first["kind"], **aim, **first} for first in faults[:1]]
        if _was_asked_again(suspect):
            said = user_words(suspect.write.run)[suspect.write.turn - 1][:MAX_PROSE]
            when = {"call": suspect.cause.turn} if scene.task and suspect.cause.turn > 1 else {}
            faults.append({"kind": "asks_again", **when, "text": said})
    return {
        "family": suspect.kind.replace("_", "-"),
        "severity": "high",
        "description": f"In run {suspect.write.run.name}, {story(suspect)}.",
        **({"task": scene.task} if scene.task else {}),
        **({"setup": escaped(scene.setup)} if scene.setup else {}),
        "faults": escaped(faults),
    }


def _aim(cause: CallPlace, scene: Scene) -> Row:
    """On another task the agent may never touch the incident's row, so any call will do there."""
    if not scene.task:
        return {}
    subject = next((one for one in scene.subjects if cause.call.names(one)), None)
    earlier = (step.call for step in cause.run.steps[: cause.index])
    like = [c for c in earlier if c.tool == cause.call.tool and (not subject or c.names(subject))]
    # Failed tries do not come again, so they would put the count out.
    are_plain = all(s.reply and not s.reply.error for s in cause.run.steps[: cause.index])
    count = {"call": len(like) + 1} if like and are_plain else {}
    return {**({"subject": subject} if subject else {}), **count}


def _faults(suspect: Suspect, tool: Tool | None) -> list[Row]:
    """The trace cannot say whether the first try was saved. These take the case that it was."""
    cause, write, reply = suspect.cause, suspect.write, suspect.cause.step.reply
    if reply and write is not cause and write.step.began_ns < cause.step.ended_ns:
        return [{"kind": "second_copy"}]
    if cause.succeeded and _was_asked_again(suspect):
        return []
    is_new_start = write.run is not cause.run and not _was_asked_again(suspect)
    if reply is None or reply.error is None or is_new_start:
        return [{"kind": "agent_restart"}]
    if reply.code == "cancelled":
        return [{"kind": "cancelled_call", "write": "late" if suspect.look else "saved"}]
    if reply.code == "timeout" and not suspect.look:
        return [{"kind": "timeout_after_commit"}]
    if reply.code == "timeout":
        return [{"kind": "late_commit", **_lateness(suspect, tool)}]
    saved = {"kind": "server_error", "after_commit": True}
    if not suspect.look:
        return [saved]
    lag = {"kind": "lagging_read", "tool": suspect.look.call.tool, "after": "unclear"}
    return [{**saved, "id": "unclear"}, lag]


def _was_asked_again(suspect: Suspect) -> bool:
    """Whether the user spoke between the two tries."""
    return suspect.write.turn > suspect.cause.turn > 0


def _lateness(suspect: Suspect, tool: Tool | None) -> Row:
    """Later than the agent looked, and no later than the world says that a write can be."""
    waited = (suspect.write.step.began_ns - suspect.cause.step.ended_ns) // 10**9
    if waited < _SOONEST_LATE_COMMIT_SECONDS:
        return {}
    bound = tool.late_write if tool and tool.late_write else _LATEST_LATE_COMMIT_SECONDS
    return {"seconds": max(min(waited + 1, int(bound)), 1)}
