"""A JSON Schema validator that keeps to a budget.

jsonschema searches with `re`, which cannot be stopped, and takes quadratic time for `uniqueItems` and the
`unevaluated` keywords. Those keywords are replaced here, and all others are jsonschema's own.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from coherency_hooks.schema.budget import Budget

type Errors = Iterator[ValidationError]

_budget: ContextVar[Budget] = ContextVar("budget")


def errors(value: object, schema: Any, part: Any, most: int) -> list[ValidationError]:
    """The first errors of a value against a part of a schema. Raises TooSlow."""
    with _budget.set(Budget(value)):
        # An empty registry stops jsonschema from loading a `$ref` over the network.
        return list(islice(_Validator(schema, registry=Registry()).evolve(schema=part).iter_errors(value), most))


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, str) and not _budget.get().search(pattern, instance):
        yield ValidationError("does not match the pattern")


def _pattern_properties(validator: Any, patterns: Any, instance: Any, schema: Any) -> Errors:
    for pattern, rules in patterns.items() if isinstance(instance, dict) else ():
        for key, value in instance.items():
            if _budget.get().search(pattern, key):
                yield from validator.descend(value, rules, path=key, schema_path=pattern)


def _additional_properties(validator: Any, rules: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, dict):
        yield from _rest(validator, rules, instance, [key for key in instance if not _is_named(key, schema)])


def _unevaluated_properties(validator: Any, rules: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, dict):
        left = list(instance)
        for _, applied in _in_place(validator, instance, schema):
            takes_all = "additionalProperties" in applied or (
                "unevaluatedProperties" in applied and applied is not schema
            )
            left = [key for key in left if not (takes_all or _is_named(key, applied))]
        yield from _rest(validator, rules, instance, left)


def _unevaluated_items(validator: Any, rules: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, list):
        left = list(range(len(instance)))
        for inner, applied in _in_place(validator, instance, schema):
            takes_all = "items" in applied or ("unevaluatedItems" in applied and applied is not schema)
            first = len(instance) if takes_all else len(applied.get("prefixItems", ()))
            left = [index for index in left if index >= first]
            if "contains" in applied:
                left = [index for index in left if not _holds(inner, instance[index], applied["contains"], index)]
        yield from _rest(validator, rules, instance, left)


def _unique_items(validator: Any, wanted: bool, instance: Any, schema: Any) -> Errors:
    if wanted and isinstance(instance, list) and len(set(map(_frozen, instance))) < len(instance):
        yield ValidationError("has an item twice")


def _frozen(value: Any) -> object:
    """Equal for equal JSON values: 1 is 1.0, and is not true. A number becomes text, whose hash cannot be chosen."""
    if isinstance(value, dict):
        return frozenset((key, _frozen(each)) for key, each in value.items())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_named(key: str, schema: Any) -> bool:
    patterns = schema.get("patternProperties", ())
    return key in schema.get("properties", ()) or any(_budget.get().search(pattern, key) for pattern in patterns)


def _rest(validator: Any, rules: Any, instance: Any, places: list[Any]) -> Errors:
    """The message of the error for `false` is the first key that is not allowed."""
    if rules is False and places:
        yield ValidationError(str(places[0]))
    for place in places if rules is not False else ():
        yield from validator.descend(instance[place], rules, path=place)


def _in_place(validator: Any, instance: Any, schema: Any) -> Iterator[tuple[Any, Any]]:
    """The schema, and each one that it applies with success to the same instance, with their validators."""
    if not isinstance(schema, dict):
        return
    yield validator, schema
    for reference in (schema[key] for key in ("$ref", "$dynamicRef") if key in schema):
        found = validator._resolver.lookup(reference)
        yield from _in_place(
            validator.evolve(schema=found.contents, _resolver=found.resolver), instance, found.contents
        )
    inner = [each for key in ("allOf", "anyOf", "oneOf") for each in schema.get(key, ())]
    if "if" in schema:
        inner += [schema["if"], schema.get("then" if _holds(validator, instance, schema["if"]) else "else", True)]
    if isinstance(instance, dict):
        inner += [each for key, each in schema.get("dependentSchemas", {}).items() if key in instance]
    for each in inner:
        if _holds(validator, instance, each):
            yield from _in_place(validator, instance, each)


def _holds(validator: Any, instance: Any, schema: Any, path: int | None = None) -> bool:
    return next(validator.descend(instance, schema, path=path), None) is None


def _contains(validator: Any, rules: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, list):
        found = sum(_holds(validator, item, rules, index) for index, item in enumerate(instance))
        if not schema.get("minContains", 1) <= found <= schema.get("maxContains", found):
            yield ValidationError("has too few or too many such items")


def _property_names(validator: Any, rules: Any, instance: Any, schema: Any) -> Errors:
    for key in instance if isinstance(instance, dict) else ():
        _budget.get().move_on()
        yield from validator.descend(key, rules)


_extend: Callable[..., Any] = validators.extend
_Validator = _extend(
    Draft202012Validator,
    {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "unevaluatedProperties": _unevaluated_properties,
        "unevaluatedItems": _unevaluated_items,
        "uniqueItems": _unique_items,
        "contains": _contains,
        "propertyNames": _property_names,
    },
)
_own_evolve, _own_descend = _Validator.evolve, _Validator.descend


def _evolve(validator: Any, *, schema: Any, **changes: Any) -> Any:
    _budget.get().check()
    if isinstance(schema, dict) and "$schema" in schema:  # it would select a validator that has no budget
        schema = {key: value for key, value in schema.items() if key != "$schema"}
    return _own_evolve(validator, schema=schema, **changes)


def _descend(validator: Any, instance: Any, schema: Any, path: object = None, **rest: Any) -> Any:
    budget = _budget.get()
    if path is not None:
        budget.move_on()
    budget.check()
    return _own_descend(validator, instance, schema, path=path, **rest)


_Validator.evolve, _Validator.descend = _evolve, _descend
