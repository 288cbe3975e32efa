"""The sequence kernel with a similarity, beyond what the catalogue asks of it."""

import pickle
from functools import partial

import numpy as np
import plain
import plain_soft
import pytest
import samples
from helpers import assert_close
from plain_soft import SCORES

import kelpy
from kelpy import SequenceKernel, substitution_similarity
from kelpy.cli import main
from kelpy.kernels.sequences.soft import by_words, encoding
from kelpy.storage.fingerprint import fingerprint

SOFT = substitution_similarity(SCORES, 3)
soft = plain_soft.substitution(SCORES, 3)


def signed(a, b):
    return 1.5 if a == b else -0.25


def test_the_words_of_a_small_alphabet_give_the_definition(rng, monkeypatch):
    monkeypatch.setattr(encoding, "LEAST_WORK", 0)
    monkeypatch.setattr(by_words, "cost", lambda *_: 0)
    X = ["ACCA", "CAAAC", *samples.many(samples.text, rng, 8)]
    parameters = {"lam": 0.45, "min_length": 2, "max_length": 4}
    expected = plain.gram(partial(plain_soft.sequence, c=signed, **parameters), X)
    assert_close(
        SequenceKernel(similarity=signed, **parameters).gram(X), expected
    )  # which stays in the lanes

    monkeypatch.setattr(encoding.SoftSequences, "fill", None)
    expected = plain.gram(partial(plain_soft.sequence, c=soft, **parameters), X)
    kernel = SequenceKernel(similarity=SOFT, **parameters)
    assert_close(kernel.gram(X), expected)
    assert_close(kernel.gram(X[:2], X), expected[:2])
    assert_close(kernel.gram(X, X[:2]), expected[:, :2])


@pytest.mark.parametrize(
    ("similarity", "c"), [(SOFT, soft), (signed, signed)], ids=["substitution", "signed"]
)
@pytest.mark.parametrize("max_length", [3, 10**12])
def test_wide_numbers_give_the_definition(similarity, c, max_length, rng, monkeypatch):
    monkeypatch.setattr(encoding.SoftSequences, "_prefers_wide", lambda *_: True)
    X = samples.many(samples.text, rng, 6)
    expected = plain.gram(
        partial(plain_soft.sequence, c=c, lam=0.6, min_length=2, max_length=min(max_length, 7)), X
    )
    kernel = SequenceKernel(lam=0.6, min_length=2, max_length=max_length, similarity=similarity)
    assert_close(kernel.gram(X[:2], X), expected[:2])
    assert_close(kernel.diag(X), expected.diagonal())


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_normalization_takes_values_beyond_float64(size):
    X = ["ACGTA", "CCTAG", "GATTACA"]
    kernel = SequenceKernel(min_length=3, max_length=3, similarity=lambda a, b: size * soft(a, b))
    definition = plain.normalized(partial(plain_soft.sequence, c=soft, min_length=3, max_length=3))
    assert_close(kernel.normalized().gram(X), plain.gram(definition, X))


def test_equality_as_the_similarity_gives_the_plain_kernel_on_long_sequences(rng):
    X = [rng.choices(range(400), k=rng.randint(60, 150)) for _ in range(9)]
    kernel = SequenceKernel(lam=0.4, similarity=lambda a, b: a == b)
    expected = SequenceKernel(lam=0.4).gram(X)
    assert_close(kernel.gram(X, X[:3]), expected[:, :3])
    assert_close(kernel.paired(X[1:], X[:-1]), expected.diagonal(-1))


def test_single_pairs_do_not_ask_about_all_the_tokens_of_the_others():
    asked = []
    X = [[f"{k} {place}" for place in range(5)] for k in range(200)]
    SequenceKernel(similarity=lambda a, b: asked.append(a) or 1).diag(X)
    assert 200 * 5**2 <= len(asked) < (200 * 5) ** 2 / 10


def test_blosum_comes_from_biopython():
    matrices = pytest.importorskip("Bio.Align.substitution_matrices")
    similarity = substitution_similarity(matrices.load("BLOSUM62"))
    assert similarity("W", "y") == pytest.approx(2 ** ((2 - (11 + 7) / 2) / 4))
    assert [similarity(*pair) for pair in ("WW", "XX", "UU", "UC")] == [1, 1, 1, 0]


def test_a_substitution_is_stored_with_its_scores_and_scale(tmp_path):
    kernel = SequenceKernel(similarity=SOFT)
    kelpy.save(kernel, tmp_path / "kernel")
    turned = substitution_similarity({(b, a): score for (a, b), score in reversed(SCORES.items())}, 3)
    twins = (
        kelpy.load(tmp_path / "kernel"),
        pickle.loads(pickle.dumps(kernel)),
        SequenceKernel(similarity=turned),
    )
    for twin in twins:
        assert twin.value("ACGT", "GATC") == pytest.approx(plain_soft.sequence("ACGT", "GATC", soft))
        assert fingerprint([twin]) == fingerprint([kernel])
    others = None, SOFT, substitution_similarity(SCORES, 2), substitution_similarity(SCORES | {"AC": 1}, 3)
    assert len({fingerprint([SequenceKernel(similarity=other)]) for other in others}) == len(others)


def test_a_file_of_vectors_serves_specs_and_the_command_line(write, tmp_path):
    vectors = write("a 1 0\nb 3 4\n", "vectors.txt")
    kernel = SequenceKernel(lam=1, similarity=kelpy.WordVectors.read(vectors))
    assert kelpy.load_kernel(kernel.to_spec()).value("a", "b") == pytest.approx(0.6)
    table = write("label,text\nx,a\ny,b\n", "letters.csv")
    options = ["--kernel", "seqk", "--set", "lam=1", "--vectors", str(vectors), "-o", str(tmp_path / "K.npy")]
    assert main(["gram", str(table), *options]) == 0
    assert_close(np.load(tmp_path / "K.npy"), [[1, 0.6], [0.6, 1]])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ("BLOSUM62", "substitution_matrices.load"),
        ({}, "some pairs of letters"),
        ({"A": 1}, "some pairs of letters"),
        ({(1, 2): 1}, "some pairs of letters"),
        ({"AA": np.nan}, "the score of 'A' and 'A' must be a finite number"),
        ({"AA": 1, "AB": 0}, "'B' needs a score against itself"),
        ({"AA": 1, "BB": 1, "AB": 0, "BA": 2}, "symmetric"),
    ],
)
def test_a_bad_matrix_is_explained(matrix, message):
    with pytest.raises((TypeError, ValueError), match=message):
        substitution_similarity(matrix)


@pytest.mark.parametrize(
    ("similarity", "message"),
    [
        (SCORES, "or substitution_similarity"),
        (lambda a, b: None, "the similarity of 'a' and 'a' must be a finite number"),
        (samples.VECTORS, r"sample 1: this similarity compares plain tokens, not \('b', 'N'\)"),
        (SOFT, "sample 1: this similarity compares plain tokens"),
    ],
)
def test_a_bad_similarity_is_explained(similarity, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SequenceKernel(similarity=similarity).gram([["a"], [("b", "N")]])
