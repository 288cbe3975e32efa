"""What each compiled function must refuse, and what it must take. boundary.py explains the notation.

An index is the last one that is in range, so that "plus one" tries the very edge.
"""

import ast
import math

import numpy as np
import pytest
from boundary import ANY_VALUES, Call, big, check, refusing, small, valid

from kelpy._core.matrix import nearest, sparse_product, tiles, word_space
from kelpy._core.matrix.sparse import SparseRows, add_up, shared_rows
from kelpy._core.matrix.sparse_block import SparseBlock
from kelpy._core.parsers import brackets, cells, conllu, lines, sentences, tree_edits, tree_forms
from kelpy._core.sequences import sequence_features, sequence_lanes, sequence_matches, sequence_wide
from kelpy._core.sequences.sequence_matches import MatchBlock
from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.subsequences import contexts, extension, words
from kelpy._core.subsequences.row_stack import RowStack
from kelpy._core.subsequences.step import Step
from kelpy._core.subsequences.subtrees import Deltas, Subtrees
from kelpy._core.support.budget import Budget, Meter
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._core.trees import partial_pair, partial_tree, subset_tree, subtree
from kelpy._core.trees.forest import Forest
from kelpy._core.trees.smoothed.occurrences import Occurrences
from kelpy._core.trees.smoothed.smoothing import Smoothing
from kelpy._core.trees.tree_block import TreeBlock
from kelpy._core.trees.tree_pair import TreePair
from kelpy._core.trees.wide.wide_walk import PartialWalk, SubsetWalk

FIRST = big(0)  # of a collection that has one sample
ANY_NUMBER_OF_SAMPLES = valid(FIRST, "empty", "longer")
STARTS = valid(big(0, 2), "longer", refused=[big(1, 2), big(0, 3, 2)])  # "longer" adds an empty sample
TILE = valid(np.ones((1, 1)), *ANY_VALUES)
VALUES = valid(np.ones(1), *ANY_VALUES)
FACTOR = valid(0.5, *ANY_VALUES)

ONE_TUPLE = Interner()
ONE_TUPLE.add_all(small(1), big(0, 1))
ONE_LABEL = Vocabulary()
ONE_LABEL.add("a")
SUPPORT = [
    Call(Interner, base=valid(Interner(), "none", refused=[Interner(Interner())])),
    Call(Interner().add_all, words=valid(small(1, 2), *ANY_VALUES), starts=STARTS),
    Call(ONE_TUPLE.lookup, number=0),
    Call(Vocabulary, base=valid(Vocabulary(), "none", refused=[Vocabulary(Vocabulary())])),
    Call(ONE_LABEL.lookup, number=0),
]

SPARSE = SparseRows(big(0, 1), small(3), np.ones(1))
ANY_TILE = valid(np.ones((1, 1)), *ANY_VALUES, "empty", "longer", "wider")
MATRIX = [
    Call(
        SparseRows,
        starts=STARTS,
        features=valid(small(3, 4), "plus one", "huge"),
        values=valid(np.ones(2), *ANY_VALUES),
    ),
    Call(SPARSE.paired, rows=FIRST, other=SPARSE, columns=FIRST),
    Call(SparseBlock, samples=SPARSE, columns=ANY_NUMBER_OF_SAMPLES),
    Call(sparse_product.fill, samples=SPARSE, rows=FIRST, block=SparseBlock(SPARSE, FIRST), out=TILE),
    Call(shared_rows, rows=SPARSE),
    Call(
        add_up,
        starts=STARTS,
        features=valid(small(3, 4), *ANY_VALUES),  # a negative one is left out
        values=valid(np.ones(2), *ANY_VALUES, "none"),
    ),
    Call(
        nearest.offer,
        tile=valid(np.ones((1, 1)), *ANY_VALUES, "wider", "longer"),
        first_query=0,
        first_candidate=valid(0, "plus one", "huge"),
        transposed=False,
        values=TILE,
        positions=valid(big([0]), *ANY_VALUES),
    ),
    Call(
        nearest.offer,
        tile=valid(np.ones((1, 1)), *ANY_VALUES, "empty", "longer", "wider"),
        first_query=0,
        first_candidate=valid(0, "plus one", "huge"),
        transposed=True,
        values=TILE,
        positions=valid(big([0]), *ANY_VALUES),
    ),
    Call(tiles.first_unfit, tile=ANY_TILE, single=False),
    Call(
        tiles.gather,
        table=valid(np.ones((1, 1)), *ANY_VALUES, "longer", "wider"),
        rows=FIRST,
        columns=FIRST,
        out=TILE,
    ),
    Call(tiles.symmetrize, tile=TILE),
    Call(tiles.store, tile=TILE, out=TILE, transposed=False, far=False),
    Call(
        tiles.store,
        tile=valid(np.ones((2, 3)), *ANY_VALUES),
        out=valid(np.ones((3, 2)), *ANY_VALUES, refused=[np.ones((2, 3))]),
        transposed=True,
        far=True,
    ),
    Call(tiles.scale, tile=TILE, rows=VALUES, columns=VALUES),
    Call(tiles.add_scaled, tile=TILE, own=FACTOR, other=TILE, weight=FACTOR),
    Call(
        tiles.row_dots,
        left=valid(np.ones((1, 1)), *ANY_VALUES, "longer"),
        rows=FIRST,
        right=valid(np.ones((1, 1)), *ANY_VALUES, "longer"),
        columns=FIRST,
    ),
    Call(
        word_space.compose,
        vectors=valid(np.ones((1, 2), np.float32), *ANY_VALUES, "longer", "wider"),
        heads=valid(small(0), "negative"),  # no word
        modifiers=valid(small(0), "negative"),
        operation=valid(0, *ANY_VALUES),  # an unknown one is the sum
    ),
]

FOREST = Forest(big(0, 2), small(0, 1), small(0, 1))
BLOCK = TreeBlock(FOREST, FIRST, positional=False)
POSITIONAL_BLOCK = TreeBlock(FOREST, FIRST, positional=True)
PAIRS = TreePair(FOREST, FIRST, FOREST, FIRST)
WORD_ROWS = np.ones((1, 2), np.float32)
OCCURRENCES = Occurrences([WORD_ROWS], big(0, 1), small(0), 2)
# lam, mu, terminal_factor, max_length
PARTIAL_RULE = refusing((0.5, 0.5, 1, 9), (0, 0.5, 1, 9), (1.5, 0.5, 1, 9), (0.5, 0.5, 1, 0))


def smoothed_fill(table, row_offsets, columns, threshold):
    """A Smoothing is checked when it meets its tile."""
    smoothing = Smoothing(table, row_offsets, columns, threshold)
    return partial_tree.fill(FOREST, FIRST, BLOCK, np.ones((1, 1)), PARTIAL_RULE.value, smoothing)


TREES = [
    Call(
        Forest,
        starts=STARTS,
        arities=refusing(small(0, 1), small(0, 0), small(0, 2)),
        keys=valid(small(0, 1), "plus one", "huge"),
        kinds=valid(small(0, 1), *ANY_VALUES, "none"),
    ),
    Call(TreeBlock, forest=FOREST, trees=ANY_NUMBER_OF_SAMPLES, positional=False),
    Call(TreePair, row_forest=FOREST, row_trees=FIRST, column_forest=FOREST, column_trees=FIRST),
    Call(subtree.features, forest=FOREST, subtrees=Interner(), lam=FACTOR, include_leaves=True),
    Call(subset_tree.productions, forest=FOREST, numbers=Interner()),
    Call(
        subset_tree.fill,
        forest=FOREST,
        rows=FIRST,
        block=refusing(POSITIONAL_BLOCK, BLOCK),
        out=TILE,
        lam=FACTOR,
        include_leaves=True,
    ),
    Call(subset_tree.paired, pairs=PAIRS, lam=FACTOR, include_leaves=True),
    Call(
        partial_tree.fill,
        forest=FOREST,
        rows=FIRST,
        block=refusing(BLOCK, POSITIONAL_BLOCK),
        out=TILE,
        parameters=PARTIAL_RULE,
        smoothing=valid(Smoothing(np.ones(1), big(0, 0), small(0, 0), 0), "none"),
    ),
    Call(
        Occurrences,
        matrices=refusing([WORD_ROWS], [], [None], [WORD_ROWS[:0]], [WORD_ROWS.astype(float)]),
        starts=big(0, 1),
        rows=small(0),
        width=2,
    ),
    Call(OCCURRENCES.units, words=ANY_NUMBER_OF_SAMPLES),
    Call(
        OCCURRENCES.paired,
        rows=FIRST,
        other=refusing(OCCURRENCES, Occurrences([WORD_ROWS[:, :1]], big(0, 1), small(0), 1)),
        columns=FIRST,
    ),
    Call(
        smoothed_fill,
        table=valid(np.ones(1), *ANY_VALUES, "longer"),
        row_offsets=valid(big(0, 0), "negative", "longer", refused=[big(0)]),  # negative: not smoothed
        columns=small(0, 0),
        threshold=FACTOR,
    ),
    Call(
        partial_pair.paired,
        pairs=PAIRS,
        parameters=PARTIAL_RULE,
        sigmas=valid(np.ones(2), *ANY_VALUES, "none", "longer", refused=[np.ones(1)]),
    ),
    Call(
        SubsetWalk,
        forest=FOREST,
        row=0,
        block=POSITIONAL_BLOCK,
        lam=FACTOR,
        include_leaves=True,
    ),
    Call(
        PartialWalk,
        forest=FOREST,
        row=0,
        block=BLOCK,
        parameters=PARTIAL_RULE,
        smoothing=valid(
            Smoothing(np.ones(1), big(0, 0), small(0, 0), 0),
            "none",
            refused=[Smoothing(np.ones(1), big(0, 1), small(0, 0), 0)],
        ),
    ),
    Call(
        SubsetWalk(FOREST, 0, POSITIONAL_BLOCK, 0.5, True).deltas,
        row_nodes=refusing(big(1), big(0)),  # of another key
        column_nodes=big(1),
        exponent=valid(0, *ANY_VALUES),
    ),
    Call(
        SubsetWalk(FOREST, 0, POSITIONAL_BLOCK, 0.5, True).node_sums,
        fractions=valid(np.ones(2), *ANY_VALUES),
        exponents=valid(big(0, 0), *ANY_VALUES),
    ),
]

TOKENS = TokenRows(big(0, 2), small([0], [1]))
# lam, lead, min_length, max_length
SEQUENCE_RULE = refusing((0.5, 1, 1, 2), (0, 1, 1, 2), (0.5, 2, 1, 2), (0.5, 1, 0, 2), (0.5, 1, 3, 2))
SEQUENCES = [
    Call(
        TokenRows,
        starts=STARTS,
        letters=valid(small([0], [1]), *ANY_VALUES, "wider", refused=[small([], [])]),
    ),
    Call(
        sequence_lanes.fill,
        tokens=TOKENS,
        rows=FIRST,
        other=TOKENS,
        columns=FIRST,
        out=TILE,
        parameters=SEQUENCE_RULE,
    ),
    Call(
        sequence_features.extract,
        tokens=TOKENS,
        rows=FIRST,
        digits=valid(small(0, 1), *ANY_VALUES, "empty", "longer"),  # a letter may lack a digit
        base=2,
        out=valid(np.ones((1, 2 + 4)), *ANY_VALUES),
        parameters=SEQUENCE_RULE,
    ),
    Call(
        sequence_features.products,
        tokens=TOKENS,
        rows=ANY_NUMBER_OF_SAMPLES,
        digits=valid(small(0, 1), *ANY_VALUES, "empty", "longer"),
        base=2,
        features=valid(np.ones((1, 2 + 4)), *ANY_VALUES),
        parameters=SEQUENCE_RULE,
    ),
    Call(MatchBlock, tokens=TOKENS, columns=ANY_NUMBER_OF_SAMPLES),
    Call(MatchBlock(TOKENS, FIRST).fill, tokens=TOKENS, rows=FIRST, out=TILE, parameters=SEQUENCE_RULE),
    *(
        Call(module.paired, tokens=TOKENS, rows=FIRST, other=TOKENS, columns=FIRST, parameters=SEQUENCE_RULE)
        for module in (sequence_lanes, sequence_matches, sequence_wide)
    ),
]

BUDGET = Budget(math.inf)
METER = Meter(BUDGET)
ONE_LEAF = Subtrees(small(0), big(0, 1), 1, PARTIAL_RULE.value, BUDGET)
ANY_LENGTH = valid(1, *ANY_VALUES)


def word_features(tokens, n_training, parameters, budget, paired):
    """Any `n_letters` is valid, but a huge one takes gigabytes."""
    return words.features(tokens, n_training, 2, parameters, budget, paired).arrays()


SUBSEQUENCES = [
    Call(Budget, most_steps=FACTOR),
    Call(Budget(math.inf).charge, steps=FACTOR),
    Call(Meter, budget=BUDGET),
    Call(RowStack, meter=METER),
    Call(
        Step, rows=RowStack(METER), decay=FACTOR, factor=FACTOR, min_length=ANY_LENGTH, max_length=ANY_LENGTH
    ),
    Call(
        Subtrees,
        words=refusing(small(0, 0, 1), small(0, 0, -1)),  # a and (b a)
        starts=big(0, 1, 3),
        n_training=2,
        parameters=PARTIAL_RULE,
        budget=BUDGET,
    ),
    Call(
        extension.extend,
        tokens=TokenRows(big(0, 3), small(0, 0, 0)[:, None]),
        places=refusing(big(0, 2), big(2, 0)),
        weights=valid(np.ones(2), *ANY_VALUES),
        digits=valid(small(0), "negative", "longer"),
        n_digits=1,
        lam=0.5,
        with_ends=True,
    ),
    Call(Deltas, subtrees=ONE_LEAF, meter=METER),
    Call(contexts.features, subtrees=ONE_LEAF, chosen=valid(FIRST, "empty"), budget=BUDGET),
    Call(
        word_features,
        tokens=TOKENS,
        n_training=1,
        parameters=refusing(SEQUENCE_RULE.value, *SEQUENCE_RULE.refused, (0.5, 0.5, 1, 2)),
        budget=BUDGET,
        paired=refusing(lambda rows, columns: np.ones(len(rows)), lambda rows, columns: np.ones(0)),
    ),
]


@pytest.mark.parametrize("call", [*SUPPORT, *MATRIX, *TREES, *SEQUENCES, *SUBSEQUENCES], ids=repr)
def test_the_boundary_refuses_what_is_wrong_and_takes_the_rest(call):
    check(call)


def conllu_reader(n_columns, places):
    return conllu.Reader(n_columns, places, None, None)


TWO_ARITIES = refusing(
    small(0, 1).tobytes(), bytes(7), *[small(*wrong).tobytes() for wrong in [(0, 0), (0, 2), (1, 0), (0, -1)]]
)
PARSERS = [
    Call(brackets.parse, text=refusing(b"(a)", "(a", 7), shared=valid(None, "none")),
    Call(tree_forms.bracket_text, labels=refusing(("a",), (b"a",)), arities=refusing(bytes(4), bytes(3))),
    Call(tree_edits.pruned, labels=valid(("a", "b"), "negative"), arities=TWO_ARITIES, is_dropped=bool),
    Call(
        tree_edits.marked,
        labels=("a", "b"),
        arities=TWO_ARITIES,
        roles=refusing(bytes([tree_edits.ANCHOR, tree_edits.PLAIN]), b"", bytes(3)),
        up=valid(1, "plus one", "huge"),
        down=valid(1, "plus one", "huge"),
        mark=str.upper,
    ),
    Call(tree_forms.flatten_ast, root=ast.Pass(), identifiers=True, constants=True),
    Call(lines.LibsvmReader(str.split).read, line=b"1 2:3"),
    Call(lines.SvmlightTkReader(str.split).read, line=b"1 2:3"),
    Call(lines.KlpReader(str.split, None, None, None, None).read, line=b"a |BV| b:1 |EV|"),
    Call(
        conllu_reader,
        n_columns=valid(8, "plus one", "huge"),  # with too many, it leaves the file to Python
        places=refusing(tuple(range(8)), tuple(range(1, 9))),
    ),
    Call(cells.float32_values, text=valid("1", "wrong type"), width=valid(1, *ANY_VALUES), separator=" "),
    Call(
        cells.column_values, cells=valid(("1",), "shorter", "negative")
    ),  # it gives None for what is no text
    Call(sentences.split_marked, text="a b", outline="a b"),
]


@pytest.mark.parametrize("call", PARSERS, ids=repr)
def test_a_parser_refuses_what_is_wrong_and_takes_the_rest(call):
    check(call)
