"""Kernels on pairs and sets."""

import collections

import numpy as np
import plain
import pytest
import samples
from catalogue import BASE, CASES, base
from helpers import assert_close

import kelpy
from kelpy.kernels.pairs import members


def test_members_that_repeat_by_content_are_evaluated_once(rng, shrink_tiles):
    calls = []

    class Counting(kelpy.Kernel):
        def value(self, x, y):
            calls.append((x, y))
            return float(x == y)

    shrink_tiles(200)
    pairs = [tuple(kelpy.Tree(rng.choice("abc"), ["x"]) for _ in range(2)) for _ in range(40)]
    kelpy.PreferenceKernel(Counting()).gram(pairs)
    assert len(calls) == len(set(calls)) <= 9


@pytest.mark.parametrize("name", ["preference", "alignment", "set", "pairs-of-sets"])
def test_members_too_many_for_one_table(name, rng, monkeypatch, shrink_tiles):
    monkeypatch.setattr(members, "LARGEST_TABLE", 0)
    shrink_tiles(3)
    X = samples.many(CASES[name].sample, rng, 9)
    assert_close(CASES[name].kernel.gram(X), plain.gram(CASES[name].definition, X))


def test_large_sets_one_pair_at_a_time(rng):
    a, b = (samples.many(lambda rng: samples.tree(rng, 1), rng, 40) for _ in range(2))
    assert_close(kelpy.SetKernel(BASE, average=True).value(a, b), plain.on_sets(base, True)(a, b))


def test_members_that_only_a_users_kernel_tells_apart_stay_apart():
    class SameType(kelpy.Kernel):
        def value(self, x, y):
            return float(type(x) is type(y))

    members = ["a", type("Marked", (str,), {})("a"), (1,), collections.namedtuple("One", "x")(1)]
    assert_close(kelpy.SetKernel(SameType()).gram([[member] for member in members]), np.eye(4))


def test_a_set_cannot_be_an_iterator():
    with pytest.raises(TypeError, match="sample 0: an iterator"):
        kelpy.SetKernel(BASE).gram([iter(["(a)"])])


def test_the_soft_maximum_does_not_overflow():
    kernel = kelpy.BestPairwiseAlignmentKernel(kelpy.LinearKernel())
    assert kernel.gram([({"a": 30}, {"b": 2})]).tolist() == [[3600]]


def test_a_pair_has_representations_of_its_own():
    pair = kelpy.Pair("(a b)", "(a c)", {"overlap": {"words": 3}})
    kernel = kelpy.LinearKernel("overlap") + kelpy.UncrossedPairwiseSumKernel(kelpy.SubTreeKernel(lam=1))
    assert kernel.value(pair, pair) == 9 + 4


def test_a_bad_member_is_named_with_its_pair():
    with pytest.raises(ValueError, match="sample 2: in its member 1, not a bracketed tree"):
        kelpy.PreferenceKernel(BASE).gram([("(a)", "(a)"), ("(a)", "(b)"), ("(b)", "(c")])


def test_preference_pairs_stay_within_a_query_and_alternate():
    pairs, labels = kelpy.preference_pairs("abcde", [0, 2, 0, 1, 5], [7, 7, 7, 8, 8])
    assert ["".join(pair) for pair in pairs] == ["ba", "cb", "ed"]
    np.testing.assert_array_equal(labels, [1, -1, 1])
