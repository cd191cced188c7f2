import json
import random

import pytest

from mayday.core.secrets import REMOVED, Secrets, scrub

PLANTED = "plum/7 orchard+9"
TOKEN = "zq81-planted-77x"


@pytest.mark.parametrize(
    "value",
    [
        {"api_key": TOKEN},
        {"clientSecret": TOKEN},
        {"credentials": {"login": [TOKEN]}},
        {"headers": {"Authorization": f"Bearer {TOKEN}"}, "echo": TOKEN},
        {"Cookie": f"sid={TOKEN}; theme=dark", "echo": TOKEN},
        {"headers": [["X-Api-Key", TOKEN]]},
        {"headers": [{"name": "Cookie", "value": TOKEN}]},
        f"401 for https://pay.example/v1?id=4&access_token={TOKEN}&page=2",
        f"cannot reach postgres://app:{TOKEN}@db.example/books",
        f"sent Authorization: Bearer {TOKEN}",
        f"KeyError in {{'password': '{TOKEN}'}}",
        json.dumps(json.dumps({"password": TOKEN})),
        f"the key sk-ant-{TOKEN}-0000 was refused",
        f"-----BEGIN RSA PRIVATE KEY-----\n{TOKEN}\n-----END RSA PRIVATE KEY-----",
        [f"{TOKEN} was refused", {TOKEN: 1}, {"token": TOKEN}],
    ],
)
def test_a_secret_is_removed_and_scrubbing_again_changes_nothing(value):
    clean = scrub(value)
    assert TOKEN not in json.dumps(clean)
    assert REMOVED in json.dumps(clean)
    assert scrub(clean) == clean
    assert Secrets().suspects(json.dumps(value).encode())


@pytest.mark.parametrize(
    "value",
    [
        {"idempotency_key": TOKEN, "next_page_token": TOKEN, "max_tokens": 100, "key": "k"},
        {"authorization_id": TOKEN, "secret": False, "password": None},
        {"properties": {"password": {"type": "string", "description": "Of the account"}}},
        {"fields": ["password", "username"]},
        "Basic materials for the task-0123456789-0123456789-01, https://pay.example:8443/a@b",
    ],
)
def test_what_only_resembles_a_secret_is_kept(value):
    assert scrub(value) == value


def test_a_secret_of_the_environment_is_removed_in_its_encodings(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", PLANTED)
    assert scrub(f"{PLANTED} plum%2F7+orchard%2B9.") == f"{REMOVED} {REMOVED}."


def test_a_secret_met_earlier_is_removed_from_later_text():
    secrets = Secrets(["4711"])
    secrets.learn({"password": PLANTED})
    assert secrets.scrub(f"{PLANTED} and 4711 failed") == f"{REMOVED} and {REMOVED} failed"


def test_a_changed_key_scrubs_to_the_same_value():
    assert scrub({"token": TOKEN, "cvv": 123}) == scrub({"token": PLANTED, "cvv": 456})


def test_two_secret_keys_keep_both_entries():
    assert list(scrub({TOKEN: 1, PLANTED: 2}, [TOKEN, PLANTED]).values()) == [1, 2]


def test_a_password_that_is_a_fields_name_renames_no_field(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "password")
    assert scrub({"password": "x", "password_hint": 1}) == {"password": REMOVED, "password_hint": 1}


def test_whatever_would_be_scrubbed_is_suspected_and_an_innocent_sign_is_not():
    words = ["token", "Password", "api_key", "X-Api-Key", "name", "value", "Bearer", "://u", "@"]
    words += [":", "=", " ", '"', "\\", "\n", "é", "hunter22-hunter22", "sk-" + "a" * 20]
    chance, scrubbed = random.Random(0), 0

    def text():
        return "".join(chance.choices(words, k=chance.randint(1, 4)))

    for _ in range(3000):
        value = chance.choice([text(), [text(), text()], {text(): text(), "b": [text()]}])
        if Secrets().scrub(value) != value:
            scrubbed += 1
            assert Secrets().suspects(json.dumps(value, ensure_ascii=False).encode()), value
    assert scrubbed > 300
    assert not Secrets().suspects(b'{"message": "the access token was not accepted"}')
