"""The sequence kernel's encoding, which computes each call in the way that its plan chooses."""

from __future__ import annotations

import functools
from typing import NamedTuple, Self

import numpy as np

from kelpy import _simd
from kelpy._core.matrix import tiles
from kelpy._core.sequences import sequence_wide
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._types import Indices, Matrix, Vector
from kelpy._wide import Wide
from kelpy.engine.encoding import Encoding, Features, paired_by_cheapest, span
from kelpy.engine.features import require_room_for_features
from kelpy.engine.threads import Once
from kelpy.kernels.explicit.subsequences import within_budget
from kelpy.kernels.features import dense_loads, rows_of
from kelpy.kernels.sequences import costs, shared_features
from kelpy.kernels.sequences.planning import Meeting, Profile, Way, is_small
from kelpy.kernels.sequences.rule import Rule
from kelpy.kernels.sequences.words import WordNames, Words
from kelpy.structures.flat.sequences import FlatSequences

TILE_NANOSECONDS = 4e7
PRODUCT_NANOSECONDS = 5e6  # of a tile of words, unless it would then have too few sequences
FEWEST_IN_A_PRODUCT = 320  # in a load of 1
FEW_ROWS = 64  # against so few, a side's features are needed only once, and are not kept
CACHED_VALUES = 1 << 17  # of features that are extracted, used once and dropped


class SequenceCodebook(NamedTuple):
    letters: Vocabulary
    profile: Profile


class _Block:
    """Its lists are made for the first tile that needs them."""

    def __init__(self, encoding: SequenceEncoding, columns: Indices) -> None:
        self.encoding = encoding
        self.columns = columns
        self.lists = Once(lambda: _simd.sequence_matches.MatchBlock(encoding.sequences.tokens, columns))
        self.is_ready = False  # for many calls, as an index's is


class _Side:
    """Some sequences as the rows for some columns, with their features in the columns' alphabet."""

    def __init__(self, rows: Profile, columns: Profile) -> None:
        self.meeting = Meeting(rows, columns)
        self.kept = Once(functools.partial(_kept_features, rows, columns), threaded=True)

    def features(self, positions: Indices, are_reused: bool) -> Matrix:
        words = _words_of(self.meeting.columns)
        if are_reused and positions.max() < _most_kept(words):
            return rows_of(self.kept(), positions)
        return words.extract(self.meeting.rows.sequences, positions)


class _Sides(NamedTuple):
    own: _Side  # against the same sequences
    usual: _Side  # against those that fixed the codebook


def _sides_of(profile: Profile, columns: Profile | None) -> _Sides:
    own = _Side(profile, profile)
    return _Sides(own, own if columns is None else _Side(profile, columns))


class SequenceEncoding(Encoding[SequenceCodebook]):
    def __init__(self, sequences: FlatSequences, rule: Rule, columns: Profile | None) -> None:
        """`columns` is the profile of the encoding that fixed the codebook, if another did."""
        self.sequences = sequences
        self.rule = rule
        profile = Profile(sequences, rule)
        self.codebook = SequenceCodebook(sequences.vocabulary, profile)
        sides = Once(functools.partial(_sides_of, profile, columns))  # a small call needs none
        self._sides = sides
        self._loads = Once(lambda: _loads_of(sides().usual.meeting))

    @property
    def _own(self) -> _Side:
        return self._sides().own

    @property
    def _usual(self) -> _Side:
        return self._sides().usual

    def __len__(self) -> int:
        return len(self.sequences.lengths)

    @property
    def loads(self) -> Vector:  # type: ignore[override]
        return self._loads()

    def prepare(self, columns: Indices) -> _Block:
        return _Block(self, columns)

    def fill(self, rows: Indices, block: _Block, out: Matrix) -> None:
        other = block.encoding
        if len(self) == 0:  # an index's empty query
            other._make_ready(block)
        if out.size == 0:
            return
        tokens = self.sequences.tokens
        match self._against(other).meeting.plan(block.is_ready).way:
            case Way.LANES:
                _simd.sequence_lanes.fill(tokens, rows, other.sequences.tokens, block.columns, out, self.rule)
            case Way.MATCHES:
                block.lists().fill(tokens, rows, out, self.rule)
            case Way.WORDS:
                self._fill_by_words(rows, block, out)
                self._refill_rare_letters(rows, block, out)
            case Way.WIDE:
                values = self.wide(rows.repeat(len(block.columns)), other, np.tile(block.columns, len(rows)))
                out[:] = values.floats().reshape(out.shape)

    def _against(self, other: SequenceEncoding) -> _Side:
        return self._own if other is self else self._usual

    def _make_ready(self, block: _Block) -> None:
        """Do now what queries that are like these sequences would need."""
        block.is_ready = True
        way = self._own.meeting.plan(is_ready=True).way
        if way is Way.MATCHES:
            block.lists()
        elif way is Way.WORDS:
            self._own.kept()

    def _fill_by_words(self, rows: Indices, block: _Block, out: Matrix) -> None:
        other = block.encoding
        ours = self._against(other).features(rows, len(other) > FEW_ROWS or other is self)
        are_reused = block.is_ready or len(self) > FEW_ROWS or other is self
        words = _words_of(other.codebook.profile)
        are_kept = are_reused and block.columns.max() < _most_kept(words)
        if len(rows) == 1 and not are_kept:
            out[0] = words.products(other.sequences, block.columns, ours)
            return
        step = len(block.columns) if are_kept else max(len(rows), CACHED_VALUES // ours.shape[1])
        for start in range(0, len(block.columns), step):
            part = slice(start, start + step)
            np.matmul(ours, other._own.features(block.columns[part], are_kept).T, out=out[:, part])

    def _refill_rare_letters(self, rows: Indices, block: _Block, out: Matrix) -> None:
        """The words miss some matches of two sequences that both have letters outside the alphabet."""
        other = block.encoding
        radix = _words_of(other.codebook.profile).radix
        down = self._against(other).meeting.highest()[rows] >= radix
        across = other._own.meeting.highest()[block.columns] >= radix
        if down.any() and across.any():
            part = np.empty((np.count_nonzero(down), np.count_nonzero(across)))
            _simd.sequence_lanes.fill(
                self.sequences.tokens,
                rows[down],
                other.sequences.tokens,
                block.columns[across],
                part,
                self.rule,
            )
            out[np.ix_(down, across)] = part

    def paired(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        if is_small(self.rule, self.sequences, other.sequences, len(rows)):
            return self._paired_by(Way.LANES, rows, other, columns)
        each = self._against(other).meeting.pair_costs(rows, columns)
        return paired_by_cheapest(
            each, lambda way, chosen: self._paired_by(way, rows[chosen], other, columns[chosen])
        )

    def _paired_by(self, way: Way, rows: Indices, other: Self, columns: Indices) -> Vector:
        if way is Way.WORDS:
            return self._paired_by_words(rows, other, columns)
        if way is Way.WIDE:
            return self.wide(rows, other, columns).floats()
        paired = _simd.sequence_lanes.paired if way is Way.LANES else _simd.sequence_matches.paired
        return paired(self.sequences.tokens, rows, other.sequences.tokens, columns, self.rule)

    def _paired_by_words(self, rows: Indices, other: Self, columns: Indices) -> Vector:
        radices = self._against(other).meeting.radices(rows, columns)
        are_norms = other is self and np.array_equal(rows, columns)
        values = np.empty(len(rows))
        usual = _words_of(other.codebook.profile)
        are_few = len(self) * usual.width <= CACHED_VALUES
        if are_norms and are_few and radices.max() <= usual.radix:  # a matrix will want the same features
            kept = self._own.features(rows, are_reused=True)
            return tiles.row_dots(kept, span(0, len(rows)), kept, span(0, len(rows)))
        for radix in np.unique(radices).tolist():
            words = usual._replace(radix=radix)
            pairs = np.flatnonzero(radices == radix)
            step = max(1, CACHED_VALUES // words.width)
            for start in range(0, len(pairs), step):
                part = pairs[start : start + step]
                ours = words.extract(self.sequences, rows[part])
                theirs = ours if are_norms else words.extract(other.sequences, columns[part])
                values[part] = tiles.row_dots(ours, span(0, len(part)), theirs, span(0, len(part)))
        return values

    def wide(self, rows: Indices, other: Self, columns: Indices) -> Wide:
        return Wide(
            *sequence_wide.paired(self.sequences.tokens, rows, other.sequences.tokens, columns, self.rule)
        )

    @property
    def feature_cost(self) -> float:  # type: ignore[override]
        words = self._usual.meeting.columns.dense_columns()
        if words is None:
            return shared_features.least_cost(self.sequences, self.rule)
        return words.cost(self.sequences.letters.size, len(self))

    def query_cost(self, columns: Self) -> float:
        has_words = columns.codebook.profile.dense_columns() is not None
        return self.feature_cost if has_words else sum(self._least_costs(columns))

    def _least_costs(self, columns: Self) -> list[float]:
        """The columns' shared subsequences are found again, with the queries beside them."""
        return [self.feature_cost] if self is columns else [columns.feature_cost, self.feature_cost]

    def features(self, columns: Self, budget: float) -> Features | None:
        words = columns.codebook.profile.dense_columns()
        if words is None:
            queries = None if self is columns else self.sequences
            find = functools.partial(shared_features.features, columns.sequences, queries, self.rule)
            return within_budget(find, self._least_costs(columns), budget)
        if self.feature_cost > budget:
            return None
        require_room_for_features(8 * len(self) * words.width)
        if words.radix == _words_of(columns.codebook.profile).radix and len(self) <= _most_kept(words):
            matrix = self._against(columns).kept()
        else:
            matrix = words.extract(self.sequences, span(0, len(self)))
        return Features(matrix, WordNames(words, columns.sequences.vocabulary).of)


def _words_of(profile: Profile) -> Words:
    alphabet = profile.alphabet()
    assert alphabet is not None
    return alphabet.words


def _most_kept(words: Words) -> int:
    return costs.MOST_KEPT_VALUES // words.width


def _kept_features(rows: Profile, columns: Profile) -> Matrix:
    """Those of as many of the first rows as may be kept."""
    words = _words_of(columns)
    return words.extract(rows.sequences, span(0, min(len(rows.sequences.lengths), _most_kept(words))))


def _loads_of(meeting: Meeting) -> Vector:
    lengths = meeting.rows.sequences.lengths
    if len(lengths) <= 1:
        return np.full(len(lengths), 1 / costs.MOST_SEQUENCES)
    way, cost = meeting.plan()
    if way is Way.WORDS:
        width = _words_of(meeting.columns).width
        # A matrix product is quickest on square tiles, and the engine thins only the rows.
        square = min(1 / FEWEST_IN_A_PRODUCT, (costs.PRODUCT_FEATURE * width / PRODUCT_NANOSECONDS) ** 0.5)
        return dense_loads(len(lengths), width).clip(min=max(square, width / costs.MOST_VALUES))
    n_cells = max(1, meeting.rows.size().n_tokens * meeting.columns.size().n_tokens)
    loads = lengths * (cost / n_cells / TILE_NANOSECONDS) ** 0.5
    if way is Way.LANES:
        loads = loads.clip(max=1 / costs.FEWEST_IN_LANES)
    elif way is Way.MATCHES:
        node_size = costs.node_size(meeting.rule, meeting.rows.size().longest)
        loads = np.maximum(loads, lengths * node_size / costs.MOST_NODES)
    return loads.clip(min=1 / costs.MOST_SEQUENCES)
