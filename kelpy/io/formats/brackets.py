"""Bracketed trees, as in the Penn Treebank: one a line, or spread over many."""

import re
import sys

from kelpy import _checks
from kelpy._core.parsers import brackets
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.tree import Tree, flat_form, from_flat, from_lists

# The category in NP-SBJ-1 or NP=2. Labels such as -LRB- start with the separator, and stay whole.
_CATEGORY = re.compile(r"[^-=]+(?=[-=].)")


def read(source: Source, *, keep_traces: bool = True, keep_function_tags: bool = True) -> Dataset:
    try:
        trees = [from_flat(*flat) for flat in brackets.parse(source.text, comments=True)]
    except brackets.BracketError as error:
        raise source.error(error.args[1], error.args[0]) from None
    if not _checks.flag("keep_traces", keep_traces):
        trees = list(map(_without_traces, trees))
    if not _checks.flag("keep_function_tags", keep_function_tags):
        trees = list(map(_without_function_tags, trees))
    return Dataset(trees)


def _without_traces(tree: Tree) -> Tree:
    """Drop the -NONE- subtrees, and the nodes that held nothing else. The root always stays."""
    labels, arities = flat_form(tree)
    kept: list[tuple[str, int]] = []
    sizes: list[int] = []  # of the kept part of each subtree whose parent is still to come
    for label, arity in zip(labels, memoryview(arities).cast("i"), strict=True):
        children = [size for size in sizes[len(sizes) - arity :] if size]
        del sizes[len(sizes) - arity :]
        if arity and (label == "-NONE-" or not children):
            del kept[len(kept) - sum(children) :]
            sizes.append(0)
        else:
            kept.append((label, len(children)))
            sizes.append(1 + sum(children))
    return from_lists(*zip(*kept, strict=True)) if kept else Tree(tree.label)


def _without_function_tags(tree: Tree) -> Tree:
    labels, arities = flat_form(tree)
    plain = (
        sys.intern(category[0]) if arity and (category := _CATEGORY.match(label)) else label
        for label, arity in zip(labels, memoryview(arities).cast("i"), strict=True)
    )
    return from_flat(tuple(plain), arities)
