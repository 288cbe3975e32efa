"""The eigensolver that works in steps, against NumPy's."""

import numpy as np
import pytest
from helpers import assert_close

from kelpy.kernels.latent import eigenpairs

SPECTRA = {
    "spread": lambda n: np.linspace(1, 9, n),
    "falling": lambda n: 0.8 ** np.arange(n),
    "repeated": lambda n: np.repeat([5.0, 2, 0], n)[::3],
    "indefinite": lambda n: np.linspace(-9, 4, n),
    "huge": lambda n: np.linspace(1e250, 3e250, n),
    "zero": np.zeros,
}


# Older LAPACKs misorder the eigenvalues of two rows, which only this test could send through the steps.
@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize(("n", "k"), [(3, 1), (3, 9), (65, 65), (66, 7), (150, 40)])
def test_it_finds_the_leading_eigenpairs(monkeypatch, spectrum, n, k):
    monkeypatch.setattr(eigenpairs, "LARGEST_IN_ONE_CALL", 1)
    rng = np.random.default_rng(n)
    values = SPECTRA[spectrum](n)
    basis, _ = np.linalg.qr(rng.normal(size=(n, n)))
    matrix = basis * values @ basis.T
    given = matrix.copy()
    found, vectors = eigenpairs.leading_eigenpairs(given, k, rng)
    expected = np.sort(values)[::-1][:k]
    scale = abs(values).max() or 1
    assert_close(found / scale, expected[expected > 1e-11 * scale] / scale)
    assert_close(vectors.T @ vectors, np.eye(len(found)))
    assert_close(matrix / scale @ vectors, vectors * (found / scale))
    np.testing.assert_array_equal(given, matrix)


def test_column_products_add_up_over_steps(monkeypatch):
    monkeypatch.setattr(eigenpairs, "MULTIPLICATIONS_IN_A_STEP", 1)
    matrix = np.random.default_rng(0).normal(size=(700, 5))
    assert_close(eigenpairs.column_products(matrix), matrix.T @ matrix)
