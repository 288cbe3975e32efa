"""The sequence kernel's explicit features on any vocabulary, against its definition."""

import functools
import math
import re

import numpy as np
import plain
import pytest
import samples
from helpers import assert_feature_products, encoded_features

import kelpy
from kelpy.engine.features import WAY_OUT
from kelpy.kernels.explicit import subsequences
from kelpy.kernels.sequences import layout


@pytest.fixture(autouse=True)
def without_dense_words(monkeypatch):
    monkeypatch.setattr(layout, "dense_columns", lambda sequences, counts, rule: None)


def features(X, Z=None, budget=math.inf, lam=0.6, **others):
    return encoded_features(kelpy.SequenceKernel(lam=lam, **others), X, Z, budget)


def assert_products(X, Z, gram, budget=math.inf, lam=0.6, **others):
    assert_feature_products(kelpy.SequenceKernel(lam=lam, **others), X, Z, gram, budget)


def assert_exact(X, Z, **parameters):
    gram = functools.partial(plain.gram, functools.partial(plain.sequence, **parameters))
    assert_products(X, Z, gram, **parameters)


def related(rng, sequences):
    """A copy of one, and near copies of others."""
    first, second, third = map(list, rng.choices(sequences, k=3))
    k = rng.randint(0, len(second))
    return [first, [*second[:k], samples.label(rng), *second[k + 1 :]], third[1:]]


@pytest.mark.parametrize("lengths", [(1, 1), (1, 2), (1, 4), (2, 3), (3, 3), (2, 9), (8, 9)])
@pytest.mark.parametrize("lam", [1, 0.6, 1e-3, 1e-15])
def test_products_equal_the_definition(rng, lam, lengths):
    min_length, max_length = lengths
    for ours, theirs in [
        (samples.text, samples.text),
        (samples.sequence, samples.tagged_sequence),
        (samples.tagged_sequence, samples.sequence),
        (samples.tagged_sequence, samples.tagged_sequence),
    ]:
        X = samples.many(ours, rng, rng.randint(1, 7))
        X += related(rng, X)
        Z = samples.many(theirs, rng, 4) + related(rng, X)
        assert_exact(X, Z, lam=lam, min_length=min_length, max_length=max_length)


@pytest.mark.parametrize("X", [[], [""], [[None]], ["ab"], ["ab", "", "ab"]])
@pytest.mark.parametrize("Z", [[], [""], ["z"], ["ab", "ba", "azb"]])
def test_the_smallest_collections(X, Z):
    assert_exact(X, Z, lam=0.6)


def test_the_columns_do_not_depend_on_the_queries(rng):
    X, Z = samples.many(samples.tagged_sequence, rng, 30), samples.many(samples.tagged_sequence, rng, 30)
    F, both = features(X), features(X, Z + X)
    assert both.matrix.has_canonical_format
    assert both.matrix.indices.dtype == np.int32
    np.testing.assert_array_equal(both.matrix[:30].toarray(), features(X, Z).matrix.toarray())
    np.testing.assert_array_equal(both.matrix[30:].toarray(), F.matrix.toarray())
    columns = range(F.matrix.shape[1])
    assert list(map(both.name, columns)) == list(map(F.name, columns))


def test_names_show_a_subsequence_or_whose_rest_it_is():
    X = [["big", ("cat", "N")], ["big", "red", ("cat", "V")], [("cat", "N"), "big"], ["x"] * 500]
    matrix, name, *_ = features(X)
    holders = {name(k): matrix[:, k].nonzero()[0].tolist() for k in range(matrix.shape[1])}
    assert holders["big"] == [0, 1, 2]
    assert holders["big cat"] == [0, 1]
    assert holders["N[1]"] == [0, 2]
    assert holders["only in big red cat"] == [1]
    assert max(map(len, holders)) < 120


def test_near_copies_stay_small():
    """They share 2^59 subsequences."""
    words = [f"w{k}" for k in range(60)]
    X, Z = [words, [*words[:30], "new", *words[31:]], words[1:]], [words[:20] + words[21:]]
    assert_products(X, Z, kelpy.SequenceKernel(lam=0.6, max_length=60).gram, 1e8, max_length=60)


def test_gaps_that_underflow():
    X = [["a", *[filler] * n, "b", "a"] for filler, n in [("x", 310), ("y", 320), ("x", 400), ("z", 0)]]
    Z = [["a", "b"], ["a", *"y" * 315, "b"]]
    assert_products(X, Z, kelpy.SequenceKernel(lam=0.1).gram, lam=0.1)


def test_too_much_work_gives_up(rng):
    X = ["".join(rng.choices("abcd", k=80)) for _ in range(100)]
    assert features(X, None, 1e8, max_length=2) is not None
    assert features(X, None, 1e8, max_length=40) is None
    assert features(X, None, 0, max_length=2) is None
    assert features(["ab" * 500_000], None, 1e9) is None


def test_an_explosion_names_the_way_out(rng, monkeypatch):
    monkeypatch.setattr(subsequences, "MOST_PATIENCE", 1e8)
    with pytest.raises(MemoryError, match=re.escape(WAY_OUT)):
        features(["".join(rng.choices("abcd", k=80)) for _ in range(100)], max_length=40)


def test_a_query_costs_the_columns_too():
    columns = kelpy.SequenceKernel()._encode(["abc"] * 10_000, None)
    query = kelpy.SequenceKernel()._encode(["ab"], columns.codebook)
    assert columns.feature_cost < query.query_cost(columns) < 2 * columns.feature_cost


def test_relations_have_none():
    assert encoded_features(kelpy.RelationKernel(), ["<e1>tea</e1> in a <e2>cup</e2>"]) is None


def test_an_overflow_shows_in_the_product():
    F = features(["a" * 530, "a" * 531], lam=1, max_length=2000).matrix
    assert not np.isfinite((F @ F.T).toarray()).any()


def test_real_reviews(public_data):
    reviews = list(kelpy.read(public_data / "reviews/sequenceTrain.txt"))[:400]
    parameters = {"lam": 0.7, "min_length": 2, "max_length": 4}
    assert_products(reviews[:300], reviews[280:], kelpy.SequenceKernel(**parameters).gram, **parameters)
