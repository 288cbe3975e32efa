"""Ordered, labelled trees."""

from __future__ import annotations

import ast
import re
import warnings
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Self, TypeAlias

from numpy.typing import ArrayLike

from kelpy._abridging import abridged
from kelpy._core.parsers import brackets, tree_forms
from kelpy._errors import InputError, InvalidTypeError, InvalidValueError
from kelpy._types import Numbers
from kelpy.structures import tree_sources
from kelpy.structures.flat import tree_edits
from kelpy.structures.flat.node_vectors import NodeVectors, Rows32, checked_matrix, printed_order, word_flags
from kelpy.structures.foreign import NltkTree

_TOO_MANY_NODES = 2**30
_LONGEST_REPR = 400  # characters of brackets
_LONGEST_MENTION = 60  # in a message

# Python takes U+001C to U+001F for spaces, but the parser does not.
_NEEDS_ESCAPE = re.compile(r"[()\\]|[^\S\x1c-\x1f]")

# A tree's labels and arities (the bytes of an int32 array), children before parents. It is a plain tuple,
# to be unpacked, since a named one makes parsing small trees about 5% slower.
Flat: TypeAlias = tuple[tuple[str, ...], bytes]


class Tree:
    """An immutable, ordered, labelled tree.

    Trees with the same labels and shape are equal, and can be keys. ``str(tree)`` gives brackets that
    `parse` reads back, and a notebook draws the tree. The empty tree, ``Tree.parse("()")``, stands for a
    parse that failed. It has no nodes, and its kernel values are 0.

    Parameters
    ----------
    label : str or number
        The root's label. It is kept as text, and cannot be empty.
    children : iterable, optional
        The root's children, in order. Each is a tree, or a bare label, which makes a leaf.

    Examples
    --------
    >>> from kelpy import Tree
    >>> tree = Tree("NP", [Tree("D", ["a"]), Tree("N", ["cat"])])
    >>> print(tree)
    (NP (D a) (N cat))
    >>> tree.n_nodes, tree.children[1].label
    (5, 'N')
    """

    __module__ = "kelpy"  # the name that pickles keep

    # A tree is born flat (from a parser) or nested (from its children), and makes the other form on demand.
    # A reader may defer even the flat one. Threads that race to make a form make equal ones.
    __slots__ = ("_children", "_flat", "_label", "_n_nodes")
    _children: tuple[Tree, ...] | None
    _flat: Flat | Callable[[], Flat] | None
    _label: str | None  # None in a flat tree
    _n_nodes: int
    _vectors: NodeVectors | None = None  # only a subclass has a slot for them, which spares plain trees

    def __init__(self, label: object, children: Iterable[Tree | str | int] = ()) -> None:
        if isinstance(children, str | Tree):
            raise InvalidTypeError("children must be a list of trees or labels; put a single child in a list")
        self._label = tree_sources.label_text(label)
        self._flat = None
        subtrees = [child if isinstance(child, Tree) else _child(child) for child in children]
        self._children = tuple([subtree for subtree in subtrees if subtree._n_nodes])
        self._n_nodes = 1 + sum(child._n_nodes for child in self._children)
        if self._n_nodes >= _TOO_MANY_NODES:
            raise InvalidValueError("a tree cannot have 2**30 nodes")

    @classmethod
    def parse(cls, text: str) -> Tree:
        r"""Read one bracketed tree.

        Parameters
        ----------
        text : str
            The tree, on any number of lines. A bracket without a label is dropped if it has one child or
            none, and is ROOT if it has several. A backslash makes a bracket or a space part of a label.

        Returns
        -------
        Tree
            The tree.

        Examples
        --------
        >>> from kelpy import Tree
        >>> Tree.parse("( (NP (D a) (N (cat))) )")
        Tree.parse('(NP (D a) (N cat))')
        >>> Tree.parse(r"(UH :\))").children[0].label
        ':)'
        """
        try:
            found = brackets.parse(text, note=_warn_of_oddity)
        except brackets.BracketError as error:
            where = f", on line {error.line}" if error.line > 1 else ""
            raise InvalidValueError(f"not a bracketed tree: {error.cause}{where}") from None
        if len(found) != 1:
            raise InvalidValueError(f"expected one bracketed tree, but the text has {len(found)}")
        return from_flat(*found[0])

    @classmethod
    def from_nltk(cls, tree: NltkTree) -> Tree:
        """Convert a tree of NLTK's. The tree kernels do so by themselves.

        Parameters
        ----------
        tree : nltk.Tree
            The tree. A leaf that is a (word, tag) tuple becomes ``word/tag``.

        Returns
        -------
        Tree
            The same labels, as text, in the same shape.

        Examples
        --------
        >>> import kelpy, nltk
        >>> kelpy.Tree.from_nltk(nltk.Tree("NP", [("a", "DT"), ("cat", "NN")]))
        Tree.parse('(NP a/DT cat/NN)')
        """
        return from_lists(*tree_sources.flatten_nltk(tree))

    @classmethod
    def from_ast(cls, node: ast.AST, *, identifiers: bool = True, constants: bool = True) -> Tree:
        """Convert Python syntax. Each node is labelled by its type.

        Parameters
        ----------
        node : ast.AST
            A module, a function or any other node.
        identifiers : bool, default=True
            Whether the names of variables, attributes and functions become leaves. Without them, code
            that was only renamed gives an equal tree.
        constants : bool, default=True
            Whether the values of literals become leaves.

        Returns
        -------
        Tree
            The syntax, without positions and without the marks of loading or storing.

        Examples
        --------
        >>> import ast, kelpy
        >>> node = ast.parse("x + 1", mode="eval").body
        >>> print(kelpy.Tree.from_ast(node))
        (BinOp (Name x) Add (Constant 1))
        >>> print(kelpy.Tree.from_ast(node, identifiers=False))
        (BinOp Name Add (Constant 1))
        """
        if not isinstance(node, ast.AST):
            raise InvalidTypeError(f"expected an ast.AST, such as ast.parse(code), not {type(node).__name__}")
        return from_flat(*tree_forms.flatten_ast(node, identifiers, constants))

    @property
    def label(self) -> str:
        """The root's label."""
        if self._label is not None:
            return self._label
        labels, _ = self._flatten()
        return labels[-1] if labels else ""

    @property
    def children(self) -> tuple[Tree, ...]:
        """The root's subtrees, in order. A leaf has none."""
        if self._children is None:
            self._children = _nested_children(self)
        return self._children

    @property
    def n_nodes(self) -> int:
        """The number of nodes, with the root and the leaves."""
        return self._n_nodes

    def subtrees(self) -> Iterator[Tree]:
        """Go through every node's subtree.

        Returns
        -------
        iterator of Tree
            Children come before their parents. A kernel's `explain` numbers the nodes in this order.

        Examples
        --------
        >>> from kelpy import Tree
        >>> [node.label for node in Tree.parse("(NP (D a) (N cat))").subtrees()]
        ['a', 'D', 'cat', 'N', 'NP']
        """
        parents_first = []
        stack = [self] if self._n_nodes else []
        while stack:
            node = stack.pop()
            parents_first.append(node)
            stack.extend(node.children)
        return reversed(parents_first)

    def relabel(self, function: Callable[[str], object]) -> Tree:
        """Make a tree of the same shape, with other labels.

        Parameters
        ----------
        function : callable
            It takes a node's label, and gives the new one: text that is not empty, or a number.

        Returns
        -------
        Tree
            Any vectors stay on their nodes, whatever those are now called.

        Examples
        --------
        >>> from kelpy import Tree
        >>> print(Tree.parse("(NP-SBJ (N Owls))").relabel(lambda label: label.split("-")[0]))
        (NP (N Owls))
        """
        labels, arities = self._flatten()
        return carrying(from_flat(tree_edits.relabelled(labels, function), arities), self._vectors)

    def prune(self, function: Callable[[str], object]) -> Tree:
        """Make a tree without some of the subtrees.

        Parameters
        ----------
        function : callable
            It takes a node's label, and is true if the node must go, with all that is below it.

        Returns
        -------
        Tree
            The other nodes, with any vectors that they had. Without its root, a tree is the empty one.

        Examples
        --------
        >>> from kelpy import Tree
        >>> print(Tree.parse("(NP (D the) (N cat))").prune(lambda label: label == "D"))
        (NP (N cat))
        """
        labels, arities, vectors = tree_edits.pruned(*self._flatten(), self._vectors, function)
        return carrying(from_flat(labels, arities), vectors)

    def with_vectors(self, matrix: ArrayLike) -> Tree:
        """Give each word a vector of its own, for `ContextualSimilarity`. Other kernels ignore them.

        A word is a node labelled ``LEX##lemma::pos`` or ``lemma::pos``; in a tree with no such label, a leaf.

        Parameters
        ----------
        matrix : array-like of shape (n_words, n_dimensions)
            A row for each word, in the order in which ``str(tree)`` has them. It is copied, as float32.

        Returns
        -------
        Tree
            It equals only a tree with the same vectors. Its brackets and its `children` are without them.

        Examples
        --------
        >>> from kelpy import Tree
        >>> tree = Tree.parse("(NP (N river) (N bank))")
        >>> tree.with_vectors([[1, 0], [3, 4]]) == tree.with_vectors([[1, 0], [4, 3]])
        False
        """
        labels, arities = self._flatten()
        is_word = word_flags(labels, arities)
        words = [node for node in printed_order(arities) if is_word[node]]
        try:
            matrix = checked_matrix(matrix, len(words), "word")
        except InputError as error:
            raise type(error)(f"in the tree {abridged([str(self)], _LONGEST_MENTION)}, {error}") from None
        return carrying(self, NodeVectors.of_words(matrix, words, len(labels)))

    def _with_rows(self, matrix: Rows32, rows: Numbers) -> Tree:
        """Pickles name this method, so it keeps its name and parameters."""
        return carrying(self, NodeVectors(matrix, rows))

    def _flatten(self) -> Flat:
        flat = self._flat
        if type(flat) is not tuple:
            flat = self._flat = flat() if callable(flat) else self._walk()
        return flat

    def _walk(self) -> Flat:
        nodes = list(self.subtrees())
        labels = tuple([node.label for node in nodes])
        arities = array("i", [len(node.children) for node in nodes])
        return labels, arities.tobytes()

    def _set_flat(self, flat: Flat | Callable[[], Flat], n_nodes: int) -> None:
        self._flat = flat
        self._children = None if n_nodes else ()
        self._label = None
        self._n_nodes = n_nodes

    def _pieces(self) -> Iterator[str]:
        """The bracketed text, from the start, so that a caller can stop early."""
        stack: list[Tree | None] = [self]  # None stands for a closing bracket
        while stack:
            node = stack.pop()
            if node is None:
                yield ")"
                continue
            label = _NEEDS_ESCAPE.sub(r"\\\g<0>", node.label)
            if node is self:
                yield f"({label}"
            elif node.children:
                yield f" ({label}"
            else:
                yield f" {label}"
                continue
            stack.append(None)
            stack.extend(reversed(node.children))

    def __str__(self) -> str:
        # Printing every subtree of a nested tree must not leave each holding a flat form.
        return tree_forms.bracket_text(*(self._walk() if self._flat is None else self._flatten()))

    def __repr__(self) -> str:
        # Walking a flat tree would leave it holding the much larger nested form.
        pieces = self._pieces() if self._flat is None else [str(self)]
        return f"Tree.parse({abridged(pieces, _LONGEST_REPR)!r})"

    def _repr_svg_(self) -> str | None:
        from kelpy.structures.tree_drawing import tree_svg

        return tree_svg(*self._flatten()) if self._n_nodes else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        return self._flatten() == other._flatten() and self._vectors == other._vectors

    def __hash__(self) -> int:
        return hash(self._flatten())

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def __getstate__(self) -> Flat:
        """The flat form, since pickling the nested one would recurse as deep as the tree."""
        return self._flatten()

    def __setstate__(self, state: Flat) -> None:
        labels, _ = state
        self._set_flat(state, len(labels))


class _TreeWithVectors(Tree):
    __slots__ = ("_vectors",)
    _vectors: NodeVectors

    def __repr__(self) -> str:
        return f"{super().__repr__()}.with_vectors(...)"

    def __hash__(self) -> int:
        return hash((self._flatten(), self._vectors))

    def __reduce__(self) -> tuple[Callable[..., Tree], tuple[Rows32, Numbers]]:
        return from_flat(*self._flatten())._with_rows, (self._vectors.matrix, self._vectors.rows)


TREE_TYPES = frozenset({Tree, _TreeWithVectors})


def _warn_of_oddity(cause: str, _line: int) -> None:
    if cause in (brackets.UNLABELLED, brackets.GLUED):
        warnings.warn(f"in a tree, {cause}", stacklevel=3)


def flat_form(tree: Tree) -> Flat:
    return tree._flatten()


def flat_nodes(tree: Tree) -> Iterator[tuple[str, int]]:
    """Each node's label and arity, children before parents."""
    labels, arities = tree._flatten()
    return zip(labels, memoryview(arities).cast("i"), strict=True)


def from_flat(labels: tuple[str, ...], arities: bytes) -> Tree:
    """The pickles of release 1 name this function, so it keeps its name, module and parameters."""
    tree = Tree.__new__(Tree)
    tree._set_flat((labels, arities), len(labels))
    return tree


def vectors_of(tree: Tree) -> NodeVectors | None:
    return tree._vectors


def carrying(tree: Tree, vectors: NodeVectors | None) -> Tree:
    """The tree with these vectors, which go by its nodes. With None, or no nodes, it is returned as it is."""
    if vectors is None or not tree._n_nodes:
        return tree
    twin = _TreeWithVectors.__new__(_TreeWithVectors)
    twin._set_flat(tree._flat if callable(tree._flat) else tree._flatten(), tree._n_nodes)
    twin._vectors = vectors
    return twin


def deferred(make_flat: Callable[[], Flat], n_nodes: int) -> Tree:
    """A tree that is built when it is first used. Its reader has checked that this cannot fail."""
    tree = Tree.__new__(Tree)
    tree._set_flat(make_flat, n_nodes)
    return tree


def from_lists(labels: Sequence[str], arities: Sequence[int]) -> Tree:
    return from_flat(tuple(labels), array("i", arities).tobytes())


EMPTY_TREE = from_flat((), b"")


def short_brackets(tree: Tree, width: int) -> str:
    """The brackets, cut to at most `width` characters."""
    return abridged(tree._pieces(), width)


def is_tree(sample: object) -> bool:
    return isinstance(sample, Tree | ast.AST) or tree_sources.is_nltk(sample)


def as_tree(sample: object) -> Tree:
    if isinstance(sample, Tree):
        return sample
    if isinstance(sample, str):
        return Tree.parse(str(sample))
    if isinstance(sample, ast.AST):
        return Tree.from_ast(sample)
    if tree_sources.is_nltk(sample):
        return from_lists(*tree_sources.flatten_nltk(sample))
    raise InvalidTypeError(
        f"expected a tree (a Tree, a bracket string, an nltk.Tree or an ast.AST), not {type(sample).__name__}"
    )


def _child(child: object) -> Tree:
    return as_tree(child) if is_tree(child) else Tree(child)


def _nested_children(tree: Tree) -> tuple[Tree, ...]:
    """The root's children."""
    orphans: list[Tree] = []  # the subtrees whose parent is still to come
    for label, arity in flat_nodes(tree):
        node = Tree.__new__(Tree)
        node._label = label
        node._flat = None
        node._children = ()
        node._n_nodes = 1
        if arity:
            node._children = tuple(orphans[-arity:])
            node._n_nodes += sum([child._n_nodes for child in node._children])
            del orphans[-arity:]
        orphans.append(node)
    [root] = orphans
    return root.children
