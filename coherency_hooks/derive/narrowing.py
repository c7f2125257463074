"""One package's view is the repository's, without the other packages."""

from collections.abc import Collection
from functools import cache

from coherency_hooks.base.files import folders_above
from coherency_hooks.manifest import View


def view_of_package(view: View, topology: View, folder: str, folders: Collection[str]) -> View:
    """`folders` are those of all packages. A file that the package's own files refer to can still be read."""
    others = set(folders) - {folder, *folders_above(folder)}

    @cache
    def is_shown(parent: str) -> bool:
        return others.isdisjoint((parent, *folders_above(parent)))

    def shows(path: str) -> bool:
        return may_concern(path, folder) and is_shown(path.rpartition("/")[0])

    def is_kept(fact: str) -> bool:
        kind, _, rest = fact.partition(":")
        return kind != "source" or shows(rest.rpartition(" (")[0] + "/")  # `source:FOLDER (LANGUAGE)`

    return view.narrowed(shows, filter(is_kept, view.facts | topology.facts))


def may_concern(path: str, folder: str) -> bool:
    """False for a file in a folder beside the package's, such as `packages/b` for `packages/a`, package or not."""
    parent = folder.rpartition("/")[0] + "/"
    beside = path.removeprefix(parent)
    return beside == path or "/" not in beside or beside[0] == "." or path.startswith(folder + "/")
