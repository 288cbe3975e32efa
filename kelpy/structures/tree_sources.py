"""Flattens other libraries' trees into labels and arities, children first, without recursion."""

import ast
import sys
from collections.abc import Callable
from typing import Any

Lists = tuple[list[str], list[int]]

# Fields that say how code was spelled or used, and not what it is.
_SKIPPED_FIELDS = frozenset({"ctx", "kind", "type_comment", "type_ignores"})


def label_text(label: object) -> str:
    if label is None or isinstance(label, list | dict | set | bytes) or hasattr(label, "children"):
        raise TypeError(f"a label must be text or a number, not {type(label).__name__}")
    if not (text := str(label)):
        raise ValueError("a label cannot be empty")
    return text


def is_nltk(sample: object) -> bool:
    return isinstance(sample, list) and callable(getattr(sample, "label", None))


def flatten_nltk(tree: Any) -> Lists:
    def expand(node: Any) -> tuple[str, list[Any]]:
        if is_nltk(node):
            return label_text("ROOT" if node is tree and node.label() == "" else node.label()), list(node)
        return label_text("/".join(map(str, node)) if isinstance(node, tuple) else node), []

    if not is_nltk(tree):
        raise TypeError(f"expected an nltk.Tree, not {type(tree).__name__}")
    return _flatten(tree[0] if tree.label() == "" and len(tree) == 1 else tree, expand)


def flatten_ast(root: ast.AST, identifiers: bool, constants: bool) -> Lists:
    def expand(node: ast.AST | str) -> tuple[str, list[Any]]:
        if isinstance(node, str):
            return node, []
        if isinstance(node, ast.Constant | ast.MatchSingleton):
            return type(node).__name__, [_constant_text(node.value)] if constants else []
        children = []
        for field, value in ast.iter_fields(node):
            if field not in _SKIPPED_FIELDS:
                for item in value if isinstance(value, list) else (value,):
                    if isinstance(item, ast.AST) or (identifiers and item and isinstance(item, str)):
                        children.append(item)
        return sys.intern(type(node).__name__), children

    if not isinstance(root, ast.AST):
        raise TypeError(f"expected an ast.AST, such as ast.parse(code), not {type(root).__name__}")
    return _flatten(root, expand)


def _constant_text(value: object) -> str:
    # Python refuses to write a huge integer in decimal.
    return hex(value) if isinstance(value, int) and value.bit_length() > 2000 else repr(value)


def _flatten(root: Any, expand: Callable[[Any], tuple[str, list[Any]]]) -> Lists:
    labels, arities, stack = [], [], [root]
    while stack:
        label, children = expand(stack.pop())
        labels.append(label)
        arities.append(len(children))
        stack += children
    return labels[::-1], arities[::-1]
