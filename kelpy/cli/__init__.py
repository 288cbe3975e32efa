"""The `kelpy` command."""

import contextlib
import functools
import os
import sys
import warnings
from collections.abc import Sequence

from kelpy._errors import InputError
from kelpy.cli.arguments import parser
from kelpy.cli.streams import discard_output, is_closed_pipe, set_up_streams

# Exit statuses. A shell reports a signal as 128 plus its number.
MISTAKE = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status.

    A user's mistake gets one line. Any other exception is a bug of ours, and keeps its traceback.
    """
    try:
        _run(arguments)
    except KeyboardInterrupt:
        _tell("stopped", "interrupted")
        if arguments is None:  # the process is ours
            _exit_at_once(INTERRUPTED)
        return INTERRUPTED
    except InputError as error:
        _tell("error", error)
        return MISTAKE
    except OSError as error:
        if is_closed_pipe(error):
            discard_output()
            return PIPE_CLOSED
        _tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return MISTAKE
    except MemoryError as error:
        _tell("error", str(error) or "out of memory")
        return MISTAKE
    return 0


def _run(arguments: Sequence[str] | None) -> None:
    set_up_streams()
    options = parser().parse_args(arguments)
    with warnings.catch_warnings():
        warnings.showwarning = functools.partial(_show_warning, set())
        options.run(options)
    sys.stdout.flush()


def _exit_at_once(status: int) -> None:
    """Every file is closed by now, and Python would take seconds to unload, beside an abandoned SVM."""
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def _show_warning(shown: set[str], message: Warning | str, *_where: object, **_more: object) -> None:
    """Each is shown once, though every fold may give it."""
    if str(message) not in shown:
        shown.add(str(message))
        _tell("warning", message)


def _tell(kind: str, message: object) -> None:
    one_line = " ".join(str(message).split())
    print(f"kelpy: {kind}: {one_line}", file=sys.stderr)
