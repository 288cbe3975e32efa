"""Flattens other libraries' trees into labels and arities, children first, without recursion."""

import ast
import sys
from collections.abc import Callable
from typing import Any

from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy.structures.labels import whole_text

# Fields that say how code was spelled or used, and not what it is.
_SKIPPED_FIELDS = frozenset({"ctx", "kind", "type_comment", "type_ignores"})
_MOST_BITS_IN_DECIMAL = 2000  # Python refuses to write a huge integer in decimal


def label_text(label: object) -> str:
    if label is None or isinstance(label, list | dict | set | bytes) or hasattr(label, "children"):
        raise InvalidTypeError(f"a label must be text or a number, not {type(label).__name__}")
    text = label if type(label) is str else whole_text(label)
    if not text:
        raise InvalidValueError("a label cannot be empty")
    return text


def is_nltk(sample: object) -> bool:
    return isinstance(sample, list) and callable(getattr(sample, "label", None))


def flatten_nltk(tree: Any) -> tuple[list[str], list[int]]:
    """A node without a label is treated as the parser treats such a bracket."""

    def expand(node: Any) -> tuple[str, list[Any]]:
        if is_nltk(node):
            return "" if node.label() == "" else label_text(node.label()), list(node)
        if isinstance(node, tuple):  # a chunker's (word, tag)
            return label_text("/".join(map(str, node))), []
        return label_text(node), []

    if not is_nltk(tree):
        raise InvalidTypeError(f"expected an nltk.Tree, not {type(tree).__name__}")
    labels, arities = _flatten(tree, expand)
    return _without_unlabelled(labels, arities) if "" in labels else (labels, arities)


def _without_unlabelled(labels: list[str], arities: list[int]) -> tuple[list[str], list[int]]:
    kept_labels = []
    kept_arities = []
    has_nodes: list[bool] = []  # for each subtree whose parent is still to come
    for label, arity in zip(labels, arities, strict=True):
        first_child = len(has_nodes) - arity
        n_children = sum(has_nodes[first_child:])
        has_nodes[first_child:] = [bool(label or n_children)]
        if label or n_children > 1:
            kept_labels.append(label or "ROOT")
            kept_arities.append(n_children)
    return kept_labels, kept_arities


def flatten_ast(root: ast.AST, identifiers: bool, constants: bool) -> tuple[list[str], list[int]]:
    def expand(node: ast.AST | str) -> tuple[str, list[Any]]:
        if isinstance(node, str):
            return node, []
        if isinstance(node, ast.Constant | ast.MatchSingleton):
            leaves = [_constant_text(node.value)] if constants else []
            return type(node).__name__, leaves
        children = []
        for field, value in ast.iter_fields(node):
            if field in _SKIPPED_FIELDS:
                continue
            items = value if isinstance(value, list) else (value,)
            for item in items:
                if isinstance(item, ast.AST) or (identifiers and item and isinstance(item, str)):
                    children.append(item)
        return sys.intern(type(node).__name__), children

    if not isinstance(root, ast.AST):
        raise InvalidTypeError(f"expected an ast.AST, such as ast.parse(code), not {type(root).__name__}")
    return _flatten(root, expand)


def _constant_text(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > _MOST_BITS_IN_DECIMAL:
        return hex(value)
    return repr(value)


def _flatten(root: Any, expand: Callable[[Any], tuple[str, list[Any]]]) -> tuple[list[str], list[int]]:
    """`expand` gives a node's label and children. Parents first and right to left is our order, reversed."""
    labels = []
    arities = []
    stack = [root]
    while stack:
        label, children = expand(stack.pop())
        labels.append(label)
        arities.append(len(children))
        stack += children
    labels.reverse()
    arities.reverse()
    return labels, arities
