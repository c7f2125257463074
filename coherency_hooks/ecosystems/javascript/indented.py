"""Reads the indented maps that pnpm and Yarn write.

libyaml takes several times as long on a large lock file, and the lock file of Yarn 1 is not YAML.
"""

import re

from coherency_hooks.base.formats import Json

_YAML = re.compile(r"""^( *+)("[^"\n]*+"|'[^'\n]*+'|[^\s#'"{}\[\]-](?:[^:\n]|:(?=\S))*+):(?: ++(.*+))?$""", re.M)
_YARN_1 = re.compile(r"""^( *+)((?:"[^"\n]*+"|[^\s#":](?:[^\s:]|:(?=\S))*+|(?<=,) )++):?(?: ++(.*+))?$""", re.M)


def read(text: str, is_yaml: bool = True) -> Json:
    """Every value is text or a map. Lists and comments are left out."""
    if "? " in text:
        text = re.sub(r"^( *+)\? (.*+)\n *+: ", r"\1\2:\n\1  ", text, flags=re.M)  # how YAML writes a long key
    top: Json = {}
    open_maps = [(-1, top)]
    for indent, key, value in (_YAML if is_yaml else _YARN_1).findall(text):
        while open_maps[-1][0] >= len(indent):
            open_maps.pop()
        parent, key, value = open_maps[-1][1], key.strip("\"'"), value.rstrip()
        if value and value != "{}":
            parent[key] = value.strip("\"'")
        else:
            parent[key] = {}
            open_maps.append((len(indent), parent[key]))
    return top
