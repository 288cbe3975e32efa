"""Brackets and Python's syntax, converted by compiled code, against the plain ways."""

import ast
import copy
import inspect

import numpy as np
import plain_forms
import pytest

import kelpy
from kelpy import Tree
from kelpy._core.parsers import tree_forms

LABELS = ["a", "NP", "é", "a b", "(", "\\", "1\\/2", "!", "exactly8", "exactly8+", "long label " * 3, "…😀"]


def test_brackets_are_printed_and_read_as_the_plain_way_does(write, rng):
    labels = LABELS + ["".join(rng.choices("ab", k=rng.randint(1, 20))) for _ in range(400)]
    trees = [plain_forms.random_tree(rng, labels) for _ in range(200)]
    texts = [plain_forms.brackets(tree) for tree in trees]
    assert list(map(str, trees)) == texts
    spread = "\n".join(text.replace(" (", "\n" + " " * rng.randint(1, 30) + "(") for text in texts)
    assert list(kelpy.read(write(spread), "brackets")) == plain_forms.parse(spread) == trees


def test_every_kind_of_space_is_escaped():
    tree = Tree("".join(map(chr, range(0x3100))), ["\ud800"])
    assert str(tree) == plain_forms.brackets(tree)
    assert Tree.parse(str(tree)) == tree


@pytest.mark.parametrize("arities", [[0, 0], [0, 2], [1, 1], [0, -1], [1]])
def test_arities_that_make_no_tree_are_not_printed(arities):
    with pytest.raises(ValueError, match="arit"):
        tree_forms.bracket_text(("a", "b"), np.array(arities, np.int32).tobytes())


@pytest.mark.parametrize(("identifiers", "constants"), [(True, True), (True, False), (False, True)])
def test_syntax_is_converted_as_the_plain_way_does(identifiers, constants):
    class Own(ast.Name):
        pass

    odd = ast.parse(f"match x:\n case None: {{**a, 1: 0x{'f' * 600}}}\n case _:\n  global a, b")
    for node in ast.parse(inspect.getsource(copy)), odd, ast.Expr(Own("x")), ast.Return():
        expected = plain_forms.from_ast(node, identifiers, constants)
        assert Tree.from_ast(node, identifiers=identifiers, constants=constants) == expected


def test_deep_syntax_costs_no_recursion():
    node = ast.Pass()
    for _ in range(20_000):
        node = ast.Expr(node)
    assert str(Tree.from_ast(node)) == "(Expr " * 20_000 + "Pass" + ")" * 20_000
