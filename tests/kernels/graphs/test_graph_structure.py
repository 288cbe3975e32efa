"""What a `Graph` keeps of its edges, and how it is stored."""

import copy
import pickle

import numpy as np
import pytest
import samples

from kelpy import Graph


class Named(Graph):
    __slots__ = ("__dict__", "size")


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("n_edges", [*range(12), 17, 33, 70, 300])
def test_edges_are_sorted_and_repeats_keep_their_lowest_weight(n_edges, directed, rng):
    """Most edges leave a hub, so that its arcs take each way of sorting."""
    edges = [(rng.choice([0, 0, 0, 7]), rng.randrange(40)) for _ in range(n_edges)]
    weights = [rng.uniform(2, 3) for _ in edges]
    lowest = {}
    for edge, weight in zip(edges, weights, strict=True):
        key = edge if directed else tuple(sorted(edge))
        lowest[key] = min(weight, lowest.get(key, np.inf))
    graph = Graph(edges, n_nodes=40, edge_labels=list(map(sum, edges)), weights=weights, directed=directed)
    expected = sorted(lowest)
    assert list(map(tuple, graph.edges.tolist())) == expected
    assert graph.edge_labels == tuple(str(sum(edge)) for edge in expected)
    assert (graph.weights.tolist() if edges else []) == [lowest[edge] for edge in expected]


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_graph_pickles_with_every_protocol(protocol, rng):
    graphs = samples.many(samples.graph, rng, 20)
    assert pickle.loads(pickle.dumps(graphs, protocol)) == graphs


def test_a_subclass_keeps_its_attributes_in_a_copy():
    graph = Named([(0, 1)], "ab")
    graph.name = "pair"
    graph.size = 2
    twin = copy.deepcopy(graph)
    assert (type(twin), twin.name, twin.size, twin) == (Named, "pair", 2, graph)
