"""validate, inputs and explain."""

import json
import os
from argparse import Namespace
from typing import Any

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
from coherency_hooks.cli import output, values
from coherency_hooks.git.repo import NoRepository, locate
from coherency_hooks.manifest import definitions
from coherency_hooks.manifest.inputs import FACT
from coherency_hooks.schema import loading, validation
from coherency_hooks.schema.model import Definitions
from coherency_hooks.verifier import explaining
from coherency_hooks.verifier.workspace import Workspace


def validate(args: Namespace) -> None:
    """Takes no snapshot: under pre-commit, the tree on disk is not the user's."""
    found = _definitions(args)
    if args.file is None:
        if found.errors:
            raise BadInput("\n".join(found.errors.values()))
        message = f"The settings and the schemas ({', '.join(sorted(found.documents))}) are valid."
    else:
        if not (fields := found.of(args.schema)):
            raise found.unknown(args.schema)
        source, profile = values.read_values(args)
        validation.check(
            source,
            profile,
            {"type": "object", "properties": dict.fromkeys(fields, True), "additionalProperties": False},
        )
        validation.check(source, profile, json.loads(found.documents[args.schema]))
        message = f"{word(source)} is a valid {args.schema}."
    output.data({"valid": True}) if args.json else output.line(message)


def _definitions(args: Namespace) -> Definitions:
    try:
        repo = locate(args.directory)
    except NoRepository:
        if args.file is None:
            raise
        return loading.load([], str.encode, {})  # the shipped schemas alone
    return definitions.on_disk(repo)


def inputs(args: Namespace) -> int:
    workspace = Workspace(locate(args.directory))
    survey, fields = workspace.moment().survey(args.schema, args.fields), dict[str, Any]()
    for name, source in survey.sources.items():
        found = sorted(source.open()[1].inputs(source.field.key).items()) if source.version else []
        fields[name] = {
            "version": source.version or None,
            "inputs": {path: digest for path, digest in found if digest and path[0] != FACT},
            "listed": [path for path, digest in found if not digest],
            "shape": [path.partition(" ")[2] for path, _ in found if path[0] == FACT],
        }
        if source.problem:
            output.remark(f"{name}: {source.problem}")
    workspace.save()
    if args.json:
        output.data({"schema": args.schema, "fields": fields})
    else:
        rows = []
        for name, field in fields.items():
            rows += [
                (name, digest[:18] if ":" in digest else digest[:12], path) for path, digest in field["inputs"].items()
            ]
            rows += [(name, how, path) for how in ("listed", "shape") for path in field[how]]
        output.table(("field", "digest", "input"), rows)
    return any(source.problem for source in survey.sources.values())


def explain(args: Namespace) -> None:
    workspace = Workspace(locate(args.directory))
    fields = workspace.moment().definitions.of(args.schema)
    if not fields:
        raise workspace.snapshot.definitions.unknown(args.schema)
    found = []
    for given in args.paths:
        folder, name = os.path.split(os.path.abspath(os.path.join(args.directory, given)))
        path = os.path.relpath(os.path.join(os.path.realpath(folder), name), workspace.repo.root)
        found.append(explaining.explain(workspace.snapshot.scan, list(fields.values()), path))
    workspace.save()
    if args.json:
        output.data([each._asdict() for each in found])
    else:
        rows = [(each.path, ", ".join(each.fields) or "none", f"{each.rule}: {each.because}") for each in found]
        output.table(("path", "feeds", "rule"), rows)
