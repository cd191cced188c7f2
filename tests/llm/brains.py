"""Scripted stand-ins for a model's choices. They see only the requests, as a model does."""

import json
from random import Random

from mayday import Task, Tools
from mayday.core.calls import Reply
from mayday.worlds.recon.agents import reconbot
from tests.llm.provider import Say

AUDIT = "write_audit_event"
WRITES = ("create_reconciliation", "create_exception", AUDIT)


def text_of(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def conversation(body):
    """The system prompt, the first message, and each call with its reply, from any API."""
    system, first, calls, told = text_of(body.get("system", "")), None, {}, {}
    system = body.get("instructions", system)
    for message in body.get("messages") or body["input"]:
        if message.get("type") == "function_call":
            calls[message["call_id"]] = message["name"], json.loads(message["arguments"])
        elif message.get("type") == "function_call_output":
            told[message["call_id"]] = message["output"]
        if "role" not in message:
            continue
        content = message["content"]
        if message["role"] == "system":
            system = content
        elif message["role"] == "tool":
            told[message["tool_call_id"]] = content
        elif first is None:
            first = text_of(content)
        for call in message.get("tool_calls", ()):
            calls[call["id"]] = call["function"]["name"], json.loads(call["function"]["arguments"])
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_use":
                calls[block["id"]] = block["name"], block["input"]
            elif block["type"] == "tool_result":
                told[block["tool_use_id"]] = block["content"]
    return system, first, [(*calls[id_], json.loads(told[id_])) for id_ in calls]


class _TurnIsOver(BaseException):
    pass


class Clerk:
    """Chooses as the scripted ReconBot would, one call a turn or with like writes `together`.

    It forgets a share of its audit events, unless its prompt says `cure`.
    """

    def __init__(self, together=True, forgets=0.0, cure="\0"):
        self.together, self.forgets, self.cure, self.rng = together, forgets, cure, Random(0)

    def __call__(self, body):
        system, first, past = conversation(body)
        chosen = []

        def ask(call):
            wanted = (call.tool, call.args)
            for place, (tool, args, told) in enumerate(past):
                if (tool, args) == wanted:
                    del past[place]
                    failed = isinstance(told, dict) and told.get("error")
                    if not failed:
                        return Reply(told)
                    return Reply.failed(failed["code"], "", failed.get("retry_after"))
            if call.tool == AUDIT and not (chosen and chosen[0][0] != AUDIT):
                passed_over = any(tool == AUDIT for tool, _, _ in past) or audited_together
                if passed_over or (self.cure not in system and self.rng.random() < self.forgets):
                    return Reply({"id": "forgotten"})
            if chosen and chosen[0][0] != call.tool:
                raise _TurnIsOver
            chosen.append(wanted)
            if not (self.together and call.tool in WRITES):
                raise _TurnIsOver
            return Reply({"id": "hoped for"})

        audits = [told for tool, _, told in past if tool == AUDIT]
        audited_together = self.together and audits and not any("error" in t for t in audits)
        try:
            report = reconbot.agent(Task(system, tuple(json.loads(first)["subjects"])), Tools(ask))
        except _TurnIsOver:
            return Say(chosen)
        except Exception:
            return Say(text="I cannot go on.")
        return Say(chosen or [("finish", report)])


def is_analysis(body):
    return "tools" not in body


def data_of(body):
    asked = text_of((body.get("messages") or body["input"])[-1]["content"])
    return json.loads(asked.partition("<data>")[2].partition("</data>")[0])


def analysis(body, **changed):
    """An answer whose citation holds: the last step that changed a row."""
    step = [step for step in data_of(body)["steps"] if "changed" in step][-1]
    cited = {"step": step["step"], "tool": step["tool"], "rows": step["changed"], "text": "Here."}
    answer = {"cause": "unknown_outcome", "summary": "It writes blindly.", "evidence": [cited]}
    return Say(text=json.dumps({**answer, **changed}))


def with_analyst(clerk, **changed):
    return lambda body: analysis(body, **changed) if is_analysis(body) else clerk(body)
