"""Each way of computing the sequence kernel, and relations."""

import functools

import numpy as np
import plain
import pytest
import samples
from catalogue import CASES
from exact_sequences import exact_sequence
from helpers import against_itself, assert_close

import kelpy
from kelpy import Relation, _simd
from kelpy.structures.flat.sequences import FlatSequences


@pytest.mark.parametrize("name", ["sequence", "string", "tagged", "relation"])
def test_every_way_equals_the_definition(forced_way, name, rng):
    case = CASES[name]
    X = samples.many(case.sample, rng, 14)
    expected = plain.gram(case.definition, X)
    assert_close(case.kernel.gram(X), expected)
    assert_close(case.kernel.gram(X[:8], X[8:]), expected[:8, 8:])
    assert_close(case.kernel.index(X[8:]).gram(X[:8]), expected[:8, 8:])
    assert_close(case.kernel.diag(X), expected.diagonal())
    assert_close(case.kernel.paired(X[1:], X[:-1]), expected.diagonal(-1))
    smallest = min(X, key=lambda x: case.kernel.value(x, x) or np.inf)
    assert_close(against_itself(case.kernel, X, [smallest]), expected)


@pytest.mark.parametrize("max_length", range(1, 9))
def test_every_way_at_every_unrolled_length(forced_way, max_length):
    X = ["abababba", "bbababaa", "abcab", "", "b"]
    for min_length in {1, (max_length + 1) // 2, max_length}:
        parameters = {"lam": 0.7, "min_length": min_length, "max_length": max_length}
        expected = sum(of_length(tuple(X), n) for n in range(min_length, max_length + 1))
        assert_close(kelpy.SequenceKernel(**parameters).gram(X), expected)


@pytest.mark.parametrize("lam", [1e-40, 0.01, 0.6, 0.999])
def test_sequences_longer_than_a_band_of_the_lanes(forced_way, lam):
    long, short = "ab" + "c" * 61 + "abcab" + "d" * 70 + "ba", ["abca", "bab", "cdb"]
    expected = long_against_short(long, tuple(short), lam)
    for gram in (
        kelpy.SequenceKernel(lam=lam, max_length=2).gram(short, [long]),
        kelpy.SequenceKernel(lam=lam, max_length=2).gram([long] * 4, short)[:1].T,
    ):
        np.testing.assert_allclose(gram, expected, rtol=1e-9)
    s, t = (
        Relation([*fore, "E", "x", "E"], (len(fore), len(fore) + 1), (len(fore) + 2, len(fore) + 3))
        for fore in (short[0], long)
    )
    assert_close(kelpy.RelationKernel(lam=lam, max_length=3).value(s, t), plain.relation(s, t, lam, 3))


@functools.cache
def long_against_short(long, short, lam):
    return plain.gram(lambda s, t: plain.sequence(s, t, lam, max_length=2), short, [long])


@functools.cache
def of_length(X, n):
    return plain.gram(lambda s, t: plain.common_subsequences(s, t, n, 0.7), X)


@pytest.mark.parametrize(("lam", "min_length", "max_length"), [(0.9, 1, 4), (0.3, 2, 5), (0.01, 3, 7)])
def test_every_way_on_long_sequences(forced_way, rng, lam, min_length, max_length):
    """They span several bands. Some rows have so few matches that they clear only what they wrote."""
    X = [rng.choices("abc", k=rng.randint(30, 45)) for _ in range(2)]
    X += [rng.choices(range(3), k=9), [None] * 80 + [0, 1, 2, 1], [1, 0, 2, 1]]
    kernel = kelpy.SequenceKernel(lam=lam, min_length=min_length, max_length=max_length)
    expected = plain.gram(lambda s, t: float(exact_sequence(s, t, lam, min_length, max_length)), X)
    np.testing.assert_allclose(kernel.gram(X), expected, rtol=1e-11)
    np.testing.assert_allclose(kernel.paired(X[1:], X[:-1]), expected.diagonal(-1), rtol=1e-11)


@pytest.mark.parametrize("forced_way", ["matches"], indirect=True)
@pytest.mark.parametrize("length", [90, 94, 96, 160, 400])
def test_columns_on_both_sides_of_the_largest_scale(forced_way, length):
    """A hundredth to the power of 95 is that scale."""
    X = [[*"abcab", *[None] * (length - 12), *"abcacba"], list("bacabca")]
    expected = plain.gram(lambda s, t: float(exact_sequence(s, t, 0.01, 2, 5)), X)
    kernel = kelpy.SequenceKernel(lam=0.01, min_length=2, max_length=5)
    np.testing.assert_allclose(kernel.gram(X), expected, rtol=1e-11)
    np.testing.assert_allclose(kernel.paired(X, X[::-1]), expected[0, 1], rtol=1e-11)


@pytest.mark.skipif(not _simd.SUFFIX, reason="only the portable build runs on this processor")
@pytest.mark.parametrize("forced_way", ["lanes", "matches", "words"], indirect=True)
@pytest.mark.parametrize("max_length", [3, 6])
def test_both_builds_give_the_same_bytes_in_every_way(forced_way, rng, monkeypatch, max_length):
    X = [rng.choices("abcde", k=rng.randint(0, 90)) for _ in range(9)]
    kernel = kelpy.SequenceKernel(lam=0.6, max_length=max_length)
    expected = kernel.gram(X), kernel.diag(X)
    for name in _simd.MODULES:
        monkeypatch.setattr(_simd, name, _simd.load(name, ""))
    np.testing.assert_equal((kernel.gram(X), kernel.diag(X)), expected)


@pytest.mark.parametrize("n_strings", [3, 8, 9])
def test_long_strings_number_their_letters_as_short_ones_do(n_strings):
    """The order of the features follows from it."""
    short, long = (FlatSequences.read(["TGé😀CA" * n] * n_strings, None) for n in (1, 1000))
    assert "".join(long.vocabulary.added) == ("TGé😀CA" if n_strings <= 8 else "ACGTé😀")
    assert long.vocabulary.added == short.vocabulary.added
    np.testing.assert_array_equal(long.letters[:6], short.letters[:6])


def test_the_worked_example():
    s, t = (
        [tuple(token.split("/")) for token in text.split()]
        for text in (
            "Zori/NNP runs/VBZ after/IN every/DT rabbit/NN ./.",
            "Zori/NNP walks/VBZ the/DT dog/NN every/DT morning/NN ./.",
        )
    )
    values = [kelpy.SequenceKernel(lam=1, min_length=n, max_length=n).value(s, t) for n in (1, 2, 3, 4)]
    assert values == [10, 37, 64, 52]
    assert_close(kelpy.SequenceKernel().value(s, t), 16.246084213256836)


def test_a_relation_by_its_parts():
    s = Relation.parse("activation of <e1>A</e1> by <e2>B</e2> here today")
    t = Relation.parse("of the <e2>C D</e2> driven by <e1>E</e1> right now, here")
    assert (t.first_span, t.second_span, t.tokens[-2:]) == ((6, 7), (2, 4), (",", "here"))
    assert_close(kelpy.RelationKernel(lam=0.5).value(s, t), 0.5**7 * (1 + 0.5**3 + 0.5**5))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<e1>a</e1> b", "one <e2>"),
        ("<e1>a <e2>b</e1> c</e2>", "overlap"),
        ("</e1>a<e1> <e2>b</e2>", "first_span"),
    ],
)
def test_bad_entities_are_refused(text, cause):
    with pytest.raises(ValueError, match=f"sample 0: .*{cause}"):
        kelpy.RelationKernel().gram([text])


def test_a_normalized_relation_against_a_shorter_one():
    x, y = "<e1>a</e1> was caused by the <e2>b</e2>", "<e1>a</e1> by <e2>b</e2>"
    assert_close(kelpy.RelationKernel().normalized().value(x, y), 15**-0.5)


def test_the_lengths_must_be_in_order():
    with pytest.raises(ValueError, match="max_length must be a whole number of at least 3"):
        kelpy.SequenceKernel(min_length=3, max_length=2).gram(["ab"])
