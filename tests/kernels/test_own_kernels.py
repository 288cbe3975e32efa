"""FeatureKernel, and the checks for a user's kernel."""

import collections
import itertools

import numpy as np
import pytest
import samples
from catalogue import Places

import kelpy
from kelpy.testing import check_kernel

WORDS = ["tree", "three", "trees", "", "graph", "grape"]


class Letters(kelpy.FeatureKernel):
    def count(self, sample):
        return collections.Counter(sample)


class Given(kelpy.FeatureKernel):
    def count(self, sample):
        return sample


def test_a_feature_kernel_takes_a_representation_and_explains_itself():
    assert Letters("word").gram([{"word": "tree"}], [{"word": "eel"}]) == 4
    assert [(part.description, part.value) for part in Letters().explain("tree", "reel")] == [
        ("e", 4),
        ("r", 1),
    ]


def test_a_feature_kernel_on_more_samples_than_it_holds_at_a_time():
    X = [{k % 7: k, "all": 1} for k in range(700)]
    expected = [[1 + i * j * (i % 7 == j % 7) for j in (0, 300, 699)] for i in range(700)]
    assert Given().gram(X)[:, [0, 300, 699]].tolist() == expected


@pytest.mark.parametrize("bad", [["a"], {"a": "3"}, {"a": None}, {"a": np.nan}, {"a": 10**400}, {"a": 1j}])
def test_bad_features_name_their_sample(bad):
    with pytest.raises(ValueError, match=r"sample 300: Given\.count must"):
        Given().gram([{"a": 1}] * 300 + [bad])


def test_count_must_be_defined():
    with pytest.raises(TypeError, match="must define count"):
        kelpy.FeatureKernel().gram(["a"])


def test_every_kernel_of_ours_passes_the_checks(case, rng):
    check_kernel(case.kernel, samples.many(case.sample, rng, 12), definite=case.definite)


class Formula(kelpy.Kernel):
    def __init__(self, formula):
        self.formula = formula

    def value(self, x, y):
        return self.formula(x, y)


class Drifting(kelpy.FeatureKernel):
    def count(self, sample, calls=itertools.count(1)):  # noqa: B008
        return {"calls": next(calls)}


class Renaming(Places):
    def __init__(self, rate=1.0):
        self.decay = rate


class Altering(Places):
    def __init__(self, decay=1.0):
        self.decay = decay / 2


@pytest.mark.parametrize(
    ("kernel", "fault"),
    [
        (Formula(lambda x, y: len(x) + 2 * len(y)), "not symmetric"),
        (Formula(lambda x, y: abs(len(x) - len(y))), "semi-definite"),
        (Drifting(), "second call"),
        (Renaming(), "store each argument"),
        (Altering(), "get_params"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_checks_find_a_fault(kernel, fault):
    with pytest.raises(AssertionError, match=fault):
        check_kernel(kernel, WORDS)


def test_the_checks_need_two_samples():
    with pytest.raises(ValueError, match="two or more"):
        check_kernel(Letters(), ["a"])
