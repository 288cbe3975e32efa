"""`explain`, and the pictures."""

import io
import math
from xml.etree import ElementTree

import numpy as np
import plain
import plain_parts
import pytest
import samples
from catalogue import CASES, Overlap
from helpers import assert_close
from matplotlib import pyplot

import kelpy
from kelpy import plot
from kelpy.kernels.explaining import subsequence_search
from kelpy.sklearn import KernelRegressor


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", CASES)
def test_the_contributions_add_up_to_the_value(name, rng):
    case = CASES[name]
    for _ in range(8):
        x, y = case.sample(rng), case.sample(rng)
        parts = case.kernel.explain(x, y)
        values = [part.value for part in parts]
        assert_close([sum(values), parts.value], [case.definition(x, y)] * 2)
        assert values == sorted(values, key=abs, reverse=True)
        assert all(part.description for part in parts)
        assert not [part for part in parts if "other subsequences" in part.description]
        if parts.node_weights and not isinstance(x, dict):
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


def as_dict(parts):
    listed = {part.description: part.value for part in parts}
    assert len(listed) == len(parts)
    return listed


def test_a_part_with_no_split_is_one_contribution():
    linear = kelpy.LinearKernel()
    x, y = {"a": 1, "b": 2}, {"a": 3, "c": 1}
    kernel = 2 * linear + 0.5 * kelpy.RbfKernel(linear, gamma=0.1) + linear * linear + Overlap(0.3) + 4
    found = {name.partition("(")[0]: value for name, value in as_dict(kernel.explain(x, y)).items()}
    rbf = 0.5 * math.exp(-0.9)
    assert found == pytest.approx(
        {"a": 6, "RbfKernel": rbf, "KernelMultiplication": 9, "Overlap": 0.3, "constant": 4}
    )


def test_a_part_without_weight_is_not_read():
    kernel = kelpy.LinearKernelCombination([kelpy.LinearKernel(), kelpy.SubTreeKernel("absent")], [2, 0])
    assert as_dict(kernel.explain({"a": 1}, {"a": 3})) == {"a": 6}


@pytest.mark.parametrize("sample", [samples.sequence, samples.text])
def test_each_shared_subsequence_has_its_own_value(sample, rng):
    rule = {"lam": 0.6, "min_length": 2, "max_length": 4}
    for _ in range(20):
        x, y = sample(rng), sample(rng)
        ours, theirs = (plain_parts.subsequences(own, **rule) for own in (x, y))
        expected = {name: value * theirs[name] for name, value in ours.items() if name in theirs}
        assert as_dict(kelpy.SequenceKernel(**rule).explain(x, y)) == pytest.approx(expected)


@pytest.mark.parametrize("limit", ["MOST_EXTENDED", "MOST_STEPS", "MOST_ENDS"])
def test_subsequences_past_the_budget_are_one_contribution(limit, monkeypatch):
    monkeypatch.setattr(subsequence_search, limit, 1)
    x, y = "GATTACAT", "ATTGCATA"
    found = as_dict(kelpy.SequenceKernel(lam=0.6).explain(x, y))
    assert_close(sum(found.values()), plain.sequence(x, y, lam=0.6))
    assert found.pop("other subsequences") > 0
    ours, theirs = (plain_parts.subsequences(own, 0.6, 1, 4) for own in (x, y))
    assert found == pytest.approx({name: ours[name] * theirs[name] for name in found})


def test_a_relation_is_split_by_the_words_between_its_entities():
    x, y = "the <e1>tea</e1> in <e2>cups</e2> now", "the <e1>ink</e1> in <e2>pens</e2> , now"
    assert as_dict(kelpy.RelationKernel(lam=0.5).explain(x, y)) == {
        "<entity> in <entity>": 0.5**6,
        "... <entity> in <entity>": 0.5**8,
        "<entity> in <entity> ...": 0.5**9,
    }


def test_members_are_named():
    linear = kelpy.LinearKernel()
    x, y = ({"a": 1}, {"a": 5, "b": 2}), ({"a": 3}, {"a": 1, "b": 7})
    assert as_dict(kelpy.UncrossedPairwiseSumKernel(linear, intra_pair=True).explain(x, y)) == {
        "first ~ first: a": 3,
        "second ~ second: a": 5,
        "second ~ second: b": 14,
        "first against second": 15,
    }
    assert as_dict(kelpy.PreferenceKernel(linear).explain(x, y))["second ~ first: a"] == -15
    sets = kelpy.SetKernel(linear, average=True)
    assert as_dict(sets.explain(x, y))["member 1 ~ member 0: a"] == 15 / 4
    assert as_dict(sets.explain(x, y * 300))["member 1: a"] == pytest.approx(5)


def test_the_members_of_a_set_have_fragments():
    parts = kelpy.SetKernel(kelpy.SubSetTreeKernel(include_leaves=False)).explain(
        ["(S (A b))"], ["(S (A c))"]
    )
    assert as_dict(parts.fragments()) == pytest.approx({"member 0 ~ member 0: (S A)": 0.4})


def test_a_graphs_nodes_are_named():
    acid = kelpy.Graph([(0, 1), (1, 2), (2, 3), (2, 4)], "NCCOO")
    other = kelpy.Graph([(0, 1), (1, 2), (1, 3), (3, 4)], "OCOCS")
    neighbourhoods = kelpy.WeisfeilerLehmanKernel(n_iter=2)
    for kernel in neighbourhoods, kelpy.TanimotoKernel(kelpy.IntersectionKernel(neighbourhoods)):
        nodes = {part.description.partition(",")[0]: part.nodes for part in kernel.explain(acid, other)}
        assert nodes["round 0: O"] == ((3, 4), (0, 2))
        assert nodes["round 1: C(O O C)"] == ((1, 2, 3, 4), (0, 1, 2, 3))
        assert nodes["round 2: O(C(O O C))"] == ((1, 2, 3, 4), (0, 1, 2, 3))
    nodes = {part.description: part.nodes for part in kelpy.ShortestPathKernel().explain(acid, other)}
    assert nodes["C to O, at distance 2"] == ((1, 3, 4), (0, 2, 3))


def test_a_graphs_nodes_have_weights():
    water, peroxide = kelpy.Graph([(0, 1), (0, 2)], "OHH"), kelpy.Graph([(0, 1), (1, 2), (2, 3)], "HOOH")
    parts = kelpy.WeisfeilerLehmanKernel(n_iter=1).explain(water, peroxide)
    assert parts.graphs == (water, peroxide)
    assert [own.tolist() for own in parts.node_weights] == [[2, 4, 4], [4, 1, 1, 4]]
    paths = kelpy.ShortestPathKernel().explain(water, peroxide)
    assert [own.tolist() for own in paths.node_weights] == [[4, 2, 2], [2, 2, 2, 2]]


@pytest.mark.parametrize("name", ["wl", "wl-edges", "path", "path-product"])
def test_every_feature_of_a_graph_is_found_at_some_nodes(name, rng):
    case = CASES[name]
    for graph in samples.many(case.sample, rng, 20):
        parts = case.kernel.explain(graph, graph)
        assert all(part.nodes[0] for part in parts)
        assert_close(parts.node_weights[0].sum(), case.definition(graph, graph))


WIDE = "(S " + " ".join(f"(A{k} w)" for k in range(1100)) + " (B {}))"
SUBSET = kelpy.SubSetTreeKernel(lam=1)
HUGE, OTHER = {"a": 3e300, "b": 4e300}, {"a": 1e200}
LINEAR = kelpy.LinearKernel()


@pytest.mark.parametrize(
    ("kernel", "x", "y", "expected"),
    [
        (SUBSET + 1, WIDE.format("x"), WIDE.format("y"), 0.5),
        (SUBSET * SUBSET, WIDE.format("x"), WIDE.format("y"), 0.25),
        (1e-300 * LINEAR, {"a": 3e-100, "b": 4e-100}, {"a": 1e-100}, 0.6),
        (LINEAR**2, HUGE, OTHER, 0.36),
        (LINEAR**2, {"a": 3e-200, "b": 4e-200}, {"a": 1e-200}, 0.36),
        (kelpy.TanimotoKernel(LINEAR), HUGE, {"a": 3e300}, 9 / 25),
        (kelpy.SetKernel(LINEAR), [HUGE, HUGE], [OTHER], 0.6),
        (kelpy.PreferenceKernel(LINEAR), (HUGE, {}), ({}, OTHER), -0.6),
        (kelpy.SequenceKernel(lam=1e-200), "ab", "ac", 0.5),
        (kelpy.SequenceKernel(lam=1, max_length=10**9), "a" * 600, "a" * 599, (1199 / 1200) ** 0.5),
        (kelpy.RelationKernel(lam=1e-200), "<e1>a</e1> b c <e2>a</e2>", "<e1>a</e1> b <e2>a</e2>", 3**-0.5),
    ],
    ids=range(11),
)
def test_values_and_scores_are_explained_from_beyond_float64(kernel, x, y, expected):
    assert_close(kernel.normalized().explain(x, y).value, expected)
    model = KernelRegressor(kernel.normalized(), C=0.7, epsilon=0).fit([x, y], [0, 100])
    assert_close(model.explain(x).value, 0.7 * (expected - 1))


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


def test_a_predictions_tree_shows_for_and_against():
    kernel = kelpy.SubTreeKernel("tree", lam=1) + kelpy.LinearKernel("bow")
    X = [{"tree": f"(S {word})", "bow": {word: 1}} for word in ("good", "bad")]
    model = KernelRegressor(kernel, epsilon=0).fit(X, [1, -1])
    [axes, _] = plot.explanation(model.explain({"tree": "(S good good bad)", "bow": {"good": 2}})).axes
    warmth = {text.get_text(): np.subtract(*text.get_bbox_patch().get_fc()[:3:2]) for text in axes.texts}
    assert warmth["bad"] < warmth["S"] == 0 < warmth["good"]
    assert axes.get_title() == "prediction = 1\n+0.3333 from this tree"


def test_two_different_trees_of_one_sample_are_not_drawn():
    x = {"a": "(S x)", "b": "(S y)"}
    with pytest.raises(TypeError, match="one representation"):
        plot.explanation((kelpy.SubTreeKernel("a") + kelpy.SubTreeKernel("b")).explain(x, x))
    with pytest.raises(ValueError, match="one item for each tree"):
        plot.explanation(kelpy.SubTreeKernel("a").explain(x, x), axes=[pyplot.gca()])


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
