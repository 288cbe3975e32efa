"""What comes from a model file is checked before the compiled code sees it."""

import numpy as np
import pytest
from scipy import sparse

import kelpy
from kelpy.storage import model_file
from kelpy.storage.content import freeze, thaw


def test_a_sparse_matrix_with_a_column_beyond_its_shape_is_refused():
    matrix = sparse.csr_matrix([[0, 1.0]])
    matrix.indices[0] = 7
    with pytest.raises(ValueError, match="must be < 2"):
        thaw(freeze(matrix, None), None)


@pytest.mark.parametrize("arities", [[0, 2], [0, 0], [1, 0], [0, -1]])
def test_numbers_of_children_that_make_no_tree_are_refused(arities):
    def stored(counts):
        return "tree", np.array(counts, "<i4").tobytes(), "b", "a"

    assert str(thaw(stored([0, 1]), None)) == "(a b)"
    with pytest.raises(ValueError):
        thaw(stored(arities), None)


def test_a_file_without_a_fit_is_refused(tmp_path):
    model_file.save(kelpy.LinearKernel(), tmp_path / "model")
    with pytest.raises(kelpy.FormatError, match="holds no fit"):
        kelpy.LatentSemanticKernel.load(tmp_path / "model")
