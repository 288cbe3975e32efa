"""gSpan files give back the graphs that were written, or name their first fault."""

import pytest
import samples

import kelpy
from kelpy import Graph

NODE_IDS = {
    "from 0": lambda rng, n: range(n),
    "from 5": lambda rng, n: range(5, 5 + n),
    "scattered": lambda rng, n: rng.sample(range(-3, 20), n),
}


@pytest.mark.parametrize("numbering", NODE_IDS)
def test_written_graphs_are_read_back(numbering, write, rng):
    lines, expected = [], []
    for number in range(40):
        graph = samples.graph(rng)
        labels = rng.choices(["C", "Cl", "é", "two words", "a rather long label", ""], k=graph.n_nodes)
        ids = NODE_IDS[numbering](rng, graph.n_nodes)
        bonds = graph.edge_labels or [""] * graph.n_edges
        lines += [f"t # {number} class{number % 3}", "# a comment", ""]
        lines += [f"e {ids[u]}\t{ids[v]}.0 {bond}" for (u, v), bond in zip(graph.edges, bonds, strict=True)]
        lines += [f" V {node}  {label}" for node, label in zip(ids, labels, strict=True)]
        expected.append(Graph(graph.edges, labels, edge_labels=bonds if any(bonds) else None))
    found = kelpy.read(write("\n".join(lines)), "gspan")
    assert list(found) == expected
    assert found.labels.tolist() == [f"class{number % 3}" for number in range(40)]


def test_parallel_edges_keep_both_labels(write):
    [graph] = kelpy.read(write("t # 0\nv 0\nv 1\ne 0 1 b\ne 1 0 a\n"), "gspan")
    assert graph.edge_labels == ("a \N{PARALLEL TO} b",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("v 0 a", "line 1: expected 't # id'"),
        ("t # 0\nv 0\nv 0\nx", "line 3: two nodes of one graph have the id 0"),
        ("t # 0\nv 0\ne 0\nv 0", "line 3: expected 't # id', "),
        ("t # 0\nv 0\ne 0 b\nv a", "line 3: a node's id must be a whole number, not 'b'"),
        ("t # 0\nv 0\nv 1\nt # 1\nv 0\ne 0 1", "line 6: the edge names the node 1,"),
        ("t # 0\nv 0\ne 0 1\nt # 1\nv 0", "line 3: the edge names the node 1,"),
        ("t # 0\nv 4\nv 2\nt # 1\nv 2\ne 2 4", "line 6: the edge names the node 4,"),
        ("t # 0\ne 0 0", "line 2: the edge names the node 0,"),
    ],
)
def test_the_first_fault_is_named(text, cause, write):
    with pytest.raises(kelpy.FormatError, match=cause):
        kelpy.read(write(text), "gspan")
