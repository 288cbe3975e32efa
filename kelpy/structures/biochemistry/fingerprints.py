"""RDKit's fingerprints, of bits or of counts, as vectors."""

from typing import Any

import numpy as np

MOST_POSITIONS = 2**20  # a longer fingerprint is unfolded: its positions are hashes, of up to 64 bits
_BIT_POSITIONS = 2**32  # RDKit gives the upper half of these as negative numbers


def is_fingerprint(sample: object) -> bool:
    return hasattr(sample, "GetOnBits") or hasattr(sample, "GetNonzeroElements")


def fingerprint_vector(fingerprint: Any) -> Any:
    """A sparse matrix of one row; or for an unfolded fingerprint, a dict that names features by position."""
    if hasattr(fingerprint, "GetOnBits"):
        length = fingerprint.GetNumBits()
        counts = {bit % _BIT_POSITIONS: 1 for bit in fingerprint.GetOnBits()}
    else:
        length = fingerprint.GetLength()
        counts = fingerprint.GetNonzeroElements()
    if length > MOST_POSITIONS:
        return {str(position): float(count) for position, count in counts.items()}
    from scipy import sparse

    values = np.fromiter(counts.values(), np.float64)
    return sparse.csr_matrix((values, np.fromiter(counts, np.int32), [0, len(counts)]), (1, length))
