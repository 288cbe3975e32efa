"""The semantic kernel's matrices, from the real WordNet and from word vectors."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close
from scipy import linalg, sparse

import kelpy
from kelpy.kernels.vectors.wordnet_folder import read_wordnet

TERMS = ["car", "automobile", "truck", "doctor", "physician", "dog", "cat", "wolf", "banana", "the"]


@pytest.fixture(scope="module")
def wordnet(wordnet_folder):
    return read_wordnet(wordnet_folder)


def test_path_proximity_equals_nltks(wordnet):
    def closest(a, b):
        senses = ((x, y) for x in wordnet.synsets(a, "n") for y in wordnet.synsets(b, "n"))
        return max((x.path_similarity(y) for x, y in senses), default=a == b)

    expected = np.array([[closest(a, b) for b in TERMS] for a in TERMS])
    found = kelpy.wordnet_proximity([f"{term}::n" for term in TERMS], threshold=0.15, wordnet=wordnet)
    assert_close(found.toarray(), np.where(expected >= 0.15, expected, 0))


def test_wu_palmer_proximity_equals_nltks_where_there_is_one_hypernym(wordnet):
    found = kelpy.wordnet_proximity(["sedan::n", "limousine::n", "banana::n"], measure="wup", wordnet=wordnet)
    expected = wordnet.synset("sedan.n.01").wup_similarity(wordnet.synset("limousine.n.01"))
    assert_close(found.toarray(), [[1, expected, 0], [expected, 1, 0], [0, 0, 1]])


def test_documents_with_synonyms_alone_are_alike(wordnet):
    kernel = kelpy.SemanticKernel(proximity=kelpy.wordnet_proximity(TERMS, wordnet=wordnet), terms=TERMS)
    documents = [{"car": 1, "doctor": 1}, {"automobile": 1, "physician": 1}, {"banana": 1, "wolf": 1}]
    for composed in kernel.normalized(), kelpy.RbfKernel(kernel), kernel.normalized() ** 2:
        _, synonyms, unrelated = composed.gram(documents)[0]
        assert synonyms > 0.9
        assert unrelated < 0.1


def test_vector_proximity_keeps_the_nearest_neighbours():
    points = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
    words = [f"w{k}" for k in range(30)]
    units = points / np.linalg.norm(points.astype(float), axis=1, keepdims=True)
    cosines = units @ units.T
    kept = (cosines >= np.sort(cosines)[:, [-4]]) & (cosines >= 0.6)
    found = kelpy.vector_proximity(
        [*words, "unknown"], kelpy.WordVectors(words, points), n_neighbours=3, threshold=0.6
    )
    assert_close(found.toarray(), linalg.block_diag(cosines * (kept | kept.T), 1))


def test_terms_go_by_their_columns_and_features_by_their_names():
    for terms in ["a", "b"], {"b": 1, "a": 0}:
        kernel = kelpy.SemanticKernel(proximity=np.diag([10, 1]), terms=terms)
        assert kernel.gram([{"a": 1}]) == kernel.gram(pd.DataFrame({"b": [0], "a": [1]})) == 100
    with pytest.raises(TypeError, match="order of the columns"):
        kernel.set_params(terms={"a", "b"}).gram([{"a": 1}])


def test_a_sparse_matrix_is_never_made_dense():
    n = 1_000_000
    kernel = kelpy.SemanticKernel(proximity=sparse.identity(n) + 0.5 * sparse.eye(n, k=1))
    assert kernel.gram(sparse.eye(2, n, 5)).tolist() == [[1.25, 0.5], [0.5, 1.25]]


@pytest.mark.parametrize(
    ("options", "X", "cause"),
    [
        ({"proximity": np.eye(2)}, [{"a": 1}], "pass terms"),
        ({"proximity": np.eye(2)}, [[1, 2, 3]], "3 features, but proximity has 2"),
        ({"proximity": np.eye(2), "terms": ["a", "a"]}, [{"a": 1}], "a different name for each"),
        ({"proximity": [[np.nan]]}, [[1]], "NaN"),
    ],
)
def test_a_matrix_that_does_not_fit_is_refused(options, X, cause):
    with pytest.raises(ValueError, match=cause):
        kelpy.SemanticKernel(**options).gram(X)
