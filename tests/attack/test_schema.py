import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from mayday.attack.schema import editor_schema
from mayday.worlds.recon.world import WORLD


def editor_errors(text):
    data = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in Draft202012Validator(editor_schema(WORLD)).iter_errors(data)]


def test_editor_schema_is_a_valid_json_schema():
    meta = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    assert not list(meta.iter_errors(json.loads(json.dumps(editor_schema(WORLD)))))


def test_editor_and_loader_accept_the_template(load):
    assert editor_errors(WORLD.template) == []
    assert load(WORLD.template).data["faults"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("", ""), ("INV-881", "0012"), ("Norda Freight", "NO"), ("call: 1", "times: $amount")],
)
def test_editor_accepts_what_ordinary_yaml_makes_of_an_attack(example, old, new):
    assert editor_errors(example.replace(old, new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [("severity:", "severty:"), ("after_commit", "x"), ("call: 1", "keep: 1"), ("AUTO", "OK")],
)
def test_editor_marks_mistakes(example, old, new):
    assert editor_errors(example.replace(old, new))
