"""init, uninstall, doctor and hook."""

from argparse import Namespace

from coherency_hooks.git.repo import locate
from coherency_hooks.store.store import Store
from coherency_hooks.verifier import recorder


def init(args: Namespace) -> None:
    store = Store(locate(args.directory))
    store.repair()
    recorder.record(store, "init")
