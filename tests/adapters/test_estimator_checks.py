"""scikit-learn's contract, as its own checks state it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_close, run_python
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_array

import kelpy
from kelpy.sklearn import GramTransformer, KernelClassifier, KernelRegressor

LINEAR = kelpy.LinearKernel()
FRAME = pd.DataFrame({"a": [1.0, 2, 0], "b": [0.0, 1, 5]}, index=[7, 8, 9])

WORDING = "the kernel refuses it, but in words of its own: see test_a_wrong_matrix_is_refused"
REPEATS = "as for SVC and SVR, the solver stops too soon for the check; and classes are balanced by count"
EXCEPTIONS = {
    "check_n_features_in_after_fitting": WORDING,
    "check_fit2d_predict1d": WORDING,
    "check_complex_data": WORDING,
    "check_estimators_empty_data_messages": "a vector without features is a sample, as an empty tree is",
    "check_sample_weight_equivalence_on_dense_data": REPEATS,
    "check_sample_weight_equivalence_on_sparse_data": REPEATS,
}


class RowsAsGraphs(kelpy.WLSubtreeMapper):
    """The checks have only matrices to offer, so each row becomes a path."""

    def fit_transform(self, X, y=None):
        features = super().fit_transform(paths(X))
        self._rows = check_array(X)
        return features

    def transform(self, X):
        if check_array(X).shape[1] != self.n_features_in_:
            raise ValueError("the rows have another length")
        return super().transform(paths(X))

    def _fitted_samples(self):
        self._fitted()
        return self._rows

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        tags.input_tags.string = False
        return tags


def paths(X):
    rows = check_array(X).round().astype(int)
    return [kelpy.Graph([(k, k + 1) for k in range(len(row) - 1)], row) for row in rows]


SCALED = LINEAR.normalized() + 1  # some checks' features are near 100, where an SVM is slow
DENSE_TRANSFORMERS = [
    GramTransformer(LINEAR),
    kelpy.FeatureMapper(LINEAR),
    kelpy.LatentSemanticKernel(LINEAR, n_components=2),
]
MACHINES = [
    KernelClassifier(SCALED),
    KernelClassifier(SCALED, solver="linear"),
    KernelRegressor(SCALED),
    KernelRegressor(SCALED, solver="linear"),
]


def name_of(estimator):
    return f"{type(estimator).__name__}{getattr(estimator, 'solver', '')}"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [*MACHINES, *DENSE_TRANSFORMERS, RowsAsGraphs(n_iter=1)], ids=name_of)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, expected_failed_checks=EXCEPTIONS, on_fail=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}
    assert sum(each["status"] == "passed" for each in results) > 35


@pytest.mark.parametrize("estimator", [*MACHINES, *DENSE_TRANSFORMERS], ids=name_of)
def test_a_wrong_matrix_is_refused(estimator):
    fitted = clone(estimator).fit(FRAME, [0, 1, 1])
    assert (fitted.n_features_in_, fitted.feature_names_in_.tolist()) == (2, ["a", "b"])
    use = getattr(fitted, "predict", None) or fitted.transform
    for wrong, cause in [
        (np.ones((2, 3)), "has 3 features"),
        (np.ones(2), "put it in a list"),
        (np.ones((2, 2), complex), "expected a vector"),
        (FRAME[["b", "a"]], "the column 'b'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            use(wrong)
    assert not hasattr(fitted.fit([{"a": 1}, {"b": 1}], [0, 1]), "n_features_in_")


@pytest.mark.parametrize("step", [*DENSE_TRANSFORMERS, kelpy.WLSubtreeMapper()], ids=name_of)
def test_an_unfitted_transformer_raises_scikit_learns_error(step):
    with pytest.raises(NotFittedError) as caught:
        step.transform(FRAME)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), NotFittedError)


@pytest.mark.parametrize("step", DENSE_TRANSFORMERS, ids=name_of)
def test_set_output_gives_frames(step):
    plain = clone(step).fit(FRAME)
    expected = plain.transform(FRAME)
    for library, frame_class in ("polars", pl.DataFrame), ("pandas", pd.DataFrame):
        framing = clone(clone(step).set_output(transform=library).set_output())
        with config_context(transform_output=library):
            by_setting = plain.transform(FRAME)
        for frame in by_setting, framing.fit_transform(FRAME), framing.transform(FRAME):
            assert isinstance(frame, frame_class)
            assert list(frame.columns) == plain.get_feature_names_out().tolist()
            assert_close(frame.to_numpy(), expected)
    assert frame.index.tolist() == [7, 8, 9]


def test_sparse_features_are_never_framed():
    graphs = [kelpy.Graph([(0, 1)], "CO")]
    with config_context(transform_output="pandas"):
        assert kelpy.WLSubtreeMapper().fit_transform(graphs).format == "csr"
    with pytest.raises(ValueError, match="does not support sparse"):
        kelpy.WLSubtreeMapper().set_output(transform="pandas").fit_transform(graphs)


def test_the_transformers_work_without_scikit_learn(tmp_path):
    kelpy.save(KernelClassifier(LINEAR).fit(FRAME, [0, 1, 1]), tmp_path / "classifier")
    code = """
        sys.modules["sklearn"] = None
        import kelpy
        mapper = kelpy.FeatureMapper(kelpy.LinearKernel()).set_output(transform="default")
        for call in lambda: mapper.transform([[1]]), lambda: kelpy.load(sys.argv[1] + "/classifier"):
            try:
                call()
            except (ValueError, ImportError) as error:
                print(error)
        kelpy.save(mapper.fit([[1, 2]]), sys.argv[1] + "/mapper")
        print(kelpy.load(sys.argv[1] + "/mapper").transform([[3, 4]]))
    """
    unfitted, missing, features = run_python(code, tmp_path).splitlines()
    assert "not fitted" in unfitted and "kelpy[sklearn]" in missing and features == "[[3. 4.]]"
