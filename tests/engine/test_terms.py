"""Explicit features, through the kernels that are linear in their parts."""

import numpy as np
import plain
import samples
from helpers import assert_close

import kelpy
from kelpy.engine.encoding import encode_both
from kelpy.engine.features import features_of


def test_the_features_of_nested_terms_give_the_kernel(rng):
    inner = 0.3 * kelpy.LinearKernel("bow").normalized() + 1.7 * kelpy.SubTreeKernel("tree", lam=0.6) + 2
    kernel = kelpy.SetKernel(inner, average=True)

    def on_members(x, y):
        words = plain.normalized(plain.linear)(x["bow"], y["bow"])
        return 0.3 * words + 1.7 * plain.subtree(x["tree"], y["tree"], lam=0.6) + 2

    X, Y = ([samples.many(samples.example, rng, size) for size in (2, 1, 3)] for _ in range(2))
    rows, columns = encode_both(kernel, X, Y)
    product = features_of(rows, columns).matrix @ features_of(columns, columns).matrix.T
    assert_close(product.toarray(), plain.gram(plain.on_sets(on_members, average=True), X, Y))


def test_each_column_has_its_own_terms_name():
    kernel = kelpy.LinearKernel("a") + kelpy.LinearKernel("b") + 25
    encoding, _ = encode_both(kernel, [{"a": {"cat": 2, "dog": 3}, "b": {"owl": 4}}], None)
    features = features_of(encoding, encoding)
    values = np.ravel(features.matrix.toarray())
    by_name = {features.name(column).split()[-1]: value for column, value in enumerate(values)}
    assert by_name == {"cat": 2, "dog": 3, "owl": 4, "constant": 5}
