"""The manifests of the values that holders were given, kept so that a report can name what changed.

A large manifest is stored as its difference from a base, so that one more input costs one more line.
"""

import marshal
import os
from functools import lru_cache
lazy import zlib

from coherency_hooks.base import files
from coherency_hooks.base.cache import Cache, CacheFile
from coherency_hooks.index import Versions
from coherency_hooks.schema import NOTES
lazy from coherency_hooks.manifest import FACT, Inputs, changed_paths

OF_FIELDS: CacheFile[bytes] = CacheFile("manifests", format=1)
OF_NOTES: CacheFile[bytes] = CacheFile("note-manifests", format=1)
"""These last as long as their notes, so they do not count towards `MOST_KEPT`."""
MOST_KEPT = 1000
_BASES: CacheFile[bytes] = CacheFile("manifest-bases", format=1)
_MOST_BASES = 12
_MOST_LINES = 500


def keep(cache: Cache, versions: Versions, key: str) -> None:
    """Save a field's manifest at its version, unless it is there already or the field has changed since."""
    folder, version = OF_NOTES if key.startswith(NOTES + ".") else OF_FIELDS, versions.fields[key]
    if not cache.has(folder / version) and cache.writable() and not versions.has_changed(key):
        lines = _shortened(versions.inputs(key))
        is_large = folder is OF_FIELDS and len(lines) > _MOST_LINES
        cache.save(folder / version, _packed(_difference(cache, version, lines) if is_large else lines))
        files.keep_newest(cache.folder(OF_FIELDS), MOST_KEPT)


def changed_since(cache: Cache, old: str, versions: Versions, key: str) -> list[str] | None:
    """The field's inputs that differ from those at the version `old`. None if that manifest was not kept."""
    lines = _load(cache, old)
    return None if lines is None else changed_paths(lines, _shortened(versions.inputs(key)))


def _shortened(inputs: Inputs) -> Inputs:
    """Shortens each digest to its last ten digits, which are enough to tell two apart."""
    return {path: digest if path[0] == FACT else digest[-10:] for path, digest in inputs.items()}


def _load(cache: Cache, version: str) -> Inputs | None:
    if not (packed := cache.get(OF_FIELDS / version) or cache.get(OF_NOTES / version)):
        return None
    if isinstance(found := marshal.loads(zlib.decompress(packed)), dict):
        return found
    name, written, removed = found
    if (base := _base(cache, name)) is None:
        return None
    lines: Inputs = base | written
    for path in removed:
        del lines[path]
    return lines


def _difference(cache: Cache, version: str, lines: Inputs) -> tuple[str, Inputs, list[str]]:
    """The name of a base, the lines that differ from it, and the paths that only the base has."""
    folder = cache.folder(_BASES)
    names = map(os.path.basename, files.newest_first(f"{folder}/{name}" for name in files.names(folder)))
    for name in [name for name in names if abs(int(name.partition("-")[0]) - len(lines)) <= _MOST_LINES][:4]:
        if (base := _base(cache, name)) is not None:
            written = {path: digest for path, digest in lines.items() if base.get(path) != digest}
            removed = [path for path in base if path not in lines]
            if len(written) + len(removed) <= _MOST_LINES:
                return name, written, removed
    cache.save(_BASES / (name := f"{len(lines)}-{version}"), _packed(lines))
    files.keep_newest(folder, _MOST_BASES)
    return name, {}, []


def _base(cache: Cache, name: str) -> Inputs | None:
    return _unpacked(packed) if (packed := cache.get(_BASES / name)) else None


@lru_cache(maxsize=1)  # the fields of one call mostly share a base
def _unpacked(packed: bytes) -> Inputs:
    lines: Inputs = marshal.loads(zlib.decompress(packed))
    return lines


def _packed(data: Inputs | tuple[str, Inputs, list[str]]) -> bytes:
    return zlib.compress(marshal.dumps(data), 1)
