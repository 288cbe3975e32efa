"""Flattens other libraries' trees into labels and arities, children first, without recursion."""

import ast
import sys
from collections.abc import Callable
from typing import Any

from kelpy._errors import InvalidTypeError, InvalidValueError

# Fields that say how code was spelled or used, and not what it is.
_SKIPPED_FIELDS = frozenset({"ctx", "kind", "type_comment", "type_ignores"})
_MOST_BITS_IN_DECIMAL = 2000  # Python refuses to write a huge integer in decimal


def label_text(label: object) -> str:
    if label is None or isinstance(label, list | dict | set | bytes) or hasattr(label, "children"):
        raise InvalidTypeError(f"a label must be text or a number, not {type(label).__name__}")
    text = str(label)
    if not text:
        raise InvalidValueError("a label cannot be empty")
    return text


def is_nltk(sample: object) -> bool:
    return isinstance(sample, list) and callable(getattr(sample, "label", None))


def flatten_nltk(tree: Any) -> tuple[list[str], list[int]]:
    def expand(node: Any) -> tuple[str, list[Any]]:
        if is_nltk(node):
            is_outer_bracket = node is tree and node.label() == ""
            return "ROOT" if is_outer_bracket else label_text(node.label()), list(node)
        if isinstance(node, tuple):  # a chunker's (word, tag)
            return label_text("/".join(map(str, node))), []
        return label_text(node), []

    if not is_nltk(tree):
        raise InvalidTypeError(f"expected an nltk.Tree, not {type(tree).__name__}")
    if tree.label() == "" and len(tree) == 1:
        return _flatten(tree[0], expand)
    return _flatten(tree, expand)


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
