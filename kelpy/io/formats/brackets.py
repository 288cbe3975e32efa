"""Bracketed trees, as in the Penn Treebank: one a line, perhaps after its label, or spread over many."""

import re
import sys
from typing import NamedTuple

from kelpy import _checks
from kelpy._core.parsers import brackets
from kelpy._errors import InvalidValueError
from kelpy._files.text import quoted
from kelpy.io.fields import bracket_error, parse_tree
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset
from kelpy.structures.tree import Tree, flat_form, flat_nodes, from_flat, from_lists

_TRACE = "-NONE-"
_ID = "ID"  # the node that names a sentence, beside its tree, in the Penn historical corpora

# The category in NP-SBJ-1 or NP=2. Labels such as -LRB- start with the separator, and stay whole.
_CATEGORY = re.compile(r"[^-=]+(?=[-=].)")
_LABELLED_TREE = re.compile(
    r"""
    (?: (?P<before_tab> [^\t(][^\t]* ) \t \s* | (?P<word> [^\s(,;\#]+ ) [ ,;]+ )
    (?P<tree> \(.* | "\(.*" )
    """,
    re.VERBOSE,
)
_UNLABELLED_OUTER_BRACKET = re.compile(r"^\(\s*\(", re.MULTILINE)
_SOURCE_POSITIONS = re.compile(r" \[[0-9]+, [0-9]+\] - \[[0-9]+, [0-9]+\]")  # as tree-sitter prints them


class _Parsed(NamedTuple):
    trees: list[Tree]
    labels: list[str] | None


def read(
    source: Source, *, keep_traces: bool = True, keep_function_tags: bool = True, escapes: bool = True
) -> Dataset[Tree]:
    escapes = _checks.flag("escapes", escapes)
    _, first_line = next(source.lines(), (None, ""))
    parse = _labelled_trees if starts_with_label(first_line) else _bare_trees
    trees, labels = parse(source, escapes)
    metadata = None
    if _ID in source.shared_labels and _UNLABELLED_OUTER_BRACKET.search(source.text):
        metadata = [{"id": name} if (name := _id_of(tree)) else {} for tree in trees]
        trees = [_without_id(tree) if own else tree for tree, own in zip(trees, metadata, strict=True)]
    if not _checks.flag("keep_traces", keep_traces):
        trees = [_without_traces(tree) for tree in trees]
    if not _checks.flag("keep_function_tags", keep_function_tags):
        trees = [_without_function_tags(tree) for tree in trees]
    return Dataset(trees, labels, metadata=metadata)


def starts_with_label(line: str) -> bool:
    return not line.startswith("*x*") and _LABELLED_TREE.fullmatch(line) is not None


def _bare_trees(source: Source, escapes: bool) -> _Parsed:
    data = source.data
    _, first_line = next(source.lines(), (None, ""))
    if _SOURCE_POSITIONS.search(first_line):  # every node has them, or none
        data = _SOURCE_POSITIONS.sub("", source.text).encode()
    try:
        parsed = brackets.parse(data, source.shared_labels, comments=True, escapes=escapes, note=source.note)
    except brackets.BracketError as error:
        raise bracket_error(source, error.line, error, data.decode() if escapes else "") from None
    return _Parsed([from_flat(labels, arities) for labels, arities in parsed], None)


def _labelled_trees(source: Source, escapes: bool) -> _Parsed:
    trees = []
    labels = []
    for number, line in source.lines(_is_comment):
        with source.at(number):
            found = _LABELLED_TREE.fullmatch(line)
            if found is None:
                raise InvalidValueError(f"expected a label, a tab and a tree, but found {quoted(line)}")
            labels.append(_unquoted(found["word"] or found["before_tab"].strip()))
            text = _SOURCE_POSITIONS.sub("", _unquoted(found["tree"]))
            trees.append(parse_tree(text, source, escapes=escapes))
    return _Parsed(trees, labels)


def _unquoted(cell: str) -> str:
    """A spreadsheet quotes a cell that holds a comma or a quote."""
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _is_comment(line: str) -> bool:
    """A hashtag can be a label."""
    return line.startswith("#") and (line.startswith("# ") or not _LABELLED_TREE.fullmatch(line))


def _is_id(node: Tree) -> bool:
    return node.label == _ID and node.n_nodes == 2


def _id_of(tree: Tree) -> str | None:
    if tree.label != "ROOT":
        return None
    return next((child.children[0].label for child in tree.children if _is_id(child)), None)


def _without_id(tree: Tree) -> Tree:
    rest = [child for child in tree.children if not _is_id(child)]
    whole = rest[0] if len(rest) == 1 else Tree(tree.label, rest)
    return from_flat(*flat_form(whole))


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
    return Tree(tree.label) if tree.n_nodes and not labels else from_lists(labels, arities)


def _without_function_tags(tree: Tree) -> Tree:
    _, arities = flat_form(tree)
    labels = [_category(label) if arity else label for label, arity in flat_nodes(tree)]
    return from_flat(tuple(labels), arities)


def _category(label: str) -> str:
    found = _CATEGORY.match(label)
    return sys.intern(found.group()) if found else label
