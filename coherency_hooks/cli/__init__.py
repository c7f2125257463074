"""The `coherency` command. Exceptions become exit statuses here, and nowhere else."""

import os
import sys
from importlib import import_module
lazy import traceback

from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.cli import output, parser

BUG, INTERRUPTED, PIPE_CLOSED = 3, 130, 141


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        output.prepare()
        try:
            command, args = parser.parse(argv)
            module, _, function = command.handler.partition(":")
            with output.progress_bar():
                return int(getattr(import_module(f"{__name__}.{module}"), function)(args) or 0)
        except CoherencyError as error:
            output.error(str(error), as_json="--json" in argv)
            return error.exit_status
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python reports it again at exit
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        output.error(f"{error.filename or 'the system'}: {error.strerror}; mend that, and try again")
        return 1
    except Exception:
        output.error("this is a bug in coherency-hooks; please report it with these lines\n" + traceback.format_exc())
        return BUG
