"""The command's standard output and error, which Windows treats in its own way."""

import errno
import io
import os
import stat
import sys

IS_WINDOWS = os.name == "nt"


def set_up_streams() -> None:
    for stream in sys.stdout, sys.stderr:
        if not isinstance(stream, io.TextIOWrapper):
            continue
        # Windows would give a pipe or a file a local code page, which loses most of the world's letters.
        if IS_WINDOWS and not stream.isatty() and not os.environ.get("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8", newline="\n")
        stream.reconfigure(errors="backslashreplace")  # a label may not fit the terminal's encoding


def is_closed_pipe(error: OSError) -> bool:
    """Whether the output's reader has gone, as in `kelpy gram ... | head`."""
    if IS_WINDOWS and error.errno == errno.EINVAL and error.filename is None:
        return _is_output_piped()
    return isinstance(error, BrokenPipeError)


def _is_output_piped() -> bool:
    try:
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:
        return False


def discard_output() -> None:
    """Python flushes stdout as it exits, and would complain of a closed pipe again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
