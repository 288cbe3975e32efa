"""Normalized values whose raw parts leave float64, in every call."""

import ast
import functools
import inspect
import math
import pickle
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import plain
import pytest
import samples
from helpers import assert_close
from scipy import sparse

import kelpy
from kelpy._wide import Wide
from kelpy.engine.encoding import encode_both, span

LINEAR = kelpy.LinearKernel()
SUBSET = kelpy.SubSetTreeKernel(lam=0.75)


def test_wide_values_equal_the_definition(case, rng):
    X, Y = samples.many(case.sample, rng, 4), samples.many(case.sample, rng, 3)
    rows, columns = encode_both(case.kernel, X, Y)
    down, across = np.divmod(span(0, 12), 3)
    found = rows.wide(down, columns, across).floats().reshape(4, 3)
    np.testing.assert_allclose(found, plain.gram(case.definition, X, Y), rtol=1e-6, atol=1e-9)


def test_wide_arithmetic_is_that_of_fractions(rng):
    def exact(numbers):
        both = zip(numbers.fractions, numbers.exponents.tolist(), strict=True)
        return np.array([Fraction(part) * Fraction(2) ** power if part else 0 for part, power in both])

    def some():
        fractions = [rng.choice([0, rng.uniform(-3, 3)]) for _ in range(40)]
        return Wide(fractions, [rng.choice([-3000, 0, 3000]) + rng.randint(-9, 9) for _ in range(40)])

    a, b = some(), some()
    near_one = Wide([0, -0.5, 3])
    owners = np.arange(40) % 7
    for found, expected in [
        (a * b, exact(a) * exact(b)),
        (a + b, exact(a) + exact(b)),
        (a - b, exact(a) - exact(b)),
        (a.power(3), exact(a) ** 3),
        (near_one.power(2001), exact(near_one) ** 2001),
        (a.sums(owners, 8), np.array([exact(a)[owners == k].sum() for k in range(8)])),
    ]:
        assert (abs(exact(found) - expected) * 10**12 <= abs(expected)).all()


# Each is homogeneous, so a sample's scale does not change its normalized values.
OVER_VECTORS = {
    "dense": (LINEAR, np.array),
    "sparse": (LINEAR, sparse.csr_matrix),
    "sum": (2 * LINEAR + LINEAR / 4, np.array),
    "product": (LINEAR * LINEAR, np.array),
    "power": (kelpy.PolynomialKernel(LINEAR, degree=2.5, a=0.3), np.array),
    "set": (kelpy.SetKernel(LINEAR, average=True), lambda X: [[x, x[::-1], 2 * x] for x in X]),
    "preference": (kelpy.PreferenceKernel(LINEAR), lambda X: [(x, x[::-1]) for x in X]),
    "pairs": (kelpy.PairwiseProductKernel(LINEAR, intra_pair=True), lambda X: [(x, x[::-1]) for x in X]),
}


@pytest.mark.parametrize("name", OVER_VECTORS)
def test_the_scale_of_a_vector_does_not_count(name, shrink_tiles):
    shrink_tiles(3)
    raw, form = OVER_VECTORS[name]
    vectors = np.random.default_rng(0).random((9, 5))
    vectors[4] = 0
    values = raw.gram(form(vectors))
    roots = np.sqrt(np.where(values.diagonal() > 0, values.diagonal(), np.inf))
    expected = values / roots / roots[:, None]
    scales = np.array([1, 1e200, 1e-200, 1e100, 1, 1e300, 1e-160, 3, 1e-300])[:, None]
    X, Y = form(vectors * scales), form(vectors * scales[::-1])
    kernel = raw.normalized()
    assert_close(kernel.gram(X), expected)
    assert_close(kernel.gram(X, Y), expected)
    assert_close(kernel.index(Y).dot(X, np.arange(9)), expected @ np.arange(9))
    assert_close(kernel.paired(X, Y), expected.diagonal())
    assert_close(kernel.diag(X), expected.diagonal())


def test_the_soft_maximum_of_huge_values_is_the_maximum():
    a, b = ([3e200, 0], [0, 4e200]), ([0, 1e200], [1e200, 1e200])
    kernel = kelpy.BestPairwiseAlignmentKernel(LINEAR).normalized()
    assert_close(kernel.value(a, b), 12 / (144 * 2) ** 0.5)


@functools.cache
def bushy(depth, leaf="b"):
    """Only its last leaf differs from those of the others."""
    if depth == 0:
        return kelpy.Tree("a", [leaf])
    return kelpy.Tree(f"n{depth}", [bushy(depth - 1), bushy(depth - 1, leaf)])


def subset_tree(s, t):
    """The definition, in decimals, with each distinct subtree counted once."""

    @functools.cache
    def delta(x, y):
        if x.label != y.label or [c.label for c in x.children] != [c.label for c in y.children]:
            return 0
        below = (
            1 + delta(a, b) for a, b in zip(x.children, y.children, strict=True) if a.children and b.children
        )
        return Decimal(SUBSET.lam) * math.prod(below)

    @functools.cache
    def counts(tree):
        found = {tree: 1}
        for child in tree.children:
            for node, n in counts(child).items():
                found[node] = found.get(node, 0) + n
        return found

    return sum(m * n * delta(x, y) for x, m in counts(s).items() for y, n in counts(t).items())


@pytest.fixture(scope="module")
def trees():
    """Three of them overflow. With them comes their normalized matrix."""
    X = [bushy(2), bushy(12), bushy(3, "c"), bushy(12, "c"), bushy(11, "d"), bushy(13), bushy(10), bushy(3)]
    with localcontext(prec=30):
        raw = np.array([[subset_tree(s, t) for t in X] for s in X])
        roots = np.array([value.sqrt() for value in raw.diagonal()])
        assert sum(value > Decimal("1e309") for value in raw.diagonal()) >= 3
        return X, (raw / roots / roots[:, None]).astype(float)


def test_huge_trees_in_every_call(trees, tmp_path):
    X, expected = trees
    kernel = SUBSET.normalized()
    close = functools.partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-300)
    close(kernel.gram(X), expected)
    close(kernel.gram(X, out=tmp_path / "K.npy"), expected)
    close(kernel.gram(X[:4], X[3:]), expected[:4, 3:])
    close(kernel.paired(X, X[::-1]), expected[:, ::-1].diagonal())
    close(kernel.index(X).nearest(X[1:2], 2)[1], [[1, expected[1, 3]]])
    close(kelpy.RbfKernel(kernel).value(X[1], X[3]), np.exp(2 * expected[1, 3] - 2))


def test_huge_trees_are_explained():
    """Each child of the root multiplies its Δ by 1.75, and the last one differs."""
    s, t = ("(S " + " ".join(f"(A{k} w)" for k in range(1400)) + f" (B {last}))" for last in "xy")
    assert_close((2 * SUBSET.normalized()).explain(s, t).value, 2 / 1.75)
    assert_close((SUBSET + SUBSET).normalized().explain(s, t).value, 1 / 1.75)


@pytest.mark.parametrize("training", [slice(0, 8), slice(0, 8, 2), slice(1, 6, 2), slice(0, 3, 2)])
def test_huge_trees_have_features(trees, training, costly_tiles):
    X, expected = trees
    kernel = SUBSET.normalized()
    mapper = kelpy.FeatureMapper(kernel)
    own = sparse.csr_matrix(mapper.fit_transform(X[training]))
    assert_close((own @ own.T).toarray(), expected[training, training])
    queries = sparse.csr_matrix(pickle.loads(pickle.dumps(mapper)).transform(X))
    assert_close((queries @ own.T).toarray(), expected[:, training])
    assert len(mapper.get_feature_names_out()) == own.shape[1]
    weights = np.arange(own.shape[0]) - 1.5
    assert_close(kernel.operator(X[training]) @ weights, expected[training, training] @ weights)
    assert_close(kernel.index(X[training]).dot(X, weights), expected[:, training] @ weights)


def test_one_huge_tree_leaves_the_others_their_sparse_features(rng):
    X = [*samples.many(samples.tree, rng, 40), bushy(12)]
    names = kelpy.FeatureMapper(SUBSET.normalized()).fit(X).get_feature_names_out()
    assert [name for name in names if name.startswith("direction")] == ["direction of sample 40"]


def test_huge_vectors_are_explained():
    explanation = LINEAR.normalized().explain({"a": 3e300, "b": 4e300}, {"a": 1e200})
    assert_close(explanation.value, 0.6)


def test_a_users_infinite_value_still_names_its_sample():
    class Inverse(kelpy.Kernel):
        def value(self, x, y):
            return np.float64(1) / (x * y)

    with pytest.raises(OverflowError, match="sample 1"):
        Inverse().normalized().gram([1, 0])


@pytest.mark.parametrize("base", [kelpy.SubSetTreeKernel(), kelpy.PartialTreeKernel(lam=0.7, mu=0.6)])
def test_equal_functions_are_at_no_distance(base):
    nodes = ast.walk(ast.parse(inspect.getsource(pickle)))
    X = [kelpy.Tree.from_ast(node) for node in nodes if isinstance(node, ast.FunctionDef)]
    kernel = kelpy.RbfKernel(base)
    assert (kernel.gram(X).diagonal() == 1).all()
    assert (kernel.gram(X, X[::-1])[:, ::-1].diagonal() == 1).all()


def test_equal_long_vectors_are_at_no_distance():
    """A sum of many equal terms gathers the most rounding."""
    X = sparse.csr_matrix(np.full((3, 200_000), 1234.567) * [[1], [1.1], [1]])
    X[0, 0] = 0
    kernel = kelpy.RbfKernel(LINEAR, gamma=1e-6)
    assert (kernel.gram(X, X[::-1])[:, ::-1].diagonal() == 1).all()
    np.testing.assert_allclose(kernel.gram(X)[0, 2], np.exp(-1e-6 * 1234.567**2), rtol=1e-4)
