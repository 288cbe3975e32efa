"""The tree structure, and the tree kernels on the shapes that take paths of their own."""

import ast
import pickle
from xml.etree import ElementTree

import nltk
import numpy as np
import plain
import pytest
import samples
from helpers import assert_close

import kelpy
from kelpy import Tree
from kelpy.kernels.trees import subset_tree


def test_the_worked_example():
    s, t = "(a (b) (c (d)))", "(a (b) (c (d (e))))"
    for cls, expected in (kelpy.SubTreeKernel, [2, 0]), (kelpy.SubSetTreeKernel, [3, 3]):
        assert cls(lam=1, include_leaves=False).gram([s], [s, t]).tolist() == [expected]


def test_a_label_equals_its_text():
    assert Tree(1, [2]) == Tree("1", ["2"]) == Tree.parse("(1 (2))")


def test_any_label_survives_being_written(rng):
    pieces = ["(", ")", "\\", " ", "\t", "\n", "\xa0", "\u3000", "\x1c", "\0", "#", "é", "a", "\\/"]
    for _ in range(300):
        tree = samples.tree(rng, 2, lambda rng: "".join(rng.choices(pieces, k=rng.randint(1, 4))))
        assert Tree.parse(str(tree)) == tree == pickle.loads(pickle.dumps(tree))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(a", "never closed"),
        ("(a))", "closes nothing"),
        ("a", "outside"),
        ("(a) (b)", "has 2"),
    ],
)
def test_bad_brackets_are_refused(text, cause):
    with pytest.raises(ValueError, match=f"sample 1: .*{cause}"):
        kelpy.PartialTreeKernel().gram(["(a b)", text])


def test_nltk_trees_are_taken_as_they_are():
    text = "(S (NP (D the) (N cat)) (VP (V sat)))"
    assert Tree.from_nltk(nltk.Tree.fromstring(f"( {text} )")) == Tree.parse(text)
    kernel = kelpy.PartialTreeKernel()
    assert_close(kernel.gram([nltk.Tree.fromstring(text)]), kernel.gram([text]))


def test_python_syntax_keeps_or_drops_names_and_constants():
    call = ast.parse("f(x, 1)", mode="eval").body
    assert str(Tree.from_ast(call)) == "(Call (Name f) (Name x) (Constant 1))"
    assert str(Tree.from_ast(call, identifiers=False)) == "(Call Name Name (Constant 1))"
    assert str(Tree.from_ast(call, constants=False)) == "(Call (Name f) (Name x) Constant)"
    assert kelpy.SubTreeKernel(lam=1).value(call, "(Name x)") == 2


def test_numpy_does_not_take_samples_apart(rng):
    for make in samples.tree, samples.graph, samples.relation, lambda rng: kelpy.Pair(1, 2):
        assert np.array(samples.many(make, rng, 3), object).shape == (3,)


@pytest.mark.parametrize("max_length", [None, 2, 3])
def test_wide_nodes_equal_the_definition(rng, max_length):
    """The edge lists stop at 32 children."""
    wide = [Tree("a", samples.many(lambda rng: samples.tree(rng, 1), rng, n)) for n in (31, 32, 33, 40)]
    narrow = [Tree("a", samples.many(lambda rng: samples.tree(rng, 1), rng, n)) for n in (1, 2, 2)]
    parameters = {"lam": 0.8, "mu": 0.3, "terminal_factor": 1.5, "max_length": max_length}
    kernel = kelpy.PartialTreeKernel(**parameters)
    expected = plain.gram(lambda s, t: plain.partial_tree(s, t, **parameters), wide, narrow)
    assert_close(kernel.gram(wide, narrow), expected)
    assert_close(kernel.gram(narrow, wide), expected.T)
    assert_close(kernel.gram(wide), plain.gram(kernel.value, wide))


@pytest.mark.parametrize("lam", [1e-300, 1e-30, 1e-5, 0.05, 1])
@pytest.mark.parametrize("max_length", [None, 4])
def test_any_decay_on_many_children(rng, lam, max_length):
    """Blocks scale their sums by λ^-i, which single pairs do not."""
    trees = [Tree("a", rng.choices("abc", k=rng.randint(1, 30))) for _ in range(12)]
    kernel = kelpy.PartialTreeKernel(
        lam=lam, mu=0.9, terminal_factor=1 / max(lam, 1e-30) ** 2, max_length=max_length
    )
    np.testing.assert_allclose(kernel.gram(trees), plain.gram(kernel.value, trees), rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "value"),
    [("lam", 0), ("lam", 1.5), ("mu", np.nan), ("mu", "0.4"), ("terminal_factor", -1), ("max_length", 0)],
)
def test_a_bad_parameter_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        kelpy.PartialTreeKernel(**{name: value}).gram(["(a b)"])


def test_the_representation_is_found_or_the_names_are_listed():
    example = {"grct": "(a b)", "lct": "(a c)", "bow": {"a": 1.0}}
    assert kelpy.LinearKernel().value(example, example) == 1
    with pytest.raises(ValueError, match=r"several trees.*'grct', 'lct'"):
        kelpy.SubTreeKernel().gram([example])
    with pytest.raises(ValueError, match="did you mean 'grct'"):
        kelpy.SubTreeKernel("gcrt").gram([example])


@pytest.mark.parametrize("sample", ["(a b)", Tree("a"), {"tree": "(a b)"}, nltk.Tree("a", ["b"])])
def test_one_sample_is_not_a_collection(sample):
    with pytest.raises(TypeError, match="put it in a list"):
        kelpy.SubTreeKernel().gram(sample)


def test_a_notebook_draws_labels_as_text():
    drawing = ElementTree.fromstring(Tree("<b>", ["a&b", "\0"])._repr_svg_())
    assert [node.text for node in drawing if node.text] == ["a&b", "\ufffd", "<b>"]


def test_a_large_subset_matrix_walks_wider_blocks(rng, monkeypatch):
    monkeypatch.setattr(subset_tree.SubsetTrees, "most_trees", 3)
    monkeypatch.setattr(subset_tree, "through_features", lambda rows, columns: None)
    X = samples.many(samples.penn_tree, rng, 20)
    parameters = {"lam": 0.7, "include_leaves": False}
    expected = [[plain.subset_tree(x, y, **parameters) for y in X] for x in X]
    assert_close(kelpy.SubSetTreeKernel(**parameters).gram(X), expected)
