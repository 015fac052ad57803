"""The `seqcluster` command. Any error is one line on stderr and a nonzero exit status."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

lazy from seqcluster.cli.output import print_message
lazy from seqcluster.cli.parser import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    args = build_parser().parse_args(arguments)
    if arguments is None:
        # The command owns the process. numba's many objects make garbage collection slow, so
        # collect rarely, and not at exit.
        gc.set_threshold(2_000_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = lambda message, *_, **__: print_message(message, "warning: ")
            status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # such as after `| head`; the flush at exit would raise it again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print_message("interrupted", prefix="")
        return 130
    except MemoryError as error:
        print_message(f"out of memory. {error}")
    except (ImportError, OSError, TypeError, ValueError) as error:
        print_message(error)
    return 1
