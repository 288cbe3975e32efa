"""Refuses work that cannot fit in memory, before the operating system would kill the process for it."""

import os
import re
from pathlib import Path

# Smaller requests are not worth a look at the system's counters.
WORTH_CHECKING = 1 << 26

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(n_bytes: float, purpose: str, remedy: str) -> None:
    """Raise a MemoryError that names `remedy`, if `n_bytes` more are not available."""
    if n_bytes >= WORTH_CHECKING and n_bytes > (available := available_memory()):
        raise MemoryError(
            f"{purpose} needs {format_bytes(n_bytes)} of memory, and {format_bytes(available)} "
            f"is available: {remedy}"
        )


def format_bytes(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{max(n_bytes, 0) / 1e6:,.1f} MB"


def available_memory() -> float:
    """The bytes that this process may still take: the least that the system, container and ulimit allow."""
    limits = [_find("/proc/meminfo", r"MemAvailable:\s*(\d+)", 1024) or _physical_memory()]
    resident = _find("/proc/self/status", r"RssAnon:\s*(\d+)", 1024)
    limits += [limit - resident for path in _CGROUP_LIMITS if (limit := _find(path, r"^(\d+)"))]
    if address_space := _find("/proc/self/limits", r"Max address space\s+(\d+)"):
        limits.append(address_space - _find("/proc/self/status", r"VmSize:\s*(\d+)", 1024))
    return min(limits)


def _physical_memory() -> float:
    try:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        return float("inf")  # Windows does not overcommit, so there the allocation itself fails


def _find(path: str, pattern: str, unit: int = 1) -> int:
    """The number that `pattern` captures in a system file, or 0."""
    try:
        found = re.search(pattern, Path(path).read_text())
    except OSError:
        return 0
    return int(found[1]) * unit if found else 0
