"""kelpy beside the pair-at-a-time baseline, strkernels and GraKeL, on one thread. The values must agree."""

import functools
import re
import shutil

import baseline
import numpy as np
import pytest
import workloads
from measuring import timed, triangle
from threadpoolctl import threadpool_limits

import kelpy

BASELINE = "the pair-at-a-time baseline"
needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="the baseline needs g++")


def race_on_a_subset(race, kernel, samples, peer, compute, step, rtol=1e-9):
    """The peer takes every `step`-th sample, and its time is scaled by the number of pairs."""
    samples, out = list(samples), np.ones((len(samples),) * 2)
    few, n_pairs = samples[::step], triangle(len(samples))

    def theirs():
        gram, seconds = compute(few)
        return gram, seconds * n_pairs / triangle(len(few))

    gram, expected = race(lambda: kernel.gram(samples, n_jobs=1, out=out), peer, theirs, n_pairs)
    if rtol:
        np.testing.assert_allclose(gram[::step, ::step], expected, rtol=rtol, atol=1e-12)


def on_texts(function):
    """The baseline's parser knows no escapes."""
    return lambda trees: function(
        [re.sub(r"(?s)\\(.)", lambda found: f"%{ord(found[1])}", str(tree)) for tree in trees]
    )


TREES = {
    "questions": lambda data: data.questions(),
    "GUM": lambda data: data.read("gum/gum.ptb.gz"),
    "Python code": lambda data: workloads.library_trees(),
}
# The baseline has no subtree kernel, so that one is timed beside its subset tree kernel, and not compared.
TREE_KERNELS = {
    "subtree": (kelpy.SubTreeKernel(), baseline.subset_tree, None),
    "subset tree": (kelpy.SubSetTreeKernel(), baseline.subset_tree, 1e-9),
    "partial tree": (kelpy.PartialTreeKernel(), baseline.partial_tree, 1e-9),
}


@needs_compiler
@pytest.mark.parametrize("case", [f"{kernel}, {source}" for kernel in TREE_KERNELS for source in TREES])
def test_trees(race, data, case):
    name, source = case.split(", ")
    kernel, peer, rtol = TREE_KERNELS[name]
    race_on_a_subset(race, kernel, TREES[source](data), BASELINE, on_texts(peer), 7, rtol)


@needs_compiler
@pytest.mark.parametrize("case", ["smoothed partial tree, questions"])
def test_smoothed(race, data, case):
    vectors = data.word_vectors()
    units = vectors.matrix / np.linalg.norm(vectors.matrix.astype(float), axis=1, keepdims=True)
    table = baseline.lexical_similarity(dict(zip(vectors.words, units, strict=True)))
    kernel = kelpy.SmoothedPartialTreeKernel(similarity=kelpy.LexicalSimilarity(vectors))
    peer = on_texts(functools.partial(baseline.partial_tree, similarity=table))
    race_on_a_subset(race, kernel, data.questions("lct"), BASELINE, peer, 7)


# The samples, max_length, λ and the peer's step.
SEQUENCES = {
    "sequence, words": (lambda data: data.reviews(), 4, 0.75, 6),
    "sequence, Python code": (lambda data: workloads.library_sequences(), 4, 0.75, 6),
    "sequence, tags": (lambda data: [[token[2] for token in tokens] for tokens in data.tokens()], 4, 0.75, 4),
    "sequence, DNA": (lambda data: data.read("fasta/CTCF.train.fasta"), 5, 0.5, 20),
    "sequence, proteins to length 3": (lambda data: data.read("fasta/1.1.train.fasta"), 3, 0.5, 23),
    "sequence, proteins to length 5": (lambda data: data.read("fasta/1.1.train.fasta")[:300], 5, 0.5, 3),
}


@needs_compiler
@pytest.mark.parametrize("case", SEQUENCES)
def test_sequences(race, data, case):
    load, max_length, lam, step = SEQUENCES[case]
    peer = functools.partial(baseline.sequence, max_length=max_length, lam=lam)
    race_on_a_subset(
        race, kelpy.SequenceKernel(max_length=max_length, lam=lam), load(data), BASELINE, peer, step
    )


@pytest.mark.parametrize("case", list(SEQUENCES)[3:])
def test_strings(race, data, case):
    load, max_length, lam, step = SEQUENCES[case]
    theirs = pytest.importorskip("strkernels").SubsequenceStringKernel(
        None, maxlen=max_length, ssk_lambda=lam
    )

    def compute(few):
        strings = np.array(few)
        return timed(lambda: theirs(strings, strings))

    with threadpool_limits(1):
        race_on_a_subset(
            race,
            kelpy.SequenceKernel(max_length=max_length, lam=lam),
            load(data),
            "strkernels",
            compute,
            step,
        )


def weisfeiler_lehman(load):
    return kelpy.WeisfeilerLehmanKernel(), "WeisfeilerLehman", {"n_iter": 5}, load


# Our kernel, GraKeL's with its options, and the graphs.
GRAPHS = {
    "Weisfeiler-Lehman, NCI1": weisfeiler_lehman(lambda data: data.read("graphs/NCI1.zip")),
    "Weisfeiler-Lehman, DD": weisfeiler_lehman(lambda data: data.read("graphs/DD.zip")),
    "Weisfeiler-Lehman, Python code": weisfeiler_lehman(lambda data: workloads.library_graphs()),
    "shortest path, NCI1": (
        kelpy.ShortestPathKernel(),
        "ShortestPath",
        {},
        lambda data: data.read("graphs/NCI1.zip"),
    ),
    "optimal assignment, ENZYMES": (
        kelpy.IntersectionKernel(kelpy.WeisfeilerLehmanKernel()),
        "WeisfeilerLehmanOptimalAssignment",
        {"n_iter": 5},
        lambda data: data.read("graphs/ENZYMES.zip"),
    ),
}


@pytest.mark.parametrize("case", GRAPHS)
def test_graphs(race, data, case):
    grakel = pytest.importorskip("grakel")
    kernel, peer_name, options, load = GRAPHS[case]
    graphs = load(data)

    def converted(graph):
        neighbours = {node: {} for node in range(graph.n_nodes)}
        for u, v in graph.edges.tolist():
            neighbours[u][v] = neighbours[v][u] = 1.0
        return grakel.Graph(neighbours, node_labels=dict(enumerate(graph.node_labels)))

    def theirs():
        peer = getattr(grakel, peer_name)(**options)
        return timed(functools.partial(peer.fit_transform, list(map(converted, graphs))))

    np.testing.assert_array_equal(
        *race(lambda: kernel.gram(graphs, n_jobs=1), "GraKeL", theirs, triangle(len(graphs)))
    )
