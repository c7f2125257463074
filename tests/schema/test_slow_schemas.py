"""A repository's schema cannot keep a check running. Without the limit, each refused case here takes hours."""

from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import schema

from coherency_hooks.agents import entry
from coherency_hooks.base.errors import BadInput
from coherency_hooks.schema import validation

NESTED, OVERLAPPING, TEXT = "^(a+)+$", "^(a|a)+$", "a" * 40 + "!"


def doubling(keyword, last):
    steps = {f"d{n}": {keyword: [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    return {"$ref": "#/$defs/d0", "$defs": steps | {"d40": last}}


SLOW = {
    "nested": ({"pattern": NESTED}, TEXT),
    "overlapping": ({"pattern": OVERLAPPING}, TEXT),
    "patternProperties": ({"additionalProperties": False, "patternProperties": {OVERLAPPING: {}}}, {TEXT: 1}),
    "unevaluatedProperties": ({"unevaluatedProperties": False, "patternProperties": {OVERLAPPING: {}}}, {TEXT: 1}),
    "propertyNames": ({"propertyNames": {"pattern": OVERLAPPING}}, {TEXT: 1}),
    "another draft": (
        {"items": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": OVERLAPPING}},
        [TEXT],
    ),
    "many values": ({"items": {"not": {"pattern": "^(b|b)+$"}}}, ["b" * 16 + str(n) for n in range(100_000)]),
    "huge repeat": ({"pattern": "((a{1000}){1000}){1000}"}, "a"),
    "anyOf": (doubling("anyOf", False), 1),
    "allOf": (doubling("allOf", {}), 1),
    "errors": (doubling("allOf", False), 1),
    "unevaluatedItems": ({"unevaluatedItems": False} | doubling("allOf", {}), [1]),
}


@pytest.mark.parametrize("case", SLOW)
def test_a_slow_check_is_refused_in_any_thread(case):
    rules, value = SLOW[case]
    with ThreadPoolExecutor() as pool, pytest.raises(BadInput, match=r"limit|satisfy"):
        pool.submit(validation.check, "data.json", value, rules).result()


def test_every_interface_answers(project):
    fields = schema(
        data={"x-file": "data.json", "pattern": OVERLAPPING}, own={"x-inputs": ["a"], "pattern": OVERLAPPING}
    )
    project.commit({".coherency/app.schema.json": fields, "data.json": f'"{TEXT}"', "own.json": {"own": TEXT}})
    project.cli("init")
    report = project.json("get", "-s", "app", status=1, timeout=60)
    assert "limit" in report["fields"]["data"]["reason"]
    for command in (["put", "--ticket", report["ticket"]], ["validate"]):
        assert "limit" in project.cli(*command, "-s", "app", "own.json", status=2, timeout=60).stderr
    assert entry.answer("claude", {"session_id": "a", "cwd": str(project.root), "hook_event_name": "SessionStart"})


def test_a_large_value_is_still_checked():
    item = {"properties": {"id": {"pattern": r"^(?!x)[a-z]+\d+$"}}, "unevaluatedProperties": False}
    rules = {"uniqueItems": True, "anyOf": [{"items": {"type": "string"}}, {"items": item}], "unevaluatedItems": False}
    value = [{"id": f"n{n}"} for n in range(20_000)]
    validation.check("data.json", value, rules)
    validation.check("data.json", [0] * 300_000, {"items": {"type": "integer", "minimum": 0}})
    with pytest.raises(BadInput, match="uniqueItems"):
        validation.check("data.json", [*value, {"id": "n7"}], {"uniqueItems": True})


KEYS = st.sampled_from(["a", "b", "ab"])
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 1.0, "a", "b"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
SINGLE = "additionalProperties unevaluatedProperties unevaluatedItems items contains propertyNames if then else not"
SCHEMAS = st.recursive(
    st.sampled_from([True, False, {"type": "string"}, {"pattern": "^a"}, {"uniqueItems": True}, {"$ref": "#/$defs/a"}]),
    lambda inner: st.lists(
        st.tuples(st.sampled_from(SINGLE.split()), inner)
        | st.tuples(
            st.sampled_from(["allOf", "anyOf", "oneOf", "prefixItems"]), st.lists(inner, min_size=1, max_size=2)
        )
        | st.tuples(
            st.sampled_from(["properties", "patternProperties", "dependentSchemas"]), st.dictionaries(KEYS, inner)
        ),
        max_size=4,
    ).map(dict),
    max_leaves=8,
)


@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(SCHEMAS, st.sampled_from([True, False]), st.lists(VALUES, min_size=5, max_size=5))
def test_the_answers_are_those_of_jsonschema(rules, rest, values):
    rules = {"allOf": [rules], "unevaluatedProperties": rest, "unevaluatedItems": rest}
    rules["$defs"] = {"a": {"properties": {"a": True}, "prefixItems": [True]}}
    for value in values:
        try:
            validation.check("data.json", value, rules)
        except BadInput:
            assert not jsonschema.Draft202012Validator(rules).is_valid(value)
        else:
            assert jsonschema.Draft202012Validator(rules).is_valid(value)
