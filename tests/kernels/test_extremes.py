"""The stated limits, and the worst cases of the fast paths. Each runs in a process with capped memory."""

import math
import os
import pickle

import numpy as np
import pytest
from helpers import assert_close, run_python

import kelpy
from kelpy import Graph, Tree

pytestmark = pytest.mark.skipif(
    not os.path.exists("/proc/self/statm"), reason="the cap on memory needs Linux"
)
SANITIZED = "ASAN_OPTIONS" in os.environ  # AddressSanitizer cannot run under the cap
MEMORY = 1500 << 20
TREE_KERNELS = [
    kelpy.SubTreeKernel,
    kelpy.SubSetTreeKernel,
    kelpy.PartialTreeKernel,
    kelpy.SmoothedPartialTreeKernel,
]
SHAPES = []


def shape(function):
    SHAPES.append(function.__name__)
    return function


@shape
def a_deep_tree():
    tree = Tree.parse("".join(f"(n{k} " for k in range(100_000)) + "leaf" + ")" * 100_000)
    assert Tree.parse(str(tree)) == tree == pickle.loads(pickle.dumps(Tree("n0", tree.children)))
    for cls in TREE_KERNELS:
        gram = cls().gram([tree, "(n99999 leaf)"])
        assert_close(gram[0, 1], gram[1, 1])
        assert_close(gram[0, 0], cls().value(tree, tree))


@shape
def a_deep_tree_of_one_label():
    n = 2000
    tree = Tree.parse("(a " * n + "b" + ")" * n)
    # Two chains of different heights match until the shorter has only its last production left.
    heights = np.arange(1, n + 1)
    expected = (np.minimum.outer(heights, heights) - 1).sum() + n
    assert kelpy.SubSetTreeKernel(lam=1, include_leaves=False).value(tree, tree) == expected


@shape
def a_wide_node_against_ordinary_trees():
    wide = Tree("S", [f"w{k}" for k in range(100_000)])
    small, leaf = ["(S w0 w1)", "(S w99998 w99999)"] * 100, 0.4**3
    for kernel in kelpy.PartialTreeKernel(), kelpy.SmoothedPartialTreeKernel(max_length=20):
        for gram in kernel.gram([wide], small), kernel.gram(small, [wide]):
            assert_close(gram, 2 * leaf + 0.4 * (0.16 + 2 * leaf + leaf**2))
    assert_close(kelpy.SubSetTreeKernel().gram([wide, "(S w7)"]), [[40_000.4, 0.4], [0.4, 0.8]])


@shape
def a_wide_node_against_itself_without_decay():
    wide = Tree("S", ["w"] * 500)
    expected = 500**2 + math.comb(1000, 500)  # Σ C(n, k)², by Vandermonde's identity
    assert_close(kelpy.PartialTreeKernel(lam=1, mu=1).gram([wide]), float(expected))
    with pytest.raises(OverflowError, match="lower lam"):
        kelpy.PartialTreeKernel(lam=1, mu=1).gram([Tree("S", ["w"] * 2000)])
    expected = 2000**2 * 2 + 1 + math.comb(2000, 2) ** 2
    assert_close(kelpy.PartialTreeKernel(lam=1, mu=1, max_length=2).gram([Tree("S", ["w"] * 2000)]), expected)


@shape
def identical_trees_and_distinct_labels():
    same = ["(S (NP a b) (VP c (NP a b)))"] * 3000
    distinct = [f"(S{k} (N{k} a{k} b{k}) c{k})" for k in range(3000)]
    for cls in TREE_KERNELS:
        assert_close(np.unique(cls().gram(same)), cls().value(same[0], same[0]))
        assert_close(cls().gram(distinct), np.eye(3000) * cls().value(distinct[0], distinct[0]))


@shape
def a_hundred_thousand_samples_and_words():
    n, rng = 100_000, np.random.default_rng(0)
    vectors = kelpy.WordVectors([f"w{k}" for k in range(n)], rng.normal(size=(n, 20)))
    trees = [f"(COMP##r<w{k}::n,w{(7 * k + 1) % n}::n> LEX##w{k}::n)" for k in range(n)]
    for similarity in kelpy.LexicalSimilarity(vectors), kelpy.CompositionalSimilarity(vectors):
        kernel = kelpy.SmoothedPartialTreeKernel(similarity=similarity).normalized()
        positions, values = kernel.index(trees).nearest(trees[::500], 1)
        assert positions.ravel().tolist() == list(range(0, n, 500))
        assert_close(values, 1)


@shape
def a_long_sequence_among_short_ones():
    long, short = [f"w{k}" for k in range(20_000)], [["w1", "w3"], ["w9"]] * 300
    gram = kelpy.SequenceKernel(lam=0.5, max_length=2).gram([*short, long])
    spans = np.arange(2, 20_001)
    assert_close(gram[-1, -3:], [0.5 + 0.5**5, 0.25, 5000 + ((20_001 - spans) * 0.25**spans).sum()])


@shape
def one_letter_everywhere():
    lengths = [20_000, *range(40)]
    counts = np.array([[math.comb(n, k) for k in (1, 2, 3)] for n in lengths], float)
    assert_close(
        kelpy.SequenceKernel(lam=1, max_length=3).gram(["a" * n for n in lengths]), counts @ counts.T
    )
    assert_close(kelpy.SequenceKernel(lam=1e-150).gram(["aa"] * 9) * 1e300, 4)
    with pytest.raises(OverflowError):
        kelpy.SequenceKernel(lam=1, max_length=10**9).gram(["a" * 600])


@shape
def a_graph_of_a_million_nodes():
    n = 1_000_000
    ring = Graph(np.column_stack([np.arange(n), (np.arange(n) + 1) % n]))
    star = Graph(np.column_stack([np.zeros(n - 1, int), np.arange(1, n)]), range(n))
    assert kelpy.WeisfeilerLehmanKernel().gram([ring, star]).tolist() == [[6 * n * n, 0], [0, 6 * n]]


@shape
def paths_without_a_table_of_distances():
    n = 30_000
    star = Graph([(0, k) for k in range(1, n)])
    assert_close(kelpy.ShortestPathKernel().gram([star]), (2.0 * (n - 1)) ** 2 + ((n - 1.0) * (n - 2)) ** 2)


@shape
def work_beyond_memory_is_refused():
    for call in (
        lambda: kelpy.LinearKernel().gram(np.ones((100_000, 1))),
        lambda: kelpy.WeisfeilerLehmanKernel(n_iter=10**9).gram([Graph([(0, 1)])]),
        lambda: kelpy.SequenceKernel(max_length=50_000).gram(["ab" * 50_000]),
        lambda: kelpy.PartialTreeKernel().explain(*[Tree("S", ["w"] * 20_000)] * 2),
        lambda: kelpy.LatentSemanticKernel(kelpy.SequenceKernel() ** 2, method="exact").fit(["a"] * 100_000),
        lambda: Graph([(0, 10**9)]),
    ):
        with pytest.raises(MemoryError, match=r"pass|number its nodes"):
            call()


def run_capped(name):
    import resource

    with open("/proc/self/statm") as file:
        in_use = int(file.read().split()[0]) * resource.getpagesize()
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (in_use + MEMORY,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
    globals()[name]()
    print("held")


@pytest.mark.parametrize("name", SHAPES)
def test_shape(name):
    if SANITIZED and name == work_beyond_memory_is_refused.__name__:
        pytest.skip("it needs the cap on memory")
    environment = os.environ | {"OMP_NUM_THREADS": "2", "MALLOC_ARENA_MAX": "2"}
    code = "from kernels import test_extremes; test_extremes.run_capped(sys.argv[1])"
    assert run_python(code, name, env=environment) == "held"


def test_offsets_past_two_to_the_31(tmp_path):
    """Rows 17 GB apart, in a file that is almost all holes."""
    wide = np.memmap(tmp_path / "holes", np.float32, "w+", shape=(2, 2**32 + 8))
    kelpy.LinearKernel().gram([[1], [2]], out=wide[:, -2:])
    assert wide[:, -2:].tolist() == [[1, 2], [2, 4]]
