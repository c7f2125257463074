"""Ruby: Gemfiles and gemspecs, read as text because they are programs."""

import re
from collections.abc import Iterator

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.ruby.script import Call, calls

_GEMSPEC_SCOPES = {"add_dependency": "", "add_runtime_dependency": "", "add_development_dependency": "dev"}
_ORIGINS = ("git", "github", "path", "podspec")


def gemfile(file: Document) -> None:
    file.read_with_includes(_gems)


def _gems(file: Document) -> Iterator[Document]:
    """Reads one file, and yields those that it includes."""
    for call in calls(file):
        if call.method in ("gem", "plugin"):
            groups = [name for block in call.blocks if block.method == "group" for name in block.given]
            groups += call.options.get("group", ()) + call.options.get("groups", ())
            named = [name for name in dict.fromkeys(groups) if "#{" not in name]
            scope = "" if {"default", "production"} & set(named) else " ".join(named)
            depends(file, call, "plugin" if call.method == "plugin" else scope)
        elif call.method == "ruby":
            _ruby(file, call.given)
        elif call.method in ("eval_gemfile", "instance_eval", "eval"):
            if call.given and (other := file.input_at(call.given[0])):
                yield other
            else:
                file.problem("a file that it includes is computed, or is not in the repository")


def gemspec(file: Document) -> None:
    every = calls(file)
    given = {call.method: call.given for call in every}
    name = "".join((given.get("name=") or given.get("new") or ())[:1])
    file.package(name if name and "#{" not in name else file.path.rpartition("/")[2].rpartition(".")[0])
    _ruby(file, given.get("required_ruby_version=", ()))
    file.licence(" OR ".join(each for each in given.get("license=") or given.get("licenses=", ()) if "#{" not in each))
    for call in every:
        if call.method in _GEMSPEC_SCOPES:
            depends(file, call, _GEMSPEC_SCOPES[call.method])


def depends(file: Document, call: Call, scope: str) -> None:
    """A call that gives a name, then versions, as `gem` and `pod` do."""
    name, *versions = call.given or ["#{}"]
    if not re.fullmatch(r"[\w./+-]+", name):
        file.computed("a dependency")
        return
    if any("#{" in version for version in versions):
        file.unresolved()
    origin = [each for key in _ORIGINS for each in call.options.get(key, ())]
    origin = origin or [each for block in call.blocks if block.method in _ORIGINS for each in block.given[:1]]
    origin += [each for key in ("ref", "tag", "branch", "commit") for each in call.options.get(key, ())]
    specifier = ", ".join(each for each in versions if "#{" not in each)
    file.depends(name, specifier or " ".join(each for each in origin if "#{" not in each), scope)


def _ruby(file: Document, versions: tuple[str, ...]) -> None:
    if not any("#{" in version for version in versions):
        file.runtime("Ruby", ", ".join(versions))
    elif not re.search(r"\.ruby-version|\.tool-versions|RUBY_VERSION", file.text()):  # these are read by themselves
        file.computed("the version of Ruby")
