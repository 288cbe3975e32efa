"""GraphHopper, beyond the catalogue's small graphs."""

import functools
import itertools
import math
from fractions import Fraction

import numpy as np
import plain
import pytest
import samples
from helpers import assert_close
from plain_graphs import graph_hopper

import kelpy
from kelpy import Graph, GraphHopperKernel, _simd
from kelpy.kernels.graphs import gaussian_hops, linear_hops
from kelpy.sklearn import KernelRegressor

both_forms = pytest.mark.parametrize("gamma", [None, 0.3])


def grid(rng, height, width):
    nodes = np.arange(height * width).reshape(height, width)
    edges = [pair for line in (*nodes, *nodes.T) for pair in itertools.pairwise(line)]
    return Graph(edges, node_vectors=samples.node_vectors(rng, nodes.size))


@both_forms
def test_many_ties_and_unlike_diameters_give_the_definition_in_every_way(gamma, rng, monkeypatch):
    graphs = [grid(rng, 4, 4), grid(rng, 1, 13), grid(rng, 2, 7), grid(rng, 1, 1), grid(rng, 2, 2)]
    graphs += [samples.attributed_graph(rng, 14) for _ in range(5)]
    expected = plain.gram(functools.partial(graph_hopper, gamma=gamma), graphs)
    kernel = GraphHopperKernel(gamma=gamma)
    assert_close(kernel.gram(graphs), expected)
    monkeypatch.setattr(linear_hops, "LARGEST_TABLE", 0)
    monkeypatch.setattr(gaussian_hops, "NODES_OF_A_BAND", 5)
    assert_close(kernel.gram(graphs), expected)
    assert_close(kernel.paired(graphs[1:], graphs[:-1]), expected.diagonal(-1))
    encoding = kernel._encode(graphs, None)
    rows, columns = np.indices(expected.shape).reshape(2, -1)
    assert_close(encoding.wide(rows, encoding, columns).floats(), expected.ravel())


@pytest.mark.parametrize(("gamma", "n_contributions"), [(None, 3), (0.5, 1)])
def test_a_prediction_is_explained_by_the_features_where_there_are_some(gamma, n_contributions):
    graphs = [Graph([(0, 1)], node_vectors=[1, value]) for value in (2, 3, 7, 4)]
    model = KernelRegressor(GraphHopperKernel(gamma=gamma)).fit(graphs[:3], [1, 2, 6])
    explanation = model.explain(graphs[3])
    assert len(explanation) == n_contributions
    assert_close(explanation.value + explanation.intercept, model.predict(graphs[3:])[0])


def test_a_prediction_is_explained_where_the_features_overflow():
    graphs = [Graph([(0, 1)], node_vectors=[1e308, value]) for value in (1e308, -1e307, -1e308)]
    model = KernelRegressor(GraphHopperKernel().normalized()).fit(graphs, [1, 2, 6])
    explanation = model.explain(graphs[0])
    assert_close(explanation.value + explanation.intercept, model.predict(graphs[:1])[0])


def test_the_longest_path_may_start_at_any_node():
    chain = Graph([(139, 138), (138, 137), (137, 0)], directed=True, node_vectors=np.ones(140))
    assert GraphHopperKernel().value(chain, chain) == 140**2 + 2 * 3**2 + 3 * 2**2 + 4


def layers(n_layers, width):
    """Every node has an arc to each of the next layer's."""
    nodes = np.arange(n_layers * width).reshape(n_layers, width)
    arcs = [arc for pair in itertools.pairwise(nodes) for arc in itertools.product(*pair)]
    return Graph(arcs, directed=True, node_vectors=np.ones(nodes.size))


def value_of_layers(first, second):
    """With equal vectors, each pair of paths of b arcs adds b + 1."""
    lengths = range(min(first[0], second[0]))
    return sum(
        (b + 1) * math.prod((n - b) * width ** (b + 1) for n, width in (first, second)) for b in lengths
    )


def cosine_of_layers(first, second):
    norms = value_of_layers(first, first) * value_of_layers(second, second)
    return math.sqrt(Fraction(value_of_layers(first, second) ** 2, norms))


def test_values_beyond_float64_are_normalized_or_refused():
    shapes = [(260, 4), (259, 4), (3, 2)]
    graphs = [layers(*shape) for shape in shapes]
    kernel = GraphHopperKernel()
    with pytest.raises(OverflowError, match="sample 0 against sample 0"):
        kernel.gram(graphs[:1])
    expected = [[cosine_of_layers(x, y) for y in shapes] for x in shapes]
    np.testing.assert_allclose(kernel.normalized().gram(graphs), expected, rtol=1e-9, atol=1e-150)


@both_forms
def test_counts_beyond_float64_keep_their_exponents(gamma):
    """Real ones need thousands of nodes, so this multiplies small ones by a power of two for each cell."""
    shapes = [(6, 3), (4, 2)]
    encoding = GraphHopperKernel(gamma=gamma)._encode([layers(*shape) for shape in shapes], None)
    for graph, sign in (0, 1), (1, -1):
        table = encoding.hops.wide_table(graph, gamma is None)
        table.exponents += sign * 700 * np.arange(table.exponents.shape[1]) + 3000
    value = encoding.wide(np.array([0]), encoding, np.array([1])).floats(6000)
    assert_close(value, [value_of_layers(*shapes)])


@pytest.mark.parametrize("scale", [1e-200, 1e200, 1e307])
def test_the_scale_of_the_vectors_does_not_change_a_cosine(scale, rng):
    graphs = [grid(rng, 2, 4), grid(rng, 3, 3), grid(rng, 1, 2)]
    scaled = [Graph(graph.edges, node_vectors=scale * graph.node_vectors) for graph in graphs]
    kernel = GraphHopperKernel().normalized()
    expected = plain.gram(plain.normalized(graph_hopper), graphs)
    assert_close(kernel.gram(scaled), expected)
    assert_close(kernel.gram(graphs, scaled), expected)
    assert_close(kernel.explain(*scaled[:2]).value, expected[0, 1])


def test_near_vectors_far_from_the_origin_keep_their_distance():
    x, y = (Graph([], node_vectors=[[1e9 + shift, 5]]) for shift in (0, 0.5))
    assert GraphHopperKernel(gamma=2).value(x, y) == pytest.approx(math.exp(-0.5), rel=1e-15)


def test_the_exponential_is_right_to_the_last_digits():
    points = np.append(np.linspace(0, 26.6, 5000), [27, 1e200])[:, None]
    out = np.zeros((1, len(points)))
    origin, first = np.zeros((1, 1)), np.zeros(1, np.int64)
    _simd.gaussian_sums.add_to(out, np.ones_like(out), 1, origin, first, points, np.arange(len(points)))
    np.testing.assert_allclose(out[0, :-2], np.exp(-(points[:-2, 0] ** 2)), rtol=7e-16)
    assert out[0, -2:].tolist() == [0, 0]


@both_forms
def test_bad_vectors_are_named_by_their_sample(gamma, rng):
    kernel = GraphHopperKernel(gamma=gamma)
    good, bare, narrow = grid(rng, 2, 2), Graph([(0, 1)]), Graph([(0, 1)], node_vectors=[1, 2])
    with pytest.raises(ValueError, match=r"sample 1: .*no node vectors"):
        kernel.gram([good, bare])
    with pytest.raises(ValueError, match=r"sample 1 of Y: .*no node vectors"):
        kernel.gram([good], [good, bare])
    with pytest.raises(ValueError, match=r"sample 2: .*have 1 numbers.* 3"):
        kernel.gram([good, Graph([]), narrow])
    with pytest.raises(ValueError, match=r"sample 0: .*have 1 numbers.* 3"):
        kernel.index([good]).gram([narrow])
    assert kernel.normalized().gram([good, Graph([])], [Graph([])]).tolist() == [[0], [0]]


def test_features_are_named_by_their_places_on_paths():
    mapper = kelpy.FeatureMapper(GraphHopperKernel())
    row = mapper.fit_transform([Graph([(0, 1)], directed=True, node_vectors=[[1, 2], [3, 5]])]).toarray()[0]
    found = dict(zip(mapper.get_feature_names_out(), row, strict=True))
    assert found["value 1 at position 0 on paths of length 0"] == 7
    assert found["value 0 at position 0 on paths of length 1"] == 1
    assert found["value 1 at position 1 on paths of length 1"] == 5


@both_forms
def test_a_table_that_cannot_fit_is_refused(gamma, monkeypatch):
    monkeypatch.setattr(kelpy._memory, "available_memory", lambda: 1e8)
    chain = Graph(list(itertools.pairwise(range(600))), node_vectors=np.ones((600, 50)))
    with pytest.raises(MemoryError, match="diameter"):
        GraphHopperKernel(gamma=gamma).gram([chain])
