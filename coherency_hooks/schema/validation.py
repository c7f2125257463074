"""JSON Schema checks whose errors give the file, the JSON path and a remedy. Nothing is ever fetched."""

import difflib
import json
from typing import Any

import regex
from jsonschema import ValidationError
from jsonschema.exceptions import best_match
from referencing.exceptions import Unresolvable

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import plain, quoted, word
from coherency_hooks.schema import timed_validator

MOST_ERRORS = 5
_MOST_COUNTED = 200


def check(source: str, value: Any, schema: Any, *, partial: bool = False) -> None:
    """Raises BadInput. `partial` checks the fields that are there, and not the object as a whole."""
    parts = [("$", value, schema)]
    if partial and isinstance(value, dict):
        parts = [(f"$.{name}", value[name], schema["properties"][name]) for name in value]
    errors = []
    try:
        for root, part, rules in parts:
            errors += [(root, error) for error in timed_validator.errors(part, schema, rules, _MOST_COUNTED)]
    except timed_validator.TooSlow as error:
        raise problem(source, root, str(error)) from None
    except Unresolvable as error:
        raise BadInput(f"the schema's $ref {quoted(error.ref)} does not exist; point it into $defs") from None
    except RecursionError:
        raise BadInput("the schema's $ref refers to itself; break the cycle") from None
    except regex.error as error:
        raise BadInput(f"the schema has a pattern that is not a regular expression: {error}") from None
    lines = list(dict.fromkeys(_describe(source, root, error) for root, error in errors))
    if lines:
        at_least = "at least " * (len(errors) >= _MOST_COUNTED)
        more = [f"and {at_least}{len(lines) - MOST_ERRORS} more"] if len(lines) > MOST_ERRORS else []
        raise BadInput("\n".join(lines[:MOST_ERRORS] + more))


def problem(source: str, path: str, cause: str) -> BadInput:
    return BadInput(f"{word(source)}: {plain(path)}: {cause}")


def nearest(name: str, known: list[str]) -> str:
    """A remedy for a name that is not among the known ones."""
    close = difflib.get_close_matches(name[:100].lower(), known, 1)
    return f"did you mean {word(close[0])}?" if close else f"use one of {plain(', '.join(known), 300)}"


def _describe(source: str, root: str, error: ValidationError) -> str:
    schema: Any = error.schema if isinstance(error.schema, dict) else {}
    rule: Any = error.validator_value
    if "x-remedy" not in schema and error.context:
        return _describe(source, root, best_match(error.context) or error)
    # The value itself stays out of the message: it may be large, or a secret.
    cause = f"does not satisfy {error.validator} = {plain(json.dumps(rule), 120)}; change the value"
    if error.validator == "type":
        cause = f"has the wrong type; make it {rule if isinstance(rule, str) else ' or '.join(rule)}"
    elif error.validator == "required":
        cause = f"{plain(error.message, 120)}; add it"
    elif error.validator == "additionalProperties" and isinstance(error.instance, dict):
        name = error.message
        cause = f"{quoted(name)} is not allowed here; {nearest(name, list(schema.get('properties', {})))}"
    if "x-remedy" in schema and error.validator != "additionalProperties":
        cause = plain(str(schema["x-remedy"]), 300)
    if "propertyNames" in error.schema_path:
        cause = f"{quoted(str(error.instance))}: {cause}"
    return str(problem(source, root + error.json_path[1:], cause))
