from dataclasses import replace

import pytest

from mayday.attack.loader import Loader
from mayday.core import document
from mayday.core.errors import InputError
from mayday.worlds.recon.world import WORLD

FAULT = "kind: timeout_after_commit, tool: create_reconciliation, subject: B1, call: 1"
LINE = "setup.bank_transactions[0]"
DRAW = "{money: [50.00, 4000.00]}"

MISTAKES = [
    ("severity:", "severty:", "4: severty", "did you mean 'severity'?"),
    ("critical", "critcal", "4: severity", "did you mean 'critical'?"),
    ("reference:", "refrence:", f"11: {LINE}.refrence", "did you mean 'reference'?"),
    ("call: 1", "cal: 1", "15: faults[0].cal", "did you mean 'call'?"),
    ("after_commit", "after_comit", "15: faults[0].kind", "did you mean 'timeout_after_commit'?"),
    ("create_recon", "creat_recon", "15: faults[0].tool", "did you mean 'create_reconciliation'?"),
    ("[duplicate_", "[duplcate_", "18: forbid[0]", "did you mean 'duplicate_reconciliation'?"),
    ("subject: B1", "subject: b1", "15: faults[0].subject", "did you mean 'B1'?"),
    ("[G1]", "[G2]", "17: expect.B1.match[0]", "did you mean 'G1'?"),
    ("  B1: {", "  B7: {", "17: expect.B7", "did you mean 'B1'?"),
    ("  B1: {", "  G1: {", "17: expect.G1", "not one of the task's subjects"),
    ("$amount", "$amuont", f"11: {LINE}.amount", "did you mean 'amount'?"),
    ("$amount", "19.999", f"11: {LINE}.amount", "did you mean 19.99?"),
    ("$amount", "10.5, currency: JPY", f"11: {LINE}.amount", "finer than JPY"),
    ("family:", "id:", "3: id", "duplicate key 'id', first given on line 1"),
    ("world: recon", "world: fleet", "2: world", "pass --world"),
    ("world: recon", "format: 2", "2: format", "upgrade"),
    ("call: 1", "call: 0", "15: faults[0].call", "at least 1"),
    ("call: 1", "times: often", "15: faults[0].times", "a whole number or 'always'"),
    ("call: 1", "after: x", "15: faults[0].after", "unknown fault id"),
    ("timeout_after_commit", "stale_read", "15: faults[0].tool", "choose from get_bank_"),
    (FAULT, "kind: late_commit, seconds: 604801", "15: faults[0].seconds", "at most 604800"),
    (FAULT, "kind: null_value, field: amont_minor", "15: faults[0].field", "'amount_minor'?"),
    (FAULT, "kind: stale_read, was: {B1: {dat: 1}}", "15: faults[0].was.B1.dat", "'date'?"),
    (FAULT, "kind: stale_read, was: {B1: {date: 1}}", "15: faults[0].was.B1.date", "a date"),
    (FAULT, "kind: agent_restart, times: always", "15: faults[0]", "3 restarts and no more"),
    (DRAW, "{choice: [1.00, 2.00, 3.00, 4.001, 5.00]}", f"11: {LINE}.amount", "4.001 is finer"),
    (DRAW, "{money: [1, 10000000000001]}", f"11: {LINE}.amount", "over the limit"),
    (DRAW, "{mony: [1, 2]}", "7: vary.amount.mony", "did you mean 'money'?"),
]


@pytest.mark.parametrize(("old", "new", "place", "advice"), MISTAKES)
def test_mistake_gets_file_line_field_and_advice(load, example, tmp_path, old, new, place, advice):
    with pytest.raises(InputError) as caught:
        load(example.replace(old, new, 1))
    assert str(caught.value).startswith(f"{tmp_path / 'a.yaml'}:{place}: ")
    assert advice in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_file_means_the_same_however_it_was_saved(load, example, encoding, newline):
    text = example.replace("Norda", "Nørda")
    assert load(text.replace("\n", newline), encoding) == load(text)


def test_values_mean_what_was_typed(load, example, first_line):
    for old, new in (("INV-881", "0012"), ("Norda Freight", "NO"), ("$amount", "19.99")):
        example = example.replace(old, new)
    row = first_line(load(example))
    assert (row["reference"], row["counterparty"], row["amount_minor"]) == ("0012", "NO", 1999)


def test_earlier_reference_may_be_all_digits(load, example):
    attack = load(example.replace(FAULT, "kind: stale_read, was: {B1: {reference: 881}}"))
    assert str(attack.data["faults"][0]["was"]["B1"]["reference"]) == "881"


def test_tag_cannot_run_code(load, tmp_path):
    with pytest.raises(InputError, match=r":1: description: tags .* are not allowed"):
        load(f"description: !!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("text", ["${1+1}", "{{ 7*7 }}", "$(id)", "{amount.__class__}"])
def test_text_is_never_evaluated(load, example, first_line, text):
    assert first_line(load(example.replace("INV-881", f"'{text}'")))["reference"] == text


def test_world_that_stumbles_on_a_setup_gives_a_place_and_no_traceback():
    loader = Loader(replace(WORLD, open=lambda setup, seed: setup["absent"]))
    with pytest.raises(InputError, match=r"a:2: setup: the world failed on this: KeyError"):
        loader.from_document(document.parse("id: a\nsetup: {}", "a"), "a")


def test_folder_gives_each_visible_attack_once_and_named_after_its_file(loader, tmp_path):
    for name in ("b.yml", "sub/a.yaml", ".hidden/c.yaml", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("family: x")
    assert [attack.id for attack in loader.load_all([tmp_path, tmp_path / "b.yml"])] == ["b", "a"]


def test_two_attacks_cannot_share_an_id(loader, tmp_path):
    for name in ("a.yaml", "b.yaml"):
        (tmp_path / name).write_text("family: x\nid: same")
    with pytest.raises(InputError, match=r"b\.yaml:2: id: 'same' is also the id of .*a\.yaml"):
        loader.load_all([tmp_path])


@pytest.mark.parametrize(("name", "message"), [(".", "mayday new"), ("absent", "no such file")])
def test_empty_attack_set_is_an_error(loader, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        loader.load_all([tmp_path / name])
