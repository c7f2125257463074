"""A JSON Schema validator with a time limit, since a repository's schema could make a check run for hours.

A check starts with half a second of its thread's processor time, and gets more for each item of the value that it
reaches. So a large value gets the time that it needs, and a check that makes no progress is stopped.

jsonschema searches with `re`, which cannot be stopped, and takes quadratic time for `uniqueItems` and the
`unevaluated` keywords. Those keywords are replaced here, and all others are jsonschema's own.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import lru_cache
from itertools import islice
from time import thread_time
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from coherency_hooks.base.text import quoted

SECONDS = 0.5
_SECONDS_PER_ITEM = 0.001
_SPARE_PER_ITEM = 5e-6  # one step can handle the whole value, as when an error quotes it
_PASSES = 8
"""How many passes over the whole value add time. `anyOf`, for one, makes several."""

PATTERN_SECONDS = 0.3
_SECONDS_PER_SEARCH, _SECONDS_PER_CHARACTER = 5e-5, 1e-6
_RETRY_SECONDS = 0.01
MAX_REPEATS = 100_000

_COUNTED = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\{\s*(\d[\d\s]*+)|.", regex.DOTALL)
_timed_out: set[str] = set()
"""These patterns get little time from now on: several fields may share one, and each has its own budget."""

type Errors = Iterator[ValidationError]

_budget: ContextVar[Budget] = ContextVar("budget")


class TooSlow(Exception):
    """The message says what exceeded its limit, and what to do."""


class Budget:
    def __init__(self, value: object) -> None:
        items = _count(value)
        self._most = SECONDS + items * _SPARE_PER_ITEM
        self._deadline, self._items_left = thread_time() + self._most, items * _PASSES
        self._for_patterns = PATTERN_SECONDS

    def check(self) -> None:
        if thread_time() > self._deadline:
            raise TooSlow(f"checking it exceeds the limit of {SECONDS} s; nest fewer anyOf, oneOf, allOf and $ref")

    def add_item(self) -> None:
        """Adds time, as the check has reached an item of a list or an object."""
        if self._items_left:
            self._items_left -= 1
            self._deadline = min(self._deadline + _SECONDS_PER_ITEM, thread_time() + self._most)

    def search(self, pattern: str, text: str) -> bool:
        """Raises TooSlow and regex.error."""
        self.check()
        compiled, began = _compiled(pattern), thread_time()
        earned = _SECONDS_PER_SEARCH + len(text) * _SECONDS_PER_CHARACTER
        left = min(self._for_patterns, _RETRY_SECONDS) if pattern in _timed_out else self._for_patterns
        try:
            # The timeout counts the time of all threads, so the others must not run meanwhile.
            found = compiled.search(text, timeout=left + earned, concurrent=False)
            self._for_patterns = min(self._for_patterns + earned - (thread_time() - began), PATTERN_SECONDS)
            if self._for_patterns > 0:
                return found is not None
        except TimeoutError, MemoryError:
            _timed_out.add(pattern)
        raise TooSlow(
            f"the schema's pattern {quoted(pattern, 80)} exceeds the limit of {PATTERN_SECONDS} s on this value; "
            "write the pattern so that it can match a text in only one way"
        )


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> regex.Pattern[str]:
    """Checks the size first: `regex` expands each counted repeat when it compiles, without a time limit."""
    sizes, last = [0], 0
    for token in _COUNTED.finditer(pattern):
        if token[0] == "(":
            sizes.append(last := 0)
        elif token[0] == ")" and sizes[1:]:
            last = sizes.pop()
            sizes[-1] += last
        elif token[1]:
            more = max(last, 1) * max(int("".join(token[1].split())[:12]) - 1, 0)
            sizes[-1], last = sizes[-1] + more, last + more
        elif not token[0].isspace() and token[0] != "}":
            sizes[-1], last = sizes[-1] + 1, 1
        if sizes[-1] > MAX_REPEATS:
            cause = f"exceeds the limit of {MAX_REPEATS:,} characters, repeats included"
            raise TooSlow(f"the schema's pattern {quoted(pattern, 80)} {cause}; use minLength or enum")
    return regex.compile(pattern)


def _count(value: object) -> int:
    pending: list[Any] = [value]
    for item in pending:  # the loop appends to it
        pending += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return len(pending)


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
        for _, applied in _applied(validator, instance, schema):
            if "additionalProperties" in applied or ("unevaluatedProperties" in applied and applied is not schema):
                left = []
            left = [key for key in left if not _is_named(key, applied)]
        yield from _rest(validator, rules, instance, left)


def _unevaluated_items(validator: Any, rules: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, list):
        left = list(range(len(instance)))
        for inner, applied in _applied(validator, instance, schema):
            takes_all = "items" in applied or ("unevaluatedItems" in applied and applied is not schema)
            first = len(instance) if takes_all else len(applied.get("prefixItems", ()))
            left = [index for index in left if index >= first]
            if "contains" in applied:
                left = [index for index in left if not _is_valid(inner, instance[index], applied["contains"], index)]
        yield from _rest(validator, rules, instance, left)


def _unique_items(validator: Any, wanted: bool, instance: Any, schema: Any) -> Errors:
    if wanted and isinstance(instance, list) and len(set(map(_frozen, instance))) < len(instance):
        yield ValidationError("has an item twice")


def _frozen(value: Any) -> object:
    """Equal for equal JSON values: 1 is 1.0, and is not true. Numbers are text, so no input can force equal hashes."""
    if isinstance(value, dict):
        return frozenset((key, _frozen(each)) for key, each in value.items())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_named(key: str, schema: Any) -> bool:
    patterns = schema.get("patternProperties", ())
    return key in schema.get("properties", ()) or any(_budget.get().search(pattern, key) for pattern in patterns)


def _rest(validator: Any, rules: Any, instance: Any, places: list[Any]) -> Errors:
    """Checks the remaining keys or indexes. For `false`, the error's message is the first of them."""
    if rules is False and places:
        yield ValidationError(str(places[0]))
    for place in places if rules is not False else ():
        yield from validator.descend(instance[place], rules, path=place)


def _applied(validator: Any, instance: Any, schema: Any) -> Iterator[tuple[Any, Any]]:
    """The schema, and each one that it applies to the same instance and that is satisfied, with their validators."""
    if not isinstance(schema, dict):
        return
    yield validator, schema
    for reference in (schema[key] for key in ("$ref", "$dynamicRef") if key in schema):
        found = validator._resolver.lookup(reference)
        target = validator.evolve(schema=found.contents, _resolver=found.resolver)
        yield from _applied(target, instance, found.contents)
    inner = [each for key in ("allOf", "anyOf", "oneOf") for each in schema.get(key, ())]
    if "if" in schema:
        inner += [schema["if"], schema.get("then" if _is_valid(validator, instance, schema["if"]) else "else", True)]
    if isinstance(instance, dict):
        inner += [each for key, each in schema.get("dependentSchemas", {}).items() if key in instance]
    for each in inner:
        if _is_valid(validator, instance, each):
            yield from _applied(validator, instance, each)


def _is_valid(validator: Any, instance: Any, schema: Any, path: int | None = None) -> bool:
    return next(validator.descend(instance, schema, path=path), None) is None


def _contains(validator: Any, rules: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, list):
        found = sum(_is_valid(validator, item, rules, index) for index, item in enumerate(instance))
        if not schema.get("minContains", 1) <= found <= schema.get("maxContains", found):
            yield ValidationError("has too few or too many such items")


def _property_names(validator: Any, rules: Any, instance: Any, schema: Any) -> Errors:
    for key in instance if isinstance(instance, dict) else ():
        _budget.get().add_item()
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
        budget.add_item()
    budget.check()
    return _own_descend(validator, instance, schema, path=path, **rest)


_Validator.evolve, _Validator.descend = _evolve, _descend
