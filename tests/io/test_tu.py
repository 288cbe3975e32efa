"""TU collections give back the graphs that were written."""

import numpy as np
import pytest
import samples

import kelpy
from kelpy import Graph
from kelpy.io.formats import tu


@pytest.mark.parametrize("is_interleaved", [False, True])
@pytest.mark.parametrize("arc_line", ["{}, {}", "{};{}", "{}\t{}\n# a comment", "{}.0 {}"])
def test_written_graphs_are_read_back(arc_line, is_interleaved, write, rng, monkeypatch):
    monkeypatch.setattr(tu, "_CHUNK", 50)
    shapes = [graph for graph in samples.many(samples.graph, rng, 30) if graph.n_nodes]
    graphs = [
        Graph(
            shape.edges,
            rng.choices(["1", "2,3"], k=shape.n_nodes),
            edge_labels=shape.edges.sum(axis=1),
            node_vectors=samples.node_vectors(rng, shape.n_nodes, 2),
        )
        for shape in shapes
    ]
    owners = [owner for owner, graph in enumerate(graphs) for _ in range(graph.n_nodes)]
    if is_interleaved:
        rng.shuffle(owners)
    node_labels, vectors, arcs = {}, {}, []
    for owner, graph in enumerate(graphs):
        ids = [node for node, own in enumerate(owners, 1) if own == owner]
        node_labels.update(zip(ids, graph.node_labels, strict=True))
        vectors.update(zip(ids, graph.node_vectors.tolist(), strict=True))
        for u, v in graph.edges:
            arcs += [(ids[u], ids[v], u + v), (ids[v], ids[u], u + v)]
    rng.shuffle(arcs)
    files = {
        "A": [arc_line.format(source, target) for source, target, _ in arcs],
        "edge_labels": [label for _, _, label in arcs],
        "graph_indicator": [owner + 1 for owner in owners],
        "node_attributes": [arc_line.replace(".0", "").format(*vectors[node]) for node in sorted(vectors)],
        "node_labels": [node_labels[node] for node in sorted(node_labels)],
    }
    paths = [write("\n".join(map(str, lines)), f"M/M_{part}.txt") for part, lines in files.items()]
    assert list(kelpy.read(paths[0].parent)) == graphs


@pytest.fixture
def read(write):
    def read(**parts):
        parts = {"A": "1, 2\n2, 1\n3, 4\n4, 3\n", "graph_indicator": "1\n1\n2\n2\n"} | parts
        paths = [write(text, f"M/M_{part}.txt") for part, text in parts.items()]
        return kelpy.read(paths[0].parent)

    return read


@pytest.mark.parametrize(
    "line", ["nan, 1", "#DIV/0!, 1", "#N/A", "1,", ", 1", "1, 2, 3", "1,5;2,5", "1,5 2,5", "1e999, 1", "a, b"]
)
def test_a_bad_vector_costs_only_its_graph_its_vectors(read, line):
    with pytest.warns(UserWarning, match="node_attributes.txt, line 3: .*no vectors"):
        graphs = read(node_attributes=f"1, 2\n3, 4\n{line}\n7, 8\n")
    np.testing.assert_array_equal(graphs[0].node_vectors, [[1, 2], [3, 4]])
    assert graphs[1] == Graph([(0, 1)])
    with pytest.raises(ValueError, match=r"sample 1: .*no node vectors"):
        kelpy.GraphHopperKernel().gram(graphs)


@pytest.mark.parametrize("text", ["", "1\n2\n3\n", "x\n1\n2\n3\n4\n"])
def test_vectors_that_are_out_of_step_are_not_used(read, text):
    with pytest.warns(UserWarning) as caught:
        graphs = read(node_attributes=text)
    assert "rows for 4 nodes" in str(caught[-1].message)
    assert [graph.node_vectors for graph in graphs] == [None, None]


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?", "#WERT!", "#¡VALOR!"])
def test_a_spreadsheets_error_is_no_comment(read, error):
    with pytest.raises(kelpy.FormatError, match=r"M_A\.txt, line 3: .*whole number"):
        read(A=f"1, 2\n2, 1\n{error}, 4\n{error}, 3\n")
    with pytest.warns(UserWarning, match="line 2: .*spreadsheet's error"):
        assert read(graph_labels=f"#NOTE: classes!\n{error}\n1\n").labels.tolist() == [error, "1"]


def test_numbers_in_quotes_are_numbers(read):
    graphs = read(
        A='"1"," 2"\n"2","1"\n',
        graph_labels='"1"\n"-1"\n',
        node_attributes='"1.5","-2e1"\n' * 4,
        graph_indicator='"1"\n1\n1\n2\n',
    )
    assert graphs.labels.tolist() == ["1", "-1"]
    assert graphs[0] == Graph([(0, 1)], node_vectors=[[1.5, -20]] * 3)
