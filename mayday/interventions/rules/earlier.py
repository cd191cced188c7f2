"""Translates the conditions of formats 1 and 2 into today's language, as a file is read."""

from collections.abc import Callable

from mayday.core.calls import Json, Row
from mayday.core.errors import InputError, Where
from mayday.interventions.rules.terms import SETTING, side_of


def translated(intervention: Json, where: Where = ()) -> Json:
    """An intervention as it is written. What is not an old condition stays as it is."""
    if not isinstance(intervention, dict):
        return intervention
    made = dict(intervention)
    if isinstance(conditions := made.get("conditions"), list | tuple):
        made["conditions"] = [
            _condition(one, (*where, "conditions", n)) for n, one in enumerate(conditions)
        ]
    if isinstance(cases := made.get("cases"), list | tuple):
        made["cases"] = [
            {**case, "when": _condition(case["when"], (*where, "cases", n, "when"))}
            if isinstance(case, dict) and "when" in case
            else case
            for n, case in enumerate(cases)
        ]
    return made


def _condition(old: Json, where: Where) -> Json:
    check = old.get("check") if isinstance(old, dict) else None
    if not isinstance(check, str) or check not in _OLD:
        return old
    keys, translate = _OLD[check]
    takes = f"`{check}` takes {keys or 'nothing'}"
    if stray := old.keys() - {"check", *keys.split(", ")}:
        raise InputError(f"unknown key {min(stray)!r}; {takes}", (*where, min(stray)))
    try:
        return translate(old)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"this condition is incomplete; {takes}", where) from None


def _compare(left: Json, relation: str, right: Json) -> Row:
    return {"check": "compare", "left": left, "relation": relation, "right": right}


def _setting(old: Row) -> str:
    return f"{SETTING}.{old['setting']}"


def _at_most(left: Json, old: Row) -> Row:
    if ("limit" in old) == ("setting" in old):
        raise ValueError("a bound has either a limit or a setting")
    return _compare(left, "is at most", old["limit"] if "limit" in old else _setting(old))


def _equal(old: Row) -> Row:
    left, right = old["fields"]
    if not old.get("or_else"):
        return _compare(left, "equals", right)
    spare, other = old["or_else"]
    filled = [{"check": "is_not", "field": term, "one_of": [""]} for term in (left, right, spare)]
    pair: Row = {
        "check": "if",
        "when": filled[:2],
        "then": [_compare(left, "equals", right)],
        "otherwise": [_compare(spare, "equals", other), filled[2]],
    }
    for term in (right, left):
        pair = {"check": "all", "of": side_of(term), "meet": [pair]}
    return pair


def _near(old: Row) -> Row:
    since, until = old["fields"]
    return _at_most({"take": "days", "since": since, "until": until, "unsigned": True}, old)


def _sums_agree(old: Row) -> Row:
    one, other = old["fields"]
    gap = {"take": "sum", "add": [one], "minus": [other], "unsigned": True}
    return _compare(gap, "is at most", _setting(old) if old.get("setting") else 0)


def _differ(old: Row) -> Row:
    left, right = old["fields"]
    return _compare(left, "differs from", right)


def _recent(old: Row) -> Row:
    return _each([_at_most({"take": "days", "since": term}, old) for term in old["fields"]])


def _shape(old: Row) -> Row:
    def count(side: str, most: Json) -> Row:
        return _compare({"take": "count", "of": side}, "is at most", most)

    ways = [_each([count(*pair) for pair in way.items()]) for way in old["any_of"]]
    return {"check": "either", "any_of": ways}


def _each(conditions: list[Row]) -> Row:
    return (
        conditions[0] if len(conditions) == 1 else {"check": "if", "when": [], "then": conditions}
    )


_OLD: dict[str, tuple[str, Callable[[Row], Row]]] = {
    "equal": ("fields, or_else", _equal),
    "differ": ("fields", _differ),
    "near": ("fields, setting", _near),
    "sums_agree": ("fields, setting", _sums_agree),
    "at_most": (
        "fields, limit, setting",
        lambda old: _at_most({"take": "sum", "add": list(old["fields"])}, old),
    ),
    "total_at_most": (
        "field, setting",
        lambda old: _at_most({"take": "sum", "add": [old["field"]], "unsigned": True}, old),
    ),
    "recent": ("fields, limit, setting", _recent),
    "after": ("field, setting", lambda old: _compare(old["field"], "is after", _setting(old))),
    "not_after": (
        "field, setting",
        lambda old: _compare(old["field"], "is on or before", _setting(old)),
    ),
    "shape": ("any_of", _shape),
    "never": ("", lambda old: {"check": "either", "any_of": []}),
}
