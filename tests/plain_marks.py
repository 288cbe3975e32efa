"""The definitions of relabel, prune and relate, by recursion on nested trees."""

import re

import numpy as np

from kelpy import Tree


def relabel(tree, function):
    return Tree(function(tree.label), [relabel(child, function) for child in tree.children])


def prune(tree, function):
    if function(tree.label):
        return Tree.parse("()")
    return Tree(tree.label, [prune(child, function) for child in tree.children if not function(child.label)])


def nodes(tree, path=()):
    """Each node's path from the root, with its subtree, in the order of the brackets."""
    yield path, tree
    for k, child in enumerate(tree.children):
        yield from nodes(child, (*path, k))


def words(tree):
    """Each word's label, by its path."""
    marked = {path: x.label for path, x in nodes(tree) if re.fullmatch(r"(LEX##)?\w+::\w+", x.label)}
    return marked or {path: x.label for path, x in nodes(tree) if not x.children}


def lemma(label):
    return label.removeprefix("LEX##").split("::")[0]


def cosine(x, y):
    return x @ y / (np.linalg.norm(x) * np.linalg.norm(y) or 1)


def mark(tree, other, is_alike, up, down, prefix, ignore):
    """`is_alike` takes the paths of a word of each tree."""
    ours, theirs = words(tree), words(other)
    anchors = [
        path
        for path, label in ours.items()
        if lemma(label) not in ignore
        and any(lemma(label) == lemma(theirs[their]) or is_alike(path, their) for their in theirs)
    ]

    def is_near(path):
        is_above = any(a[: len(path)] == path and 1 <= len(a) - len(path) <= up for a in anchors)
        return is_above or any(path[: len(a)] == a and 1 <= len(path) - len(a) <= down for a in anchors)

    def rebuilt(node, path):
        label = prefix + node.label if path not in ours and is_near(path) else node.label
        return Tree(label, [rebuilt(child, (*path, k)) for k, child in enumerate(node.children)])

    return rebuilt(tree, ())
