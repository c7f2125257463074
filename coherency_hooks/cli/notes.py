"""note add, list, confirm, share and rm."""

from argparse import Namespace

from coherency_hooks.base.text import quoted, some
from coherency_hooks.cli import output
from coherency_hooks.git.repo import locate
from coherency_hooks.verifier import notes
from coherency_hooks.verifier.workspace import Workspace
lazy from coherency_hooks.verifier import note_edits


def add(args: Namespace) -> None:
    options = {name: getattr(args, name) for name in ("replace", "share", "allow_missing", "writer")}
    matched = note_edits.add(_workspace(args), args.name, args.text, args.inputs, start=args.directory, **options)
    if args.json:
        output.data({"note": args.name})
    else:
        output.line(f"Stored {args.name}; files that it depends on: {matched}.")


def show(args: Namespace) -> None:
    workspace = _workspace(args)
    found = [shown.note for shown in notes.read(workspace).values()]
    for key in sorted(workspace.store.strangers):
        output.remark(output.untrusted(key))
    if args.json:
        output.data([note._asdict() for note in found])
    elif found:
        rows = [(n.name, n.state, n.writer, "yes" if n.shared else "no", n.text, some(n.changed)) for n in found]
        output.table(("note", "state", "writer", "shared", "text", "changed"), rows)
        if any(note.state != "current" for note in found):
            output.line("Agents see only current notes. If another still holds: coherency note confirm NAME")
    else:
        output.line("There are no notes; add one with `coherency note add`.")


def confirm(args: Namespace) -> None:
    _done(args, "Confirmed", note_edits.confirm(_workspace(args), args.name, args.writer))


def share(args: Namespace) -> None:
    _done(args, "The next `coherency sync` may publish", note_edits.share(_workspace(args), args.name, args.writer))


def remove(args: Namespace) -> None:
    note_edits.remove(workspace := _workspace(args), args.name, args.writer)
    output.data({"note": args.name}) if args.json else output.line(f"Removed {args.name}.")
    for note in (shown.note for shown in notes.read(workspace).values()):
        if (note.name, note.state) == (args.name, "revoked"):
            output.remark(f"the note of that name by {note.writer} is withheld until `note confirm` confirms it")


def _workspace(args: Namespace) -> Workspace:
    return Workspace(locate(args.directory))


def _done(args: Namespace, what: str, found: list[notes.Note]) -> None:
    if args.json:
        output.data({"note": args.name, "texts": [note.text for note in found]})
    else:
        for note in found:
            output.line(f"{what} {args.name}: {quoted(note.text, 2 * note_edits.MAX_TEXT)}")
