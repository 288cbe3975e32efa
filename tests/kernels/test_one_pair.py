"""`value`, which takes a shorter way than the other calls."""

import math

import pytest
import samples
from catalogue import CASES
from helpers import assert_close

import kelpy


@pytest.mark.parametrize("name", CASES)
def test_a_normalized_value_is_the_cosine(name, rng):
    case = CASES[name]
    once = case.kernel.normalized()
    X = samples.many(case.sample, rng, 4)
    for x, y in zip(X, reversed(X), strict=True):
        norms = case.definition(x, x), case.definition(y, y)
        expected = case.definition(x, y) / math.sqrt(math.prod(norms)) if min(norms) > 0 else 0
        assert_close(once.value(x, y), expected)
        assert_close(once.normalized().value(x, y), expected)


@pytest.mark.parametrize("kernel", [kelpy.PartialTreeKernel(), kelpy.SubTreeKernel().normalized()])
def test_a_bad_tree_is_named_by_its_side(kernel):
    with pytest.raises(ValueError, match="sample 0 of Y: "):
        kernel.value("(a b)", "(a b")
    with pytest.raises(ValueError, match="sample 0: "):
        kernel.value("(a b", "(a b)")


def test_only_a_raw_value_overflows():
    kernel = kelpy.LinearKernel()
    with pytest.raises(OverflowError, match="sample 0: its kernel value"):
        kernel.value([1e200], [1e200])
    for scale in 1e200, 1e-200:
        assert_close(kernel.normalized().value([3 * scale, 4 * scale], [scale, 0]), 0.6)
