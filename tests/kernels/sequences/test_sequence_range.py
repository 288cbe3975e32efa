"""Values of sequences and relations that do not fit float64."""

import functools
import math
from decimal import Decimal

import numpy as np
import plain
import pytest
import samples
from catalogue import CASES
from exact_sequences import decimals_of, exact_sequence

import kelpy
from kelpy import Relation
from kelpy.engine.encoding import encode_both

TOKEN = ("a",) * 64  # so many slots take short sequences beyond float64


def wide(kernel, X, Y):
    rows, columns = encode_both(kernel, X, Y)
    return decimals_of(rows.wide(np.arange(len(X)), columns, np.arange(len(X))))


def floats(kernel, x, y):
    """As `fill` and `paired` give it."""
    rows, columns = encode_both(kernel, [x], [y])
    first = np.zeros(1, np.int64)
    with np.errstate(all="ignore"):
        rows.fill(first, columns.prepare(first), tile := np.empty((1, 1)))
        return [tile[0, 0], rows.paired(first, columns, first)[0]]


def assert_equal_decimals(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert abs(ours - theirs) <= theirs * Decimal("1e-11")


def far_apart(between, fore=(), after=()):
    second = len(fore) + 1 + len(between)
    return Relation([*fore, "E", *between, "E", *after], (len(fore), len(fore) + 1), (second, second + 1))


@pytest.mark.parametrize("name", ["sequence", "string", "tagged", "relation"])
def test_ordinary_values_equal_the_definition(name, rng):
    case = CASES[name]
    X, Y = (samples.many(case.sample, rng, 40) for _ in range(2))
    expected = list(map(case.definition, X, Y))
    assert any(expected)
    np.testing.assert_allclose(np.array(wide(case.kernel, X, Y), float), expected, rtol=1e-11)


@pytest.mark.parametrize("lam", [5e-324, 1e-200, 1e-60, 0.7])
@pytest.mark.parametrize("lengths", [(1, 1), (1, 3), (2, 4), (3, 3), (1, 99), (3, 99)])
def test_tiny_decays(rng, lam, lengths):
    X, Y = (samples.many(sample, rng, 25) for sample in (samples.tagged_sequence, samples.tagged_sequence))
    X, Y = [*X, "abxxcab", "", "ab"], [*Y, "abcyb", "ab", "cd"]
    kernel = kelpy.SequenceKernel(lam=lam, min_length=lengths[0], max_length=lengths[1])
    expected = [exact_sequence(x, y, lam, *lengths) for x, y in zip(X, Y, strict=True)]
    assert_equal_decimals(wide(kernel, X, Y), expected)


def count_of_repeats(n, m, min_length, max_length):
    """The value at λ = 1, for n and m repeats of TOKEN."""
    lengths = range(min_length, min(n, m, max_length) + 1)
    return Decimal(sum(math.comb(n, k) * math.comb(m, k) * len(TOKEN) ** k for k in lengths))


@pytest.mark.parametrize(("min_length", "max_length"), [(1, 10**9), (3, 160), (2, 150)])
def test_counts_beyond_float64(min_length, max_length):
    kernel = kelpy.SequenceKernel(lam=1, min_length=min_length, max_length=max_length)
    s, t = [TOKEN] * 200, [TOKEN] * 160
    expected = count_of_repeats(len(s), len(t), min_length, max_length)
    assert expected > 2**1024
    assert_equal_decimals(wide(kernel, [s], [t]), [expected])
    assert not np.isfinite(floats(kernel, s, t)).any()


@pytest.mark.parametrize("lam", [0.1, 1e-200])
def test_entities_far_apart(lam):
    between = [f"w{k % 50}" for k in range(170)]
    s, t = far_apart(between, "abxc", "de"), far_apart(between[3:40], "abc", "dxe")
    expected = 0
    for n in 1, 2, 3:
        around = exact_sequence("abxc", "abc", lam, 1, 3 - n, True) + exact_sequence(
            "ed", "exd", lam, 1, 3 - n, True
        )
        expected += exact_sequence(between, between[3:40], 1, n, n) * (1 + around)
    expected *= Decimal(lam) ** (170 + 37 + 4)
    assert_equal_decimals(wide(kelpy.RelationKernel(lam=lam, max_length=3), [s], [t]), [expected])


def test_a_relation_whose_counts_overflow():
    s, t = far_apart([TOKEN] * 200), far_apart([TOKEN] * 160)
    expected = count_of_repeats(200, 160, 1, 160) * Decimal("0.5") ** (200 + 160 + 4)
    assert count_of_repeats(200, 160, 150, 150) > 2**1024
    assert_equal_decimals(wide(kelpy.RelationKernel(lam=0.5, max_length=160), [s], [t]), [expected])


def test_a_relation_keeps_a_value_whose_decay_alone_would_underflow():
    n, lam, max_length = 70, 2**-7.6, 70
    far = far_apart("a" * n)
    assert lam ** (2 * n + 4) == 0
    expected = float((math.comb(2 * n, n) - 1) * Decimal(lam) ** (2 * n + 4))
    assert expected > 1e-300
    np.testing.assert_allclose(
        floats(kelpy.RelationKernel(lam=lam, max_length=max_length), far, far), expected, 1e-11
    )


def test_the_exact_values_equal_the_definition():
    s, t = "abcabb", "bacbab"
    for to_the_end in False, True:
        expected = sum(plain.common_subsequences(s, t, n, 0.7, to_the_end) for n in (2, 3))
        assert float(exact_sequence(s, t, 0.7, 2, 3, to_the_end)) == pytest.approx(expected, 1e-12)


@pytest.mark.parametrize("forced_way", ["lanes", "wide"], indirect=True)
def test_normalized_counts_beyond_float64(forced_way):
    count = functools.partial(count_of_repeats, min_length=1, max_length=1000)
    lengths = [180, 175, 3]
    expected = plain.gram(lambda n, m: float(count(n, m) / (count(n, n) * count(m, m)).sqrt()), lengths)
    kernel = kelpy.SequenceKernel(lam=1, max_length=1000)
    X = [[TOKEN] * n for n in lengths]
    np.testing.assert_allclose(kernel.normalized().gram(X), expected, rtol=1e-10)
    with pytest.raises(OverflowError):
        kernel.value(X[0], X[1])


def test_normalized_relations_lose_their_decay():
    between = [f"w{k % 50}" for k in range(170)]
    gaps = [between, between[5:], between[:3]]
    counts = plain.gram(lambda s, t: float(exact_sequence(s, t, 1, 1, 2)), gaps)
    expected = counts / np.sqrt(np.outer(counts.diagonal(), counts.diagonal()))
    kernel = kelpy.RelationKernel(lam=0.1, max_length=2).normalized()
    X = list(map(far_apart, gaps))
    np.testing.assert_allclose(kernel.gram(X), expected, rtol=1e-11)
    np.testing.assert_allclose(kernel.index(X).gram(X[:2]), expected[:2], rtol=1e-11)
    np.testing.assert_allclose(kernel.paired(X[1:], X[:-1]), expected.diagonal(-1), rtol=1e-11)
