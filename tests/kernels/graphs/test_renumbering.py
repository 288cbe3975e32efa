"""No graph kernel may see how the nodes are numbered."""

import pytest
import samples
from catalogue import CASES
from helpers import assert_close

import kelpy
from kelpy.structures.flat.graphs import GRAPH

ON_GRAPHS = [name for name, case in CASES.items() if case.sample in (samples.graph, samples.attributed_graph)]


def test_every_graph_kernel_is_tried():
    classes = [getattr(kelpy, name) for name in kelpy.__all__]
    on_graphs = {
        cls for cls in classes if getattr(getattr(cls, "_structure", None), "name", None) == GRAPH.name
    }
    assert len(on_graphs) >= 4
    assert on_graphs <= {type(CASES[name].kernel) for name in ON_GRAPHS}


@pytest.mark.parametrize("name", ON_GRAPHS)
def test_a_renumbered_graph_gives_the_same_values(name, rng):
    kernel = CASES[name].kernel
    graphs = [CASES[name].sample(rng, most) for most in [7] * 20 + [25] * 10 + [150] * 2]
    twins = [samples.renumbered(g, rng.sample(range(g.n_nodes), g.n_nodes), g.node_vectors) for g in graphs]
    assert twins != graphs
    expected = kernel.gram(graphs)
    assert_close(kernel.gram(twins, graphs), expected)
    assert_close(kernel.gram(twins + graphs)[: len(twins), len(twins) :], expected)
