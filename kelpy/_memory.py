"""Refuses work that cannot fit in memory, before the operating system would kill the process for it."""

import math
import sys

from kelpy import _cgroups

# Smaller requests are not worth a look at the system's counters.
WORTH_CHECKING = 1 << 26


def require_memory(n_bytes: float, purpose: str, remedy: str) -> None:
    """Raise a MemoryError that names `remedy`, if `n_bytes` more are not available."""
    if n_bytes >= WORTH_CHECKING and n_bytes > (available := available_memory()):
        raise MemoryError(
            f"{purpose} needs {format_bytes(n_bytes)} of memory, and {format_bytes(available)} "
            f"is available: {remedy}"
        )


def format_bytes(n_bytes: float) -> str:
    if n_bytes >= 1e15:  # more digits would only be noise
        return f"{n_bytes:.1e} bytes"
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{max(n_bytes, 0) / 1e6:,.1f} MB"


def available_memory() -> float:
    """The bytes that this process may still take: the least that the system, its groups and ulimit allow."""
    import psutil  # here, since it would slow down `import kelpy`

    return min(psutil.virtual_memory().available, _cgroups.memory_left(), address_space_left())


def address_space_left() -> float:
    """The bytes that `ulimit -v` still allows."""
    if sys.platform != "linux":  # the others have no such limit, or do not enforce it
        return math.inf
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return math.inf
    import psutil

    return limit - psutil.Process().memory_info().vms
