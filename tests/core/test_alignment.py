"""Arrays at odd addresses, as Dask delivers them. Only the sanitizers see a misaligned read on x86-64."""

import pickle

import numpy as np
import pytest
import samples
from helpers import assert_close
from scipy import sparse

import kelpy


def delivered(thing):
    """A copy whose arrays all start at odd addresses."""
    buffers = []
    stream = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    return pickle.loads(stream, buffers=[memoryview(bytearray(1) + own.raw())[1:] for own in buffers])


def test_every_kernel_and_its_index(case, rng):
    X = samples.many(case.sample, rng, 6)
    kernel, twins, index = delivered((case.kernel, X, case.kernel.index(X)))
    expected = case.kernel.gram(X)
    assert_close(kernel.gram(twins), expected)
    assert_close(index.gram(twins), expected)
    assert_close(index.dot(twins, delivered(np.arange(6.0))), expected @ np.arange(6.0))


@pytest.mark.parametrize("form", [np.array, list, sparse.csr_matrix])
def test_vectors(form):
    vectors = np.random.default_rng(0).random((5, 9))
    assert_close(kelpy.LinearKernel().gram(delivered(form(vectors))), vectors @ vectors.T)


def test_a_graphs_edges_and_weights():
    edges, weights = np.array([[0, 1], [1, 2]]), np.array([0.5, 2])
    assert not delivered(edges).flags.aligned
    assert kelpy.Graph(delivered(edges), weights=delivered(weights)) == kelpy.Graph(edges, weights=weights)


def test_fitted_models(rng):
    X = samples.many(samples.tree, rng, 12)
    kernel = kelpy.SubSetTreeKernel(lam=0.6).normalized()
    mapper = kelpy.FeatureMapper(kernel).fit(X)
    assert_close(delivered(mapper).transform(X).toarray(), mapper.transform(X).toarray())
    for method in "exact", "cholesky":
        latent = kelpy.LatentSemanticKernel(kernel, n_components=3, method=method).fit(X)
        assert_close(delivered(latent).gram(X), latent.gram(X))


def test_word_vectors_are_aligned_again():
    assert delivered(kelpy.WordVectors(["a", "b"], np.eye(2))).matrix.flags.aligned
