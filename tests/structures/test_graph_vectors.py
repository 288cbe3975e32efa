"""A graph's node vectors: where they come from, and all that must see them."""

import pickle

import networkx
import numpy as np
import pytest
from helpers import assert_close
from scipy import sparse

import kelpy
from kelpy import Graph
from kelpy.storage.content import freeze
from kelpy.storage.fingerprint import fingerprint

VECTORS = [[1.5, 0.0], [-2.0, 3.0]]


def edge(vectors):
    return Graph([(0, 1)], node_vectors=vectors)


def test_they_are_copied_and_cannot_change():
    given = np.array(VECTORS, order="F")
    graph = edge(given)
    given[0, 0] = 9
    assert graph.node_vectors.tolist() == VECTORS
    with pytest.raises(ValueError, match="read-only"):
        graph.node_vectors[0, 0] = 9
    assert Graph([(0, 1)]).node_vectors is None


def test_other_forms_give_the_same_graph():
    graph = networkx.Graph([("u", "v")])
    networkx.set_node_attributes(graph, {"v": VECTORS[1], "u": np.array(VECTORS[0])}, "x")
    forms = [
        edge(sparse.csr_array(VECTORS)),
        edge(np.array([[1.5, -0.0], [-2, 3]], ">f4")),
        Graph.from_adjacency([[0, 1], [1, 0]], node_vectors=VECTORS),
        Graph.from_networkx(graph, node_vector="x"),
    ]
    assert set(forms) == {edge(VECTORS)}
    assert edge([1, 2]) == edge([[1], [2]])
    assert Graph([], node_vectors=VECTORS).n_nodes == 2
    graph.add_node("w")
    with pytest.raises(ValueError, match="node 'w' has no attribute 'x'"):
        Graph.from_networkx(graph, node_vector="x")


@pytest.mark.parametrize(
    ("vectors", "cause"),
    [
        ([[1, 2], [3]], "a row for each node"),
        ([["1"], ["2"]], "real numbers"),
        ([[1j], [2]], "real numbers"),
        ({0: [1], 1: [2]}, "real numbers"),
        (np.ones((2, 0)), r"shape is \(2, 0\)"),
        (np.ones((2, 1, 1)), "shape"),
        ([[1], [None]], "node 1 has nan"),
        ([[np.inf], [1]], "node 0 has inf"),
        ([[1], [2], [3]], "3 rows for 2 nodes"),
    ],
)
def test_bad_ones_are_refused(vectors, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        Graph([(0, 1)], "ab", node_vectors=vectors)


def test_equality_pickles_fingerprints_and_files_see_them(tmp_path):
    graphs = [edge(VECTORS), edge(VECTORS[::-1]), edge([1.5, 0]), edge(None)]
    assert len(set(graphs)) == len({fingerprint([graph]) for graph in graphs}) == 4
    assert pickle.loads(pickle.dumps(graphs)) == graphs
    kernel = kelpy.GraphHopperKernel(gamma=0.1)
    kelpy.save(kernel.index(graphs[:2]), tmp_path / "index.kelpy")
    expected = kernel.gram(graphs[:2])
    assert_close(kelpy.load(tmp_path / "index.kelpy").gram(graphs[:2]), expected)
    assert_close(kelpy.SetKernel(kernel).gram([graphs[:1], graphs[1:2]]), expected)  # merges equal members


def test_a_graph_without_them_is_stored_as_in_release_1():
    _, slots = edge(None).__getstate__()
    assert list(slots) == ["_arc_labels", "_degrees", "_directed", "_labels", "_targets", "_weights"]
    assert freeze(edge(None), repr)[2:] == (("tuple", "", ""), None, None, ("bool", "False"))
