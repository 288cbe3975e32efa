"""Bracketed trees, as in the Penn Treebank: one a line, or spread over many."""

import re
import sys

from kelpy import _checks
from kelpy._core.parsers import brackets
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.tree import Tree, flat_form, flat_nodes, from_flat, from_lists

_TRACE = "-NONE-"

# The category in NP-SBJ-1 or NP=2. Labels such as -LRB- start with the separator, and stay whole.
_CATEGORY = re.compile(r"[^-=]+(?=[-=].)")


def read(source: Source, *, keep_traces: bool = True, keep_function_tags: bool = True) -> Dataset[Tree]:
    try:
        parsed = brackets.parse(source.text, comments=True)
    except brackets.BracketError as error:
        raise source.error(error.line, error.cause) from None
    trees = [from_flat(labels, arities) for labels, arities in parsed]
    if not _checks.flag("keep_traces", keep_traces):
        trees = [_without_traces(tree) for tree in trees]
    if not _checks.flag("keep_function_tags", keep_function_tags):
        trees = [_without_function_tags(tree) for tree in trees]
    return Dataset(trees)


def _without_traces(tree: Tree) -> Tree:
    """Drop the traces' subtrees, and the nodes that held nothing else. The root always stays."""
    labels: list[str] = []
    arities: list[int] = []
    kept_sizes: list[int] = []  # the nodes kept of each subtree whose parent is still to come
    for label, arity in flat_nodes(tree):
        first_child = len(kept_sizes) - arity
        kept_children = [size for size in kept_sizes[first_child:] if size]
        del kept_sizes[first_child:]
        if arity and (label == _TRACE or not kept_children):
            first_descendant = len(labels) - sum(kept_children)
            del labels[first_descendant:]
            del arities[first_descendant:]
            kept_sizes.append(0)
        else:
            labels.append(label)
            arities.append(len(kept_children))
            kept_sizes.append(1 + sum(kept_children))
    return from_lists(labels, arities) if labels else Tree(tree.label)


def _without_function_tags(tree: Tree) -> Tree:
    _, arities = flat_form(tree)
    labels = [_category(label) if arity else label for label, arity in flat_nodes(tree)]
    return from_flat(tuple(labels), arities)


def _category(label: str) -> str:
    found = _CATEGORY.match(label)
    return sys.intern(found.group()) if found else label
