"""note add, list, confirm, share and rm."""

from argparse import Namespace

from coherency_hooks.base.text import quoted, some
from coherency_hooks.cli import output
from coherency_hooks.git.repo import locate
from coherency_hooks.verifier import Note, Worktree, show_notes
lazy from coherency_hooks.verifier import MAX_TEXT, add_note, confirm_note, remove_note, share_note


def add(args: Namespace) -> None:
    options = {name: getattr(args, name) for name in ("replace", "share", "allow_missing", "writer")}
    matched = add_note(_worktree(args), args.name, args.text, args.inputs, start=args.directory, **options)
    output.result(args, {"note": args.name}, f"Stored {args.name}; files that it depends on: {matched}.")


def show(args: Namespace) -> None:
    worktree = _worktree(args)
    found = [shown.note for shown in show_notes(worktree).values()]
    for key in sorted(worktree.store.untrusted):
        output.remark(output.untrusted(key))
    if args.json:
        output.data([note._asdict() for note in found])
    elif found:
        rows = [(n.name, n.state, n.writer, "yes" if n.shared else "no", n.text, some(n.changed)) for n in found]
        output.table(("note", "state", "writer", "shared", "text", "changed"), rows)
        if any(note.state != "current" for note in found):
            output.text("Agents see only current notes. If another is still true: coherency note confirm NAME")
    else:
        output.text("There are no notes; add one with `coherency note add`.")


def confirm(args: Namespace) -> None:
    _print_texts(args, "Confirmed", confirm_note(_worktree(args), args.name, args.writer))


def share(args: Namespace) -> None:
    _print_texts(args, "The next `coherency sync` may publish", share_note(_worktree(args), args.name, args.writer))


def remove(args: Namespace) -> None:
    remove_note(worktree := _worktree(args), args.name, args.writer)
    output.result(args, {"note": args.name}, f"Removed {args.name}.")
    for note in (shown.note for shown in show_notes(worktree).values()):
        if (note.name, note.state) == (args.name, "revoked"):
            output.remark(f"the note of that name by {note.writer} is withheld until `note confirm` confirms it")


def _worktree(args: Namespace) -> Worktree:
    return Worktree(locate(args.directory))


def _print_texts(args: Namespace, what: str, found: list[Note]) -> None:
    lines = (f"{what} {args.name}: {quoted(note.text, 2 * MAX_TEXT)}" for note in found)
    output.result(args, {"note": args.name, "texts": [note.text for note in found]}, *lines)
