import copy
import json
import os
import socket
import sys
from urllib.request import urlopen

import pytest

from mayday import Call
from mayday.core.errors import InputError, WorldError
from mayday.core.trace import RunSpec
from mayday.jobs.choices import choose_world
from mayday.runner import run as running
from mayday.sdk.building import _keeper
from mayday.sdk.hints import Vocabulary
from mayday.tools.http import forms
from mayday.tools.http.messages import FORM, JSON, Request
from mayday.tools.http.openapi import endpoints
from mayday.tools.http.routes import Routes, body_of
from mayday.tools.http.seen import template_of

CLIENT = """
import json, os, socket, sys

def send(method, target, body="", head=""):
    with socket.create_connection(("127.0.0.1", os.environ["MAYDAY_HTTP_URL"][17:])) as link:
        head += f"Authorization: plainword\\r\\nConnection: close\\r\\nContent-Length: {len(body)}"
        link.sendall(f"{method} {target} HTTP/1.1\\r\\n{head}\\r\\n\\r\\n{body}".encode())
        head, _, body = link.makefile("rb").read().decode().partition("\\r\\n\\r\\n")
    headers = dict(line.split(": ", 1) for line in head.split("\\r\\n")[1:])
    print(json.dumps([head[9:12], headers, body]))
    return headers

ONE = '{"order_id": "o1", "cents": 5}'
"""


@pytest.fixture
def lab(tmp_path, monkeypatch, capsys):
    """Runs a program, and gives the trace with the status, headers and body of each response."""

    monkeypatch.setattr("mayday.agents.program.find_spec", lambda name: None)  # no MCP extra

    def run(world, code, *faults, script=None):
        built = world.build() if hasattr(world, "build") else world
        monkeypatch.setitem(running._LOADED, "world", built)
        (tmp_path / "agent.py").write_text(CLIENT + code)
        agent = "" if script else f'cmd:"{sys.executable}" -S "{tmp_path / "agent.py"}"'
        attack = {"faults": list(faults)}
        trace = running.run(
            RunSpec(world="world", agent=agent, attack=attack, seed=1, script=script)
        )
        return trace, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def alone(shop, **settings):
    """A world that makes no reference runs."""
    world = shop.world(answer_key=lambda *_: {}, work=lambda trace: (0, 0), **settings)
    world.check(lambda trace: ())
    return world


def test_faults_reach_a_program_as_they_would_over_a_network(shop, lab):
    faults = [
        {"kind": "timeout_after_commit", "tool": "refund", "call": 1},
        {"kind": "server_error", "tool": "refund", "call": 2},
        {"kind": "rate_limit", "tool": "refund", "call": 3, "retry_after": 7},
        {"kind": "cut_reply", "tool": "refund", "call": 4},
        {"kind": "silent_drop", "tool": "refund", "call": 5},
        {"kind": "duplicate_delivery", "tool": "refund", "call": 6},
        {"kind": "late_commit", "tool": "refund", "call": 7},
    ]
    code = "for n in range(7): send('POST', '/refunds', ONE, f'Idempotency-Key: k{n}\\r\\n')"
    trace, told = lab(alone(shop), code, *faults)
    assert [status for status, _, _ in told] == ["", "500", "429", "201", "201", "201", ""]
    assert told[2][1]["Retry-After"] == "7"
    assert told[3][2].startswith('{"id":') != told[3][2].endswith("}")
    assert json.loads(told[4][2])["id"] not in trace.final_state()["refunds"]
    assert [got.headers["idempotency-key"] for got in shop.got] == ["k0", "k3", "k5", "k5", "k6"]
    assert len(trace.final_state()["refunds"]) == 5
    assert trace.steps[5].effects[0].lacks == "idempotency keys that refund honours"
    assert trace.ending.kind == "finished"


def test_a_late_request_arrives_with_its_own_key_though_no_document_knows_of_it(shop, lab):
    code = "for key in 'ab': send('POST', '/payouts', ONE, f'Idempotency-Key: {key}\\r\\n')"
    lab(alone(shop), code, {"kind": "late_commit", "tool": "other_write"})
    assert [got.headers["idempotency-key"] for got in shop.got if got.body] == ["b", "a"]


def test_a_stale_read_shows_the_past_though_the_state_cannot_be_rewound(shop, lab):
    code = """
send('GET', '/refunds')
made = send('POST', '/refunds', ONE)['Location'].split('/', 3)[3]
for target in ('/refunds', '/refunds?order_id=o1', '/refunds?order_id=o1', '/' + made):
    send('GET', target)
"""
    faults = [{"kind": "stale_read", "tool": "listRefunds", "call": n} for n in (2, 3)]
    faults.append({"kind": "lagging_read", "tool": "GET /refunds/{id}", "seconds": 60})
    _, told = lab(alone(shop), code, *faults)
    assert [len(json.loads(body)) for _, _, body in told[2:5]] == [0, 0, 1]
    assert told[5][0] == "404"


def test_a_run_repeats_though_the_service_draws_its_ids_and_holds_no_credential(shop, lab):
    shop.token = "plainword"
    code = "send('GET', '/' + send('POST', '/refunds', ONE)['Location'].split('/', 3)[3])"
    world = alone(shop).build()
    (one, told), (other, _) = lab(world, code), lab(world, code)
    assert [status for status, _, _ in told] == ["201", "200"]
    assert one.steps == other.steps
    assert "plainword" not in repr(one)


def test_calls_with_no_program_need_the_world_s_headers(shop, lab):
    shop.token, script = "plainword", (Call("refund", {"order_id": "o1", "cents": 5}),)
    with pytest.raises(WorldError, match=r"answers 401 .* headers="):
        lab(alone(shop), "", script=script)
    trace, _ = lab(alone(shop, headers={"Authorization": "plainword"}), "", script=script)
    assert len(trace.final_state()["refunds"]) == 1


def test_a_borrowed_token_that_has_lapsed_is_never_taken_for_a_harmless_replay(shop, lab):
    script = (Call("refund", {"order_id": "o1", "cents": 5}),)
    shop.token = "the-sandbox-s-own"
    for headers in ({}, {"Authorization": "mistyped"}):
        lab(world := alone(shop, headers=headers).build(), "send('GET', '/refunds')")
        with pytest.raises(WorldError, match="answers 401 to refund"):
            lab(world, "", script=script)
    lab(
        world := alone(shop, headers={"Authorization": shop.token}).build(),
        "send('GET', '/refunds')",
    )
    assert len(lab(world, "", script=script)[0].final_state()["refunds"]) == 1


def test_worlds_take_turns_by_their_service_and_not_by_their_name(shop):
    renamed = shop.world(http=f"{shop.url}/")
    renamed.name = "other"
    one, same, other = (
        _keeper(world).place for world in (shop.world(), renamed, shop.world(http="http://[::1]:1"))
    )
    assert one == same != other


def test_a_program_that_fails_has_crashed_and_a_restart_starts_it_again(shop, lab):
    restart = {"kind": "agent_restart", "tool": "refund"}
    trace, _ = lab(alone(shop), "send('POST', '/refunds', ONE); sys.exit(3)", restart)
    assert (trace.ending.kind, len(shop.refunds)) == ("crashed", 2)


def test_a_service_that_is_down_stops_the_command(shop, lab):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        world = alone(shop, http=f"http://127.0.0.1:{unused.getsockname()[1]}/api")
        with pytest.raises(WorldError, match=r"cannot reach the service at http://127\.0\.0\.1"):
            lab(world, "send('GET', '/refunds')")


def test_with_no_document_the_tools_are_the_routes_that_were_seen(shop, lab, tmp_path, monkeypatch):
    code = """
send('GET', '/' + send('GET', '/orders?token=otherword')['Link'].split('/', 3)[3].split('>')[0])
form = 'Content-Type: application/x-www-form-urlencoded\\r\\nIdempotency-Key: k\\r\\n'
made = send('POST', '/refunds', 'order_id=o1&cents=5', form)
send('GET', '/' + made['Location'].split('/', 3)[3])
"""
    declared = alone(shop, openapi=None)
    declared._folder = tmp_path
    monkeypatch.setattr("mayday.core.targets.load", lambda *_: declared)
    monkeypatch.setattr(running, "_LOADED", {})
    (tmp_path / "agent.py").write_text(CLIENT + code)
    agent = f'cmd:"{sys.executable}" -S "{tmp_path / "agent.py"}"'
    world = choose_world("some.module:world", agent).world
    assert list(world.tool)[:3] == ["GET /orders", "POST /refunds", "GET /refunds/{id}"]
    assert world.tool["POST /refunds"].idempotency
    assert world.tool["GET /orders"].paging.cursor == "after"
    assert "word" not in (tmp_path / "shop.routes.json").read_text()
    trace, told = lab(world, code + "send('DELETE', '/cache?all=1')")
    assert json.loads(told[1][2]) == [{"id": "o2"}]
    assert trace.steps[2].asked.args == {"order_id": "o1", "cents": 5, "idempotency_key": "k"}
    assert trace.steps[4].asked.tool == "other_write"


def test_a_world_may_name_routes_and_a_key_that_no_document_has(shop, lab):
    world = alone(shop)
    world.write("POST /payouts/{id}/cancel", idempotency="X-Once")
    world.read("GET /payouts", ids={"order": "orders"})
    built = world.build()
    assert built.tool["GET /payouts"].http.query == ("order",)
    trace, _ = lab(built, "send('POST', '/payouts/7/cancel', '{\"why\": 1}', 'X-Once: k\\r\\n')")
    asked = trace.steps[0].asked
    assert asked.args == {"id": 7, "idempotency_key": "k", "http": {"body": {"why": 1}}}
    sent = shop.got[-1]
    lab(built, "", script=(asked,))
    again = shop.got[-1]
    assert (again.path, again.body, again.headers["x-once"]) == (sent.path, sent.body, "k")


def test_a_route_says_which_table_its_id_is_of_and_a_login_is_no_write(shop):
    login = in_body({"properties": {"grant_type": {}}}, FORM)
    routes = {"/oauth/token": {"post": login}, "/orders/{id}/pay": {"post": {}}}
    for path in ("/login", "/users"):
        routes[path] = {"post": in_body({"properties": {"name": {}, "password": {}}})}
    world = alone(shop, openapi={"openapi": "3.1.0", "paths": routes})
    world.snapshot = lambda: {"orders": [{"id": 1}], "refunds": [{"id": 1}]}
    tools = world.build().tool
    assert tools["POST /orders/{id}/pay"].args["id"].of == "orders"
    assert (tools["POST /oauth/token"].effect, tools["POST /oauth/token"].marks) == ("read", True)
    assert (tools["POST /login"].effect, tools["POST /users"].effect) == ("read", "write")


def test_a_read_for_guards_may_have_a_query_of_its_own(shop, lab):
    world, name = alone(shop), "GET /refunds?fields=id&fields=cents&order_id={order}"
    world.read(name)
    lab(built := world.build(), "", script=(Call(name, {"order": "o1&x=y"}),))
    assert shop.got[-1].path == "/api/refunds?fields=id&fields=cents&order_id=o1%26x%3Dy"
    assert lab(built, "send('GET', '/refunds?fields=id')")[0].steps[0].asked.tool == "listRefunds"
    for declare, name, said in (
        ("write", "POST /refunds?notify=1", "only a read"),
        ("read", "GET /refunds?api_key=plainword", "^(?!.*plainword).*leave the credential out"),
    ):
        getattr(world := alone(shop), declare)(name)
        with pytest.raises(WorldError, match=said):
            world.build()


def in_query(name, schema, **more):
    return {"parameters": [{"name": name, "in": "query", "schema": schema, **more}]}


def in_body(schema, media=JSON, **more):
    return {"requestBody": {"content": {media: {"schema": schema}}, **more}}


NUMBERS = {"type": "array", "items": {"type": "integer"}}
NEEDS_ID = {"properties": {"id": {"$ref": "#/components/schemas/Id"}}, "required": ["id"]}


@pytest.mark.parametrize(
    ("operation", "query", "body", "args"),
    [
        (in_query("ids", NUMBERS, explode=False), "?ids=1,2", "", {"ids": "1,2"}),
        (in_query("ids", NUMBERS, style="pipeDelimited"), "?ids=1|2", "", {"ids": "1|2"}),
        (in_query("ids[]", NUMBERS), "?ids[]=1", "", {"ids": [1]}),
        (in_query("filter[n]", {}, required=True), "?filter[n]=a", "", {"filter": {"n": "a"}}),
        (in_body(NEEDS_ID), "", "{}", {}),
        (in_body({"properties": {"n": {}}, "required": ["n"]}, required=False), "", "", {}),
    ],
)
def test_a_request_that_keeps_to_the_document_is_well_formed(shop, operation, query, body, args):
    parts = {"schemas": {"Id": {"type": "string", "readOnly": True}}}
    document = {"openapi": "3.0.3", "components": parts, "paths": {"/x": {"post": operation}}}
    tools = alone(shop, openapi=document).build().tool
    request = Request("POST", f"/x{query}", {"content-type": JSON}, body.encode())
    call = Routes(tools.values()).call_of(request)
    assert (call.without("http").args, tools[call.tool].problem(call.args)) == (args, None)


def test_json_lines_pass_as_text_where_a_tool_has_no_fields():
    request = Request("POST", "/bulk", {"content-type": "application/x-ndjson"}, b"{}\n{}\n")
    assert body_of(request) == ("application/x-ndjson", "{}\n{}\n")


def test_an_id_before_an_ending_is_left_out_of_a_route():
    seen = [template_of(path, ["o1"]) for path in ("/a/45.json", "/a/o1:refund", "/a/all.json")]
    assert seen == ["/a/{id}.json", "/a/{id}:refund", "/a/all.json"]


def test_the_path_of_the_document_s_server_is_added_where_the_address_lacks_it(shop):
    tools = shop.world(http=shop.url.removesuffix("/api")).build().tool
    assert tools["refund"].http.path == "/api/refunds"


@pytest.mark.parametrize(
    "form", [{"a": {"b": ["x", "y"]}, "items": [{"id": "1"}, {"id": "é &"}], "none": ""}]
)
@pytest.mark.parametrize("indexed", [True, False])
def test_a_nested_form_is_written_as_it_is_read(form, indexed):
    assert forms.decoded(forms.encoded(form, indexed)) == form


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"openapi": "3.0.0",\n "paths": ', r"api\.yaml:2: not valid JSON"),
        ("openapi: 3.0.0\npaths: [\n", r"api\.yaml:3: not valid YAML"),
        ("swagger: '2.0'", "no OpenAPI 3 document"),
        ("openapi: 3.0.0", "it has no `paths`"),
        ("openapi: 3.0.0\npaths: {/a: {get: 7}}", r"paths\./a\.get: expected a mapping"),
        ("openapi: 3.0.0\npaths: {/a: {get: {parameters: [{}]}}}", "needs `name` and `in`"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: '#/b'}}", "#/b leads nowhere"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: '#/paths/~1a'}}", "in a circle"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: 'b.yaml'}}", "in another file"),
        ("openapi: 3.0.0\npaths: {/a: {get: &a {operationId: x}, put: *a}}", "two operations"),
    ],
)
def test_a_broken_document_is_refused_with_its_place(shop, tmp_path, text, said):
    (tmp_path / "api.yaml").write_text(text)
    with pytest.raises(InputError, match=said):
        shop.world(openapi=tmp_path / "api.yaml").build()


def test_no_wrong_value_anywhere_in_a_document_ends_in_a_traceback(shop):
    def places(value, at=()):
        inner = dict(enumerate(value)) if isinstance(value, list) else value
        for name in inner if isinstance(inner, dict) else ():
            yield (*at, name)
            yield from places(inner[name], (*at, name))

    whole, words, refused = shop.world().openapi, Vocabulary({}, {}, {}, {}), 0
    for *above, last in places(whole):
        for wrong in (None, 7, "http://[", [[]], {"$ref": "#/components/schemas/Refund"}):
            holder = document = copy.deepcopy(whole)
            for step in above:
                holder = holder[step]
            holder[last] = wrong
            try:
                for one in endpoints(document, "").values():
                    words.arguments(one.takes), words.reply(one.gives, "")
            except InputError:
                refused += 1
    assert refused > 50


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"http": "shop.example"}, "http: give the service's address"),
        ({"http": "http://me:plainword@127.0.0.1:1"}, "holds a credential; send"),
        ({"http": None}, "need `http`"),
        ({"openapi": "http://127.0.0.1:1/openapi.json"}, "nothing is fetched"),
        ({"openapi": "missing.yaml"}, "missing.yaml: cannot be read"),
        ({"headers": ["plainword"]}, "headers: give a mapping"),
    ],
)
def test_a_wrong_setting_is_refused_without_repeating_a_credential(shop, settings, said):
    with pytest.raises(InputError, match=said) as raised:
        shop.world(**settings).build()
    assert "plainword" not in str(raised.value)


def test_a_function_finds_the_address_in_the_environment_and_can_be_restarted(shop, monkeypatch):
    def agent(task, tools):
        body = b'{"order_id": "o1", "cents": 5}'
        urlopen(os.environ["MAYDAY_HTTP_URL"] + "/refunds", body).close()

    world = alone(shop).build()
    monkeypatch.setitem(running._LOADED, "world", world)
    attack = {"faults": [{"kind": "agent_restart", "tool": "refund"}]}
    spec = RunSpec(world="world", agent="", attack=attack, seed=1)
    trace = running.run(spec, stand_ins=(world, agent))
    assert (trace.ending.kind, len(shop.refunds)) == ("finished", 2)
    assert "MAYDAY_HTTP_URL" not in os.environ
