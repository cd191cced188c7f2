"""Which writes of a run were left in doubt: the caller could not know whether they landed."""

from collections.abc import Mapping

from mayday.core.calls import OUTCOME_UNKNOWN, Call
from mayday.core.canonical import canonical_record
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Effect, Step, Trace


def writes_in_doubt(trace: Trace, tools: Mapping[str, Tool]) -> list[Effect]:
    """Each try of a write whose outcome stayed unknown, whether or not it really landed.

    The doubt ends when the same request succeeds under the same idempotency key, or when a guard
    finds the write and says so. A success with no key ends nothing: both tries may have landed.
    """
    landed = {
        effect.step for effect in trace.effects() if effect.changes and _writes(effect, tools)
    }
    open_tries: dict[str, list[Effect]] = {}
    for number, step in enumerate(trace.steps, 1):
        for effect in step.effects:
            if effect.late or not _writes(effect, tools):
                continue
            tool = tools[effect.call.tool]
            if _is_unknown(effect, step):
                if not (number in landed and _was_found(effect, step)):
                    open_tries.setdefault(_request(effect.call, tool), []).append(effect)
            elif open_tries and effect.reply.error is None and effect.call.at(tool.idempotency):
                open_tries.pop(_request(effect.call, tool), None)
    left = (effect for tries in open_tries.values() for effect in tries)
    return sorted(left, key=lambda effect: effect.step)


def _writes(effect: Effect, tools: Mapping[str, Tool]) -> bool:
    tool = tools.get(effect.call.tool)
    return tool is not None and tool.effect == "write"


def _is_unknown(effect: Effect, step: Step) -> bool:
    if step.told is None:  # the agent was stopped before it heard the reply
        return True
    if effect.reply.error:
        return effect.reply.code in OUTCOME_UNKNOWN
    # A success proves nothing if a fault spoiled it, or kept a guard from confirming it.
    return effect.damaged or (_says_in_doubt(step) and any(e.faults for e in step.effects))


def _was_found(effect: Effect, step: Step) -> bool:
    """The write failed at the gateway, and a guard then told the agent that it had landed."""
    told_success = step.told is not None and step.told.error is None
    own = effect.call.tool == step.asked.tool
    tries = sum(other.call.tool == effect.call.tool and not other.late for other in step.effects)
    found = told_success and own and tries == 1 and effect.reply.error is not None
    return found and not _says_in_doubt(step)


def _says_in_doubt(step: Step) -> bool:
    return any(note.action == "in doubt" for note in step.notes)


def _request(call: Call, tool: Tool) -> str:
    return content_hash(
        tool.name, canonical_record(call.without(tool.precondition).args, tool.args)
    )
