import networkx
import numpy as np
import plain
import pytest
import samples
from catalogue import CASES
from helpers import assert_close
from rdkit import Chem
from scipy import sparse

import kelpy
from kelpy import Graph

GRAPH_CASES = [name for name, case in CASES.items() if case.sample is samples.graph]


def renumbered(graph, rng):
    places = np.array(rng.sample(range(graph.n_nodes), graph.n_nodes), int)
    labels = [graph.node_labels[k] for k in np.argsort(places)]
    extras = {"edge_labels": graph.edge_labels, "weights": graph.weights, "directed": graph.directed}
    return Graph(places[graph.edges], labels, **extras)


@pytest.mark.parametrize("name", GRAPH_CASES)
def test_the_numbering_of_nodes_does_not_matter(name, rng):
    X, kernel = samples.many(samples.graph, rng, 30), CASES[name].kernel
    assert_close(kernel.gram([renumbered(graph, rng) for graph in X], X), kernel.gram(X))


@pytest.mark.parametrize("name", [name for name in GRAPH_CASES if not hasattr(CASES[name].kernel, "base")])
@pytest.mark.parametrize("alphabet", ["ab", range(90)], ids=["few labels", "many labels"])
def test_graphs_of_several_words_of_sources_and_with_hubs(name, alphabet, rng):
    X = [samples.graph(rng, 150, alphabet) for _ in range(4)]
    X.append(Graph([(0, k) for k in range(1, 70)], rng.choices(alphabet, k=70)))
    X.append(Graph([(k, k + 1) for k in range(129)], rng.choices(alphabet, k=130)))
    kernel = CASES[name].kernel
    parameters = {key: value for key, value in kernel.get_params().items() if key != "representation"}
    if "n_iter" in parameters:
        parameters["n_iter"] = 2  # the definition's labels grow exponentially
    assert_close(
        type(kernel)(**parameters).gram(X),
        plain.gram(lambda g, h: CASES[name].definition(g, h, **parameters), X),
    )


def test_distances_are_rounded_to_nine_digits():
    chain = Graph([(0, 1), (1, 2)], "axb", weights=[0.1, 0.2], directed=True)
    others = [Graph([(0, 1)], "ab", weights=[weight], directed=True) for weight in (0.3, 0.300000001)]
    assert kelpy.ShortestPathKernel().gram([chain], others).tolist() == [[1, 0]]


def test_every_source_gives_one_graph():
    expected = Graph([(0, 1), (1, 2), (1, 0)], ["C", "C", "O"])
    assert (expected.n_nodes, expected.n_edges) == (3, 2)
    matrix = sparse.csr_matrix([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    named = networkx.path_graph(["x", "y", "z"])
    networkx.set_node_attributes(named, {"x": "C", "y": "C", "z": "O"}, "label")
    networkx.set_edge_attributes(named, 2.5, "weight")
    assert (
        Graph(matrix, "CCO")
        == Graph.from_adjacency(matrix.toarray(), "CCO")
        == Graph.from_networkx(named)
        == expected
    )
    assert Graph.from_networkx(named, weight="weight").weights.tolist() == [2.5, 2.5]
    for kernel in kelpy.WeisfeilerLehmanKernel(), kelpy.ShortestPathKernel():
        assert (kernel.gram([named, Chem.MolFromSmiles("CCO")]) == kernel.value(expected, expected)).all()


def test_a_molecule_has_its_bonds():
    molecules = [Chem.MolFromSmiles(text) for text in ("CO", "C=O")]
    assert kelpy.WeisfeilerLehmanKernel(n_iter=2, edge_labels=True).gram(molecules).tolist() == [
        [6, 2],
        [2, 6],
    ]


@pytest.mark.parametrize(
    ("edges", "options", "cause"),
    [
        ([(0, 2)], {"node_labels": "ab"}, r"edge \(0, 2\) names a node that does not exist"),
        ([(0, -1)], {}, "does not exist"),
        ([(0, 1)], {"weights": [0]}, "weights must be positive"),
        ([(0, 1)], {"weights": [np.nan]}, "weights must be positive"),
        ([(0, 1)], {"edge_labels": "ab"}, "one item for each"),
        ([(0, 1), (1, 0)], {"edge_labels": "ab"}, "two labels"),
        ([("a", "b")], {}, "node numbers"),
        ([(0, 0.5)], {}, "node numbers"),
    ],
)
def test_a_bad_graph_is_refused(edges, options, cause):
    with pytest.raises(ValueError, match=cause):
        Graph(edges, **options)


def test_the_mapper_gives_the_kernels_features(rng):
    known, new = (samples.many(samples.graph, rng, 15) for _ in range(2))
    parameters = {"n_iter": 3, "edge_labels": True}
    mapper, kernel = kelpy.WLSubtreeMapper(**parameters), kelpy.WeisfeilerLehmanKernel(**parameters)
    with pytest.raises(ValueError, match="not fitted"):
        mapper.transform(new)
    features = mapper.fit_transform(known)
    assert features.format == "csr"
    assert (features != mapper.fit(known).transform(known)).nnz == 0
    assert_close(kelpy.LinearKernel().gram(features), kernel.gram(known))
    assert_close(kelpy.LinearKernel().gram(mapper.transform(new), features), kernel.gram(new, known))
