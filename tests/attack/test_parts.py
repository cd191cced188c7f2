from mayday.attack.parts import fingerprint, parts_of
from mayday.worlds.recon.world import WORLD


def test_parts_and_fingerprint_ignore_what_an_attack_is_called(load, example):
    one = load(example).data
    renamed = one | {"id": "x", "family": "y", "description": "z"}
    assert "timeout_after_commit on create_reconciliation" in parts_of(one, WORLD)
    assert parts_of(renamed, WORLD) == parts_of(one, WORLD)
    assert fingerprint(renamed) == fingerprint(one) != fingerprint(one | {"faults": []})
