"""The compiled modules: their boundaries, their stubs, and their memory."""

import ast
import contextlib
import ctypes
import gc
import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import samples
from catalogue import CASES

import kelpy
from kelpy._core.graphs import shortest_path, weisfeiler_lehman
from kelpy._core.graphs.graph_rows import GraphRows
from kelpy._core.matrix import nearest, tiles, word_space
from kelpy._core.matrix.sparse import SparseBlock, SparseRows, add_up
from kelpy._core.sequences import sequence_features, sequence_lanes
from kelpy._core.sequences.sequence_matches import MatchBlock
from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.support.interner import Interner
from kelpy._core.trees import partial_pair, partial_tree, subset_tree
from kelpy._core.trees.forest import Forest
from kelpy._core.trees.tree_block import TreeBlock
from kelpy._core.trees.tree_pair import TreePair

CORE = Path(tiles.__file__).parents[1]


def big(*values):
    return np.array(values, np.int64)


def small(*values):
    return np.array(values, np.int32)


FOREST = Forest(big(0, 2), small(0, 1), small(0, 1))
TOKENS, SPARSE = TokenRows(big(0, 2), small([0], [1])), SparseRows(big(0, 1), small(3), np.ones(1))
GRAPHS, TILE = GraphRows(big(0, 2), big(0, 1, 1), small(1), small(0, 0)), np.ones((1, 1))
RULE, PARTIAL = (0.5, 1, 1, 2), (0.5, 0.5, 1, 9)

# Calls that work. Every array in each is then spoiled in turn.
CALLS = [
    (Forest, big(0, 2), small(0, 1), small(0, 1)),
    (TreeBlock, FOREST, big(0), False),
    (TreePair, FOREST, big(0), FOREST, big(0)),
    (partial_tree.fill, FOREST, big(0), TreeBlock(FOREST, big(0), False), TILE, PARTIAL),
    (subset_tree.fill, FOREST, big(0), TreeBlock(FOREST, big(0), True), TILE, 0.5, True),
    (partial_pair.paired, TreePair(FOREST, big(0), FOREST, big(0)), PARTIAL, np.ones(2)),
    (
        lambda *tables: partial_tree.fill(
            FOREST,
            big(0),
            TreeBlock(FOREST, big(0), False),
            TILE,
            PARTIAL,
            partial_tree.Smoothing(*tables, 0),
        ),
        np.ones(1),
        big(0, 0),
        small(0, 0),
    ),
    (TokenRows, big(0, 2), small([0], [1])),
    (sequence_lanes.fill, TOKENS, big(0), TOKENS, big(0), TILE, RULE),
    (sequence_lanes.paired, TOKENS, big(0), TOKENS, big(0), RULE),
    (
        lambda *given: sequence_features.extract(*given[:2], small(0, 1), 2, given[2], RULE),
        TOKENS,
        big(0),
        np.ones((1, 6)),
    ),
    (MatchBlock, TOKENS, big(0), big(0), RULE),
    (MatchBlock(TOKENS, big(0), big(0), RULE).fill, TOKENS, big(0), big(0), TILE),
    (GraphRows, big(0, 2), big(0, 1, 1), small(1), small(0, 0)),
    (weisfeiler_lehman.neighbourhoods, GRAPHS, 0, 1, small(0, 0)),
    (shortest_path.features, GRAPHS, 0, 1, False),
    (SparseRows, big(0, 1), small(3), np.ones(1)),
    (SparseBlock(SPARSE, big(0)).fill, SPARSE, big(0), TILE),
    (SPARSE.paired, big(0), SPARSE, big(0)),
    (add_up, big(0, 1), small(3), np.ones(1)),
    (Interner().add_all, small(1, 2), big(0, 2)),
    (nearest.offer, TILE, 0, False, np.zeros((1, 1)), big([0])),
    (tiles.store, TILE, np.ones((1, 1)), True, False),
    (tiles.scale, TILE, np.ones(1), np.ones(1)),
    (tiles.row_dots, TILE, big(0), TILE, big(0)),
    (word_space.compose, np.ones((1, 2), np.float32), small(0), small(0), 0),
]
REFUSALS = (ValueError, TypeError, IndexError, MemoryError)


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0].__name__)
def test_the_boundary_refuses_what_would_lead_outside_an_array(call):
    function, *arguments = call
    function(*arguments)
    for k, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            may_be_empty = function is TreeBlock
            for wrong in [np.zeros(argument.shape, np.int8)] + [argument[:0]] * (not may_be_empty):
                with pytest.raises(REFUSALS):
                    function(*arguments[:k], wrong, *arguments[k + 1 :])
            spoiled = [None, argument * 0 - 7, argument * 0 + 2**30]
        else:
            spoiled = [None, -1, 99]
        for wrong in spoiled:  # some of these are valid; the sanitizers see one that is wrongly let in
            with contextlib.suppress(*REFUSALS):
                function(*arguments[:k], wrong, *arguments[k + 1 :])


@pytest.mark.parametrize("stub", sorted(CORE.rglob("*.pyi")), ids=lambda path: path.stem)
def test_a_stub_names_what_its_module_has(stub):
    module = importlib.import_module(f"kelpy._core.{stub.parent.name}.{stub.stem}")
    source = stub.read_text(encoding="utf-8")
    declared = {node.name for node in ast.parse(source).body if hasattr(node, "name")}
    own = {
        name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__
    }
    assert declared <= own
    assert {name for name in own - declared if name.islower()} == set()


def heap_in_use():
    class Usage(ctypes.Structure):
        _fields_ = [(f"field{k}", ctypes.c_size_t) for k in range(10)]

    ask = ctypes.CDLL(None).mallinfo2
    ask.restype = Usage
    gc.collect()
    return (usage := ask()).field4 + usage.field7 + 32 * sys.getallocatedblocks()


@pytest.mark.skipif(
    sys.platform != "linux" or "ASAN_OPTIONS" in os.environ, reason="it needs glibc's own heap"
)
@pytest.mark.parametrize(
    "name", ["subtree", "subset", "partial", "lexical", "string", "path", "wl", "named", "set"]
)
def test_a_thousand_calls_leak_nothing(name, rng):
    kernel, X = CASES[name].kernel.normalized(), samples.many(CASES[name].sample, rng, 5)

    def work(rounds):
        for _ in range(rounds):
            kernel.gram(X), kernel.index(X).nearest(X[:2]), kernel.value(X[0], X[1])
            with contextlib.suppress(ValueError):
                kelpy.Tree.parse("(a (b c) (d")
        return heap_in_use()

    before = work(50)
    assert work(250) - before < 16_000
