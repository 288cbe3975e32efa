"""Flattens other libraries' trees into labels and arities, children first, without recursion."""

from collections.abc import Callable
from typing import Any

from kelpy._errors import InvalidTypeError, InvalidValueError
from kelpy.structures.labels import whole_text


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
