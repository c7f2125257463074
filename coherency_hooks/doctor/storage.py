"""The key, the log and the notes."""

import os
import shlex
import stat
from collections.abc import Iterator

from coherency_hooks.base.diagnosis import Diagnosis, ok, problem
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import word
from coherency_hooks.git.repo import Repo
from coherency_hooks.store import Damaged, Store, keys

_MOST_KEYS = 20


def check_key(repo: Repo) -> Iterator[Diagnosis]:
    key, path = Store(repo).key, keys.key_path()
    if key is None:
        if os.path.lexists(path):
            yield problem("key", f"{word(path, 500)} cannot be read", "make it a file that you can read")
        else:
            yield problem("key", f"there is none at {word(path, 500)}", "run `coherency init`")
        return
    try:
        public = key.id
    except Unverifiable as error:
        cause, _, remedy = str(error).rpartition("; ")
        yield problem("key", cause, remedy)
        return
    if (mode := stat.S_IMODE(os.stat(path).st_mode)) & 0o077:
        detail = f"others have access to the private key (mode {mode:04o})"
        yield problem("key", detail, f"run `chmod 600 {shlex.quote(path)}`")
    else:
        yield ok("key", public)


def check_log(repo: Repo) -> Iterator[Diagnosis]:
    store = Store(repo)
    for path in (store.folder, store.log.path):
        if os.path.exists(path) and not os.access(path, os.W_OK):
            yield problem("log", f"hooks cannot write {word(path, 500)}", "allow writing there")
    try:
        store.ledger()
        count = sum(1 for _ in store.log.receipts(verify=True))
    except Damaged as error:
        remedy = "run `coherency init`, which sets it aside, keeps the notes and starts anew"
        yield problem("log", str(error).rpartition("; ")[0], remedy)
        return
    yield ok("log", f"every signature and link is good; receipts: {count}")
    for name in [*store.entries.keys(notes=True), *store.entries.keys(notes=False)]:
        store.drop_untrusted(store.entries.of(name))  # which notes the keys that it passes over
    for key in sorted(store.strangers)[:_MOST_KEYS]:
        detail = f"records signed by {key[:16]} are ignored"
        yield problem("trust", detail, "if you know whose key it is, run", f"coherency trust add {key}")


def check_notes(repo: Repo) -> Iterator[Diagnosis]:
    entries = Store(repo).entries
    names = entries.keys(notes=True)
    damaged = [path for name in names for path in entries.damaged(name)]
    for path in damaged:
        remedy = "delete the file, and add the note again if `coherency note list` lacks it"
        yield problem("notes", f"{word(path, 500)} is damaged, and is ignored", remedy)
    if not damaged:
        yield ok("notes", f"no file is damaged; notes: {len(names)}")
