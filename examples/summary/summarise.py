"""Prints a summary of src/. The model is asked only when no stored summary matches the files."""

import ast
import sys

from coherency_hooks import Verifier, View


def ask_model(source: str) -> str:
    """Stands in for the slow and costly call."""
    module = ast.parse(source)
    functions = [node.name for node in module.body if isinstance(node, ast.FunctionDef)]
    return f"{ast.get_docstring(module) or 'Undocumented.'} Offers: {', '.join(functions)}."


def derive(field: str, view: View) -> dict[str, str]:
    """The view holds the declared inputs and nothing else, so the summary cannot outlive what it read."""
    print("asking the model", file=sys.stderr)
    return {path: ask_model(view.text(path)) for path in view.paths}


if __name__ == "__main__":
    # If ten agents run this together, one asks the model and nine get its answer.
    report = Verifier(".", "summary").get(derive=derive)
    if not report.proceed:
        sys.exit(report.directive)
    for path, summary in report.values["architecture"].items():
        print(f"{path}: {summary}")
