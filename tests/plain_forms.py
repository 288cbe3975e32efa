"""Slow, plain ways to make and print trees and to split sentences: oracles for the compiled ones."""

import ast
import re

from kelpy import Tree

_ITEM = re.compile(r"[()]|(?:\\[()\\ \t\n]|[^() \t\n])+")


def parse(text):
    """The trees of well-formed text, in which each bracket has a label, and the spaces are ASCII."""
    stack = [[]]
    for item in _ITEM.findall(text):
        if item == "(":
            stack.append([])
        elif item == ")":
            label, *children = stack.pop()
            stack[-1].append(Tree(label, children))
        else:
            stack[-1].append(re.sub(r"\\([()\\ \t\n])", r"\1", item))
    return stack[0]


def brackets(tree, is_root=True):
    label = re.sub(r"[()\\]|[^\S\x1c-\x1f]", r"\\\g<0>", tree.label)
    if not (is_root or tree.children):
        return label
    return "(" + " ".join([label, *(brackets(child, False) for child in tree.children)]) + ")"


def from_ast(node, identifiers, constants):
    if isinstance(node, ast.Constant | ast.MatchSingleton):
        is_huge = isinstance(node.value, int) and node.value.bit_length() > 2000
        return Tree(type(node).__name__, [(hex if is_huge else repr)(node.value)] if constants else [])
    children = []
    for field, value in ast.iter_fields(node):
        if field in ("ctx", "kind", "type_comment", "type_ignores"):
            continue
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, ast.AST):
                children.append(from_ast(item, identifiers, constants))
            elif identifiers and item and isinstance(item, str):
                children.append(item)
    return Tree(type(node).__name__, children)


def random_tree(rng, labels, depth=4):
    n_children = rng.randint(0, 3) if depth else 0
    return Tree(rng.choice(labels), [random_tree(rng, labels, depth - 1) for _ in range(n_children)])
