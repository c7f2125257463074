"""Reads YAML with libyaml, which is about fifty times as fast as a parser in Python."""

from typing import Any

import yaml

from coherency_hooks.base.formats import MAX_DEPTH


def load(text: str) -> Any:
    """The first document, with every scalar a string. Raises ValueError, whose message never quotes the text."""
    # PyYAML's own composer recurses in C, so deep nesting would crash the process.
    open_nodes: list[tuple[list[Any], str | None]] = [([], None)]
    anchors: dict[str | None, Any] = {}
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent):
                value, anchor = event.value, event.anchor
            elif isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append(([], event.anchor))
                if len(open_nodes) > MAX_DEPTH:
                    raise ValueError(f"it exceeds the limit of {MAX_DEPTH} levels")
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                value, anchor = open_nodes.pop()
                if isinstance(event, yaml.MappingEndEvent):
                    pairs = zip(value[::2], value[1::2], strict=True)
                    value = {key: each for key, each in pairs if isinstance(key, str)}
            elif isinstance(event, yaml.AliasEvent):
                value, anchor = anchors.get(event.anchor, ""), None
            else:
                continue
            if len(open_nodes) == 1:
                return value
            anchors[anchor] = value
            open_nodes[-1][0].append(value)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError("malformed" + (f" (line {mark.line + 1})" if mark else "")) from None
    return None
