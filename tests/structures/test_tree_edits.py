"""`Tree.relabel` and `Tree.prune`."""

import random

import numpy as np
import plain_marks
import pytest
import samples

from kelpy import Tree

EMPTY = Tree.parse("()")


def test_edits_follow_their_definitions():
    rng = random.Random(0)
    for tree in samples.many(samples.tree, rng, 200):
        dropped = {rng.choice("abcd")}.__contains__
        for form in tree, Tree.parse(str(tree)):
            assert form.relabel(str.upper) == plain_marks.relabel(tree, str.upper)
            assert form.relabel(len) == plain_marks.relabel(tree, len)
            assert form.prune(dropped) == plain_marks.prune(tree, dropped)


def test_deep_and_empty_trees():
    depth = 100_000
    tree = Tree.parse("(a " * depth + "b" + ")" * depth)
    edited = tree.prune(lambda label: label == "b").relabel(str.upper)
    assert edited == Tree.parse("(A " * depth + ")" * depth)
    assert EMPTY.relabel(str.upper) == EMPTY.prune(bool) == tree.prune(bool) == EMPTY


def test_bad_functions_are_refused():
    tree = Tree.parse("(a b)")
    with pytest.raises(TypeError, match="gave None for 'b'"):
        tree.relabel({"a": "x"}.get)
    with pytest.raises(ValueError, match=r"gave '' for 'a'.*cannot be empty"):
        tree.relabel(lambda label: label.strip("a"))
    for edit in tree.relabel, tree.prune:
        with pytest.raises(TypeError, match="a function of a label, not this set"):
            edit({"a"})
        with pytest.raises(KeyError):
            edit({}.__getitem__)


def test_vectors_stay_on_their_nodes():
    rows = np.arange(6).reshape(3, 2)
    tree = Tree.parse("(see::v (cat::n NN) (dog::n NN) VB)").with_vectors(rows)
    assert tree.relabel(str.upper) == Tree.parse("(SEE::V (CAT::N NN) (DOG::N NN) VB)").with_vectors(rows)
    pruned = tree.prune(lambda label: label == "cat::n")
    assert pruned == Tree.parse("(see::v (dog::n NN) VB)").with_vectors(rows[[0, 2]])
    assert tree.prune(bool) == EMPTY

    # Without their marks the leaves would be the words, but the vectors do not move to those.
    bare = tree.relabel(lambda label: label.replace("::", "/"))
    assert bare != Tree.parse(str(bare)).with_vectors(rows)
    assert bare.relabel(lambda label: label.replace("/", "::")) == tree
