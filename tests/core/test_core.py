"""The compiled modules: their stubs, their errors and their memory."""

import ast
import ctypes
import gc
import importlib
import os
import pickle
import sys

import pytest
import samples
from catalogue import CASES
from helpers import ROOT

import kelpy
from kelpy._core.graphs import shortest_path
from kelpy._core.support.vocabulary import Vocabulary
from kelpy.structures.flat.graphs import FlatGraphs

# The sources are in the checkout, even when another build of them is under test.
CORE = ROOT / "kelpy" / "_core"
SOURCES = sorted(CORE.rglob("*.pyx"))
STUBS = sorted(CORE.rglob("*.pyi"))


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def test_each_compiled_module_has_a_stub_and_each_stub_a_module():
    assert SOURCES
    assert {module_name(path) for path in SOURCES} == {module_name(path) for path in STUBS}


@pytest.mark.parametrize("stub", STUBS, ids=module_name)
def test_a_stub_names_what_its_module_has(stub):
    module = importlib.import_module(module_name(stub))
    source = stub.read_text(encoding="utf-8")
    declared = {node.name for node in ast.parse(source).body if hasattr(node, "name")}
    own = {
        name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__
    }
    assert declared <= own
    assert {name for name in own - declared if name.islower()} == set()  # a class may be internal


def test_an_overflowing_path_names_its_graph():
    chains = [kelpy.Graph([(0, 1), (1, 2)], weights=weights) for weights in ([2, 3], [1e308, 1e308])]
    rows = FlatGraphs.read(chains, None, Vocabulary()).rows(slice(0, 2))
    with pytest.raises(shortest_path.PathOverflow) as caught:
        shortest_path.features(rows, False, 0, 1)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert error.graph == 1
        assert error.args == (1,)


class HeapUsage(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in (
            "arena",
            "ordblks",
            "smblks",
            "hblks",
            "hblkhd",
            "usmblks",
            "fsmblks",
            "uordblks",
            "fordblks",
            "keepcost",
        )
    )


def heap_in_use():
    """In bytes: what malloc has mapped or handed out, and Python's small objects at a usual size."""
    small_object = 32
    ask = ctypes.CDLL(None).mallinfo2
    ask.restype = HeapUsage
    gc.collect()
    usage = ask()
    return usage.hblkhd + usage.uordblks + small_object * sys.getallocatedblocks()


@pytest.mark.skipif(
    sys.platform != "linux" or "ASAN_OPTIONS" in os.environ, reason="it needs glibc's own heap"
)
@pytest.mark.parametrize(
    "name", ["subtree", "subset", "partial", "lexical", "string", "path", "wl", "named", "set"]
)
def test_a_thousand_calls_leak_nothing(name, rng):
    kernel = CASES[name].kernel.normalized()
    X = samples.many(CASES[name].sample, rng, 5)

    def work(rounds):
        for _ in range(rounds):
            kernel.gram(X)
            kernel.index(X).nearest(X[:2])
            kernel.value(X[0], X[1])
            with pytest.raises(ValueError):
                kelpy.Tree.parse("(a (b c) (d")
        return heap_in_use()

    before = work(50)
    assert work(250) - before < 16_000
