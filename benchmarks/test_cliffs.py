"""Sweeps every kernel over sizes, shapes and calls, in search of a step that the work does not explain.

Each sweep raises one quantity again and again, on one thread. A *step* is the factor by which the time grows
from one point to the next, over the factor by which the definition's work does.
"""

import functools
import itertools
import random
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytest
from measuring import format_seconds

import kelpy

LARGEST_STEP = 3
LONGEST_CALL = 0.2  # seconds. A sweep ends after a call that takes longer
ROUNDS = 3
LEAST_ROUNDS = 2  # or one stall of the machine would pass for a cliff
USUAL_COUNT = 200  # of samples
USUAL_SIZE = 32  # of one: its tokens, nodes or features
USUAL_LABELS = 50


def labels(rng, size, n_labels):
    """As in text, a label's frequency falls with its rank."""
    return [f"w{int((n_labels + 1) ** rng.random())}" for _ in range(size)]


def dna(rng, size, n_labels):
    """Ten letters more, so that even the smallest has a window."""
    return "".join(rng.choices("ACGT", k=size + 10))


def tree(rng, size, n_labels):
    nodes = [kelpy.Tree(label) for label in labels(rng, size // 2, n_labels)]
    while len(nodes) > 1:
        first = rng.randrange(len(nodes) - 1)
        children = slice(first, first + rng.randint(2, 4))
        nodes[children] = [kelpy.Tree(*labels(rng, 1, n_labels), nodes[children])]
    return nodes[0]


def flat_tree(rng, size, n_labels):
    return kelpy.Tree("S", [kelpy.Tree(label) for label in labels(rng, size, n_labels)])


def graph(rng, size, n_labels):
    edges = [(node, rng.randrange(max(0, node - 5), node)) for node in range(1, size)]
    return kelpy.Graph(edges, labels(rng, size, n_labels))


def attributed_graph(rng, size, n_labels):
    """Its diameter grows as the logarithm of its size, so that the definition's work is about quadratic."""
    edges = [(node, rng.randrange(node)) for node in range(1, size)]
    return kelpy.Graph(edges, node_vectors=set_of_vectors(rng, size, n_labels))


def relation(rng, size, n_labels):
    first = size // 3
    return kelpy.Relation(labels(rng, size, n_labels), (first, first + 1), (2 * first, 2 * first + 1))


def named_vector(rng, size, n_labels):
    return {f"{label} {rng.randrange(size)}": rng.random() for label in labels(rng, size, n_labels)}


def dense_vector(rng, size, n_labels):
    return np.random.default_rng(rng.getrandbits(32)).random(size)


def pair_of_trees(rng, size, n_labels):
    return kelpy.Pair(tree(rng, size, n_labels), tree(rng, size, n_labels))


def set_of_vectors(rng, size, n_labels):
    return np.random.default_rng(rng.getrandbits(32)).random((size, 8))


def same_initial(a, b):
    return 1.0 if a == b else 0.5 * (a[:2] == b[:2])


class Family(NamedTuple):
    kernel: kelpy.Kernel
    sample: Callable[[random.Random, int, int], Any]
    size_power: int = 2  # the definition's work for a pair grows as this power of the samples' size


FAMILIES = {
    "subtree": Family(kelpy.SubTreeKernel(), tree),
    "subset tree": Family(kelpy.SubSetTreeKernel(), tree),
    "partial tree": Family(kelpy.PartialTreeKernel(), tree),
    "partial tree, flat": Family(kelpy.PartialTreeKernel(), flat_tree),
    "partial tree, flat, to length 20": Family(kelpy.PartialTreeKernel(max_length=20), flat_tree),
    "smoothed": Family(kelpy.SmoothedPartialTreeKernel(similarity=same_initial), tree),
    "sequence": Family(kelpy.SequenceKernel(), labels),
    "sequence, with a similarity": Family(kelpy.SequenceKernel(similarity=same_initial), labels),
    "gapped k-mers": Family(kelpy.GappedKmerKernel(length=4, n_informative=3), labels),
    "gapped k-mers, both strands": Family(kelpy.GappedKmerKernel(reverse_complement=True), dna),
    "mismatch": Family(kelpy.MismatchKernel(alphabet="dna"), dna),
    "relation": Family(kelpy.RelationKernel(), relation),
    "Weisfeiler-Lehman": Family(kelpy.WeisfeilerLehmanKernel(), graph, 1),
    "shortest path": Family(kelpy.ShortestPathKernel(), graph),
    "neighbourhood pairs": Family(kelpy.NeighborhoodPairsKernel(), graph, 1),
    "GraphHopper": Family(kelpy.GraphHopperKernel(), attributed_graph),
    "GraphHopper, Gaussian": Family(kelpy.GraphHopperKernel(gamma=0.5), attributed_graph),
    "sparse vectors": Family(kelpy.LinearKernel(), named_vector, 1),
    "dense vectors": Family(kelpy.LinearKernel(), dense_vector, 1),
    "MinMax": Family(kelpy.TanimotoKernel(kelpy.IntersectionKernel(kelpy.LinearKernel())), named_vector, 1),
    "preference": Family(kelpy.PreferenceKernel(kelpy.PartialTreeKernel()), pair_of_trees),
    "sets of vectors": Family(kelpy.SetKernel(kelpy.LinearKernel()), set_of_vectors),
}


class Call(NamedTuple):
    prepare: Callable[[kelpy.Kernel, list[Any]], Callable[[], Any]]  # gives what is timed
    count_power: int  # the work grows as this power of the number of samples


def one_query(kernel, X):
    index = kernel.index(X[1:], n_jobs=1)
    return lambda: index.nearest(X[:1], n_jobs=1)


def whole_matrix(kernel, X):
    """Into an array that exists, since the system's time for new memory has cliffs of its own."""
    out = np.ones((len(X), len(X)))
    return lambda: kernel.gram(X, n_jobs=1, out=out)


CALLS = {
    "gram": Call(whole_matrix, 2),
    "one row": Call(lambda kernel, X: lambda: kernel.gram(X[:1], X, n_jobs=1), 1),
    "one column": Call(lambda kernel, X: lambda: kernel.gram(X, X[:1], n_jobs=1), 1),
    "paired": Call(lambda kernel, X: lambda: kernel.paired(X, X[::-1], n_jobs=1), 1),
    "one query": Call(one_query, 1),
}


class Point(NamedTuple):
    count: int = USUAL_COUNT
    size: int = USUAL_SIZE
    n_labels: int = USUAL_LABELS


SWEEPS = {
    "samples": [Point(count=2**k) for k in range(1, 14)],
    "size": [Point(count=16, size=2**k) for k in range(2, 12)],
    # Half doublings, since a table of similarities, and explicit features, grow as a power of the labels.
    "labels": [Point(n_labels=round(2 ** (k / 2))) for k in range(2, 27)],
}


class Step(NamedTuple):
    factor: float
    where: str


def best_seconds(function):
    seconds = []
    while len(seconds) < LEAST_ROUNDS or (len(seconds) < ROUNDS and sum(seconds) < 2 * LONGEST_CALL):
        begun = time.thread_time()
        function()
        seconds.append(time.thread_time() - begun)
    return min(seconds)


@functools.lru_cache(sum(map(len, SWEEPS.values())))
def samples_at(sample, point):
    rng = random.Random(0)
    return [sample(rng, point.size, point.n_labels) for _ in range(point.count)]


def times_along(family, call, points):
    kernel = family.kernel.normalized()
    for point in points:
        seconds = best_seconds(call.prepare(kernel, samples_at(family.sample, point)))
        yield point, seconds
        if seconds > LONGEST_CALL:
            return


def steps_of(family, call, sweep):
    explained = {"samples": 2**call.count_power, "size": 2**family.size_power, "labels": 1}[sweep]
    for (_, before), (point, after) in itertools.pairwise(times_along(family, call, SWEEPS[sweep])):
        # More labels mean fewer matches, so there a step down is a cliff too, seen from its top.
        factor = max(after / before, before / after) if sweep == "labels" else after / before / explained
        yield Step(factor, f"from {format_seconds(before)} to {format_seconds(after)} at {point}")


@pytest.mark.long
@pytest.mark.parametrize("family", FAMILIES)
def test_no_step_is_unexplained(benchmark, report, family):
    def worst_step():
        return max(
            Step(step.factor, f"{name}, {step.where}")
            for name, call in CALLS.items()
            for sweep in SWEEPS
            for step in steps_of(FAMILIES[family], call, sweep)
        )

    worst = benchmark.pedantic(worst_step, rounds=1)
    report(f"the worst step is {worst.factor:.1f} times: {worst.where}")
    assert worst.factor <= LARGEST_STEP
