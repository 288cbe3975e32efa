"""The limits that Linux's control groups put on this process, as containers, SLURM and systemd set them.

Groups nest, and the tightest one counts. Both versions of the interface are read.
"""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")

# The files with a group's limit and usage, and the prefix of its totals in memory.stat: version 2, then 1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def memory_left() -> float:
    """The bytes that the process's groups still allow."""
    left = math.inf
    for group in _groups("memory"):
        for limit_file, usage_file, prefix in _MEMORY_FILES:
            if limit := _numbers(group / limit_file):
                in_use = sum(_numbers(group / usage_file)) - _file_cache(group, prefix)
                left = min(left, limit[0] - in_use)
    return left


def cores_allowed() -> float:
    """The processor time that the process's groups allow, in cores."""
    cores = math.inf
    for group in _groups("cpu"):
        files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"  # version 2 has the first, 1 the others
        numbers = [number for name in files for number in _numbers(group / name)]
        if len(numbers) == 2:  # without a quota, only the period is there
            quota, period = numbers
            cores = min(cores, quota / period)
    return cores


def _groups(controller: str) -> Iterator[Path]:
    """The folders of the process's group and of its ancestors. A container shows only some of them."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:
            root = MOUNT
        elif controller in controllers.split(","):
            root = MOUNT / controller
        else:
            continue
        own = PurePosixPath(path.lstrip("/"))
        yield from (root / group for group in (own, *own.parents))


def _file_cache(group: Path, prefix: str) -> int:
    """Cached files count as used, but the system gives that memory back on demand."""
    words = _text(group / "memory.stat").split()
    counters = dict(zip(words[::2], words[1::2], strict=True))
    return sum(int(counters.get(prefix + name, 0)) for name in ("active_file", "inactive_file"))


def _numbers(path: Path) -> list[int]:
    """The numbers in a file, without "max" and -1, which stand for no limit."""
    return [int(word) for word in _text(path).split() if word.isdigit()]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
