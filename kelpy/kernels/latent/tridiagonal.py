"""The leading eigenpairs of a dense symmetric matrix, in steps between which Ctrl-C is heard.

It is LAPACK's own method, whose single call cannot be stopped: Householder reflections make the matrix
tridiagonal, a panel of columns at a time, and then turn that one's eigenvectors back (Dongarra, Sorensen and
Hammarling, 1989).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, eigh_tridiagonal, lapack

from kelpy._types import Matrix, Vector

PANEL = 64  # columns


class _Panel(NamedTuple):
    reflectors: Matrix  # a column v for each reflection I − τ v vᵀ, over the rows that were left
    taus: Vector
    diagonal: Vector
    below_diagonal: Vector


def leading_in_steps(matrix: Matrix, k: int) -> tuple[Vector, Matrix]:
    """The k largest eigenvalues, in ascending order, and a column for each."""
    n = len(matrix)
    scale = max(matrix.max(), -matrix.min()) or 1.0
    rest = (matrix / scale).T  # LAPACK's order, without a transposing copy
    panels = []
    while len(rest) > 1:
        panel, rest = _reduce_panel(rest)
        panels.append(panel)
    diagonal = np.concatenate([*(panel.diagonal for panel in panels), rest[0]])
    below_diagonal = np.concatenate([panel.below_diagonal for panel in panels])
    values, vectors = _of_tridiagonal(diagonal, below_diagonal, min(k, n))
    for panel in reversed(panels):
        moved = vectors[n - len(panel.reflectors) + 1 :]
        room = PANEL * (vectors.shape[1] + 2 * PANEL)
        moved[:], _, _ = lapack.dormqr("L", "N", panel.reflectors[1:], panel.taus, moved, room)
    return values * scale, vectors


def _reduce_panel(rest: Matrix) -> tuple[_Panel, Matrix]:
    """Reduce the first columns, and return what is left. Only lower triangles are read and kept right.

    The reflections so far have subtracted V Wᵀ + W Vᵀ, which is applied to the rest only at the end.
    """
    width = min(PANEL, len(rest) - 1)
    V = np.zeros((len(rest), width), order="F")
    W = np.zeros_like(V)
    panel = _Panel(V, np.empty(width), np.empty(width), np.empty(width))
    for j in range(width):
        earlier_v = V[:, :j]
        earlier_w = W[:, :j]
        column = rest[j:, j] - earlier_v[j:] @ earlier_w[j] - earlier_w[j:] @ earlier_v[j]
        panel.diagonal[j] = column[0]
        panel.below_diagonal[j], tail, tau = lapack.dlarfg(len(column) - 1, column[1], column[2:])
        panel.taus[j] = tau
        v = V[:, j]
        v[j + 1] = 1
        v[j + 2 :] = tail
        image = blas.dsymv(1, rest, v, lower=True) - earlier_v @ (v @ earlier_w) - earlier_w @ (v @ earlier_v)
        W[:, j] = tau * (image - tau / 2 * (image @ v) * v)
    return panel, blas.dsyr2k(-1, V[width:], W[width:], beta=1, c=rest[width:, width:], lower=True)


def _of_tridiagonal(diagonal: Vector, below_diagonal: Vector, k: int) -> tuple[Vector, Matrix]:
    n = len(diagonal)
    wanted = {"select": "i", "select_range": (n - k, n - 1)}
    try:
        return eigh_tridiagonal(diagonal, below_diagonal, lapack_driver="stemr", **wanted)
    except np.linalg.LinAlgError:  # as LAPACK's own driver does, on tight clusters
        return eigh_tridiagonal(diagonal, below_diagonal, lapack_driver="stebz", **wanted)
