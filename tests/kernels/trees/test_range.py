"""Tree kernels whose values leave float64, against exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import plain
import pytest
import samples
from catalogue import CASES
from helpers import assert_close

import kelpy
from kelpy import Tree
from kelpy.engine.encoding import encode_both, span


def wide(kernel, X, Y):
    """Each pair's value, as a fraction."""
    rows, columns = encode_both(kernel, X, Y)
    values = rows.wide(span(0, len(X)), columns, span(0, len(Y)))
    return [
        Fraction(fraction) * Fraction(2) ** int(exponent) if fraction else 0
        for fraction, exponent in zip(values.fractions, values.exponents, strict=True)
    ]


def assert_same(values, expected):
    for value, exact in zip(values, expected, strict=True):
        assert abs(value - exact) * 10**11 <= exact


def sigma(a, b, *_):
    return Fraction(len(a + b) + (ord(a[0]) ^ ord(b[0])) % 3 - 2, 8)


@pytest.mark.parametrize(
    "name", ["subset", "partial", "lexical", "contextual", "composed-sum", "smoothed-function"]
)
def test_within_the_range_it_is_the_plain_value(name, rng):
    case = CASES[name]
    X, Y = (samples.many(case.sample, rng, 6) for _ in range(2))
    rows, columns = encode_both(case.kernel, X, Y)
    down, across = np.divmod(span(0, 36), 6)
    assert_close(rows.wide(down, columns, across).floats().reshape(6, 6), plain.gram(case.definition, X, Y))


@pytest.mark.parametrize("max_length", [None, 1, 2, 3])
@pytest.mark.parametrize(
    ("lam", "mu", "terminal_factor"), [(2.0**-700, 0.75, 3), (0.5, 2.0**-900, 0), (0.75, 0.25, 2.0**900)]
)
def test_the_partial_tree_kernels_equal_their_definition(rng, lam, mu, terminal_factor, max_length):
    X = [Tree("a", [samples.tree(rng, 1) for _ in range(rng.randint(1, 5))]) for _ in range(5)]
    Y = [X[0], *X[:-1]]
    given = {"lam": lam, "mu": mu, "terminal_factor": terminal_factor}
    exact = {name: Fraction(value) for name, value in given.items()}
    for similarity in None, sigma:
        expected = [
            exact_partial_tree(s, t, max_length=max_length, similarity=similarity, **exact)
            for s, t in zip(X, Y, strict=True)
        ]
        kernel = kelpy.PartialTreeKernel(max_length=max_length, **given)
        if similarity:
            kernel = kelpy.SmoothedPartialTreeKernel(
                similarity=similarity, threshold=0.2, max_length=max_length, **given
            )
        assert_same(wide(kernel, X, Y), expected)


def exact_partial_tree(s, t, lam, mu, terminal_factor, max_length, similarity):
    """As plain.partial_tree, in which σ is a float."""

    def delta(x, y):
        factor = 1 if x.label == y.label else similarity(x.label, y.label) if similarity else 0
        if factor < 0.2:
            return 0
        if not x.children or not y.children:
            return factor * mu * lam**2 * terminal_factor
        below = [[delta(a, b) for b in y.children] for a in x.children]
        total = 0
        for n in range(1, min(len(x.children), max_length or math.inf) + 1):
            for ours, theirs in plain.index_pairs(x.children, y.children, n):
                if product := math.prod(below[i][j] for i, j in zip(ours, theirs, strict=True)):
                    total += lam ** (plain.span(ours) + plain.span(theirs) - 2 * n) * product
        return factor * mu * (lam**2 + total)

    return plain.over_nodes(delta, s, t)


def full_tree(depth):
    """Each level has its own label, and nodes with three children."""
    tree = Tree("leaf")
    for level in range(depth):
        tree = Tree(f"n{level}", [tree] * 3)
    return tree


@pytest.mark.parametrize("include_leaves", [True, False])
def test_a_full_tree_has_its_closed_form(include_leaves):
    depth = 9
    lam = delta = Fraction(3, 4)
    expected = lam * 9**depth * include_leaves
    for level in range(depth):
        expected += delta * 9 ** (depth - 1 - level)
        delta = lam * (1 + delta) ** 3
    kernel = kelpy.SubSetTreeKernel(lam=0.75, include_leaves=include_leaves)
    assert expected > 2**2000
    assert_same(wide(kernel, [full_tree(depth)], [full_tree(depth)]), [expected])


@pytest.mark.parametrize(("n", "max_length"), [(300, None), (40, 7)])
def test_equal_children_have_their_closed_form(n, max_length):
    tree = Tree("S", ["w"] * n)
    leaf = 2**200
    chains = sum(math.comb(n, k) ** 2 * leaf**k for k in range(1, (max_length or n) + 1))
    kernel = kelpy.PartialTreeKernel(lam=1, mu=1, terminal_factor=float(leaf), max_length=max_length)
    assert_same(wide(kernel, [tree], [tree]), [n * n * leaf + 1 + chains])


def test_depth_needs_no_stack():
    depth = 50_000
    comb = "".join(f"(n{k} (a b) " for k in range(depth)) + "c" + ")" * depth
    # From the bottom up, Δ is 2, and then 2 (1 + Δ) at each level.
    spine = 2 ** (depth + 2) - 4 - 2 * depth
    kernel = kelpy.SubSetTreeKernel(lam=1, include_leaves=False)
    assert_same(wide(kernel, [comb], [comb]), [spine + depth**2])


OVERFLOWING = [
    kelpy.SubSetTreeKernel(lam=0.9),
    kelpy.PartialTreeKernel(lam=0.9, mu=0.8),
    kelpy.PartialTreeKernel(lam=0.9, mu=0.8, max_length=2, terminal_factor=1e20),
    kelpy.SmoothedPartialTreeKernel(lam=0.9, mu=0.8, similarity=lambda a, b: 0.5 * (a[0] == b[0])),
]


@pytest.mark.parametrize("kernel", OVERFLOWING)
def test_an_overflow_spoils_only_its_own_value(kernel):
    large = full_tree(8)
    Y = [Tree(f"n{k}", [full_tree(k % 3)] * 3) for k in range(8)] + [large] * 9 + [full_tree(2)] * 9
    rows, columns = encode_both(kernel, [large], Y)
    everyone = span(0, len(Y))
    first = np.zeros(len(Y), np.int64)
    tile = np.empty((1, len(Y)))
    rows.fill(first[:1], columns.prepare(everyone), tile)
    fits = np.array([tree is not large for tree in Y])
    expected = rows.wide(first[fits], columns, everyone[fits]).floats()
    for values in tile[0], rows.paired(first, columns, everyone):
        assert np.array_equal(np.isfinite(values), fits)
        assert_close(values[fits], expected)


def test_a_large_terminal_factor_makes_up_for_a_tiny_decay():
    kernel = kelpy.PartialTreeKernel(lam=1e-200, mu=0.5, terminal_factor=1e300)
    assert kernel.value("(a)", "(a)") == pytest.approx(0.5e-100, rel=1e-12, abs=0)


@pytest.mark.parametrize("name", ["subtree", "subset", "partial", "lexical"])
def test_an_explanation_is_scaled(name, rng):
    case = CASES[name]
    x = case.sample(rng)
    kernel = case.kernel._checked()
    whole, scaled = kernel._explain_scaled(x, x, 0), kernel._explain_scaled(x, x, -7)
    assert [part._replace(value=part.value * 2**7) for part in scaled] == list(whole)
    assert scaled.value == pytest.approx(case.definition(x, x) / 2**7)
    if name == "subset":
        assert scaled.fragments().value == pytest.approx(scaled.value)


def test_an_explanation_is_scaled_from_beyond_the_range():
    tree = Tree("S", [Tree(f"A{k}", ["w"]) for k in range(1100)])
    kernel = kelpy.SubSetTreeKernel(lam=1, include_leaves=False)
    parts = kernel._explain_scaled(tree, tree, -1000)
    assert [part.value for part in parts[:2]] == [2.0**100, 2.0**-1000]
    tiny = kelpy.PartialTreeKernel(lam=2.0**-600, mu=0.5)._checked()._explain_scaled("(a b)", "(a b)", 1201)
    assert [(part.value, part.nodes) for part in tiny] == [(1.5, (1, 1)), (1, (0, 0))]
    small = kelpy.SubTreeKernel(lam=2.0**-600)._explain_scaled("(a (b c))", "(a (b c))", 600)
    assert [part.value for part in small] == [1, 1, 2.0**-600]
