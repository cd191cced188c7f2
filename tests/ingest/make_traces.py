"""Makes the files in traces/, by running one incident through each real SDK and instrumentation.

    pip install langchain langfuse openinference-instrumentation-langchain
    python tests/ingest/make_traces.py

The agent of examples/incident refunds an order, loses the reply, and refunds it again. Its model
is scripted, and every exporter is in memory or on loopback.
"""

import json
import os
import platform
import sys
import threading
from base64 import b64decode
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "LANGCHAIN_", "LANGFUSE_", "LANGSMITH_", "OPENAI_", "OTEL_")):
        del os.environ[name]

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "examples" / "incident"))

import anthropic  # noqa: E402
import langfuse  # noqa: E402
import langsmith  # noqa: E402
import openai  # noqa: E402
import pydantic_ai  # noqa: E402
import shop  # noqa: E402
from google.protobuf.json_format import MessageToDict  # noqa: E402
from langchain.agents import create_agent  # noqa: E402
from langchain.agents.middleware import wrap_tool_call  # noqa: E402
from langchain_core.language_models import BaseChatModel  # noqa: E402
from langchain_core.messages import AIMessage, ToolMessage  # noqa: E402
from langchain_core.outputs import ChatGeneration, ChatResult  # noqa: E402
from langchain_core.tracers import LangChainTracer  # noqa: E402
from langfuse.api import ObservationV2  # noqa: E402
from langfuse.langchain import CallbackHandler  # noqa: E402
from openinference.instrumentation import TraceConfig  # noqa: E402
from openinference.instrumentation.langchain import LangChainInstrumentor  # noqa: E402
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans  # noqa: E402
from opentelemetry.sdk.trace import TracerProvider  # noqa: E402
from opentelemetry.sdk.trace.export import SimpleSpanProcessor  # noqa: E402
from opentelemetry.sdk.trace.export.in_memory_span_exporter import (  # noqa: E402
    InMemorySpanExporter,
)
from pydantic_ai.capabilities import Instrumentation  # noqa: E402
from pydantic_ai.models.function import FunctionModel  # noqa: E402
from pydantic_ai.models.instrumented import InstrumentationSettings  # noqa: E402

ORDER, ASKED, SAID = "o7731", "Please refund order o7731.", "I have refunded order o7731."
LOST = "no reply from the payment service (Authorization: Bearer made-up-0123456789)"


class Incident:
    """The shop in production, where the first refund's reply is lost, and the scripted model."""

    def __init__(self):
        shop.state.update(orders={ORDER: {"id": ORDER, "cents": 8450}}, refunds=[])
        self._calls, self._reply, self.turn = shop.model(ORDER), None, 0

        def get_order(order_id: str) -> dict:
            """An order, with its price in cents."""
            self._reply = shop.get_order(order_id)
            return self._reply

        def refund(order_id: str, cents: int) -> dict:
            """Pay a customer back."""
            self._reply, reply = None, shop.refund(order_id, cents)
            if len(shop.state["refunds"]) == 1:
                raise TimeoutError(LOST)
            self._reply = reply
            return reply

        self.tools = {"get_order": get_order, "refund": refund}

    def decide(self):
        """The model's next call, as (id, tool, arguments), or None when it is done."""
        self.turn += 1
        try:
            return f"call_{self.turn}", *self._calls.send(self._reply)
        except StopIteration:
            assert len(shop.state["refunds"]) == 2
            return None

    def answer(self, tool, arguments):
        try:
            return json.dumps(self.tools[tool](**json.loads(arguments)))
        except TimeoutError as error:
            return f"Error: {error!r}"


@contextmanager
def serving(answer):
    """A loopback server, which answers the JSON of each request with `answer` of it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(answer(asked)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def in_memory():
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter


def otlp(spans):
    """A batch on each line, with its ids in hexadecimal, as the Collector's file exporter has."""
    batches = [MessageToDict(encode_spans(spans[n : n + 4])) for n in range(0, len(spans), 4)]
    scopes = (s for batch in batches for r in batch["resourceSpans"] for s in r["scopeSpans"])
    for span in (span for scope in scopes for span in scope["spans"]):
        for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[key] = b64decode(span[key]).hex()
    return lines(batches)


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def on_pydantic_ai(include_content):
    incident, (provider, exporter) = Incident(), in_memory()

    def model(messages, info):
        if not (call := incident.decide()):
            return pydantic_ai.ModelResponse([pydantic_ai.TextPart(SAID)])
        return pydantic_ai.ModelResponse([pydantic_ai.ToolCallPart(call[1], call[2], call[0])])

    def refund(order_id: str, cents: int) -> dict:
        try:
            return incident.tools["refund"](order_id, cents)
        except TimeoutError as error:
            raise pydantic_ai.ModelRetry(repr(error)) from error

    settings = InstrumentationSettings(
        tracer_provider=provider,
        include_content=include_content,
        include_model_request_parameters=False,
    )
    tools, traced = [incident.tools["get_order"], refund], [Instrumentation(settings=settings)]
    pydantic_ai.Agent(FunctionModel(model), tools=tools, capabilities=traced).run_sync(ASKED)
    return exporter.get_finished_spans()


def on_langchain(*callbacks):
    incident = Incident()

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **settings):
            return self

        def _generate(self, messages, stop=None, run_manager=None, **settings):
            call = incident.decide()
            calls = [dict(zip(("id", "name", "args"), call, strict=True))] if call else []
            message = AIMessage("" if call else SAID, tool_calls=calls)
            return ChatResult(generations=[ChatGeneration(message=message)])

    @wrap_tool_call
    def tell_errors(request, handler):
        try:
            return handler(request)
        except TimeoutError as error:
            return ToolMessage(repr(error), tool_call_id=request.tool_call["id"], status="error")

    graph = create_agent(Scripted(), list(incident.tools.values()), middleware=[tell_errors])
    graph.invoke({"messages": [("user", ASKED)]}, {"callbacks": list(callbacks)})


def openinference(**hidden):
    (provider, exporter), instrumentor = in_memory(), LangChainInstrumentor()
    instrumentor.instrument(tracer_provider=provider, config=TraceConfig(**hidden))
    on_langchain()
    instrumentor.uninstrument()
    return otlp(exporter.get_finished_spans())


def langsmith_runs():
    """What the client sends is put together, as the service does, and dumped as its `Run`."""
    runs = {}

    def receive(batch):
        for run in (*batch.get("post", ()), *batch.get("patch", ())):
            runs.setdefault(run["id"], {}).update({k: v for k, v in run.items() if v is not None})
        return {}

    with serving(receive) as url:
        limits = {"size_limit": 100, "size_limit_bytes": 2**24, "scale_up_nthreads_limit": 1}
        limits |= {"scale_up_qsize_trigger": 1000, "scale_down_nempty_trigger": 4}
        info = {"batch_ingest_config": {"use_multipart_endpoint": False, **limits}}
        client = langsmith.Client(url, api_key="none", info=info, omit_traced_runtime_info=True)
        on_langchain(LangChainTracer(client=client, project_name="shop"))
        client.flush()
    return "".join(f"{langsmith.schemas.Run(**run).model_dump_json()}\n" for run in runs.values())


def langfuse_observations():
    """The SDK's spans, as the records that its API gives. Langfuse's server is not run."""
    exporter = InMemorySpanExporter()
    with serving(lambda asked: {}) as url:
        client = langfuse.Langfuse(
            public_key="none",
            secret_key="none",
            base_url=url,
            tracer_provider=TracerProvider(),
            span_exporter=exporter,
        )
        on_langchain(CallbackHandler(public_key="none"))
        client.shutdown()
    observations = []
    for span in exporter.get_finished_spans():
        fields = ("type", "input", "output", "level", "status_message")
        own = {name: span.attributes.get(f"langfuse.observation.{name}") for name in fields}
        observation = ObservationV2(
            **{**own, "type": own["type"].upper(), "level": own["level"] or "DEFAULT"},
            id=f"{span.context.span_id:016x}",
            trace_id=f"{span.context.trace_id:032x}",
            parent_observation_id=span.parent and f"{span.parent.span_id:016x}",
            project_id="shop",
            name=span.name,
            start_time=datetime.fromtimestamp(span.start_time / 1e9, UTC),
            end_time=datetime.fromtimestamp(span.end_time / 1e9, UTC),
        )
        observations.append(json.loads(observation.json()))
    page = json.dumps({"data": observations, "meta": {}}, indent=1)
    return page, otlp(exporter.get_finished_spans())


def openai_chat():
    incident, messages = Incident(), [{"role": "user", "content": ASKED}]

    def complete(request):
        message = {"role": "assistant", "content": SAID}
        if call := incident.decide():
            function = {"name": call[1], "arguments": json.dumps(call[2])}
            calls = [{"id": call[0], "type": "function", "function": function}]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
        return {"choices": [{"index": 0, "message": message}]}

    with serving(complete) as url, openai.OpenAI(base_url=url, api_key="none") as client:
        while messages[-1]["role"] != "assistant":
            reply = client.chat.completions.create(model="scripted", messages=messages)
            messages.append(reply.choices[0].message.model_dump())
            for call in reply.choices[0].message.tool_calls or ():
                told = incident.answer(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": told})
    return json.dumps(messages, indent=1)


def openai_responses():
    incident, items = Incident(), [{"role": "user", "content": ASKED}]

    def respond(request):
        if not (call := incident.decide()):
            text = {"type": "output_text", "text": SAID, "annotations": []}
            return {"output": [{"type": "message", "role": "assistant", "content": [text]}]}
        asked = {"call_id": call[0], "name": call[1], "arguments": json.dumps(call[2])}
        return {"output": [{"type": "function_call", **asked}]}

    with serving(respond) as url, openai.OpenAI(base_url=url, api_key="none") as client:
        while items[-1].get("role") != "assistant":
            (item,) = client.responses.create(model="scripted", input=items).output
            items.append(item.model_dump(exclude_none=True))
            if item.type == "function_call":
                told = {"output": incident.answer(item.name, item.arguments)}
                items.append({"type": "function_call_output", "call_id": item.call_id, **told})
    return json.dumps(items, indent=1)


def anthropic_reply(incident):
    block, stop = {"type": "text", "text": SAID}, "end_turn"
    if call := incident.decide():
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": call[2]}
        stop = "tool_use"
    head = {"id": f"msg_{incident.turn}", "type": "message", "role": "assistant"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {**head, "content": [block], "stop_reason": stop, "usage": usage}


def anthropic_messages():
    incident, messages = Incident(), [{"role": "user", "content": ASKED}]
    with (
        serving(lambda request: anthropic_reply(incident)) as url,
        anthropic.Anthropic(base_url=url, api_key="none") as client,
    ):
        while messages[-1]["role"] != "assistant":
            (block,) = client.messages.create(model="m", max_tokens=100, messages=messages).content
            messages.append({"role": "assistant", "content": [block.model_dump(exclude_none=True)]})
            if block.type == "tool_use":
                told = incident.answer(block.name, json.dumps(block.input))
                result = {"type": "tool_result", "tool_use_id": block.id, "content": told}
                result["is_error"] = told.startswith("Error")
                messages.append({"role": "user", "content": [result]})
    return json.dumps(messages, indent=1)


def anthropic_exchanges():
    """A log of the SDK's own tool runner, which leaves the history with the provider."""
    incident, exchanges = Incident(), []

    def respond(request):
        exchanges.append({"request": request, "response": anthropic_reply(incident)})
        return exchanges[-1]["response"]

    @anthropic.beta_tool
    def get_order(order_id: str) -> str:
        """An order, with its price in cents."""
        return json.dumps(incident.tools["get_order"](order_id))

    @anthropic.beta_tool
    def refund(order_id: str, cents: int) -> str:
        """Pay a customer back."""
        return json.dumps(incident.tools["refund"](order_id, cents))

    with serving(respond) as url, anthropic.Anthropic(base_url=url, api_key="none") as client:
        client.beta.messages.tool_runner(
            model="scripted",
            max_tokens=100,
            tools=[get_order, refund],
            messages=[{"role": "user", "content": ASKED}],
        ).until_done()
    return lines(exchanges)


def save(path, text):
    """Tracebacks name files by their whole paths, and LangSmith names the machine's system."""
    for folder in sorted({str(ROOT), *filter(None, sys.path)}, key=len, reverse=True):
        text = text.replace(f"{folder}/", "")
    text = text.replace(platform.platform(), "")
    path.write_text(text.rstrip() + "\n", "utf-8")


if __name__ == "__main__":
    spans = on_pydantic_ai(include_content=True)
    save(ROOT / "examples" / "incident" / "spans.jsonl", otlp(spans))
    observations, langfuse_spans = langfuse_observations()
    for name, text in {
        "otel-console.json": "".join(f"{span.to_json(indent=1)}\n" for span in spans),
        "otel-no-content.jsonl": otlp(on_pydantic_ai(include_content=False)),
        "openinference.jsonl": openinference(),
        "openinference-hidden.jsonl": openinference(hide_inputs=True, hide_outputs=True),
        "langsmith.jsonl": langsmith_runs(),
        "langfuse.json": observations,
        "langfuse-spans.jsonl": langfuse_spans,
        "openai-chat.json": openai_chat(),
        "openai-responses.json": openai_responses(),
        "anthropic.json": anthropic_messages(),
        "anthropic-exchanges.jsonl": anthropic_exchanges(),
    }.items():
        save(Path(__file__).with_name("traces") / name, text)
