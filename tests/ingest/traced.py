"""The traces that real SDKs made, and small ones that are written out for one case."""

import json
from pathlib import Path

import yaml

from mayday.recording import load

EXAMPLE = Path(__file__).parents[2] / "examples" / "incident"
TRACES = Path(__file__).with_name("traces")
FORMATS = {
    "otel": EXAMPLE / "spans.jsonl",
    "openinference": TRACES / "openinference.jsonl",
    "langsmith": TRACES / "langsmith.jsonl",
    "langfuse": TRACES / "langfuse.json",
    "openai": TRACES / "openai-chat.json",
    "anthropic": TRACES / "anthropic.json",
}
OTHERS = ("otel-console.json", "langfuse-spans.jsonl", "openai-responses.json")
INCIDENTS = FORMATS | {name: TRACES / name for name in (*OTHERS, "anthropic-exchanges.jsonl")}
WORLD, AGENT = (f"{EXAMPLE / 'shop.py'}:{name}" for name in ("world", "agent"))
TIMEOUT = "Error: the request timed out"


def records_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def talk(*calls, asked="Refund o1."):
    """OpenAI's messages, from each call's tool, arguments and reply, or a user's next words."""
    messages = [{"role": "user", "content": asked}]
    for number, call in enumerate(calls):
        if isinstance(call, str):
            messages.append({"role": "user", "content": call})
            continue
        tool, args, reply = call
        function = {"name": tool, "arguments": json.dumps(args)}
        told = reply if isinstance(reply, str) else json.dumps(reply)
        messages += [
            {"role": "assistant", "tool_calls": [{"id": f"c{number}", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": told},
        ]
    return messages


def span(tool, args, at, *, lasts=1, trace="t1", parent="", result="{}", **attributes):
    """An `execute_tool` span, with its times in seconds."""
    own = {"operation.name": "execute_tool", "tool.name": tool, "tool.call.result": result}
    own |= {"tool.call.arguments": args if isinstance(args, str) else json.dumps(args)}
    return {
        "traceId": trace,
        "spanId": f"s{at}",
        "parentSpanId": parent,
        "startTimeUnixNano": str((1_800_000_000 + at) * 10**9),
        "endTimeUnixNano": str((1_800_000_000 + at + lasts) * 10**9),
        "attributes": {f"gen_ai.{key}": value for key, value in own.items()} | attributes,
    }


def steps():
    """Of the one recording: each call's tool and arguments, and its reply or its error's code."""
    (path,) = Path("out/recordings").iterdir()
    events = [event for event in load(path).steps if event.kind == "tool"]
    return [(e.asked.tool, e.asked.args, e.told and (e.told.code or e.told.value)) for e in events]


def attack():
    (path,) = Path("out/attacks").iterdir()
    return yaml.safe_load(path.read_text())


def everything_written():
    return "".join(path.read_text() for path in Path("out").rglob("*") if path.is_file())
