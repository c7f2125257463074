"""The manifests that values were handed out for, kept only so that a report can name what changed."""

import marshal
import zlib

from coherency_hooks.manifest.inputs import FACT, Inputs
from coherency_hooks.store.cache import Cache

FOLDER = "manifests"


def brief(inputs: Inputs) -> Inputs:
    """With the ends of the digests, which are enough to tell two apart."""
    return {path: digest if path[0] == FACT else digest[-10:] for path, digest in inputs.items()}


def has(cache: Cache, version: str) -> bool:
    return cache.has(f"{FOLDER}/{version}")


def save(cache: Cache, version: str, inputs: Inputs) -> None:
    cache.save(f"{FOLDER}/{version}", zlib.compress(marshal.dumps(brief(inputs)), 1))


def load(cache: Cache, version: str) -> Inputs | None:
    packed = cache.get(f"{FOLDER}/{version}")
    return marshal.loads(zlib.decompress(packed)) if packed else None
