"""Seeded random samples. Alphabets are small, so that much matches, with a rare label now and then."""

import numpy as np
from scipy import sparse

import kelpy
from kelpy import Tree

LEMMAS = ["cat", "dog", "run", "Red", "eat", "zork"]
VECTORS = kelpy.WordVectors(
    ["cat::n", "cat", "dog", "run::v", "red", "eat"], np.random.default_rng(0).normal(0.4, 1, (6, 5))
)


def label(rng, alphabet="abc"):
    return f"rare{rng.randrange(50)}" if rng.random() < 0.05 else rng.choice(alphabet)


def tree(rng, depth=3, name=label, widths=(0, 1, 1, 2, 2, 3, 4)):
    children = [tree(rng, depth - 1, name, widths) for _ in range(rng.choice(widths) if depth else 0)]
    return Tree(name(rng), children)


def word(rng):
    return f"{rng.choice(LEMMAS)}::{rng.choice('nnv')}"


def marked_tree(rng):
    def name(rng):
        composed = f"COMP##{rng.choice('so')}<{rng.choice([word(rng), '*::*'])},{word(rng)}>"
        return rng.choice([f"LEX##{word(rng)}", word(rng), composed, composed, "POS##N"])

    return tree(rng, 2, name)


def penn_tree(rng):
    """Without markup. A label may be a word in one place, and an inner node in another."""
    return tree(rng, 2, lambda rng: rng.choice([*LEMMAS, "NP"]))


def sequence(rng, longest=7):
    return [label(rng) for _ in range(rng.randint(0, longest))]


def words(rng):
    return rng.choices([*LEMMAS, "cat::n", None], k=rng.randint(0, 6))


def text(rng):
    return "".join(rng.choices("ACGTé", [5, 5, 5, 5, 1], k=rng.randint(0, 7)))


def bases(rng):
    """As files have them: with some in lower case, RNA's U, and N for one that is unknown."""
    return "".join(rng.choices("ACGTatUN", [9, 6, 6, 9, 1, 1, 1, 1], k=rng.randint(0, 14)))


def peptide(rng):
    return "".join(rng.choices("ALWYlX", [9, 9, 3, 1, 1, 1], k=rng.randint(0, 9)))


def tagged_sequence(rng, longest=6):
    def token():
        slots = label(rng), rng.choice(["a", "N", None]), rng.choice([1, "1", 1.0])
        return rng.choice([slots, slots, slots[:2], slots[0]])

    return [token() for _ in range(rng.randint(0, longest))]


def relation(rng):
    fore, between, after = (rng.choice([sequence, tagged_sequence])(rng, 4) for _ in range(3))
    middle = len(fore) + 2 + len(between)
    spans = rng.sample([(len(fore), len(fore) + 2), (middle, middle + 1)], 2)
    entities = rng.choice([None, None, ("PER", "ORG"), (("PER", "x"), ("PER", "x"))])
    return kelpy.Relation([*fore, "E", "E", *between, "E", *after], *spans, entities)


def graph(rng, most=7, alphabet="abc"):
    n = rng.randint(0, most)
    edges = [(rng.randrange(n), rng.randrange(n)) for _ in range(rng.randint(0, 2 * n))]
    return kelpy.Graph(
        edges,
        [label(rng, alphabet) for _ in range(n)] if rng.random() < 0.8 else None,
        n_nodes=n,
        edge_labels=["-="[(u + v) % 2] for u, v in edges] if rng.random() < 0.7 else None,
        weights=rng.choices([1, 2, 0.1, 0.2, 0.3], k=len(edges)) if rng.random() < 0.4 else None,
        directed=rng.random() < 0.4,
    )


def attributed_graph(rng, most=7):
    return renumbered(bare := graph(rng, most), range(bare.n_nodes), node_vectors(rng, bare.n_nodes))


def node_vectors(rng, n_nodes, width=3):
    return np.reshape([rng.gauss(0.3, 1) * (rng.random() < 0.8) for _ in range(n_nodes * width)], (-1, width))


def renumbered(graph, order, vectors):
    """Its node k is the graph's node order[k], and has the vector vectors[order[k]]."""
    order = np.array(order, int)
    return kelpy.Graph(
        np.argsort(order)[graph.edges],
        [graph.node_labels[node] for node in order],
        edge_labels=graph.edge_labels,
        weights=graph.weights,
        directed=graph.directed,
        node_vectors=None if vectors is None else vectors[order],
    )


def dense_vector(rng):
    return np.array([rng.gauss(0, 1) * (rng.random() < 0.7) for _ in range(6)])


def sparse_vector(rng):
    return sparse.csr_matrix(dense_vector(rng))


def named_vector(rng):
    return {label(rng, "abcdef"): rng.gauss(0, 1) for _ in range(rng.randint(0, 4))}


def example(rng):
    return {"tree": tree(rng, 2), "bow": named_vector(rng), "words": sequence(rng, 4), "graph": graph(rng, 4)}


def pair(rng):
    return rng.choice([kelpy.Pair, lambda *both: both])(tree(rng, rng.randint(0, 2)), tree(rng, 1))


def tree_set(rng):
    return [tree(rng, 1) for _ in range(rng.randint(0, 4))]


def many(make, rng, n):
    return [make(rng) for _ in range(n)]
