"""Which nodes of a flat tree are words, and the vectors that they may carry."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kelpy._arrays import for_core
from kelpy._errors import InvalidTypeError, InvalidValueError, input_error_for
from kelpy._types import REAL_KINDS, Numbers

NO_ROW = -1  # of a node that is no word

Rows32: TypeAlias = NDArray[np.float32]

# A COMP## node holds two words, but is none itself, even behind a mark such as REL-.
_MARKED_WORD = re.compile(r"LEX##.+|(?![A-Z]+##|.*COMP##).+::.+", re.DOTALL)


class NodeVectors:
    """`rows` has each node's row of `matrix`, or NO_ROW, with children before parents.

    The nodes with a row are the tree's words, whatever becomes of their labels. Neither array is ever
    written to, so trees may share a matrix, and use only some of its rows.
    """

    __slots__ = ("matrix", "rows")

    def __init__(self, matrix: Rows32, rows: Numbers) -> None:
        self.matrix = for_core(matrix)
        self.rows = for_core(rows)

    @classmethod
    def of_words(cls, matrix: Rows32, words: ArrayLike, n_nodes: int) -> NodeVectors:
        """`words` has the node of each row."""
        rows = np.full(n_nodes, NO_ROW, np.int32)
        rows[np.asarray(words, np.intp)] = np.arange(len(matrix))
        return cls(matrix, rows)

    def of_nodes(self, kept: ArrayLike) -> NodeVectors:
        """For a tree that has only some of the nodes. `kept` is their places, or a flag for each node."""
        return NodeVectors(self.matrix, self.rows[np.asarray(kept)])

    def words(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.rows != NO_ROW)

    def of_each_word(self) -> Rows32:
        """A row for each of `words`."""
        rows = self.rows[self.rows != NO_ROW]
        return self.matrix[rows] if len(rows) else np.empty((0, 0), np.float32)

    def _content(self) -> tuple[bytes, bytes]:
        return self.words().tobytes(), self.of_each_word().tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NodeVectors) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())


def is_marked_word(label: str) -> bool:
    return _MARKED_WORD.fullmatch(label) is not None


def word_flags(labels: Sequence[str], arities: bytes) -> list[bool]:
    """Whether each node is a word: the marked nodes; in a tree with none, the leaves."""
    flags = list(map(is_marked_word, labels))
    return flags if any(flags) else [arity == 0 for arity in memoryview(arities).cast("i")]


def printed_order(arities: bytes) -> list[int]:
    """The nodes, parents first and from left to right, as in the brackets."""
    firsts: list[int] = []  # the first node of each node's subtree
    for node, arity in enumerate(memoryview(arities).cast("i")):
        first = node
        for _ in range(arity):  # each child's subtree ends just before that of the next
            first = firsts[first - 1]
        firsts.append(first)
    return sorted(range(len(firsts)), key=lambda node: (firsts[node], -node))


def checked_matrix(matrix: Any, n_rows: int, unit: str) -> Rows32:
    """A float32 copy of a user's matrix, which must have a row for each `unit`, such as "word"."""
    if matrix is None:
        raise InvalidTypeError(f"the matrix is missing: it needs a row for each {unit}")
    try:
        given = np.asarray(matrix)
    except (TypeError, ValueError, RuntimeError) as error:  # the last is from a tensor with a gradient
        cause = error if isinstance(error, TypeError) else ValueError(error)
        raise input_error_for(cause, "the vectors must be a matrix of numbers") from None
    if given.dtype.kind not in REAL_KINDS:
        raise InvalidTypeError(f"the vectors must be a dense matrix of real numbers, not of {given.dtype}")
    if given.shape == (0,):
        given = given.reshape(0, 0)
    if given.ndim != 2 or (len(given) and not given.size):
        raise InvalidValueError(f"expected a matrix with a row for each {unit}, not the shape {given.shape}")
    if len(given) != n_rows:
        raise InvalidValueError(f"expected a row for each {unit}, {n_rows} in all, but got {len(given)}")
    with np.errstate(over="ignore"):
        copy = np.array(given, np.float32, order="C")
    if not np.isfinite(copy).all():
        row = np.argmin(np.isfinite(copy).all(axis=1))
        raise InvalidValueError(f"row {row} of the vectors has NaN, infinity or a number beyond float32")
    copy += 0  # -0.0 becomes 0.0, so that equal vectors have equal bytes
    return copy
