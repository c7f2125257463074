"""Scratch repositories to measure on: generated ones, and copies of real clones."""

import json
import random
import subprocess

FILES_A_FOLDER = 16


def git(root, *args):
    return subprocess.run(["git", *map(str, args)], cwd=root, check=True, capture_output=True, text=True).stdout


def generate(root, count):
    """A monorepo in which, as in the Linux kernel, about one file in eight is an input."""
    generator, folders = random.Random(count), [root]
    root.mkdir(parents=True)
    manifest = {
        "name": "generated",
        "scripts": {"test": "vitest"},
        "dependencies": {f"lib{n}": "^1" for n in range(20)},
    }
    (root / "package.json").write_text(json.dumps(manifest))
    (root / ".gitignore").write_text("node_modules/\ndist/\n*.log\n")
    for number in range(count // FILES_A_FOLDER):
        parent = generator.choice(
            [folder for folder in folders[-50:] if len(folder.parts) < len(root.parts) + 4] or [root]
        )
        folders.append(folder := parent / f"part{number}")
        folder.mkdir()
        (folder / "Makefile").write_text(f"all:\n\techo {number}\n")
        (folder / "settings.json").write_text(json.dumps({"part": number}))
        for n in range(FILES_A_FOLDER - 2):
            (folder / f"file{n}.{generator.choice(['ts', 'ts', 'c', 'h', 'md'])}").write_text(f"// {number} {n}\n" * 40)
    git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "generated")
    git(root, "gc", "-q")
    return root


def copy(source, root):
    git(root.parent, "clone", "-q", source, root)
    return root
