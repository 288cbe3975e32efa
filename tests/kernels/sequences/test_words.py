"""The sequence kernel's dense features, on small alphabets."""

import collections
import functools
import itertools
import re

import numpy as np
import plain
import pytest
from helpers import assert_close, assert_feature_products, encoded_features

import kelpy
from kelpy.engine.features import WAY_OUT
from kelpy.kernels.sequences import costs, encoding
from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.words import WordNames, Words
from kelpy.structures.flat.sequences import FlatSequences

PARAMETERS = {"lam": 0.6, "min_length": 2, "max_length": 3}
KERNEL = kelpy.SequenceKernel(**PARAMETERS)


def dna(rng, n, length=9):
    return ["".join(rng.choices("ACGT", [1, 4, 2, 3], k=length)) for _ in range(n)]


@pytest.mark.parametrize("most_kept", [0, 10**6])
@pytest.mark.parametrize(("rare", "is_dense"), [("", True), ("N", True), ("NRYKMSW", False)])
def test_rare_and_new_letters_count_rightly(rng, monkeypatch, most_kept, rare, is_dense):
    monkeypatch.setattr(costs, "MOST_KEPT_VALUES", most_kept)
    X = [f"A{rare}C", f"{rare}GC", *dna(rng, 200)]
    Z = ["", "XX", "AXNCNG", f"AX{rare}GC", [("A", "tag"), ("C", "A")], *dna(rng, 2, 14)]
    F, G = (encoded_features(KERNEL, X, rows).matrix for rows in (None, Z))
    assert isinstance(F, np.ndarray) == is_dense
    if not is_dense:
        F, G = F.toarray(), G.toarray()
    gram = functools.partial(plain.gram, functools.partial(plain.sequence, **PARAMETERS))
    assert_close(F[:6] @ F[:6].T, gram(X[:6]))
    assert_close(G @ F[:6].T, gram(Z, X[:6]))


@pytest.mark.parametrize("forced_way", ["words"], indirect=True)
@pytest.mark.parametrize("n_kept", [0, 30, 100])
def test_features_that_are_not_kept_are_extracted_again(forced_way, rng, monkeypatch, shrink_tiles, n_kept):
    X = dna(rng, 70, 5)
    expected = plain.gram(functools.partial(plain.sequence, **PARAMETERS), X[:3], X)
    monkeypatch.setattr(costs, "MOST_KEPT_VALUES", n_kept * (5**2 + 5**3))
    monkeypatch.setattr(encoding, "CACHED_VALUES", 1000)
    shrink_tiles(20)
    assert_close(KERNEL.gram(X)[:3], expected)
    assert_close(KERNEL.gram(X[:3], X), expected)
    assert_close(KERNEL.gram(X, X[:3]).T, expected)
    assert_close(KERNEL.index(X).gram(X[:3]), expected)
    assert_close(KERNEL.index(X).gram(X[:1]), expected[:1])
    assert_close(KERNEL.paired(X[:1] * 70, X), expected[0])


@pytest.mark.parametrize(
    ("n_letters", "min_length", "max_length"), [(4, 1, 4), (5, 4, 4), (9, 2, 3), (4, 2, 5)]
)
def test_every_word_has_its_weight(rng, n_letters, min_length, max_length):
    letters = "abcdefghi"[:n_letters]
    X = [rng.choices([*letters, "rare", None], k=k) for k in (0, 1, 3, 11, 14)]
    flat = FlatSequences.read([[*letters, "rare"], *X], None)
    words = Words(Rule(0.6, 0.8, min_length, max_length), np.arange(n_letters + 1, dtype=np.int32), n_letters)
    names = list(map(WordNames(words, flat.vocabulary).of, range(words.width)))
    weights = np.arange(1.0, words.width + 1)[None]
    for position, tokens in enumerate(X, 1):
        [row] = words.extract(flat, np.array([position]))
        expected = collections.Counter()
        places = [k for k, token in enumerate(tokens) if token is not None]
        for length in range(min_length, max_length + 1):
            for chosen in itertools.combinations(places, length):
                weight = 0.8 ** chosen[0] * 0.6 ** (chosen[-1] - chosen[0] + 1)
                expected[" ".join(tokens[k] for k in chosen)] += weight
        np.testing.assert_allclose(row, [expected[name] for name in names], rtol=1e-12)
        product = sum(k * expected[name] for k, name in enumerate(names, 1))
        np.testing.assert_allclose(words.products(flat, np.array([position]), weights), [product], rtol=1e-12)


def test_names_spell_the_words(rng):
    matrix, name, *_ = encoded_features(KERNEL, dna(rng, 200), ["GAT"])
    values = {name(k): matrix[0, k] for k in np.flatnonzero(matrix)}
    assert values == pytest.approx({"G A": 0.6**2, "A T": 0.6**2, "G T": 0.6**3, "G A T": 0.6**3})
    assert len(set(map(name, range(matrix.shape[1])))) == 4**2 + 4**3


def test_normalized_features_give_the_cosines(rng):
    kernel = KERNEL.normalized()
    assert_feature_products(kernel, dna(rng, 200), ["AXC", "TTGNA"], kernel.gram)


def test_a_query_costs_only_itself(rng):
    columns = KERNEL._encode(dna(rng, 2000), None)
    query = KERNEL._encode(dna(rng, 1), columns.codebook)
    assert query.query_cost(columns) == pytest.approx(columns.feature_cost / 2000)
    assert columns.features(columns, columns.feature_cost / 2) is None


def test_a_matrix_that_would_not_fit_is_refused(rng, monkeypatch):
    kernel = kelpy.SequenceKernel(max_length=6)
    columns = kernel._encode(dna(rng, 2000, 100), None)
    monkeypatch.setattr("kelpy._memory.available_memory", lambda: 1e6)
    with pytest.raises(MemoryError, match=f"matrix of features needs .*{re.escape(WAY_OUT)}"):
        columns.features(columns, np.inf)
