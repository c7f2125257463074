"""validate, inputs and explain."""

import json
import os
from argparse import Namespace

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
from coherency_hooks.cli import output, values
from coherency_hooks.git.repo import NoRepository, locate
from coherency_hooks.index import explanation_of
from coherency_hooks.manifest import FACT, definitions_on_disk
from coherency_hooks.schema import Definitions, loading, validation
from coherency_hooks.verifier import Worktree


def validate(args: Namespace) -> None:
    """Saves no snapshot: pre-commit may have stashed the user's edits."""
    found = _definitions(args)
    if args.file is None:
        if found.errors:
            raise BadInput("\n".join(found.errors.values()))
        message = f"The settings and the schemas ({', '.join(sorted(found.documents))}) are valid."
    else:
        if not (fields := found.of(args.schema)):
            raise found.unknown(args.schema)
        source, profile = values.read_values(args)
        known_fields = {"type": "object", "properties": dict.fromkeys(fields, True), "additionalProperties": False}
        validation.check(source, profile, known_fields)
        validation.check(source, profile, json.loads(found.documents[args.schema]))
        message = f"{word(source)} is a valid {args.schema}."
    output.result(args, {"valid": True}, message)


def _definitions(args: Namespace) -> Definitions:
    try:
        repo = locate(args.directory)
    except NoRepository:
        if args.file is None:
            raise
        return loading.load([], str.encode, {})  # the shipped schemas alone
    return definitions_on_disk(repo)


def inputs(args: Namespace) -> int:
    worktree = Worktree(locate(args.directory))
    found, fields, rows = worktree.look().fields(args.schema, args.fields), {}, []
    for name, live in found.items():
        lines = sorted(live.versions.inputs(live.key).items()) if live.version else []
        content = {path: digest for path, digest in lines if digest and path[0] != FACT}
        listed = [path for path, digest in lines if not digest]
        shape = [path.partition(" ")[2] for path, _ in lines if path[0] == FACT]
        fields[name] = {"version": live.version or None, "inputs": content, "listed": listed, "shape": shape}
        rows += [(name, digest[:18] if ":" in digest else digest[:12], path) for path, digest in content.items()]
        rows += [(name, "listed", path) for path in listed] + [(name, "shape", fact) for fact in shape]
        if live.problem:
            output.remark(f"{name}: {live.problem}")
    worktree.save()
    if args.json:
        output.data({"schema": args.schema, "fields": fields})
    else:
        output.table(("field", "digest", "input"), rows)
    return any(live.problem for live in found.values())


def explain(args: Namespace) -> None:
    worktree = Worktree(locate(args.directory))
    definitions = worktree.look().definitions
    if not (fields := definitions.of(args.schema)):
        raise definitions.unknown(args.schema)
    found = []
    for given in args.paths:
        folder, name = os.path.split(os.path.abspath(os.path.join(args.directory, given)))
        path = os.path.relpath(os.path.join(os.path.realpath(folder), name), worktree.repo.root)
        found.append(explanation_of(worktree.index, list(fields.values()), path))
    worktree.save()
    if args.json:
        output.data([each._asdict() for each in found])
    else:
        rows = [(each.path, ", ".join(each.fields) or "none", f"{each.rule}: {each.because}") for each in found]
        output.table(("path", "fields", "rule"), rows)
