"""`get --since`: how the values differ from those of an older ticket."""

import shutil

import pytest
from support import FILES, schema

from coherency_hooks.git.repo import locate
from coherency_hooks.store.store import Store
from coherency_hooks.verifier import derived

VITEST = {"package.json": FILES["package.json"] | {"scripts": {"test": "vitest run"}}}


def since(project, change, name="profile"):
    ticket = project.verifier(name).get().ticket
    change() if callable(change) else project.write(change)
    return [each.text for each in project.verifier(name).get(since=ticket).differences]


def test_the_command_gives_the_differences_as_text_and_as_data(project):
    ticket = project.json("get")["ticket"]
    project.write(VITEST)
    text = 'test command: "jest" -> "vitest run" (package.json)'
    assert f"changed: {text}" in project.cli("get", "--since", ticket).stdout
    assert project.json("get", "--since", ticket)["differences"][0] == {
        "field": "conventions",
        "text": text,
        "name": "test command",
        "old": "jest",
        "new": "vitest run",
        "source": "package.json",
    }


def test_the_text_lists_the_first_differences_and_counts_the_rest(project):
    ticket = project.json("get")["ticket"]
    project.write({"requirements.txt": "".join(f"d{n}\n" for n in range(100))})
    count = len(project.json("get", "--since", ticket)["differences"])
    assert f"changed: and {count - 30} more" in project.cli("get", "--since", ticket).stdout
    assert project.cli("get", "--since", ticket, "--full").stdout.count("changed: ") == count


def test_moved_inputs_with_equal_values_give_none(project):
    assert since(project, {"package.json": FILES["package.json"] | {"description": "new"}}) == []


def test_what_comes_and_goes_is_named(project):
    found = since(project, {"package.json": FILES["package.json"] | {"dependencies": {"left-pad": "1.0.0"}}})
    assert 'dependency left-pad: added, "1.0.0" (package.json)' in found
    assert 'dependency express: removed, was "^4.0.0" (package.json)' in found


def test_an_old_value_that_is_gone_still_counts_as_changed(project):
    def change():
        project.verifier().invalidate()
        shutil.rmtree(Store(locate(str(project.root))).shared.folder(derived.FILES))
        project.write(VITEST)

    assert "profile.conventions: has another value now (package.json)" in since(project, change)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (1, "1", "changed in order or in a detail"),
        ([1, 2], [2, 1], '"[1, 2]" -> "[2, 1]"'),
        (list(range(50)), list(range(1, 51)), "gained 50; lost 0"),
        ("a" * 200 + "x", "a" * 200 + "y", f'"...{"a" * 22}x" -> "...{"a" * 22}y"'),
    ],
    ids=["type", "order", "long list", "long text"],
)
def test_any_json_value_is_compared_where_it_differs(project, old, new, said):
    project.commit({".coherency/app.schema.json": schema(data={"x-file": "data.json"}), "data.json": {"k": old}})
    (found,) = since(project, {"data.json": {"k": new}}, "app")
    assert found.endswith(f": {said} (data.json)")


def test_a_value_that_cannot_be_derived_is_said_to_be_stale(project):
    project.commit({".coherency/app.schema.json": schema(text={"x-inputs": ["src/**"]})})
    assert since(project, {"src/index.js": "none was held"}, "app") == []
    project.verifier("app").get(derive=lambda field, view: "a shop")
    assert since(project, {"src/index.js": "2"}, "app") == [
        "app.text: stale, as its inputs or its definition changed (src/index.js)"
    ]
