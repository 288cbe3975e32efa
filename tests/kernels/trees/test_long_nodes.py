"""The partial tree kernel on nodes with many children, which it takes in several ways."""

import numpy as np
import plain
import pytest

import kelpy
from kelpy import Tree


def over_leaves(s, t, lam, mu, terminal_factor, max_length):
    """For two roots with one label, over leaves: a matrix of the chains that end at each pair, by length."""
    matches = mu * lam**2 * terminal_factor * np.equal.outer(s, t)
    down, across = (np.subtract.outer(np.arange(len(u)), np.arange(len(u))) - 1.0 for u in (s, t))
    down, across = (np.where(gaps >= 0, lam ** abs(gaps), 0) for gaps in (down, across))
    ending, chains = matches, 0
    for _ in range(min(len(s), len(t), max_length or len(s))):
        chains += ending.sum()
        ending = matches * (down @ ending @ across.T)
    return matches.sum() + mu * (lam**2 + chains)


@pytest.mark.parametrize("max_length", [None, 1, 2, 3, 4, 5, 9, 20, 33])
@pytest.mark.parametrize(("n_letters", "lam"), [(2, 0.9), (12, 0.7), (3000, 0.8), (4, 0.02)])
def test_any_width_under_any_limit(rng, n_letters, lam, max_length):
    """The leaves weigh so much that the longest chains count. The lowest decay makes the walk rescale."""
    widths = [1, 2, 3, 3, 4, 6, 6, 10, 21, 22, 32, 33, 70]
    stem = rng.choices(range(n_letters), k=90)
    rows = [[stem[k] for k in sorted(rng.sample(range(90), width))] for width in widths]
    parameters = {"lam": lam, "mu": 0.6, "terminal_factor": 7 / lam**3, "max_length": max_length}
    expected = np.array([[over_leaves(s, t, **parameters) for t in rows] for s in rows])
    trees = [Tree("root", row) for row in rows]
    kernel = kelpy.PartialTreeKernel(**parameters)
    for n in 7, 11, len(trees):
        np.testing.assert_allclose(kernel.gram(trees, trees[:n]), expected[:, :n], rtol=1e-11)
    np.testing.assert_allclose(kernel.paired(trees[1:], trees[:-1]), expected.diagonal(-1), rtol=1e-11)


@pytest.mark.parametrize("max_length", [1, 2, 4])
@pytest.mark.parametrize("lam", [0.8, 1e-7, 1e-21])
def test_long_nodes_over_inner_nodes(rng, lam, max_length):
    """Children differ in their Δ, and a label is on leaves too. Low decays rescale, or go node by node."""

    def tree(depth):
        width = rng.choice([0, 1, 2, 3, 6]) if depth else 0
        return Tree(rng.choice("ab"), [tree(depth - 1) for _ in range(width)])

    trees = [tree(2) for _ in range(8)]
    parameters = {"lam": lam, "mu": 0.6, "terminal_factor": 3 / lam**2, "max_length": max_length}
    expected = [[plain.partial_tree(s, t, **parameters) for t in trees] for s in trees]
    np.testing.assert_allclose(kelpy.PartialTreeKernel(**parameters).gram(trees), expected, rtol=1e-11)
