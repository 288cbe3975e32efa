"""The benchmarks' samples: Python's standard library, which everyone has, and the public data sets."""

import functools
import itertools
import random

import pytest

import kelpy
from kelpy.cli.demo import library_functions


@functools.cache
def library_trees():
    """Functions of middling size, which the pair-at-a-time peers can still afford."""
    middling = (function.tree for function in library_functions() if 20 <= function.tree.n_nodes <= 400)
    return list(itertools.islice(middling, 3000))


def library_sequences():
    """Each function's first 30 leaves, which are mostly identifiers."""
    return [[node.label for node in tree.subtrees() if not node.children][:30] for tree in library_trees()]


def library_graphs():
    graphs = []
    for tree in library_trees()[:1000]:
        nodes = list(tree.subtrees())
        places = {id(node): place for place, node in enumerate(nodes)}
        edges = [(places[id(node)], places[id(child)]) for node in nodes for child in node.children]
        graphs.append(kelpy.Graph(edges, [node.label for node in nodes]))
    return graphs


class PublicData:
    """Skips the benchmark that asks for a file which is not there."""

    def __init__(self, folder):
        self.folder, self._read = folder, functools.cache(kelpy.read)

    def path(self, name):
        if self.folder is None or not (self.folder / name).exists():
            pytest.skip("it needs the public data sets: pass their folder as --data")
        return self.folder / name

    def read(self, name):
        return self._read(self.path(name))

    def questions(self, shape="grct", test=False):
        return self.read(f"questions/{'TREC_10' if test else 'train_5500'}.coarse.klp.gz").column(shape)

    def word_vectors(self):
        return kelpy.WordVectors.read(self.path("questions/wordspace.txt.gz"))

    def reviews(self):
        return self.read("reviews/sequenceTrain.txt").column("SEQUENCE")

    def tokens(self):
        return self.read("ud/en_ewt-ud-dev.conllu.gz").column("tokens")


def distinct_mixes(samples, n, mix):
    """`n` different samples that are like the real ones: each is `mix` of two of them."""
    samples, rng, made = list(samples), random.Random(0), {}
    while len(made) < n:
        made[mix(rng.choice(samples), rng.choice(samples), rng)] = None
    return list(made)


def mix_trees(a, b, rng):
    """Replace one of the root's children by one from the other tree."""
    children = list(a.children)
    children[rng.randrange(len(children))] = rng.choice(b.children)
    return kelpy.Tree(a.label, children)


def mix_sequences(a, b, rng):
    return (*a[: len(a) // 2], *b[len(b) // 2 :])


def mix_graphs(a, b, rng):
    """Give two of the nodes labels from the other graph."""
    labels = list(a.node_labels)
    for _ in range(2):
        labels[rng.randrange(len(labels))] = rng.choice(b.node_labels)
    return kelpy.Graph(a.edges, labels)
