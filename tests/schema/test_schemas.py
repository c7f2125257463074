"""Schema keywords, settings, and their error messages."""

import json
import random
import re

import jsonschema
import pytest
import tomli
from support import CHECKOUT, conforms, schema, store_value, stored_files

from coherency_hooks import BadInput
from coherency_hooks.schema import patterns

PATH = ".coherency/own.schema.json"
SETTINGS = ".coherency/config.toml"


@pytest.mark.parametrize("path", sorted((CHECKOUT / "schemas").iterdir()), ids=lambda path: path.name)
def test_published_schemas_are_schemas(path):
    jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))


@pytest.mark.parametrize("name", ["profile", "capabilities"])
def test_shipped_schemas_obey_the_meta_schema(name):
    conforms(json.loads((CHECKOUT / f"schemas/{name}.schema.json").read_text()), "meta")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.json", '{"on": true, "name": "café", "day": "2026-01-02"}'),
        ("f.JSON", '\ufeff{\r\n // why\r\n "on": true, "name": "café", "day": "2026-01-02",\r\n}'),
        ("f.toml", '\ufeffon = true\r\nname = "café"\r\nday = 2026-01-02\r\n'),
        ("f.yml", "\ufeff# why\r\non: true\r\nname: café\r\nday: 2026-01-02\r\n"),
    ],
)
def test_x_file_is_the_parsed_file(project, name, content):
    project.write({PATH: schema(flags={"type": "object", "x-file": f"conf/{name}"}), f"conf/{name}": content})
    verifier = project.verifier("own")
    assert verifier.get().values == {"flags": {"on": True, "name": "café", "day": "2026-01-02"}}
    project.write({f"conf/{name}": None})
    assert list(verifier.verify().fields["flags"].changed) == [f"conf/{name}"]
    assert "does not exist" in verifier.get().directive


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 8}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("password: [hunter2", "not valid YAML"),
        ("a: hunter2\na: hunter2", "duplicate key"),
        ("- hunter2", "wrong type"),
        ("a: !!python/object/apply:os.system [hunter2]", "not valid YAML"),
        ("a: é".encode("latin-1"), "not UTF-8"),
        (BOMB, "limit of"),
        ("[" * 5000, "limit of"),
    ],
    ids=range(7),
)
def test_a_bad_x_file_is_named_and_not_quoted(project, content, cause):
    fields = schema(flags={"type": "object", "x-file": "f.yaml"}, fine={"x-file": "package.json"})
    project.write({PATH: fields, "f.yaml": content})
    report = project.verifier("own").get()
    assert (report.verdict, list(report.values)) == ("UNVERIFIABLE", ["fine"])
    assert "f.yaml" in report.directive
    assert cause in report.directive
    assert "hunter2" not in report.directive


@pytest.mark.parametrize("target", ["../secret.json", ".git/secret.json"])
def test_content_from_outside_never_enters_a_value(project, target):
    project.write({PATH: schema(flags={"x-file": "f.json"}), target: {"token": "hunter2"}})
    (project / "f.json").symlink_to(target)
    report = project.verifier("own").get()
    assert report.values == {}
    assert "outside the repository" in report.directive


def test_a_listing_takes_names_and_no_content(project):
    project.write({PATH: schema(docs={"type": "array", "x-listing": ["docs/**"], "x-cache": False})})
    verifier = project.verifier("own")
    assert verifier.get().values == {"docs": ["docs/guide.md"]}
    project.write({"docs/guide.md": "edited"})
    assert verifier.verify().proceed
    project.write({"docs/a/b.md": ""})
    assert not verifier.verify().proceed
    assert verifier.get().values == {"docs": ["docs/a/b.md", "docs/guide.md"]}
    assert not list(project.root.glob(".git/coherency/entries/*"))


@pytest.mark.parametrize(
    ("written", "inputs"),
    [
        (["src"], ["lib/src/b.ts", "src/index.js"]),
        (["./src/"], ["src/index.js"]),
        (["*.{js,ts}", "!lib/**"], ["src/index.js"]),
        (["*.log"], ["debug.log"]),
        (["dist/*.js"], ["dist/out.js"]),
        (["@dependencies", "!lib/**"], ["package.json"]),
    ],
)
def test_patterns(project, written, inputs):
    files = [
        "lib/src/b.ts",
        "lib/package.json",
        "debug.log",
        "dist/out.js",
        "dist/package.json",
        "node_modules/a/i.js",
    ]
    project.write({PATH: schema(field={"x-inputs": written})} | dict.fromkeys(files, "{}"))
    assert list(project.json("inputs", "-s", "own")["fields"]["field"]["inputs"]) == inputs
    assert "dist/package.json" not in project.json("inputs")["fields"]["dependencies"]["inputs"]


def test_a_version_covers_the_fields_part_of_the_schema_and_no_more(project):
    def define(limit, other):
        fields = schema(a={"$ref": "#/$defs/a", "x-inputs": ["src/**"]}, b={"x-inputs": [other]})
        project.write({PATH: fields | {"$defs": {"a": {"maxLength": limit}}}})

    define(5, "one")
    verifier = project.verifier("own")
    store_value(verifier, a="short")
    with pytest.raises(BadInput, match="maxLength"):
        store_value(verifier, a="too long")
    define(5, "two")
    assert verifier.verify("a").proceed
    define(6, "two")
    assert not verifier.verify("a").proceed


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (schema(a={"type": "string"}), "$.properties.a: the field declares no input"),
        (schema(a={"x-inputs": ["a"], "x-input": ["b"]}), '"x-input": no such keyword'),
        (schema(a={"x-inputs": ["a"], "items": {"x-inputs": ["b"]}}), "only on a top-level property"),
        (schema(a={"x-inputs": "a"}), "give a list"),
        (schema(a={"x-inputs": []}), "give a list"),
        (schema(a={"x-inputs": ["!a"]}), "every pattern excludes"),
        (schema(a={"x-inputs": ["@deps"]}), "there is no set @deps"),
        (schema(a={"x-inputs": ["../a"]}), "can match nothing"),
        (schema(a={"x-inputs": ["src\\a.py"]}), "can match nothing"),
        (schema(a={"x-inputs": ["a/**/" * 20]}), "limit of"),
        (schema(a={"x-file": "/etc/a.json"}), "x-file must be"),
        (schema(a={"x-file": ".env"}), "x-file must be"),
        (schema(a={"x-inputs": ["a"], "x-scope": "origin"}), "names no origin"),
        (schema(a={"x-inputs": ["a"], "type": "strnig"}), "$.properties.a.type"),
        (schema(a={"x-inputs": ["a"], "$ref": "file:///a.json"}), "only a $ref inside this file"),
        (schema(a={"x-inputs": ["a"], "$ref": "#/$defs/none"}), "does not exist"),
        (schema(**{"a/b": {"x-inputs": ["a"]}}), "rename it"),
        ('{"properties": ', "line 1 column 16"),
        ("[]", "wrong type"),
    ],
)
def test_a_broken_schema_gets_a_remedy_and_affects_no_other(project, document, message):
    project.write({PATH: document})
    with pytest.raises(BadInput) as caught:
        project.verifier("own").get()
    assert message in str(caught.value)
    assert ".coherency/" in str(caught.value)
    assert project.verifier().get().proceed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[tolerence]\nprofile = "1s"', "did you mean tolerance?"),
        ('[tolerance]\nprofile = "soon"', "is not a duration"),
        ("[tolerance]\nprofile = -1", "is not a duration"),
        ("[tolerance]\nprofile = true", "give a duration"),
        ('[tolerance]\nstack = "1s"', "did you mean profile.stack?"),
        ('[origin]\nremote = "ext::sh -c x"\nbranch = "main"', "a URL is never accepted"),
        ('[origin]\nremote = "--upload-pack"\nbranch = "main"', "a URL is never accepted"),
        ('[origin]\nremote = "origin"', "'branch' is a required property"),
        ("[tolerance", "not valid TOML"),
    ],
)
def test_broken_settings_change_nothing_stored(project, text, message):
    project.verifier().get()
    before = stored_files(project)
    project.write({SETTINGS: text})
    with pytest.raises(BadInput) as caught:
        project.verifier().get()
    assert message in str(caught.value)
    assert stored_files(project) == before


def test_settings_as_people_write_them(project):
    text = 'tolerance = {\r\n  profile = 5, # all\r\n  "profile.stack" = "2M",\r\n}\r\n'  # TOML 1.1
    conforms(tomli.loads(text), "settings")
    project.commit({SETTINGS: "\ufeff" + text})
    project.cli("init", "--no-hooks")
    fields = project.verifier().get().fields
    assert (fields["stack"].tolerance_sec, fields["topology"].tolerance_sec) == (120, 5)


def test_validate(project, tmp_path):
    profile = tmp_path / "profile.json"
    profile.write_text(json.dumps(values := project.json("get")["values"]))
    project.cli("validate", profile)
    project.cli("validate")
    profile.write_text(json.dumps(values | {"stack": 3}))
    assert "profile.json: $.stack: has the wrong type" in project.cli("validate", profile, status=2).stderr
    project.write({PATH: schema(a={})})
    assert "own.schema.json: $.properties.a" in project.cli("validate", status=2).stderr


def test_patterns_match_what_git_would(project):
    generator = random.Random(3)

    def made(parts, most):
        return "/".join(
            "".join(generator.choices(parts, k=generator.randint(1, most))) for _ in range(generator.randint(1, 3))
        )

    paths = sorted({made("ab", 4) for _ in range(300)})
    for _ in range(100):
        pattern = re.sub(r"\*+", "*", made(["a", "b", "*", "*", "?", "[ab]"], 5)).replace(
            "/", generator.choice(["/", "/**/"]), 1
        )
        project.write({".gitignore": pattern})
        expected = project.git("check-ignore", "--no-index", "--stdin", input="\n".join(paths), status=None).split()
        assert list(filter(patterns.compiled(patterns.translate(pattern)).match, paths)) == expected, pattern
    assert not patterns.compiled(patterns.translate("*a" * 40 + "*b")).match("a" * 255)  # and it ends
