"""Sequences as flat arrays of letters. A letter is one value in one slot of a token."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError, SampleError
from kelpy._memory import require_memory
from kelpy._types import Indices, Numbers
from kelpy.structures.biochemistry.records import is_biopython, residues_of
from kelpy.structures.examples import Structure, Text
from kelpy.structures.flat.ranges import lengths_of, starts_of
from kelpy.structures.tree import is_tree

NO_LETTER = -1
# More strings number their characters by code point, and fewer by first appearance. The order of the features
# follows from that, and is a stored format.
MANY_STRINGS = 8
MANY_CHARACTERS = 2000  # from here on, NumPy numbers them more quickly than a dict


def _is_sequence(part: Any) -> bool:
    if isinstance(part, str):
        return not isinstance(part, Text) and not part.lstrip().startswith("(")
    return (isinstance(part, list | tuple) and not is_tree(part)) or is_biopython(part)


def _as_sequence(sample: Any) -> Sequence[Any]:
    if type(sample) in (tuple, str, list):  # the commonest, ahead of the slower tests
        return sample
    if isinstance(sample, list | tuple | str) and not is_tree(sample):
        return sample
    if isinstance(sample, np.ndarray) and sample.ndim in (1, 2):
        return sample.tolist()
    if is_biopython(sample):
        return residues_of(sample)
    what = "vector" if isinstance(sample, Mapping) else type(sample).__name__
    raise InvalidTypeError(f"expected a sequence (a list or tuple of tokens, or a string), not this {what}")


SEQUENCE = Structure("sequence", _is_sequence, _as_sequence)


class FlatSequences(NamedTuple):
    tokens: TokenRows
    starts: Indices
    letters: Numbers  # a row for each token and a column for each slot, or NO_LETTER
    lengths: Indices
    longest: int
    vocabulary: Vocabulary  # of a first slot's text, or (slot, text)

    @classmethod
    def read(cls, sequences: Sequence[Sequence[Any]], known: Vocabulary | None) -> FlatSequences:
        """`known` has the letters that are numbered already."""
        distinct, places, starts = distinct_tokens(sequences)
        vocabulary = Vocabulary(known)
        table = _letters_of(distinct, vocabulary)
        require_memory(2 * table[:1].nbytes * len(places), "these tokens", "give them fewer features")
        letters = np.ascontiguousarray(table.take(places, axis=0))
        lengths = lengths_of(starts)
        return cls(
            TokenRows(starts, letters), starts, letters, lengths, int(lengths.max(initial=0)), vocabulary
        )

    @property
    def n_slots(self) -> int:
        return self.letters.shape[1]


def _letters_of(tokens: list[Any], vocabulary: Vocabulary) -> Numbers:
    """A row of letters for each token."""
    if all(type(token) is str for token in tokens):
        letters, _ = vocabulary.add_all([tokens])
        return letters[:, None]
    slotted = [token if isinstance(token, tuple) else (token,) for token in tokens]
    shape = len(tokens), max(1, *map(len, slotted))
    require_memory(4 * math.prod(shape), "these tokens", "give them fewer features")
    table = np.full(shape, NO_LETTER, np.int32)
    for row, values in zip(table, slotted, strict=True):
        for slot, value in enumerate(values):
            if value is not None:
                row[slot] = vocabulary.add((slot, value) if slot else value)
    return table


def distinct_tokens(sequences: Sequence[Any]) -> tuple[list[Any], Numbers, Indices]:
    """The distinct tokens as text, each token's place among them, and where each sequence starts."""
    are_strings = all(isinstance(sequence, str) for sequence in sequences)
    if are_strings and (len(sequences) > MANY_STRINGS or sum(map(len, sequences)) > MANY_CHARACTERS):
        return _distinct_characters(sequences)
    seen = Vocabulary()
    try:
        places, starts = seen.add_all(sequences)
        if all(type(token) is str or _is_text(token) for token in seen.added):
            return seen.added, places, starts
    except TypeError:
        pass  # a list as a token
    # Python holds 1, 1.0 and True equal, where their texts differ, so each token is converted first.
    texts = [[_as_text(token, position) for token in tokens] for position, tokens in enumerate(sequences)]
    seen = Vocabulary()
    places, starts = seen.add_all(texts)
    return seen.added, places, starts


def _distinct_characters(strings: Sequence[str]) -> tuple[list[str], Numbers, Indices]:
    text = "".join(strings)
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4").astype(np.intp)
    is_used = np.zeros(code_points.max(initial=0) + 1, bool)
    is_used[code_points] = True
    used = np.flatnonzero(is_used)
    if len(strings) <= MANY_STRINGS:
        used = np.array(sorted(used, key=lambda code_point: text.find(chr(code_point))))
    place_of = np.empty(len(is_used), np.int32)
    place_of[used] = np.arange(len(used))
    return list(map(chr, used)), place_of.take(code_points), starts_of(list(map(len, strings)))


def _is_text(token: Any) -> bool:
    return token is None or (
        isinstance(token, tuple) and all(value is None or type(value) is str for value in token)
    )


def _as_text(token: Any, position: int, nested: bool = False) -> Any:
    if token is None:
        return None
    if isinstance(token, str | Number | np.bool_):
        return str(token)
    if isinstance(token, list | tuple | np.ndarray) and not nested and not is_tree(token):
        return tuple(_as_text(value, position, nested=True) for value in token)
    cause = f"a token must be text, a number, None or a tuple of those, not this {type(token).__name__}"
    raise SampleError(position, cause)
