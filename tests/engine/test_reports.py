"""What the engine tells the user: which value or sample is at fault, and how far it has come."""

import numpy as np
import pytest

import kelpy
from kelpy.engine import progress


def test_an_overflow_names_its_place_in_the_whole_matrix(shrink_tiles):
    shrink_tiles(2)
    X = np.ones((9, 1))
    Y = np.ones((9, 1))
    X[7] = Y[5] = 1e200
    with pytest.raises(OverflowError, match="sample 7 against sample 5 does not fit float64"):
        kelpy.LinearKernel().gram(X, Y)


def test_a_value_beyond_float32_is_refused():
    with pytest.raises(OverflowError, match="does not fit float32"):
        kelpy.LinearKernel().gram([[1e30]], dtype=np.float32)


def test_a_bad_sample_is_named_with_its_side():
    with pytest.raises(ValueError, match="sample 1 of Y: "):
        kelpy.SubTreeKernel().gram(["(a)"], ["(a)", "(b"])
    with pytest.raises(ValueError, match="sample 1: "):
        kelpy.SubTreeKernel().gram(["(a)", "(b"], ["(a)"])


def test_a_weighted_sum_is_finite_or_refused():
    index = kelpy.LinearKernel().index([[1e150]])
    with pytest.raises(OverflowError, match="sample 1: its weighted sum"):
        index.dot([[1], [1e150]], [1e100])
    with pytest.raises(ValueError, match="weights must be finite"):
        index.dot([[1]], [np.nan])


@pytest.mark.parametrize(("Y", "n_cells"), [(None, 121), (np.ones((7, 1)), 77)])
def test_the_bar_counts_every_cell_once(shrink_tiles, monkeypatch, Y, n_cells):
    shrink_tiles(4)
    steps = []
    monkeypatch.setattr(progress._Bar, "advance", lambda bar, n_pairs: steps.append(n_pairs))
    kelpy.LinearKernel().gram(np.ones((11, 1)), Y)
    assert sum(steps) == n_cells
