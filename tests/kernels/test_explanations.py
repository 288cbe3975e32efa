"""`explain`, and the pictures."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
import samples
from catalogue import CASES
from helpers import assert_close
from matplotlib import pyplot

import kelpy
from kelpy import plot

EXPLAINED = (
    "sub",
    "partial",
    "smoothed",
    "lexical",
    "contextual",
    "composed",
    "path",
    "wl",
    "nspdk",
    "hopper",
    "gaussian-hopper",
    "dense",
    "sparse",
    "named",
    "norm",
    "sem",
)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith(EXPLAINED)])
def test_the_contributions_add_up_to_the_value(name, rng):
    case = CASES[name]
    for _ in range(15):
        x, y = case.sample(rng), case.sample(rng)
        parts = case.kernel.explain(x, y)
        values = [part.value for part in parts]
        assert_close([sum(values), parts.value], [case.definition(x, y)] * 2)
        assert values == sorted(values, key=abs, reverse=True)
        assert all(part.description for part in parts)
        if parts.trees:
            assert_close([weights.sum() for weights in parts.node_weights], [parts.value] * 2)


def test_the_nodes_and_text_of_a_tree_kernel():
    parts = kelpy.SubSetTreeKernel(lam=1, include_leaves=False).explain(
        "(NP (D a) (N cat))", "(S (NP (D a) (N dog)))"
    )
    assert [(part.value, part.nodes) for part in parts] == [(2, (4, 4)), (1, (1, 1))]
    assert parts.text(1).splitlines() == [
        "K = 3, from 2 contributions",
        "         2  66.7%  (NP (D a) (N cat))  ~  (NP (D a) (N dog))",
        "         1  33.3%  1 more",
    ]


def test_features_are_named():
    water = kelpy.Graph([(0, 1), (0, 2)], "OHH")
    assert kelpy.LinearKernel().explain({"a": 2, "b": 3}, {"b": 2})[0] == (6, "b", None)
    paths = {part.description for part in kelpy.ShortestPathKernel().explain(water, water)}
    assert paths == {"O to H, at distance 1", "H to O, at distance 1", "H to H, at distance 2"}
    subtrees = {part.description for part in kelpy.WeisfeilerLehmanKernel(n_iter=1).explain(water, water)}
    assert subtrees == {"round 0: O", "round 0: H", "round 1: O(H H)", "round 1: H(O)"}


def test_a_sum_is_explained_and_a_product_is_not(rng):
    x, y = samples.example(rng), samples.example(rng)
    kernel = kelpy.PartialTreeKernel().normalized() + 0.3 * kelpy.WeisfeilerLehmanKernel()
    assert_close(sum(part.value for part in kernel.explain(x, y)), kernel.value(x, y))
    with pytest.raises(TypeError, match="cannot explain"):
        (kernel * kernel).explain(x, y)


def test_the_matrix_is_sorted_by_class():
    axes = plot.gram(np.diag([1, 2, 3]), ["b", "a", "b"]).axes[0]
    assert axes.images[0].get_array().diagonal().tolist() == [2, 1, 3]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b"]


def test_the_embedding_keeps_the_distances_of_a_plane():
    points = np.random.default_rng(0).random((9, 2))
    drawn = np.asarray(plot.embedding(points @ points.T).axes[0].collections[0].get_offsets())
    assert_close(*(np.linalg.norm(side[:, None] - side, axis=2) for side in (drawn, points)))


def test_targets_get_a_colour_scale():
    targets = np.linspace(0, 1, 12)
    assert plot.embedding(np.eye(12), targets).axes[0].collections[0].get_array().tolist() == targets.tolist()


def test_only_contributing_nodes_are_shaded():
    figure = plot.explanation(kelpy.SubTreeKernel().explain("(S (N cat) x)", "(N cat)"))
    shaded = [
        text.get_text() for text in figure.axes[0].texts if text.get_bbox_patch().get_fc() != (1, 1, 1, 1)
    ]
    assert shaded == ["cat", "N"]


def test_labels_are_not_read_as_tex():
    bad = r"$\nosuch{$"
    tree = kelpy.Tree(bad, ["_hidden"])
    for figure in (
        plot.gram(np.eye(2), [bad, "_hidden"]),
        plot.embedding(np.eye(2), [bad, "_hidden"]),
        plot.explanation(kelpy.SubTreeKernel().explain(tree, tree)),
    ):
        figure.savefig(io.BytesIO())
        assert {bad, "_hidden"} <= {text.get_text() for text in figure.findobj(pyplot.Text)}


def test_a_control_character_leaves_a_plots_svg_well_formed():
    parts = kelpy.SubTreeKernel().explain("(S a\x01b)", "(S x)")
    for figure in plot.gram(np.eye(2), ["a\x01b", "c"]), plot.explanation(parts):
        drawing = io.BytesIO()
        with pyplot.rc_context({"svg.fonttype": "none"}):
            figure.savefig(drawing, format="svg")
        assert "a\ufffdb" in ElementTree.fromstring(drawing.getvalue()).itertext()


def test_an_empty_tree_is_not_drawn():
    with pytest.raises(ValueError, match="empty tree"):
        plot.explanation(kelpy.SubTreeKernel().explain("()", "(S x)"))
