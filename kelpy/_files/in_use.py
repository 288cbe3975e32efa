"""Replaces files that are in use, which POSIX simply allows.

Windows never replaces an open file. It does rename one, if all who opened it agreed to that.
"""

import os
import sys

if sys.platform != "win32":

    def open_replaceable(path: str, flags: int) -> int:
        """An `opener` for `open`, to read a file that `replace` may replace while it is open or mapped."""
        return os.open(path, flags)

    def replace(source: str, target: str) -> None:
        os.replace(source, target)

else:
    import contextlib
    import ctypes
    import errno
    import msvcrt
    import time
    from ctypes import wintypes

    PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6)  # seconds. Virus scanners and indexers hold a new file for a moment

    _GENERIC_READ = 0x80000000
    _SHARE_READ_WRITE_AND_DELETE = 7
    _OPEN_EXISTING = 3
    _INVALID_HANDLE = wintypes.HANDLE(-1).value
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE

    def open_replaceable(path: str, flags: int) -> int:
        access = wintypes.DWORD(_GENERIC_READ)
        handle = _create_file(path, access, _SHARE_READ_WRITE_AND_DELETE, None, _OPEN_EXISTING, 0, None)
        if handle == _INVALID_HANDLE:
            error = ctypes.WinError(ctypes.get_last_error())
            error.filename = path
            raise error
        return msvcrt.open_osfhandle(handle, flags)

    def replace(source: str, target: str) -> None:
        for pause in (0, *PAUSES):
            time.sleep(pause)
            with contextlib.suppress(PermissionError):
                return os.replace(source, target)
            with contextlib.suppress(PermissionError):
                if os.path.isfile(target) and os.access(target, os.W_OK):
                    return _replace_by_moving_aside(source, target)
        cause = "The file cannot be replaced: it is read-only, or a program has it open or mapped"
        raise PermissionError(errno.EACCES, cause, target)

    def _replace_by_moving_aside(source: str, target: str) -> None:
        aside = f"{target}.{os.urandom(4).hex()}.old"
        os.rename(target, aside)
        try:
            os.rename(source, target)
        except BaseException:
            os.rename(aside, target)
            raise
        # A mapped file refuses `os.remove`. This way, it goes when its last user closes it.
        with contextlib.suppress(OSError):
            os.close(os.open(aside, os.O_RDONLY | os.O_TEMPORARY))
