"""The product of sparse features, in each of the ways that a block lays them out."""

import numpy as np
import pytest
from helpers import assert_close
from scipy import sparse

import kelpy
from kelpy._core.matrix.sparse import SparseRows, shared_rows
from kelpy._core.matrix.sparse_block import SparseBlock
from kelpy.structures.flat.vectors import csr_rows


def random_rows(rng, n_samples, shares):
    """Feature f is in the share `shares[f]` of the samples. Some features are twins of others."""
    numbers = np.random.default_rng(rng.getrandbits(32))
    dense = numbers.normal(size=(n_samples, len(shares))) * (
        numbers.random((n_samples, len(shares))) < shares
    )
    dense[:, 1] = dense[:, 0]
    dense[rng.randrange(n_samples)] = 0
    return dense


def spread(dense, step):
    """The same rows with their features far apart, as hashing leaves them."""
    matrix = sparse.csr_matrix(dense)
    return sparse.csr_matrix((matrix.data, matrix.indices * step, matrix.indptr), (len(dense), 2**31 - 1))


SHARES = {"lines": [0.3] * 12 + [0.1] * 30 + [0.01] * 150, "blas": [0.95] * 40 + [0.02] * 100}


@pytest.mark.parametrize("layout", SHARES)
@pytest.mark.parametrize("step", [1, 97, 1_000_003])
@pytest.mark.parametrize("n_columns", [31, 64, 333])
def test_every_layout_gives_the_dense_product(rng, layout, step, n_columns):
    X = random_rows(rng, 250, [*SHARES[layout], 0.5])
    X[:, 1] *= 3  # the columns' twins are no twins here
    Y = random_rows(rng, n_columns, [*SHARES[layout], 0])
    block = SparseBlock(SparseRows(*csr_rows(spread(Y, step))), np.arange(n_columns))
    assert block.by_blas == (layout == "blas")
    kernel = kelpy.LinearKernel()
    np.testing.assert_allclose(kernel.gram(spread(X, step), spread(Y, step)), X @ Y.T, atol=1e-12)
    np.testing.assert_allclose(kernel.gram(spread(Y, step)), Y @ Y.T, atol=1e-12)


def test_twins_share_a_line():
    rows = SparseRows(*csr_rows(sparse.csr_matrix([[k, k, 1] for k in range(1, 9)])))
    assert SparseBlock(rows, np.arange(8)).n_lines == 2


def test_private_features_are_taken_out_and_the_rest_are_numbered_anew():
    rows = SparseRows(*csr_rows(sparse.csr_matrix([[2, 0, 3, 0, 5], [0, 0, 7, 0, 11], [0, 4, 0, 0, 1]])))
    shared, squares = shared_rows(rows)
    assert [array.tolist() for array in shared.arrays] == [[0, 2, 4, 5], [0, 1, 0, 1, 1], [3, 5, 7, 11, 1]]
    assert_close(squares, [4, 0, 16])
