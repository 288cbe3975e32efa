"""The encoding of the sequence kernel with a similarity. Each tile makes the table for its own tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from kelpy import _simd
from kelpy._core.sequences import sequence_wide
from kelpy._errors import SampleError
from kelpy._memory import require_memory
from kelpy._types import Indices, Matrix, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding, Sides, loads_of
from kelpy.kernels.sequences import costs
from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.soft import by_words
from kelpy.kernels.sequences.soft.scores import Scores
from kelpy.kernels.sequences.soft.side import Side
from kelpy.structures.flat.ranges import owner_of
from kelpy.structures.flat.sequences import distinct_tokens

MOST_TOKENS = 6000  # on one side of a tile
SMALL_ALPHABET = 1024  # whose table stays small, however many tokens a tile has
LOOKUP_CELL = 0.6  # nanoseconds
LEAST_WORK = 1e6  # nanoseconds in the lanes. Below it, the words' overhead is the larger


class _Block(NamedTuple):
    encoding: SoftSequences
    columns: Indices
    side: Side


class _Meeting(NamedTuple):
    """Two sides, and the similarities of their tokens."""

    ours: Side
    theirs: Side
    table: Matrix

    def run(self, loop: Callable[..., Any], rule: Rule, *out: Matrix) -> Any:
        ours, theirs, table = self
        return loop(
            ours.flat.tokens, ours.everything, theirs.flat.tokens, theirs.everything, *out, rule, table
        )


class SoftSequences(Encoding[Scores]):
    why_no_features = "a similarity between tokens need not be a dot product"

    def __init__(self, sequences: Sequence[Any], rule: Rule, scores: Scores) -> None:
        self.side = Side.of(*distinct_tokens(sequences))
        self.rule = rule
        self.codebook = scores
        if not scores.takes_tuples:
            _refuse_tuples(self.side)
        self.loads = loads_of(self.side.flat.lengths, costs.MOST_SEQUENCES, MOST_TOKENS)
        if len(self.side.distinct) <= SMALL_ALPHABET:
            self.loads = self.loads.clip(max=1 / costs.FEWEST_IN_LANES)

    def prepare(self, columns: Indices) -> _Block:
        return _Block(self, columns, self.side.part(columns))

    def _meeting(self, ours: Side, theirs: Side) -> _Meeting:
        size = 16 * len(ours.distinct) * len(theirs.distinct)  # the core may want it transposed too
        require_memory(size, "the table of these tokens' similarities", "pass shorter sequences")
        return _Meeting(ours, theirs, self.codebook.table(ours.distinct, theirs.distinct))

    def _prefers_wide(self, ours: Side, theirs: Side) -> bool:
        sizes = self.rule, ours.size, theirs.size
        return bool(costs.by_wide(*sizes) < costs.by_lanes(*sizes))

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        if out.size == 0:
            return
        is_square = block.encoding is self and np.array_equal(rows, block.columns)
        ours = block.side if is_square else self.side.part(rows)
        if self._prefers_wide(ours, block.side):
            pairs = rows.repeat(len(block.columns)), block.encoding, np.tile(block.columns, len(rows))
            out[:] = self.wide(*pairs).floats().reshape(out.shape)
        else:
            self._meeting(ours, block.side).run(_simd.sequence_lanes.fill, self.rule, out)

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        values = np.empty(len(rows))
        for part, meeting in self._parts(rows, other, columns):
            if self._prefers_wide(meeting.ours, meeting.theirs):
                values[part] = Wide(*meeting.run(sequence_wide.paired, self.rule)).floats()
            else:
                values[part] = meeting.run(_simd.sequence_lanes.paired, self.rule)
        return values

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        values = Wide(np.zeros(len(rows)))
        for part, meeting in self._parts(rows, other, columns):
            values[part] = Wide(*meeting.run(sequence_wide.paired, self.rule))
        return values

    def _parts(self, rows: Indices, other: Self, columns: Indices) -> Iterator[tuple[Indices, _Meeting]]:
        """Pairs share a table as long as little of it is wasted on tokens that never meet."""
        waiting = [np.arange(len(rows))]
        while waiting:
            part = waiting.pop()
            ours = self.side.part(rows[part])
            theirs = other.side.part(columns[part])
            n_cells = ours.flat.lengths.astype(float) @ theirs.flat.lengths
            if len(ours.distinct) * len(theirs.distinct) <= n_cells + self.codebook.cheap_entries:
                yield part, self._meeting(ours, theirs)
            else:
                waiting += np.array_split(part, 2)

    def shortcut(self, columns: Self) -> Sides | None:
        ours = self.side
        theirs = columns.side
        in_lanes = costs.by_lanes(self.rule, ours.size, theirs.size)
        in_lanes += LOOKUP_CELL * ours.size.n_tokens * theirs.size.n_tokens
        if in_lanes < LEAST_WORK or by_words.cost(self.rule, ours, theirs) > in_lanes / 2:
            return None
        return by_words.sides(self.rule, *self._meeting(ours, theirs))


def _refuse_tuples(side: Side) -> None:
    for place, token in enumerate(side.distinct):
        if isinstance(token, tuple):
            position = owner_of(side.flat.starts, int(np.argmax(side.flat.letters == place)))
            cause = f"this similarity compares plain tokens, not {token!r}: for tuples, pass a function"
            raise SampleError(position, cause)
