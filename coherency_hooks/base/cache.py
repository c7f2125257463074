"""Disposable files, sealed with the user's key. A damaged or forged one, or one of another format, reads as absent."""

import marshal
import os
from typing import Any, Protocol

from coherency_hooks.base import files, package
from coherency_hooks.base.digests import digest

THIS_INSTALLATION = 0
"""The format of a file that only the code which wrote it may read."""
_HEADER = 8 + 32  # length, seal

type Dump = tuple[Any, ...]
"""A record as a plain tuple, which is all that `marshal` takes. The record's class makes it, and restores it."""


class Seal(Protocol):
    tag: str

    def seal(self, *chunks: bytes) -> bytes: ...


class CacheFile[First, Second = None]:
    """A file's name, format version and type. With two sections, a warm call can read the first alone."""

    def __init__(self, name: str, *, format: int) -> None:
        """Raise `format` whenever the type changes. From 2 on, it is added to the file's name."""
        self.name, self.format = name, format

    def __truediv__(self, name: str) -> CacheFile[First, Second]:
        """One file in a folder of such files."""
        return CacheFile(f"{self.name}/{name}", format=self.format)

    @property
    def stored_name(self) -> str:
        if self.format == THIS_INSTALLATION:  # installations, such as pipx's and pre-commit's, share the folder
            return f"{self.name}-{digest(os.fsencode(package.ROOT))[:8]}"
        return self.name if self.format == 1 else f"{self.name}.v{self.format}"

    @property
    def seed(self) -> bytes:
        """The first section's seal covers this, so a file is not valid under another name."""
        return (self.stored_name + (package.revision() if self.format == THIS_INSTALLATION else "")).encode()


class Cache:
    def __init__(self, folder: str, key: Seal | None, behind: Cache | None = None) -> None:
        """A file that is not found here is looked for in the cache `behind`."""
        self._folder, self._key, self._behind = folder, key, behind
        self._prefix = f"{folder}/cache/{key and key.tag}/"

    def folder(self, file: CacheFile[Any, Any]) -> str:
        return self._prefix + file.name

    def path(self, file: CacheFile[Any, Any]) -> str:
        return self._prefix + file.stored_name

    def writable(self) -> bool:
        return self._key is not None and os.access(self._folder, os.W_OK)

    def has(self, file: CacheFile[Any, Any]) -> bool:
        """Whether there is such a file, valid or not."""
        return os.path.lexists(self.path(file)) or bool(self._behind and self._behind.has(file))

    def get[First](self, file: CacheFile[First, Any]) -> First | None:
        return found[0] if (found := self._load(file, 1)) else None

    def get_both[First, Second](self, file: CacheFile[First, Second]) -> tuple[First, Second] | None:
        return (found[0], found[1]) if (found := self._load(file, 2)) else None

    def save[First, Second](self, file: CacheFile[First, Second], first: First, *second: Second) -> bool:
        """Returns whether the file was written."""
        if self._key is None:
            return False
        chunks, seal = [], file.seed
        for section in (first, *second):
            data = marshal.dumps(section)  # type: ignore[arg-type]
            seal = self._key.seal(seal, data)
            chunks += [len(data).to_bytes(8), seal, data]
        try:
            files.write(self.path(file), *chunks, mode=0o600)  # some hold values, or digests of private files
        except OSError:
            return False
        return True

    def _load(self, file: CacheFile[Any, Any], sections: int) -> list[Any] | None:
        if self._key is None:
            return None
        found, seal = [], file.seed
        try:
            with open(self.path(file), "rb", buffering=0) as stream:
                size = os.fstat(stream.fileno()).st_size
                for _ in range(sections):
                    header = stream.read(_HEADER)
                    data = stream.read(min(int.from_bytes(header[:8]), size))
                    if (seal := self._key.seal(seal, data)) != header[8:]:
                        return None
                    found.append(marshal.loads(data))  # safe only because the seal has just been checked
        except OSError:
            return self._behind._load(file, sections) if self._behind else None
        return found
