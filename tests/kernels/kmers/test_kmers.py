"""The k-mer kernels in each of their ways, on shapes and lengths that the catalogue's samples never have."""

import itertools
import math
import tracemalloc
from collections import Counter

import numpy as np
import plain
import plain_kmers
import pytest
import samples

import kelpy
from kelpy import GappedKmerKernel, MismatchKernel
from kelpy.engine.encoding import encode_both
from kelpy.kernels.kmers import costs, encoding
from kelpy.kernels.kmers.costs import Size
from kelpy.kernels.kmers.encoding import KmerEncoding, Way


@pytest.fixture
def force(monkeypatch):
    """A function that leaves one way, for the tiles or the pairs that can take it."""

    def force(way):
        monkeypatch.setattr(KmerEncoding, "shortcut", lambda *_: None)
        if way in (Way.LANES, Way.TURNED_LANES, Way.PATTERNS):
            monkeypatch.setattr(KmerEncoding, "tile_costs", lambda *_: {way: 0})
        if way is not Way.TURNED_LANES:
            monkeypatch.setattr(KmerEncoding, "pair_costs", lambda _, rows, columns: {way: rows.n_windows})

    return force


def dna(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def relatives(rng, lengths, letters="ACGT", rate=0.1):
    """Mutated parts of one sequence, so that windows meet at every distance."""
    source = rng.choices(letters, k=max(lengths) + 5)
    parts = [source[rng.randrange(5) :][:length] for length in lengths]
    return ["".join(rng.choice(letters) if rng.random() < rate else old for old in part) for part in parts]


def gapped_in_numpy(s, t, length, n_informative, reverse_complement=False):
    """For plain ACGT, and quick enough for long sequences."""
    total = 0
    for strand in [t, plain_kmers.other_strand(t)] if reverse_complement else [t]:
        if min(len(s), len(t)) >= length:
            equal = np.array(list(s))[:, None] == np.array(list(strand))
            n, m = len(s) - length + 1, len(t) - length + 1
            agreeing = sum(equal[k : k + n, k : k + m].astype(np.int16) for k in range(length))
            counts = np.bincount(agreeing.ravel()).tolist()
            total += sum(count * math.comb(m, n_informative) for m, count in enumerate(counts))
    return total


def assert_every_call_gives(kernel, X, expected):
    np.testing.assert_array_equal(kernel.gram(X), expected)
    np.testing.assert_array_equal(kernel.gram(X[2:], X[:2]), expected[2:, :2])
    np.testing.assert_array_equal(kernel.diag(X), expected.diagonal())
    np.testing.assert_array_equal(kernel.paired(X[1:], X[:-1]), expected.diagonal(-1))


SHORT_WORDS = [
    *(
        (GappedKmerKernel, plain_kmers.gapped, {"length": n, "n_informative": k, "reverse_complement": both})
        for n, k in [(1, 1), (4, 4), (6, 1), (7, 4)]
        for both in (False, True)
    ),
    *(
        (MismatchKernel, plain_kmers.mismatch, {"length": n, "n_mismatches": m, "alphabet": letters})
        for n, m, letters in [
            (3, 0, "dna"),
            (5, 1, "dna"),
            (4, 3, "ACG"),
            (3, 3, "AT"),
            (2, 1, "A"),
            (3, 1, "protein"),
        ]
    ),
]


@pytest.mark.filterwarnings("ignore:most letters")
@pytest.mark.parametrize("way", Way, ids=lambda way: way.name)
def test_each_way_gives_the_definition_exactly(way, force, rng):
    force(way)
    for cls, definition, parameters in SHORT_WORDS:
        # The first two lack letters that the others have.
        X = ["AATATTAAAT", "TTAAAATAT", "", *(samples.bases(rng) * 2 for _ in range(4)), "ACGTxyzéACGT"]
        expected = np.array([[definition(s, t, **parameters) for t in X] for s in X], float)
        assert_every_call_gives(cls(**parameters), X, expected)


@pytest.mark.parametrize("way", [Way.LANES, Way.TURNED_LANES, Way.PAIRED_LANES], ids=lambda way: way.name)
@pytest.mark.parametrize(
    ("length", "n_informative"), [(11, 7), (8, 8), (16, 3), (31, 25), (128, 127), (128, 2)]
)
def test_the_lanes_join_the_pieces_of_long_sequences(way, length, n_informative, force, rng):
    force(way)
    X = relatives(rng, [length + 127, length + 128, length, 400], rate=0.02)
    X.append("A" * (length + 127))  # against itself, every pair of windows is a hit
    parameters = {"length": length, "n_informative": n_informative, "reverse_complement": length % 2 == 1}
    expected = plain.gram(lambda s, t: gapped_in_numpy(s, t, **parameters), X)
    assert_every_call_gives(GappedKmerKernel(**parameters), X, expected)


@pytest.mark.parametrize("n_columns", [127, 129, 300])
def test_the_lanes_take_several_groups_of_ragged_columns(n_columns, force, rng):
    force(Way.LANES)
    row, *columns = relatives(rng, [40, *(rng.randint(0, 170) for _ in range(n_columns))])
    kernel = GappedKmerKernel(length=9, n_informative=5, reverse_complement=True)
    expected = [gapped_in_numpy(row, column, 9, 5, True) for column in columns]
    np.testing.assert_array_equal(kernel.gram([row], columns)[0], expected)


def test_patterns_take_their_sides_in_slices(force, rng, monkeypatch):
    force(Way.PATTERNS)
    monkeypatch.setattr(costs, "MOST_COUNTS", 2 * 4**6)
    X = relatives(rng, [20, 30, 25, 600, 7])
    expected = plain.gram(lambda s, t: gapped_in_numpy(s, t, 7, 6), X)
    assert_every_call_gives(GappedKmerKernel(length=7, n_informative=6), X, expected)


@pytest.mark.parametrize("length", [6, 24])
def test_whole_genes_never_meet_window_by_window(length, rng, monkeypatch):
    monkeypatch.setattr(encoding._simd, "window_pairs", None)
    X = relatives(rng, [70_000, 66_000, 60_000], rate=0.02)
    spectra = [Counter(gene[k : k + length] for k in range(len(gene) - length + 1)) for gene in X]
    expected = plain.gram(lambda ours, theirs: sum(n * theirs[word] for word, n in ours.items()), spectra)
    assert_every_call_gives(GappedKmerKernel(length=length, n_informative=length), X, expected)


@pytest.mark.parametrize(
    ("length", "n_informative", "n_rows", "n_columns", "n_windows", "expected"),
    [
        (11, 7, 500, 500, 90, Way.LANES),
        (11, 7, 500, 1, 90, Way.TURNED_LANES),
        (5, 3, 500, 500, 90, Way.PATTERNS),
        (11, 7, 20, 20, 50_000, Way.PATTERNS),
    ],
)
def test_a_tile_takes_the_way_that_suits_it(length, n_informative, n_rows, n_columns, n_windows, expected):
    kernel = GappedKmerKernel(length=length, n_informative=n_informative, reverse_complement=True)
    columns, _ = encode_both(kernel, ["ACGT"], None)
    each = columns.tile_costs(*(Size.of_all(np.full(n, n_windows)) for n in (n_rows, n_columns)))
    assert min(each, key=each.get) is expected


def test_the_patterns_of_genes_are_never_all_in_memory(rng, force):
    force(Way.PATTERNS)
    X = [dna(rng, 2000) for _ in range(10)]
    tracemalloc.start()
    try:
        GappedKmerKernel(length=9, reverse_complement=True).normalized().gram(X)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    all_counts = 8 * len(X) * math.comb(9, 6) * 4**6
    assert peak < all_counts / 10


def named_counts(kernel, sequence):
    mapper = kelpy.FeatureMapper(kernel)
    counts = mapper.fit_transform([sequence]).toarray()[0]
    return dict(zip(mapper.get_feature_names_out(), counts, strict=True))


def test_features_are_the_counts_of_named_words():
    assert named_counts(GappedKmerKernel(length=2, n_informative=1), "AAC") == {".A": 1, "A.": 2, ".C": 1}
    assert named_counts(GappedKmerKernel(length=2, n_informative=1), ["to", "be"]) == {". be": 1, "to .": 1}
    both = GappedKmerKernel(length=2, n_informative=2, reverse_complement=True)
    assert named_counts(both, "aaTU") == {"AA": 2, "AT": 1, "AT (other strand)": 1}
    near = MismatchKernel(length=2, alphabet="01")
    assert named_counts(near, "001") == {"00": 2, "01": 2, "10": 1, "11": 1}


def test_a_querys_own_counts_go_on_from_the_columns():
    kernel = GappedKmerKernel(length=2, n_informative=2)
    rows, columns = encode_both(kernel, ["xyxyab"], ["cab"])
    own = rows.features(rows, math.inf)
    assert [own.name(k) for k in range(5)] == ["ca", "ab", "xy", "yx", "ya"]
    assert own.matrix.toarray().tolist() == [[0, 1, 2, 1, 1]]
    assert rows.features(columns, math.inf).matrix.toarray().tolist() == [[0, 1]]


def test_the_intersection_takes_the_least_of_each_count(rng):
    X = samples.many(samples.bases, rng, 8)
    counts = [plain_kmers.mismatch_counts(read, 4, 1, "dna") for read in X]
    expected = plain.gram(lambda ours, theirs: (ours & theirs).total(), counts)
    kernel = kelpy.IntersectionKernel(MismatchKernel(length=4, alphabet="dna"))
    np.testing.assert_allclose(kernel.gram(X[2:], X[:2]), expected[2:, :2])
    norms = np.sqrt(expected.diagonal()).clip(min=1)
    np.testing.assert_allclose(
        kernel.normalized().gram(X[2:], X[:2]), (expected / norms / norms[:, None])[2:, :2]
    )


def test_too_many_words_are_refused_at_once_and_values_still_come(rng):
    kernel = GappedKmerKernel(length=60, n_informative=30)
    read = dna(rng, 60)
    with pytest.raises(MemoryError, match=r"features needs \d\.\de\+\d\d bytes .* fewer gaps"):
        kelpy.IntersectionKernel(kernel).gram([read])
    assert kernel.value(read, read) == pytest.approx(math.comb(60, 30), rel=1e-12)
    [whole] = kernel.explain(read, read)
    assert whole.value == pytest.approx(math.comb(60, 30), rel=1e-12)


def test_many_mismatches_keep_their_digits():
    """The weights are beyond 2 ** 53, and the tallies' coefficients have both signs."""
    X = ["A" * n + "W" * (24 - n) for n in range(25)]
    values = MismatchKernel(length=24, n_mismatches=12).gram(X[:1], X)[0]
    assert values[0] == pytest.approx(sum(math.comb(24, n) * 19**n for n in range(13)), rel=1e-12)
    assert values[-1] == math.comb(24, 12)
    assert all(nearer > farther for nearer, farther in itertools.pairwise(values))


def test_a_window_with_none_counts_for_nothing():
    tokens = ["a", "b", None, "c"]
    assert GappedKmerKernel(length=2, n_informative=1).value(tokens, tokens) == 2


@pytest.mark.parametrize("name", ["DNA", "rna", "Dna"])
def test_an_alphabets_name_is_never_its_letters(name):
    assert MismatchKernel(length=2, alphabet=name).value("AU", "at") == 7


@pytest.mark.parametrize(
    "kernel",
    [
        MismatchKernel(alphabet="proteins"),
        MismatchKernel(alphabet="dna"),
        GappedKmerKernel(reverse_complement=True),
    ],
)
def test_sequences_in_another_alphabet_get_a_warning(kernel):
    with pytest.warns(UserWarning, match="such as 'K', are outside the kernel's alphabet"):
        assert kernel.gram(["MKKPITEAIKAKDNQGRF"]) == 0


@pytest.mark.filterwarnings("error")
def test_some_strays_get_no_warning():
    assert MismatchKernel(length=2, alphabet="dna").diag(["ACGT", "NNN", [None] * 9, ""]).any()


def test_an_alphabet_of_digits_stays_text_in_a_spec():
    assert kelpy.load_kernel(MismatchKernel(alphabet="01").to_spec()).alphabet == "01"


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (GappedKmerKernel(length=5), "n_informative must be at most length, which is 5"),
        (GappedKmerKernel(length=129), "length must be at most 128"),
        (MismatchKernel(length=2, n_mismatches=3), "n_mismatches must be at most length"),
        (MismatchKernel(length=128, n_mismatches=100), "lower n_mismatches"),
        (MismatchKernel(alphabet="proteinss"), "different letters"),
        (MismatchKernel(alphabet=["A", "C"]), "different letters"),
        (MismatchKernel(alphabet=""), "different letters"),
    ],
)
def test_a_bad_parameter_is_named(kernel, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kernel.gram(["ACGT"])


def test_tokens_of_several_features_are_refused():
    with pytest.raises(ValueError, match="sample 1: k-mers are made of plain tokens"):
        GappedKmerKernel().gram([["a"], [("a", "N")]])
