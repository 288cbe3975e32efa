"""kelpy beside a short Weisfeiler-Lehman kernel in NumPy and SciPy, and beside GraKeL, on one thread."""

import numpy as np
import pytest
from measuring import assert_has_single_values, timed, triangle
from scipy import sparse

import kelpy

N_ITER = 5
DENSE_SHARE = 0.05  # a label that so many of the graphs have goes through BLAS
# Both sides take every so many graphs, since GraKeL needs minutes for them all.
PAIRS_STEP = 2
HOPPER_STEP = 20


def numpy_weisfeiler_lehman(adjacency, labels, owners):
    """All the graphs are one, and `owners` gives each node's graph.

    A neighbourhood is hashed to 64 bits, as a sum of random numbers, where kelpy compares it in full.
    """
    rng, rounds = np.random.default_rng(0), []
    for n_left in reversed(range(N_ITER + 1)):
        distinct, labels = np.unique(labels, return_inverse=True)
        rounds.append(sparse.csc_array((np.ones(len(labels), np.float32), (owners, labels))))
        if n_left:
            own, as_neighbour = rng.integers(2**64, size=(2, len(distinct)), dtype=np.uint64)
            labels = own[labels] + adjacency @ as_neighbour[labels]
    counts = sparse.hstack(rounds, "csc")
    is_frequent = np.diff(counts.indptr) > DENSE_SHARE * counts.shape[0]
    frequent, rare = counts[:, is_frequent].toarray(), counts[:, ~is_frequent]
    gram = frequent @ frequent.T.copy()  # with a view, NumPy would mirror one triangle, which takes longer
    gram += (rare @ rare.T).T.toarray()
    return gram.astype(np.float64)


def as_one_graph(graphs):
    sizes = [graph.n_nodes for graph in graphs]
    firsts = np.cumsum(sizes) - sizes
    edges = np.concatenate([graph.edges + first for graph, first in zip(graphs, firsts, strict=True)])
    one_way = sparse.csr_array((np.ones(len(edges), np.uint64), edges.T), shape=(sum(sizes),) * 2)
    _, labels = np.unique([label for graph in graphs for label in graph.node_labels], return_inverse=True)
    return one_way.maximum(one_way.T), labels, np.repeat(np.arange(len(graphs)), sizes)


@pytest.mark.parametrize("case", ["Weisfeiler-Lehman, NCI1"])
def test_graphs_beside_numpy(race, data, case):
    graphs = data.read("graphs/NCI1.zip")
    arrays = as_one_graph(graphs)  # outside the peer's time
    kernel = kelpy.WeisfeilerLehmanKernel(n_iter=N_ITER)
    ours, theirs = race(
        lambda: kernel.gram(graphs, n_jobs=1),
        "NumPy and SciPy",
        lambda: timed(lambda: numpy_weisfeiler_lehman(*arrays)),
        triangle(len(graphs)),
    )
    np.testing.assert_array_equal(ours, theirs)


def adjacency_of(graph):
    matrix = np.zeros((graph.n_nodes,) * 2)
    matrix[*graph.edges.T] = 1
    return np.maximum(matrix, matrix.T)


@pytest.mark.parametrize("case", ["neighbourhood pairs, ENZYMES"])
def test_neighborhood_pairs_beside_grakel(race, data, case):
    """The values differ, since GraKeL's depend on how the nodes are numbered."""
    grakel, graphs = pytest.importorskip("grakel"), list(data.read("graphs/ENZYMES.zip"))[::PAIRS_STEP]
    kernel = kelpy.NeighborhoodPairsKernel(radius=3, distance=4)

    def converted(graph):
        arcs = {arc: "" for u, v in graph.edges.tolist() for arc in ((u, v), (v, u))}
        return [adjacency_of(graph), dict(enumerate(graph.node_labels)), arcs]

    def theirs():
        inputs = list(map(converted, graphs))
        return timed(lambda: grakel.NeighborhoodSubgraphPairwiseDistance(r=3, d=4).fit_transform(inputs))

    ours, _ = race(lambda: kernel.gram(graphs, n_jobs=1), "GraKeL", theirs, triangle(len(graphs)), rounds=2)
    assert_has_single_values(ours, kernel, graphs)


HOPPERS = {"GraphHopper, ENZYMES": None, "GraphHopper, Gaussian, ENZYMES": 0.001}


@pytest.mark.parametrize("case", HOPPERS)
def test_graph_hopper_beside_grakel(race, data, case):
    grakel, gamma = pytest.importorskip("grakel"), HOPPERS[case]
    graphs = list(data.read("graphs/ENZYMES_attr.zip"))[::HOPPER_STEP]
    graphs = [
        graph for graph in graphs if adjacency_of(graph).any(axis=1).all()
    ]  # GraKeL fails on lone nodes
    kernel = kelpy.GraphHopperKernel(gamma=gamma)

    def theirs():
        inputs = [[adjacency_of(graph), dict(enumerate(graph.node_vectors))] for graph in graphs]
        peer = grakel.GraphHopper(kernel_type="linear" if gamma is None else ("gaussian", gamma))
        return timed(lambda: peer.fit_transform(inputs))

    both = race(lambda: kernel.gram(graphs, n_jobs=1), "GraKeL", theirs, triangle(len(graphs)), rounds=2)
    np.testing.assert_allclose(*both, rtol=1e-6)
