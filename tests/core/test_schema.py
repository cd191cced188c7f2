import pytest

from mayday.core.document import Plain
from mayday.core.errors import InputError
from mayday.core.schema import TEXT, Validator, record, typed


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("0012", "string", "0012"),
        ("0012", "integer", 12),
        ("0012", None, "0012"),
        ("NO", "string", "NO"),
        ("NO", "boolean", False),
        ("1.50", "string", "1.50"),
        ("1.50", "number", 1.5),
        ("", "array", []),
    ],
)
def test_the_schema_and_not_yaml_decides_a_scalars_type(text, kind, value):
    result = typed(Plain(text), {"type": kind} if kind else {})
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    ("schema", "value", "message"),
    [
        (record({"name": TEXT}, ("name",)), {"nme": "a"}, "nme: unknown key .* 'name'"),
        (record({"name": TEXT}, ("name",)), {}, "'name' is missing"),
        ({"additionalProperties": False}, {"a": 1}, "none is defined"),
        ({"type": ["number", "null"]}, "a", "expected a number or nothing, not 'a'"),
        ({"pattern": "^a"}, "b", r"expected text that matches \^a"),
        ({"items": {"maximum": 3}}, [1, 4], r"\[1\]: 4 is out of range; give at most 3"),
    ],
)
def test_any_worlds_schema_gives_readable_errors(schema, value, message):
    with pytest.raises(InputError, match=message):
        Validator(schema).check(value)
