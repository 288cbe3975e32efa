"""Ordered, labelled trees."""

from __future__ import annotations

import ast
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kelpy._core.parsers import brackets
from kelpy.structures import tree_sources

# Labels and arities (the bytes of an int32 array), children before parents.
Flat = tuple[tuple[str, ...], bytes]

_NEEDS_ESCAPE = re.compile(r"[()\\]|[^\S\x1c-\x1f]")


class Tree:
    """An immutable tree. A child may be given as a bare label, which makes a leaf.

    >>> Tree("NP", [Tree("D", ["a"]), Tree("N", ["cat"])]) == Tree.parse("(NP (D a) (N cat))")
    True
    """

    # A tree is born flat (from a parser) or nested (from its children), and makes the other form on demand.
    __slots__ = ("_children", "_flat", "_label", "_n_nodes")
    _children: tuple[Tree, ...] | None
    _flat: Flat | None
    _label: str
    _n_nodes: int

    def __init__(self, label: object, children: Iterable[Tree | str | int] = ()) -> None:
        if isinstance(children, str | Tree):
            raise TypeError("children must be a list of trees or labels; put a single child in a list")
        self._label, self._flat = tree_sources.label_text(label), None
        self._children = tuple(child if isinstance(child, Tree) else _child(child) for child in children)
        self._n_nodes = 1 + sum(child._n_nodes for child in self._children)
        if self._n_nodes >= 2**30:
            raise ValueError("a tree cannot have 2**30 nodes")

    @classmethod
    def parse(cls, text: str) -> Tree:
        """Read one bracketed tree, such as ``(NP (D a) (N cat))``."""
        try:
            found = brackets.parse(text)
        except brackets.BracketError as error:
            cause, line = error.args
            raise ValueError(f"not a bracketed tree: {cause}{f', on line {line}' * (line > 1)}") from None
        if len(found) != 1:
            raise ValueError(f"expected one bracketed tree, but the text has {len(found)}")
        return from_flat(*found[0])

    @classmethod
    def from_nltk(cls, tree: Any) -> Tree:
        """Convert an ``nltk.Tree``."""
        return from_lists(*tree_sources.flatten_nltk(tree))

    @classmethod
    def from_ast(cls, node: ast.AST, *, identifiers: bool = True, constants: bool = True) -> Tree:
        """Convert Python syntax. Nodes are labelled by type; identifiers and constants become leaves."""
        return from_lists(*tree_sources.flatten_ast(node, identifiers, constants))

    @property
    def label(self) -> str:
        return self._label

    @property
    def children(self) -> tuple[Tree, ...]:
        if self._children is None:
            self._children = _nest(*self._flatten())
        return self._children

    @property
    def n_nodes(self) -> int:
        return self._n_nodes

    def subtrees(self) -> Iterator[Tree]:
        """Every node's subtree, children before parents. `explain` numbers nodes in this order."""
        order, stack = [], [self]
        while stack:
            order.append(stack.pop())
            stack.extend(order[-1].children)
        return reversed(order)

    def _flatten(self) -> Flat:
        if self._flat is None:
            nodes = list(self.subtrees())
            arities = array("i", [len(node.children) for node in nodes])
            self._flat = tuple(node._label for node in nodes), arities.tobytes()
        return self._flat

    def _pieces(self) -> Iterator[str]:
        """The bracketed text, from the start, so that a caller can stop early."""
        stack: list[Tree | None] = [self]
        while stack:
            node = stack.pop()
            if node is None:
                yield ")"
                continue
            label = _NEEDS_ESCAPE.sub(r"\\\g<0>", node._label)
            if node is self or node.children:
                yield f"({label}" if node is self else f" ({label}"
                stack += [None, *reversed(node.children)]
            else:
                yield f" {label}"

    def __str__(self) -> str:
        return "".join(self._copy()._pieces())

    def _copy(self) -> Tree:
        """A twin to walk, so that a flat tree does not keep the much larger nested form."""
        return self if self._children is not None else from_flat(*self._flatten())

    def __repr__(self) -> str:
        return f"Tree.parse({abridged(self._copy(), 400)!r})"

    def _repr_svg_(self) -> str | None:
        from kelpy.structures.tree_drawing import tree_svg

        return tree_svg(*self._flatten())

    def __eq__(self, other: object) -> bool:
        return self._flatten() == other._flatten() if isinstance(other, Tree) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._flatten())

    def __reduce__(self) -> tuple[Any, ...]:
        return from_flat, self._flatten()


def flat_form(tree: Tree) -> Flat:
    return tree._flatten()


def from_flat(labels: tuple[str, ...], arities: bytes) -> Tree:
    tree = Tree.__new__(Tree)
    tree._flat, tree._children, tree._label, tree._n_nodes = (labels, arities), None, labels[-1], len(labels)
    return tree


def from_lists(labels: Sequence[str], arities: Sequence[int]) -> Tree:
    return from_flat(tuple(labels), array("i", arities).tobytes())


def abridged(tree: Tree, width: int) -> str:
    text = ""
    for piece in tree._pieces():
        text += piece
        if len(text) > width:
            return text[: width - 3] + "..."
    return text


def is_tree(sample: object) -> bool:
    return isinstance(sample, Tree | ast.AST) or tree_sources.is_nltk(sample)


def as_tree(sample: Any) -> Tree:
    if isinstance(sample, Tree):
        return sample
    if isinstance(sample, str):
        return Tree.parse(str(sample))
    if isinstance(sample, ast.AST):
        return Tree.from_ast(sample)
    if tree_sources.is_nltk(sample):
        return Tree.from_nltk(sample)
    raise TypeError(
        f"expected a tree (a Tree, a bracket string, an nltk.Tree or an ast.AST), not {type(sample).__name__}"
    )


def _child(child: object) -> Tree:
    return as_tree(child) if is_tree(child) else Tree(child)


def _nest(labels: tuple[str, ...], arities: bytes) -> tuple[Tree, ...]:
    """The root's children."""
    stack: list[Tree] = []
    for label, arity in zip(labels[:-1], memoryview(arities).cast("i"), strict=False):
        node = Tree.__new__(Tree)
        node._label, node._flat, node._children, node._n_nodes = label, None, (), 1
        if arity:
            node._children = tuple(stack[-arity:])
            node._n_nodes += sum([child._n_nodes for child in node._children])
            del stack[-arity:]
        stack.append(node)
    return tuple(stack)
