"""Sequences as flat arrays of letters. A letter is one value in one slot of a token."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._errors import InvalidTypeError, SampleError
from kelpy._memory import require_memory
from kelpy._types import Indices, Numbers
from kelpy.kernels.features import starts_of
from kelpy.structures.examples import Kind, Text
from kelpy.structures.tree import is_tree


def _is_sequence(part: Any) -> bool:
    if isinstance(part, str):
        return not isinstance(part, Text) and part.lstrip()[:1] != "("
    return isinstance(part, list | tuple) and not is_tree(part)


def _as_sequence(sample: Any) -> Sequence[Any]:
    if type(sample) in (tuple, str, list) or (isinstance(sample, list | tuple | str) and not is_tree(sample)):
        return sample
    if isinstance(sample, np.ndarray) and sample.ndim in (1, 2):
        return sample.tolist()
    what = "vector" if isinstance(sample, Mapping) else type(sample).__name__
    raise InvalidTypeError(f"expected a sequence (a list or tuple of tokens, or a string), not this {what}")


SEQUENCE = Kind("sequence", _is_sequence, _as_sequence)


class FlatSequences(NamedTuple):
    tokens: TokenRows
    starts: Indices
    letters: Numbers  # a row for each token and a column for each slot, with -1 for none
    lengths: Indices
    vocabulary: Vocabulary  # of a first slot's text, or (slot, text)

    @classmethod
    def read(cls, sequences: Sequence[Sequence[Any]], reference: Vocabulary | None) -> FlatSequences:
        distinct, places, starts = _distinct_tokens(sequences)
        vocabulary = Vocabulary(reference)
        if all(type(token) is str for token in distinct):
            table = vocabulary.add_all([distinct])[0][:, None]
        else:
            slots = [token if isinstance(token, tuple) else (token,) for token in distinct]
            n_slots = max(1, *map(len, slots))
            require_memory(8 * len(places) * n_slots, "these tokens", "give them fewer features")
            table = np.full((len(distinct), n_slots), -1, np.int32)
            for row, values in zip(table, slots, strict=True):
                row[: len(values)] = [
                    -1 if value is None else vocabulary.add((slot, value) if slot else value)
                    for slot, value in enumerate(values)
                ]
        letters = np.ascontiguousarray(table.take(places, axis=0))
        return cls(TokenRows(starts, letters), starts, letters, starts[1:] - starts[:-1], vocabulary)


def _distinct_tokens(sequences: Sequence[Sequence[Any]]) -> tuple[list[Any], Any, Indices]:
    """The distinct tokens as text, each token's place among them, and where each sequence starts."""
    if len(sequences) > 8 and all(isinstance(sequence, str) for sequence in sequences):
        text = "".join(sequences).encode("utf-32-le", "surrogatepass")  # type: ignore[arg-type]
        points = np.frombuffer(text, "<i4")
        used = np.bincount(points) > 0
        starts = starts_of([len(sequence) for sequence in sequences])
        return list(map(chr, np.flatnonzero(used))), (np.cumsum(used, dtype=np.int32) - 1)[points], starts
    seen = Vocabulary()
    try:
        places, starts = seen.add_all(sequences)
        if all(type(token) is str or _is_text(token) for token in seen.added):
            return seen.added, places, starts
    except TypeError:
        pass  # a list as a token
    # Python holds 1, 1.0 and True equal, where their texts differ, so each token is converted first.
    seen = Vocabulary()
    groups = [[_as_text(token, position) for token in tokens] for position, tokens in enumerate(sequences)]
    return (seen.added, *seen.add_all(groups))


def _is_text(token: Any) -> bool:
    return token is None or (
        isinstance(token, tuple) and all(value is None or type(value) is str for value in token)
    )


def _as_text(token: Any, position: int, nested: bool = False) -> Any:
    if token is None or isinstance(token, str | Number | np.bool_):
        return None if token is None else str(token)
    if isinstance(token, list | tuple | np.ndarray) and not nested and not is_tree(token):
        return tuple(_as_text(value, position, True) for value in token)
    cause = f"a token must be text, a number, None or a tuple of those, not this {type(token).__name__}"
    raise SampleError(position, cause)
