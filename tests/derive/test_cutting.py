"""Values that are cut for an agent's context."""

import json

import pytest

from coherency_hooks.derive import cut


def size(value):
    return len(json.dumps(value, separators=(",", ":")))


def test_small_values_stay_whole(project):
    values = project.verifier().get().values
    assert cut(values, 8000) == (values, {})


def test_long_lists_keep_their_start_and_say_how_much_is_missing(project):
    scripts = {f"s{n}": "true" for n in range(30)} | {"test": "jest"}
    project.write({"package.json": {"scripts": scripts, "dependencies": {f"d{n}": "1" for n in range(200)}}})
    found = cut(project.verifier().get().values, 4000)
    assert 3000 < size(found) <= 4000
    assert found.values["conventions"]["commands"][1]["run"] == "jest"
    assert found.values["stack"]["languages"] == ["JavaScript"]
    assert len(found.values["dependencies"]["direct"]) + found.left_out["dependencies.direct"] == 200


@pytest.mark.parametrize(
    "value",
    ["x" * 9000, {str(n): n for n in range(9000)}, {str(n): dict.fromkeys("abcdef", "x" * 999) for n in range(9)}],
)
def test_any_value_is_cut(value):
    found = cut({"data": value, "count": 1}, 1000)
    assert size(found) <= 1000
    assert found.left_out["data"] > 0
    assert found.values["count"] == 1
