"""Reads YAML in which every scalar is text, with libyaml, which is about fifty times as fast as a parser in Python."""

from typing import Any

import yaml


def load(text: str, max_depth: int) -> Any:
    """The first document. Raises ValueError, whose message never quotes the text, and RecursionError."""
    # PyYAML's own composer recurses in C, so deep nesting would crash the process.
    open_nodes: list[tuple[list[Any], str | None]] = [([], None)]
    anchors: dict[str | None, Any] = {}
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent):
                value, anchor = event.value, event.anchor
            elif isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append(([], event.anchor))
                if len(open_nodes) > max_depth:
                    raise RecursionError
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                value, anchor = open_nodes.pop()
                if isinstance(event, yaml.MappingEndEvent):
                    value = {key: each for key, each in zip(value[::2], value[1::2], strict=True) if type(key) is str}
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise ValueError(f"found undefined alias (line {event.start_mark.line + 1})")
                value, anchor = anchors[event.anchor], None
            else:
                continue
            anchors[anchor] = value
            open_nodes[-1][0].append(value)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError("malformed" + (f" (line {mark.line + 1})" if mark else "")) from None
    return next(iter(open_nodes[0][0]), None)
