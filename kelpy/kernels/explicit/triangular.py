"""Cholesky's factor, and solves with it, in blocks: threads share those, and Ctrl-C is heard between them."""

import functools
from collections.abc import Callable

import numpy as np

from kelpy._types import Matrix
from kelpy.engine.threads import for_each, job

BLOCK = 512  # rows


def cholesky(matrix: Matrix) -> Matrix:
    """The lower factor. Raises NumPy's LinAlgError unless the matrix is positive definite."""
    factor = np.tril(matrix)
    for start in range(0, len(factor), BLOCK):
        _factor_columns(factor, slice(start, start + BLOCK))
    return factor


def _factor_columns(factor: Matrix, columns: slice) -> None:
    """Finish a block of columns, when all those before it are finished."""
    before = factor[columns, : columns.start]
    factor[columns, columns] = np.linalg.cholesky(factor[columns, columns] - before @ before.T)
    below = factor[columns.stop :]
    _for_strips(below, lambda strip: _solve_columns(strip, factor, columns))


def divide_by_transpose(rows: Matrix, factor: Matrix) -> None:
    """Overwrite each row r with L⁻¹ r."""
    for start in range(0, len(factor), BLOCK):
        columns = slice(start, start + BLOCK)
        _for_strips(rows, functools.partial(_solve_columns, factor=factor, columns=columns))


def _solve_columns(rows: Matrix, factor: Matrix, columns: slice) -> None:
    from scipy.linalg import solve_triangular

    rest = rows[:, columns] - rows[:, : columns.start] @ factor[columns, : columns.start].T
    rows[:, columns] = solve_triangular(factor[columns, columns], rest.T, lower=True, check_finite=False).T


def _for_strips(rows: Matrix, change: Callable[[Matrix], None]) -> None:
    import scipy.linalg  # noqa: F401  # loads SciPy's own BLAS, for the job to hold

    strips = [rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK)]
    with job(None):
        for_each(change, strips, len(strips))
