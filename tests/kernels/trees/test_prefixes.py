"""The warning for words that a prefix has cut off from their vectors."""

import warnings

import numpy as np
import pytest

import kelpy

WORDS = [f"w{k}" for k in range(100)]
VECTORS = kelpy.WordVectors(WORDS, np.random.default_rng(0).normal(size=(100, 3)))


def trees(plain, prefixed, n_prefixed):
    return [f"(N {(prefixed if k < n_prefixed else plain).format(word)})" for k, word in enumerate(WORDS)]


def gram(samples, similarity=kelpy.LexicalSimilarity):
    return kelpy.SmoothedPartialTreeKernel(similarity=similarity(VECTORS)).gram(samples)


@pytest.mark.parametrize(
    ("plain", "prefixed", "prefix"),
    [
        ("LEX##{}::n", "REL-LEX##{}::n", "REL-"),
        ("LEX##{}::n", "LEX##REL_{}::n", "REL_"),
        ("{}::n", "REL-{}::n", "REL-"),
        ("{}", "@{}", "@"),
    ],
)
def test_a_common_prefix_is_named(plain, prefixed, prefix):
    with pytest.warns(UserWarning, match=f"the prefix '{prefix}' costs 10 nodes their vectors"):
        gram(trees(plain, prefixed, 10))


def test_marks_on_composed_nodes_matter_only_where_those_are_smoothed():
    marked = [kelpy.relate(tree, tree).first for tree in trees("(COMP##r<w0::n,{0}::n> LEX##{0}::n)", "", 0)]
    with pytest.warns(UserWarning, match="the prefix 'REL-' costs 100 nodes"):
        gram(marked, kelpy.CompositionalSimilarity)
    with warnings.catch_warnings(action="error"):
        gram(marked)


@pytest.mark.parametrize(("prefixed", "n_prefixed"), [("non-{}", 4), ("REL-x{}", 30), ("{0}-{0}", 30)])
def test_ordinary_unknown_words_give_no_warning(prefixed, n_prefixed):
    with warnings.catch_warnings(action="error"):
        gram(trees("{}", prefixed, n_prefixed))
