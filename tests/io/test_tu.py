"""TU collections give back the graphs that were written."""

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
        Graph(shape.edges, rng.choices(["1", "2,3"], k=shape.n_nodes), edge_labels=shape.edges.sum(axis=1))
        for shape in shapes
    ]
    owners = [owner for owner, graph in enumerate(graphs) for _ in range(graph.n_nodes)]
    if is_interleaved:
        rng.shuffle(owners)
    node_labels, arcs = {}, []
    for owner, graph in enumerate(graphs):
        ids = [node for node, own in enumerate(owners, 1) if own == owner]
        node_labels.update(zip(ids, graph.node_labels, strict=True))
        for u, v in graph.edges:
            arcs += [(ids[u], ids[v], u + v), (ids[v], ids[u], u + v)]
    rng.shuffle(arcs)
    files = {
        "A": [arc_line.format(source, target) for source, target, _ in arcs],
        "edge_labels": [label for _, _, label in arcs],
        "graph_indicator": [owner + 1 for owner in owners],
        "node_labels": [node_labels[node] for node in sorted(node_labels)],
    }
    paths = [write("\n".join(map(str, lines)), f"M/M_{part}.txt") for part, lines in files.items()]
    assert list(kelpy.read(paths[0].parent)) == graphs
