import json
import socket
import time
from urllib.parse import urlsplit

import pytest

from mayday.interventions.lookups import Lookup
from mayday.interventions.writes import HoldRepeats, LookBeforeRetry, StableKey, Traits

ON = ("refund",)
ONE = {"order_id": "o1", "cents": 5}
SAME = {"order_id": "order_id", "cents": "cents"}
LOOKUPS = {
    "refund": Lookup(
        subject="order_id", read="listRefunds", by="order_id", rows="", same=SAME, among_others=True
    )
}


def lose_the_reply(handler, answer):
    answer()
    handler.close_connection = True


def raw(status, body, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda handler, answer: handler.raw(status, body, named)


def keys(shop):
    return [got.headers.get("idempotency-key") for got in shop.got if got.method == "POST"]


def test_an_unguarded_request_and_its_response_pass_byte_for_byte(shop, guarded):
    proxy, body = guarded(), b'{ "cents": 10.1000000000000000001, "order_id": "o1", "x": null}'
    shop.instead = [raw(202, b'{"n": 1.10}', Content_Type="application/json", X_Id="7")]
    told = proxy.send("POST", "/refunds?dry=1", body, Content_Type="application/json", X_Sig="s")
    assert (told.status, told.body, told.headers["X-Id"]) == (202, b'{"n": 1.10}', "7")
    (got,) = shop.got
    assert (got.path, got.body, got.headers["x-sig"]) == ("/api/refunds?dry=1", body, "s")


def test_the_service_s_own_error_is_handed_on(guarded):
    told = guarded().send("POST", "/refunds", {"order_id": "o9", "cents": 5})
    assert (told.status, told.value) == (422, {"error": {"code": "no_such_order"}})


def test_a_lost_reply_is_found_with_the_client_s_credentials_and_none_is_kept(
    shop, guarded, tmp_path
):
    proxy = guarded(LookBeforeRetry(tools=ON), lookups=LOOKUPS, ledger=str(tmp_path / "l.db"))
    shop.token, shop.instead = "plainword", [None, lose_the_reply]
    told = proxy.send("POST", "/refunds?api_key=otherword", ONE, Authorization="plainword")
    assert (told.status, told.value["id"]) == (201, shop.refunds[0]["id"])
    assert [got.method for got in shop.got].count("POST") == 1
    assert all("api_key=otherword" in got.path for got in shop.got)
    kept = json.dumps(proxy.log).encode() + b"".join(f.read_bytes() for f in tmp_path.iterdir())
    assert (b"o1" in kept, b"plainword" in kept, b"otherword" in kept) == (True, False, False)


def test_equal_requests_with_no_key_are_one_only_while_the_first_is_in_doubt(shop, guarded):
    proxy = guarded(StableKey(tools=ON))
    shop.instead = [lose_the_reply]
    assert proxy.send("POST", "/refunds", ONE) is None
    assert [proxy.send("POST", "/refunds", ONE).status for _ in range(3)] == [201] * 3
    first, retry, second, third = keys(shop)
    assert first == retry
    assert len({first, second, third}) == 3


def test_an_equal_write_for_another_account_is_no_retry(shop, guarded):
    proxy = guarded(HoldRepeats(tools=ON))
    shop.instead = [lose_the_reply]
    told = [proxy.send("POST", "/refunds", ONE, Xero_Tenant_Id=one) for one in "aba"]
    assert [one and one.status for one in told] == [None, 201, None]
    assert [got.headers["xero-tenant-id"] for got in shop.got] == ["a", "b"]


def test_the_doubt_outlives_the_proxy_with_a_ledger(shop, guarded, tmp_path):
    ledger = str(tmp_path / "l.db")
    proxy = guarded(HoldRepeats(tools=ON), ledger=ledger)
    shop.instead = [lose_the_reply]
    assert proxy.send("POST", "/refunds", ONE) is None
    made = list(shop.refunds)
    again = guarded(HoldRepeats(tools=ON), ledger=ledger)
    assert again.send("POST", "/refunds", ONE) is None
    assert (len(made), keys(shop)) == (1, [])


@pytest.mark.parametrize("operation", ["", "Mayday-Operation: job\r\n"])
def test_a_client_that_hung_up_before_its_success_is_not_served_twice(shop, guarded, operation):
    proxy = guarded(HoldRepeats(tools=ON), writes={"refund": Traits(repeats=True)})
    address, body = urlsplit(proxy.url), json.dumps(ONE)
    with socket.create_connection((address.hostname, address.port)) as link:
        shop.instead = [lambda handler, answer: (link.shutdown(1), handler.usual(answer))]
        head = f"POST /refunds HTTP/1.1\r\n{operation}Content-Length: {len(body)}\r\n\r\n"
        link.sendall(head.encode() + body.encode())
        link.recv(1)
    named = {"Mayday_Operation": "job"} if operation else {}
    assert proxy.send("POST", "/refunds", ONE, **named).value["mayday"]["written"] == "earlier"
    assert len(shop.refunds) == 1
    proxy.send("POST", "/refunds", ONE, **named)
    assert len(shop.refunds) == 2
    assert not any("mayday-operation" in got.headers for got in shop.got)


@pytest.mark.parametrize(("overrule", "sent"), [(False, ["a", "b", "c"]), (True, ["a", "c"])])
def test_a_client_s_key_is_kept_and_a_new_one_is_new_work_unless_keys_were_seen_to_change(
    shop, guarded, overrule, sent
):
    proxy = guarded(StableKey(tools=ON, overrule=overrule), lookups=LOOKUPS)
    proxy.send("GET", "/refunds")
    shop.instead = [lose_the_reply]
    for key in "abbc":
        proxy.send("POST", "/refunds", ONE, Idempotency_Key=key)
    assert list(dict.fromkeys(keys(shop))) == sent


def test_a_client_s_changing_key_is_not_said_to_hold_across_processes(guarded):
    proxy = guarded(StableKey(tools=ON, overrule=True)).proxy
    assert [one.across_processes for one in proxy._protected.guarantees] == [False]


def test_a_key_that_the_service_ignores_is_honoured_by_the_proxy(shop, guarded):
    proxy = guarded(HoldRepeats(tools=ON), writes={"refund": Traits(ignores_key=True)})
    told = [proxy.send("POST", "/refunds", ONE, Idempotency_Key=key).value for key in "aab"]
    assert [one["id"] for one in told] == [shop.refunds[n]["id"] for n in (0, 0, 1)]


@pytest.mark.parametrize("path", ["/refunds/", "/REFUNDS", "/%72efunds", "///refunds"])
def test_another_spelling_of_a_path_meets_the_same_guards(shop, guarded, path):
    guarded(StableKey(tools=ON)).send("POST", path, ONE)
    assert [bool(key) for key in keys(shop)] == [True]


def test_nothing_is_sent_anywhere_but_to_the_declared_service(shop, guarded):
    proxy = guarded()
    with socket.create_server(("127.0.0.1", 0)) as other:
        elsewhere = f"http://127.0.0.1:{other.getsockname()[1]}/x"
        refused = [
            proxy.send("GET", elsewhere),
            proxy.send("CONNECT", urlsplit(elsewhere).netloc),
            proxy.send("GET", "/../admin"),
            proxy.send("GET", "/refunds/%2e%2e%2f%2e%2e%2fadmin"),
            proxy.send("GET", "/refunds", Host="shop.example"),
            proxy.send("GET", "/refunds", Origin="http://shop.example"),
            proxy.send("GET", "/refunds", X_HTTP_Method_Override="POST"),
        ]
        assert [told.status for told in refused] == [400, 501, 400, 400, 403, 403, 400]
        assert shop.got == []
        shop.instead = [raw(307, b"", Location=elsewhere)]
        told = proxy.send("GET", "/refunds", X_Forwarded_Host="shop.example")
        assert (told.status, told.headers["Location"]) == (307, elsewhere)
        assert shop.got[0].headers["host"] == urlsplit(shop.url).netloc
        assert "x-forwarded-host" not in shop.got[0].headers
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_addresses_of_the_service_lead_back_to_the_proxy(shop, guarded):
    proxy = guarded()
    made = proxy.send("POST", "/refunds", ONE)
    assert made.headers["Location"] == f"{proxy.url}/refunds/{shop.refunds[0]['id']}"
    assert proxy.send("GET", "/orders").headers["Link"].startswith(f"<{proxy.url}/orders?after=x>")


def test_a_service_that_is_down_gets_a_503_that_says_nothing_was_sent(guarded):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        proxy = guarded(url=f"http://127.0.0.1:{unused.getsockname()[1]}")
        told = proxy.send("POST", "/refunds", ONE)
    assert (told.status, told.headers["Retry-After"]) == (503, "1")
    assert "so nothing was sent" in told.value["error"]["message"]


@pytest.mark.parametrize(
    ("body", "kind", "status", "said"),
    [
        (b'{"order_id": ', "application/json", 400, "the body is not JSON"),
        (b'{"cents": 1, "cents": 9}', "application/json", 400, "one field twice"),
        (b'{"cents": NaN}', "application/json", 400, "NaN is no number"),
        (b"[" * 100_000, "application/json", 400, "the body is not JSON"),
        (b'{"order_id": "o1"}', "application/json", 400, "cents is required"),
        (b"<refund/>", "text/xml", 415, "not JSON and not a form"),
        (b"\xff\xfe", "image/png", 415, "not UTF-8"),
        (b"a=1&a[b]=2", "application/x-www-form-urlencoded", 400, "as a value and as a record"),
        (b"1" * 3_000_000, "application/json", 413, "over the limit of 1 MiB"),
        (iter([b"1" * 600_000] * 2), "application/json", 413, "over the limit of 1 MiB"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_body_that_cannot_be_read_is_refused_and_not_sent(
    shop, guarded, body, kind, status, said
):
    told = guarded().send("POST", "/refunds", body, Content_Type=kind)
    assert (told.status, shop.got) == (status, [])
    assert said in told.value["error"]["message"]


def test_a_chunked_request_and_a_chunked_reply_arrive_whole(shop, guarded):
    proxy = guarded()
    chunks = b"2\r\n[1\r\n3\r\n,2]\r\n0\r\n\r\n"
    shop.instead = [raw(200, chunks, Content_Length=None, Transfer_Encoding="chunked")]
    told = proxy.send("POST", "/refunds", iter([b'{"order_id": "o1"', b', "cents": 5}']))
    assert (told.body, json.loads(shop.got[0].body)) == (b"[1,2]", ONE)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (raw(200, b"data: 1\n\n", Content_Length=None, Content_Type="text/event-stream"), "stream"),
        (raw(200, b"[", Content_Length=10**9), "over the limit of 16 MiB"),
    ],
)
def test_a_reply_that_cannot_be_carried_leaves_the_write_in_doubt(shop, guarded, reply, said):
    proxy = guarded(HoldRepeats(tools=ON))
    shop.instead = [reply, reply]
    read = proxy.send("GET", "/refunds")
    assert (read.status, said in read.value["error"]["message"]) == (502, True)
    for _ in range(2):
        assert (
            "may have been saved" in proxy.send("POST", "/refunds", ONE).value["error"]["message"]
        )
    assert len(keys(shop)) == 1


def test_a_reply_that_never_ends_or_breaks_off_closes_the_connection(shop, guarded):
    def drip(handler, answer):
        handler.raw(200, b"", {"Content-Length": None})
        for _ in range(100):
            handler.wfile.write(b" ")
            time.sleep(0.02)

    def cut(handler, answer):
        handler.raw(200, b"[", {"Content-Length": 9})
        handler.close_connection = True

    proxy = guarded(timeout=0.2)
    shop.instead = [drip, cut]
    assert [proxy.send("GET", "/refunds") for _ in range(2)] == [None, None]


def test_a_reply_that_is_not_json_is_handed_on_and_no_guard_takes_it_for_an_empty_list(
    shop, guarded
):
    proxy = guarded()
    shop.instead = [raw(200, b"<p>Sign in</p>", Content_Type="text/html"), raw(200, b"\xff\x00")]
    assert proxy.send("GET", "/refunds").body == b"<p>Sign in</p>"
    assert proxy.log[-1]["error"]["message"] == "its reply is not JSON"
    assert proxy.send("GET", "/receipt.pdf").body == b"\xff\x00"


def test_a_named_operation_makes_equal_writes_one_and_is_aborted_when_idle(shop, guarded):
    proxy = guarded(HoldRepeats(tools=ON))
    for name in ("march", "march", "april"):
        proxy.send("POST", "/refunds", ONE, Mayday_Operation=name)
    assert len(shop.refunds) == 2
    proxy.proxy.sweep(time.monotonic())
    assert [one["operation"] for one in proxy.log if one["tool"] == "abort"] == ["march", "april"]
    assert proxy.send("GET", "/refunds", Mayday_Operation="{").status == 400
