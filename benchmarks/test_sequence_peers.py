"""kelpy on DNA, beside explicit features in NumPy and a compiled loop, on one thread. Values must agree."""

import functools

import baseline
import numpy as np
import pytest
from measuring import timed, triangle
from test_peers import BASELINE, needs_compiler, race_on_a_subset
from threadpoolctl import threadpool_limits

import kelpy

BATCH = 32  # sequences, whose arrays then stay in the cache


def endings(letters, gaps, longest):
    """For each length, an array of (sequence, position, word): the weight of the word that ends there."""
    levels = [letters]
    for _ in range(longest - 1):
        longer = np.einsum("spw,spa->spwa", gaps @ levels[-1], letters)
        levels.append(longer.reshape(*letters.shape[:2], -1))
    return levels


def dna_features(strings, max_length, lam):
    """A word is a head and a tail, so one matrix product sums over the places where they meet."""
    codes = np.array(strings, "S").view(np.uint8).reshape(len(strings), -1)
    positions = np.arange(codes.shape[1])
    gaps = np.tril(lam ** abs(positions[:, None] - positions), -1)
    features = []
    for start in range(0, len(codes), BATCH):
        letters = (codes[start : start + BATCH, :, None] == list(b"ACGT")).astype(float)
        heads = endings(letters, gaps, (max_length + 1) // 2)
        tails = [gaps.T @ level for level in endings(letters, gaps.T, max_length // 2)]
        words = [letters.sum(axis=1)]
        for length in range(2, max_length + 1):
            joined = heads[(length + 1) // 2 - 1].transpose(0, 2, 1) @ tails[length // 2 - 1]
            words.append(joined.reshape(len(letters), -1))
        features.append(lam * np.hstack(words))
    return np.vstack(features)


def random_dna(n, length):
    return ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (n, length))]


DNA = {
    "sequence, DNA": lambda data: list(data.read("fasta/CTCF.train.fasta")),
    "sequence, random DNA": lambda data: random_dna(500, 200),
}


@pytest.mark.parametrize("case", DNA)
def test_explicit_features(race, data, case):
    strings = DNA[case](data)
    kernel = kelpy.SequenceKernel(max_length=5, lam=0.5)

    def theirs():
        features = dna_features(strings, kernel.max_length, kernel.lam)
        return features @ features.T  # NumPy sees the symmetry, and computes one triangle

    with threadpool_limits(1):
        gram, expected = race(
            lambda: kernel.gram(strings, n_jobs=1),
            "explicit features in NumPy",
            lambda: timed(theirs),
            triangle(len(strings)),
        )
    np.testing.assert_allclose(gram, expected, rtol=1e-9)


@needs_compiler
@pytest.mark.parametrize("case", ["gapped k-mers, DNA"])
def test_gapped_kmers(race, data, case):
    kernel = kelpy.GappedKmerKernel(length=11, n_informative=7, reverse_complement=True)
    peer = functools.partial(baseline.gapped_kmers, length=kernel.length, n_informative=kernel.n_informative)
    race_on_a_subset(race, kernel, data.read("fasta/CTCF.train.fasta"), BASELINE, peer, 5)
