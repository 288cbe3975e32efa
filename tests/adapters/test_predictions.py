"""A model's `explain`."""

import re

import numpy as np
import pandas as pd
import plain_parts
import pytest
import samples
from catalogue import CASES
from helpers import assert_close
from scipy import sparse
from sklearn.exceptions import NotFittedError

import kelpy
from kelpy.kernels.explaining import fragments
from kelpy.kernels.explicit import feature_space
from kelpy.kernels.trees.walk import TreeEncoding
from kelpy.sklearn import KernelClassifier, KernelRegressor

NOTHING = 1e-10  # a sum of weights that cancel
REMAINDER = re.compile("other (fragments|subsequences)")  # it would make any list add up


def regressor(kernel, X, rng, **options):
    return KernelRegressor(kernel, C=0.05, epsilon=0.01, **options).fit(X, [rng.gauss(0, 1) for _ in X])


def listed(parts):
    found = {part.description: part.value for part in parts if abs(part.value) > NOTHING}
    assert len(found) == sum(abs(part.value) > NOTHING for part in parts)
    return found


def without_zeros(values):
    return pytest.approx({name: value for name, value in values.items() if abs(value) > NOTHING})


def plain_score(model, definition, x):
    return sum(w * definition(x, y) for w, y in zip(model.dual_coef_[0], model.support_vectors_, strict=True))


def dual_form(model, X):
    """Samples and their weights. With fewer samples than features, a linear model has this form too."""
    if model.solver == "kernel":
        return model.support_vectors_, model.dual_coef_[0]
    return X, np.linalg.lstsq(sparse.csr_matrix(model.mapper_.transform(X)).toarray().T, model.coef_[0])[0]


def check_parts(parts, expected, x):
    values = [part.value for part in parts]
    assert sum(values) == pytest.approx(expected, rel=1e-9, abs=NOTHING)
    assert values == sorted(values, key=abs, reverse=True)
    assert all(part.description and not REMAINDER.search(part.description) for part in parts)
    if parts.node_weights and not isinstance(x, dict):
        assert parts.node_weights[0].sum() == pytest.approx(expected, rel=1e-9, abs=NOTHING)


@pytest.mark.parametrize("name", CASES)
def test_the_contributions_add_up_to_the_score(name, rng):
    case = CASES[name]
    X = samples.many(case.sample, rng, 9)
    model = regressor(case.kernel, X, rng)
    definition = model.kernel_.value if name.startswith("latent") else case.definition  # it is fitted anew
    for x in X[0], case.sample(rng), case.sample(rng):
        check_parts(model.explain(x), plain_score(model, definition, x), x)


@pytest.mark.parametrize(
    "name",
    [
        *("subtree", "subset", "subset-no-leaves", "partial", "tagged", "path", "wl-edges", "dense", "named"),
        *("preference", "pairwise-sum", "set", "latent-trees", "own-features", "linear-mixture"),
    ],
)
def test_they_add_up_under_the_linear_solver(name, rng):
    case = CASES[name]
    X = samples.many(case.sample, rng, 12)
    model = regressor(2 * case.kernel.normalized(), X, rng, solver="linear")
    for x in X[0], case.sample(rng), case.sample(rng):
        check_parts(model.explain(x), model.predict([x])[0] - model.intercept_[0], x)


def test_they_add_up_where_the_features_are_a_factor_of_the_matrix(rng, monkeypatch):
    monkeypatch.setattr(feature_space, "generous_budget", lambda samples: 0)
    X = samples.many(samples.tree, rng, 12)
    model = regressor(kelpy.SubSetTreeKernel(), X, rng, solver="linear")
    assert model.mapper_.get_feature_names_out()[0].startswith("direction")
    check_parts(model.explain(X[0]), model.predict(X[:1])[0] - model.intercept_[0], X[0])


def small_tree(rng):
    return samples.tree(rng, 3, lambda rng: rng.choice("aab"), (0, 1, 2, 2))


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_each_fragment_has_its_own_part(solver, rng):
    X = samples.many(small_tree, rng, 25)
    model = regressor(kelpy.SubSetTreeKernel(lam=0.7, include_leaves=False), X, rng, solver=solver)
    others, weights = dual_form(model, X)
    for x in samples.many(small_tree, rng, 10):
        expected = plain_parts.fragment_scores(x, others, weights, 0.7)
        assert listed(model.explain(x)) == without_zeros(expected)


@pytest.mark.parametrize("limit", ["MOST_OF_A_NODE", "MOST_CLASSES", "MOST_MEETINGS"])
def test_fragments_past_the_budget_are_summed_for_each_node(limit, rng, monkeypatch):
    monkeypatch.setattr(fragments, limit, 1)
    X = samples.many(small_tree, rng, 25)
    model = regressor(CASES["subset"].kernel, X, rng)
    x = max(X, key=lambda tree: tree.n_nodes)
    parts = model.explain(x)
    assert any(part.description.startswith("other fragments of (") for part in parts)
    assert_close(parts.value, plain_score(model, CASES["subset"].definition, x))


@pytest.mark.parametrize("name", ["subtree", "subset", "partial-leafy", "partial-max-2"])
def test_a_nodes_weight_is_what_it_adds_to_its_childrens(name, rng, monkeypatch):
    monkeypatch.setattr(TreeEncoding, "most_trees", 4)  # for several blocks
    case = CASES[name]
    X = samples.many(small_tree, rng, 12)
    model = regressor(case.kernel, X, rng)
    x = max(X, key=lambda tree: tree.n_nodes)
    whole = {node: plain_score(model, case.definition, node) for node in x.subtrees()}
    expected = [whole[node] - sum(whole[child] for child in node.children) for node in x.subtrees()]
    parts = model.explain(x)
    assert parts.trees == (x,)
    assert_close(parts.node_weights[0], expected)


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_each_subsequence_has_its_own_part(solver, rng):
    rule = {"lam": 0.6, "min_length": 2, "max_length": 4}
    X = [rng.choices("abcdefghijklmnop", k=rng.randint(0, 9)) for _ in range(12)]
    model = regressor(kelpy.SequenceKernel(**rule), X, rng, solver=solver)
    others, weights = dual_form(model, X)
    theirs = [plain_parts.subsequences(y, **rule) for y in others]
    for x in [*X[:3], X[3] + X[4], X[5][::2] + X[6]]:
        ours = plain_parts.subsequences(x, **rule)
        expected = {name: ours[name] * weights @ [own[name] for own in theirs] for name in ours}
        assert listed(model.explain(x)) == without_zeros(expected)


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_the_parts_name_the_samples_nodes(solver):
    def nodes(kernel, X, x):
        model = KernelRegressor(kernel.normalized(), solver=solver).fit(X, [0, 1])
        return {part.description: part.nodes for part in model.explain(x)}

    trees = ["(S (N a) (V b))", "(Q c)"]
    x = "(S (N a) (V (N a)))"
    assert nodes(kelpy.SubSetTreeKernel(), trees, x) == {
        "(S (N a) V)": (0, 1, 4, 5),
        "(N a)": (0, 1, 2, 3),
        "a": (0, 2),
    }
    assert nodes(kelpy.SubTreeKernel(), trees, x) == {"(N a)": (1, 3), "(a)": (0, 2)}
    graphs = [kelpy.Graph([(0, 1)], "CO"), kelpy.Graph([], "S")]
    assert nodes(kelpy.WeisfeilerLehmanKernel(), graphs, kelpy.Graph([(0, 1), (1, 2)], "NCO")) == {
        "round 0: C": (1,),
        "round 0: O": (2,),
        "round 1: O(C)": (1, 2),
    }


@pytest.mark.parametrize("solver", ["kernel", "linear"])
@pytest.mark.parametrize("classes", ["ab", "abc", None])
def test_a_classifier_explains_the_best_class_or_a_given_one(classes, solver, rng):
    X = np.array(samples.many(samples.dense_vector, rng, 18))
    y = list(classes * 9)[:18] if classes else X[:, :3] > 0
    model = KernelClassifier(kelpy.LinearKernel(), solver=solver).fit(X, y)
    directions = model.coef_ if solver == "linear" else model.dual_coef_ @ model.support_vectors_
    for x in X[:4]:
        assert model.explain(x).label == model.classes_[np.argmax(directions @ x + model.intercept_)]
        assert not classes or model.explain(x).label == model.predict([x])[0]
        for label, direction, intercept in zip(model.classes_, directions, model.intercept_, strict=True):
            parts = model.explain(x, label)
            assert listed(parts) == without_zeros(
                {f"feature {k}": own for k, own in enumerate(direction * x)}
            )
            assert (parts.label, parts.intercept) == (label, intercept)


def test_a_loaded_model_explains_alike(rng, tmp_path):
    X = samples.many(samples.example, rng, 10)
    model = regressor(CASES["mixed"].kernel, X, rng)
    kelpy.save(model, tmp_path / "model")
    assert list(kelpy.load(tmp_path / "model").explain(X[0])) == list(model.explain(X[0]))


def test_a_model_without_support_vectors_has_only_its_intercept():
    parts = (
        KernelRegressor(kelpy.SubSetTreeKernel(), epsilon=9).fit(["(a b)", "(c d)"], [1, 3]).explain("(a b)")
    )
    assert (len(parts), parts.intercept) == (0, 2)


def test_what_cannot_be_explained_is_refused():
    model = KernelClassifier(kelpy.SubSetTreeKernel())
    with pytest.raises(NotFittedError):
        model.explain("(a b)")
    model.fit(["(a b)", "(c d)"], ["x", "y"])
    with pytest.raises(ValueError, match=r"one of the classes \['x', 'y'\], not 'z'"):
        model.explain("(a b)", "z")
    with pytest.raises(TypeError, match="expected a tree"):
        model.explain(["(a b)", "(c d)"])


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_a_frames_features_go_by_their_columns_names(solver):
    frame = pd.DataFrame({"purr": [1, 0], "bark": [0, 1]})
    model = KernelClassifier(kelpy.LinearKernel(), solver=solver).fit(frame, ["cat", "dog"])
    assert [part.description for part in model.explain(frame.iloc[1])] == ["bark"]
