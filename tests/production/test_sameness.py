"""Which calls of one operation are one write."""

import pytest

import mayday

TOOLS = """
tools:
  pay:
    effect: write
    idempotency: key
    args: {bill: {type: id, of: bills}, amount: {type: decimal}, key: {type: code, optional: true}}
  void_payment: {effect: write, args: {payment: {type: id, of: payments}}}
  confirm_payment: {effect: write, args: {payment: {type: id, of: payments}}}
  set_limit:
    effect: write
    idempotency: key
    args: {card: {type: id, of: cards}, cents: {type: money}, key: {type: code, optional: true}}
  split:
    effect: write
    idempotency: key
    args: {cents: {type: money, many: true}, key: {type: code, optional: true}}
  tell: {effect: write, args: {to: {type: id, of: people}, body: {type: text}}}
interventions:
  - {use: stable_key, tools: [pay, set_limit, split]}
  - {use: retry_write, tools: [tell]}
"""
PAY, VOID = ("pay", {"bill": "b", "amount": "5.00"}), ("void_payment", {"payment": "r1"})
LOW, HIGH = (("set_limit", {"card": "c", "cents": cents}) for cents in (1, 2))
SPLITS = [("split", {"cents": cents}) for cents in ([1, 9], [9, 1])]
WORDS = [("tell", {"to": "ann", "body": body}) for body in ("Hello", "Goodbye")]


@pytest.fixture
def sent(tmp_path):
    """Makes each list of calls as one start of the operation, and gives what reached the tools."""

    def made(*starts, head="format: 3"):
        (tmp_path / "v.yaml").write_text(head + TOOLS)
        seen = []

        def tool(name):
            def call(**args):
                seen.append((name, args.get("key")))
                return {"id": f"r{len(seen)}"}

            return call

        names = ("pay", "void_payment", "confirm_payment", "set_limit", "split", "tell")
        guarded = mayday.protect(
            {name: tool(name) for name in names}, tmp_path / "v.yaml", quiet=True
        )
        for calls in starts:
            with guarded.operation("op") as tools:
                for name, args in calls:
                    tools.call(name, **args)
        keys = [key for _, key in seen if key]
        assert len(set(keys)) == len(keys)
        return [name for name, _ in seen]

    return made


def test_a_respelled_call_is_the_same_write(sent):
    assert sent([PAY], [("pay", {"amount": 5, "bill": "b"})]) == ["pay"]


def test_after_a_void_the_same_payment_is_new_and_has_a_new_key(sent):
    assert sent([PAY, VOID, PAY, PAY]) == ["pay", "void_payment", "pay"]


def test_a_next_step_on_the_payment_does_not_undo_it(sent):
    assert sent([PAY, ("confirm_payment", VOID[1])], [PAY]) == ["pay", "confirm_payment"]


@pytest.mark.parametrize(
    "head", ["format: 2", "format: 3\nwrites: {set_limit: {safe_to_repeat: true}}"]
)
def test_a_field_can_be_set_back(sent, head):
    assert len(sent([LOW, HIGH, LOW, LOW], head=head)) == 3


@pytest.mark.parametrize("head", ["format: 2", "format: 3"])
def test_lists_keep_their_order_even_where_old_keys_would_collide(sent, head):
    assert len(sent(SPLITS, SPLITS, head=head)) == 2


def test_a_list_whose_order_is_idle_is_one_value(sent):
    assert len(sent(SPLITS, head="format: 3\nwrites: {split: {unordered: [cents]}}")) == 1


def test_where_good_work_repeats_a_restart_maps_each_call_to_its_own_intent(sent):
    assert len(sent([PAY] * 2, [PAY] * 3, head="format: 3\nwrites: {pay: {repeats: true}}")) == 3


@pytest.mark.parametrize(
    ("starts", "head", "count"),
    [
        ([WORDS], "format: 3", 2),
        ([WORDS[:1], WORDS[1:]], "format: 3", 1),
        ([WORDS], "format: 2", 1),
    ],
)
def test_prose_tells_messages_apart_but_not_after_a_restart(sent, starts, head, count):
    assert len(sent(*starts, head=head)) == count
