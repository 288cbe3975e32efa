"""`with_vectors`, which gives a parse's tokens their own vectors, and finds each token in the five trees."""

from collections.abc import Iterable, Mapping
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from kelpy._errors import InputError, InvalidTypeError, InvalidValueError, SampleError
from kelpy._types import SampleCollection
from kelpy.structures.collection import as_list, as_samples
from kelpy.structures.dataset import Dataset
from kelpy.structures.dependencies import CrossedTokens
from kelpy.structures.flat.node_vectors import NO_ROW, NodeVectors, Rows32, checked_matrix
from kelpy.structures.tree import Tree, carrying, flat_form
from kelpy.structures.words.spelling import WORD_PREFIX, bare_word

_LEMMA = 1  # its place in a token

# How each shape's flat form orders its words.
_SHAPES_IN_ORDER = ("grct", "cgrct")
_SHAPES_WITH_HEADS_LAST = ("lct", "loct", "clct")


@overload
def with_vectors(parses: Dataset[Any], matrices: Iterable[ArrayLike]) -> Dataset[dict[str, Any]]: ...


@overload
def with_vectors(parses: SampleCollection, matrices: Iterable[ArrayLike]) -> list[dict[str, Any]]: ...


def with_vectors(
    parses: SampleCollection, matrices: Iterable[ArrayLike]
) -> Dataset[dict[str, Any]] | list[dict[str, Any]]:
    """Give each token of some dependency parses a vector of its own, for `ContextualSimilarity`.

    Parameters
    ----------
    parses : collection of examples
        As `read` makes them from CoNLL-U, or `from_spacy` does.
    matrices : iterable of array-like
        A matrix for each example, with a row for each of its "tokens". Those leave out punctuation, unless
        it was kept. Each matrix is copied once, as float32, so a generator spares holding them twice.

    Returns
    -------
    Dataset or list of dict
        New examples, whose five trees carry the vectors. A `Dataset` keeps its labels and metadata.

    Examples
    --------
    >>> import pathlib, kelpy
    >>> lines = ["1 Owls owl NOUN _ _ 2 nsubj _ _", "2 hunt hunt VERB _ _ 0 root _ _"]
    >>> _ = pathlib.Path("owls.conllu").write_text("\\n".join(lines).replace(" ", "\\t"))
    >>> [example] = kelpy.with_vectors(kelpy.read("owls.conllu"), [[[1, 0], [3, 4]]])
    >>> example["loct"] == kelpy.Tree.parse("(LEX##hunt::v LEX##owl::n)").with_vectors([[3, 4], [1, 0]])
    True
    """
    if not isinstance(matrices, Iterable) or isinstance(matrices, Mapping):
        raise InvalidTypeError(f"expected a list with a matrix for each parse, not {type(matrices).__name__}")
    samples = as_list(as_samples(parses, "parses"))
    remaining = iter(matrices)
    examples = []
    width = 0
    for position, sample in enumerate(samples):
        try:
            matrix = checked_matrix(next(remaining, None), len(_tokens_of(sample)), "of its tokens")
            examples.append(_example_with_vectors(sample, matrix))
        except InputError as error:
            raise SampleError(position, str(error)) from None
        if len(matrix):
            width = width or matrix.shape[1]
            if matrix.shape[1] != width:
                cause = f"its vectors have {matrix.shape[1]} dimensions, but those before it have {width}"
                raise SampleError(position, cause)
    for _ in remaining:
        raise InvalidValueError(f"there are more matrices than the {len(samples)} parses")
    if isinstance(parses, Dataset):
        return Dataset(examples, parses.all_labels, metadata=parses.metadata)
    return examples


def _tokens_of(sample: Any) -> Any:
    tokens = sample.get("tokens") if isinstance(sample, Mapping) else None
    has_tokens = isinstance(tokens, tuple | list) and all(map(_is_token, tokens))
    if not (has_tokens and isinstance(sample.get("grct"), Tree)):
        raise InvalidTypeError(
            'expected a parse with "tokens" and "grct", from CoNLL-U or from_spacy: '
            "for any other tree, use tree.with_vectors(matrix)"
        )
    return tokens


def _is_token(token: object) -> bool:
    return isinstance(token, tuple) and len(token) > _LEMMA


def _example_with_vectors(example: Mapping[str, Any], matrix: Rows32) -> dict[str, Any]:
    """The trees share the matrix."""
    tokens = example["tokens"]
    in_order = list(range(len(tokens)))
    if isinstance(tokens, CrossedTokens):
        in_order = np.argsort(np.argsort(tokens.places)).tolist()
    result = dict(example)
    for shape in _SHAPES_IN_ORDER:
        if shape in example:
            result[shape] = _shape_with_vectors(example, shape, in_order, matrix)
    heads_last = [in_order[word] for word in _heads_last(example["grct"])]
    for shape in _SHAPES_WITH_HEADS_LAST:
        if shape in example:
            result[shape] = _shape_with_vectors(example, shape, heads_last, matrix)
    return result


def _heads_last(grct: Tree) -> list[int]:
    """Its words' numbers, in the order in which their relations' nodes close."""
    closed: list[int] = []
    waiting: list[int] = []
    is_tag = False  # which follows its word
    labels, _ = flat_form(grct)
    for label in labels:
        if label.startswith(WORD_PREFIX):
            waiting.append(len(closed) + len(waiting))
        elif waiting and not is_tag:
            closed.append(waiting.pop())
        is_tag = label.startswith(WORD_PREFIX)
    return closed


def _shape_with_vectors(example: Mapping[str, Any], shape: str, order: list[int], matrix: Rows32) -> Tree:
    """`order` has the token of each of the tree's words, with children before parents."""
    tree = example[shape]
    labels, _ = flat_form(tree) if isinstance(tree, Tree) else ((), b"")
    words = [node for node, label in enumerate(labels) if label.startswith(WORD_PREFIX)]
    found = [bare_word(labels[node]).rpartition("::")[0] for node in words]
    if not labels or found != [example["tokens"][token][_LEMMA] for token in order]:
        raise InvalidValueError(
            f"the words of {shape!r} are not its tokens: add the vectors to parses as they were read, "
            "before they are changed or written"
        )
    rows = np.full(len(labels), NO_ROW, np.int32)
    rows[words] = order
    return carrying(tree, NodeVectors(matrix, rows))
