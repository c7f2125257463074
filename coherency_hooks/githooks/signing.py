"""Makes the hooks use the key and trust list that were in use when they were installed.

An editor or a launcher starts Git without the shell's variables, and a hook would then make a second key.
Each user of a shared repository has a file of their own here. For a user without one, the environment decides.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from coherency_hooks.base import files
from coherency_hooks.base.errors import NewerFormat, Unverifiable
from coherency_hooks.base.text import word
from coherency_hooks.git.repo import Repo
from coherency_hooks.store import keys

_PREFIX = "coherency-keys-"
_FORMAT = 1


def remember(repo: Repo) -> None:
    record = {"format": _FORMAT, **keys.locations()._asdict()}
    files.write(_path(repo), json.dumps(record).encode(), durable=True, mode=0o600)


def remember_unless_known(repo: Repo) -> None:
    """Makes a key only the first time. If that key is gone and the user has made another, remembers the other."""
    if not (found := _remembered(repo)):
        keys.make_key()
        remember(repo)
    elif not os.path.exists(found.key_file) and os.path.exists(keys.key_path()):
        remember(repo)


def forget(repo: Repo) -> None:
    for name in files.names(repo.common_dir):
        if name.startswith(_PREFIX):
            files.remove(f"{repo.common_dir}/{name}")


@contextmanager
def remembered_keys(repo: Repo) -> Iterator[None]:
    """Raises Unverifiable if the remembered key is gone: nobody would trust a new one."""
    if (found := _remembered(repo)) and not os.path.exists(found.key_file):
        raise Unverifiable(
            f"the key that the hooks use, {word(found.key_file, 500)}, is gone; "
            "restore it, or run `coherency init` to use another"
        )
    with keys.override.set(found):
        yield


def _remembered(repo: Repo) -> keys.Locations | None:
    if (data := files.read(path := _path(repo))) is None:
        return None
    with suppress(ValueError):
        match json.loads(data):
            case {"format": int(version)} if version > _FORMAT:
                raise NewerFormat(word(path, 500))
            case {"key_file": str(key_file), "trust_file": str(trust_file), "also_trusted": list(others)}:
                return keys.Locations(key_file, trust_file, list(map(str, others)))
    raise Unverifiable(f"{word(path, 500)} is damaged; run `coherency init`")


def _path(repo: Repo) -> str:
    return f"{repo.common_dir}/{_PREFIX}{os.geteuid()}"
