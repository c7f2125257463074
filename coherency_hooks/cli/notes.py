"""note add, list, confirm and rm."""

from argparse import Namespace

from coherency_hooks.base.text import some
from coherency_hooks.cli import output
from coherency_hooks.git.repo import locate
from coherency_hooks.verifier import notes
from coherency_hooks.verifier.workspace import Workspace


def add(args: Namespace) -> None:
    matched = notes.add(Workspace(locate(args.directory)), args.name, args.text, args.inputs)
    if not matched:
        output.remark("no file matches these inputs yet; patterns run from the root, as in a .gitignore")
    _done(args, f"Stored {args.name}; files that it depends on: {matched}.")


def show(args: Namespace) -> None:
    workspace = Workspace(locate(args.directory))
    found, _ = notes.read(workspace)
    for key in sorted(workspace.store.strangers):
        output.remark(output.untrusted(key))
    if args.json:
        output.data([note._asdict() for note in found])
    elif found:
        output.table(("note", "state", "text", "changed"), [(n.name, n.state, n.text, some(n.changed)) for n in found])
        if any(note.state != "current" for note in found):
            output.line("Agents see only current notes. If another still holds: coherency note confirm NAME")
    else:
        output.line("There are no notes; add one with `coherency note add`.")


def confirm(args: Namespace) -> None:
    notes.confirm(Workspace(locate(args.directory)), args.name)
    _done(args, f"Confirmed {args.name}.")


def remove(args: Namespace) -> None:
    notes.remove(Workspace(locate(args.directory)), args.name)
    _done(args, f"Removed {args.name}.")


def _done(args: Namespace, message: str) -> None:
    output.data({"note": args.name}) if args.json else output.line(message)
