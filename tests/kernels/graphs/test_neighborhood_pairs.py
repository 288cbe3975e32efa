"""The neighbourhood pairs kernel, beyond the catalogue's small graphs."""

import functools

import networkx
import numpy as np
import plain
import pytest
import samples
from helpers import assert_close
from plain_graphs import neighborhood_pairs

import kelpy
from kelpy import Graph, NeighborhoodPairsKernel
from kelpy._core.graphs import ball_codes
from kelpy.kernels.graphs import balls


def assert_as_defined(graphs, **parameters):
    kernel = NeighborhoodPairsKernel(**parameters)
    expected = plain.gram(functools.partial(neighborhood_pairs, **parameters), graphs)
    assert_close(kernel.gram(graphs), expected)
    assert_close(kernel.gram(graphs[::2], graphs[1::2]), expected[::2, 1::2])


def ring(n, labels=None):
    return Graph([(k, (k + 1) % n) for k in range(n)], labels)


@pytest.mark.parametrize(("radius", "distance"), [(0, 0), (0, 5), (1, 2), (3, 4), (4, 0), (9, 10**12)])
@pytest.mark.parametrize("edge_labels", [False, True])
def test_other_parameters_give_the_definition(radius, distance, edge_labels, rng):
    graphs = [samples.graph(rng, 11, "aab") for _ in range(12)]
    assert_as_defined(graphs, radius=radius, distance=distance, edge_labels=edge_labels)


@pytest.mark.parametrize("radius", [1, 2, 3, 4])
def test_a_shorter_way_outside_the_neighbourhood_counts(radius):
    assert_as_defined([ring(n) for n in range(3, 20)], radius=radius, distance=1)


def test_neighbourhoods_of_more_nodes_than_a_word_has_bits(rng):
    def wheel(n, chord):
        spokes = [(0, k) for k in range(1, n)]
        return Graph([*spokes, (1, n), (n, n + 1), (n + 1, 2), chord], "h" + "ab" * (n // 2) + "c")

    graphs = [wheel(70, (3, 4)), wheel(70, (69, 68)), wheel(70, (3, 5)), wheel(70, (1, 69))]
    graphs = [samples.renumbered(graph, rng.sample(range(72), 72), None) for graph in graphs]
    assert_as_defined(graphs, radius=1, distance=2)
    assert_as_defined([wheel(64, (3, 4)), wheel(64, (63, 62))], radius=2, distance=1)


@pytest.mark.parametrize("n_sketches", [1, 5])
def test_codes_are_exact_however_their_sketches_collide(n_sketches, rng, monkeypatch):
    sketches = ball_codes.sketches
    monkeypatch.setattr(ball_codes, "sketches", lambda *arguments: sketches(*arguments) % n_sketches)
    monkeypatch.setattr(balls, "BALLS_OF_A_TASK", 10)
    assert_as_defined([samples.graph(rng, 9, "aab") for _ in range(24)], radius=2, distance=3)


def test_directions_count_in_codes_but_not_in_distances_and_weights_never():
    def values(radius, x, y):
        return NeighborhoodPairsKernel(radius=radius, distance=2).normalized().value(x, y)

    chain, inwards = (Graph(arcs, "abc", directed=True) for arcs in ([(0, 1), (1, 2)], [(0, 1), (2, 1)]))
    assert values(0, chain, inwards) == pytest.approx(1)
    assert values(1, chain, inwards) == pytest.approx((3 + 1 / 3) / 6)
    weighted = Graph([(0, 1), (1, 2)], "abc", weights=[0.1, 7])
    assert values(2, weighted, Graph([(0, 1), (1, 2)], "abc")) == pytest.approx(1)


def test_features_are_named_by_their_neighbourhoods():
    mapper = kelpy.FeatureMapper(NeighborhoodPairsKernel(radius=1, distance=1))
    row = mapper.fit_transform([Graph([(0, 1), (1, 2)], "COC")]).toarray()[0]
    assert dict(zip(mapper.get_feature_names_out(), row, strict=True)) == pytest.approx(
        {
            "radius 0: C": 2 / np.sqrt(5),
            "radius 0: O": 1 / np.sqrt(5),
            "radius 0: C and O, at distance 1": 1,
            "radius 1: C(O) #1": 2 / np.sqrt(5),
            "radius 1: O(C C) #3": 1 / np.sqrt(5),
            "radius 1: C(O) #1 and O(C C) #3, at distance 1": 1,
        }
    )


def test_parallel_edges_get_a_remedy_that_works():
    graph = networkx.MultiGraph([(0, 1, {"label": "a"}), (0, 1, {"label": "b"})])
    with pytest.raises(ValueError, match=r"sample 0: .*edge_labels=False"):
        NeighborhoodPairsKernel().gram([graph])
    assert NeighborhoodPairsKernel(edge_labels=False).value(graph, graph) == pytest.approx(8)


def test_a_large_graph_needs_no_table_of_distances():
    assert NeighborhoodPairsKernel(radius=1).value(ring(100_000), ring(30)) == pytest.approx(10)


def test_a_radius_that_cannot_fit_is_refused_at_once():
    with pytest.raises(MemoryError, match="lower radius"):
        NeighborhoodPairsKernel(radius=10**12).gram([ring(5)])
