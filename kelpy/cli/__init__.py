"""The `kelpy` command."""

import os
import sys
import warnings
from collections.abc import Sequence

from kelpy.cli.arguments import parser

# What a user's mistake can raise. Anything else is a fault of ours, and keeps its traceback.
_MISTAKES = (ValueError, TypeError, OSError, OverflowError, MemoryError, ImportError)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = parser().parse_args(arguments)
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the terminal's encoding
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # such as `kelpy gram ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _tell("stopped", "interrupted")
        return 130
    except _MISTAKES as error:
        named = isinstance(error, OSError) and error.filename
        _tell("error", f"{error.filename}: {error.strerror}" if named else error)  # type: ignore[union-attr]
        return 2
    return 0


def _tell(kind: str, message: object) -> None:
    text = " ".join(str(message).split()) or "out of memory"
    text = text.replace("as encoding=", "as --encoding ").replace("pass format=", "pass --format")
    print(f"kelpy: {kind}: {text}", file=sys.stderr)
