"""What `save` writes, `load` gives back, with no more of the samples than the kernel reads."""

import ast
import collections
import decimal
import zipfile

import networkx
import nltk
import numpy as np
import pandas as pd
import pytest
import samples
from catalogue import CASES
from helpers import assert_close
from scipy import sparse
from sklearn.svm import SVC

import kelpy
from kelpy import Pair
from kelpy.sklearn import GramTransformer, KernelClassifier, KernelRegressor

OWN_CODE = {
    "own": "an Overlap",
    "own-features": "a Places",
    "smoothed-function": "function shared_letters",
    "soft-function": "function by_slots",
}
STORABLE = [name for name in CASES if name not in OWN_CODE]
SECRET = "confidential"
TREES = ["(S (N a) (V b))", "(S (N c) (V b))", "(Q (V d) (N a))", "(Q (V d) (N e))"]
ON_TREES = kelpy.SubSetTreeKernel("tree", lam=0.7)
FRAME = pd.DataFrame({"a": [1.0, 2, 0, 3], "b": [0.0, 1, 5, 2]})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def reloaded(path):
    def reloaded(thing):
        kelpy.save(thing, path)
        with zipfile.ZipFile(path) as archive:
            assert not any(SECRET.encode() in archive.read(name) for name in archive.namelist())
        loaded = kelpy.load(path)
        assert (type(loaded), repr(loaded)) == (type(thing), repr(thing))
        return loaded

    return reloaded


@pytest.mark.parametrize("name", STORABLE)
def test_a_kernel_and_what_is_fitted_with_it_give_the_same_values(name, rng, reloaded):
    kernel = CASES[name].kernel
    X = samples.many(CASES[name].sample, rng, 6)
    new = samples.many(CASES[name].sample, rng, 3)
    expected = kernel.gram(new, X)
    assert_close(reloaded(kernel).gram(new, X), expected)
    assert_close(reloaded(kernel.index(X)).gram(new), expected)
    try:
        mapper = kelpy.FeatureMapper(kernel).fit(X)
    except TypeError:  # it has no features
        return
    assert_close(*(sparse.csr_matrix(each.transform(new)).toarray() for each in (reloaded(mapper), mapper)))


@pytest.mark.parametrize("name", STORABLE)
def test_every_kernel_says_what_it_reads(name):
    readers = list(CASES[name].kernel._readers())
    assert readers
    for reader in readers:
        assert reader.structure is not None
        readers += reader.members


@pytest.mark.parametrize("name", OWN_CODE)
def test_a_users_code_is_refused_by_name_and_the_old_file_stays(name, rng, path):
    path.write_text("old")
    kernel = CASES[name].kernel
    for thing in kernel.normalized(), kernel.index(samples.many(CASES[name].sample, rng, 2)):
        with pytest.raises(ValueError, match=f"{OWN_CODE[name]}, which cannot be saved"):
            kelpy.save(thing, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("thing", "error", "cause"),
    [
        (kelpy.SmoothedPartialTreeKernel(similarity=lambda *labels: 1), ValueError, "function <lambda>"),
        (kelpy.SequenceKernel().index([[decimal.Decimal(1)]]), ValueError, "a Decimal"),
        (kelpy.SubTreeKernel(lam=7), ValueError, "lam"),
        (kelpy.SubTreeKernel(["a", "b"]), TypeError, "one name, not a list"),
        (SVC(), TypeError, "not a SVC"),
        ("model.kelpy", TypeError, r"save\(thing, path\)"),
    ],
)
def test_what_cannot_be_stored_is_named(thing, error, cause, path):
    with pytest.raises(error, match=cause):
        kelpy.save(thing, path)
    assert not list(path.parent.iterdir())


def example(k):
    return {"tree": TREES[k % 4], "note": f"{SECRET} {k}", "when": object(), "age": k + 1.0, "7": 2.0}


def pair(k):
    return Pair(example(k), example(k + 1), {"overlap": {"words": k + 1.0}, "note": SECRET})


ON_PAIRS = kelpy.PreferenceKernel(ON_TREES)
READINGS = {
    "named": (ON_TREES, example),
    "unnamed": (kelpy.SubTreeKernel(), example),
    "other-case": (kelpy.SubTreeKernel("TREE"), example),
    "numbers": (kelpy.LinearKernel("age") + kelpy.LinearKernel("7"), example),
    "row-of-numbers": (kelpy.LinearKernel("age"), lambda k: {"age": k + 1.0, SECRET: 1.0}),
    "frame-row": (ON_TREES, lambda k: pd.Series(example(k))),
    "weight-0": (ON_TREES + 0 * kelpy.SequenceKernel("note"), example),
    "tuples": (ON_PAIRS, lambda k: (example(k), example(k + 1))),
    "series": (ON_PAIRS, lambda k: pd.Series([example(k), example(k + 1)], ["good", "bad"])),
    "pairs": (ON_PAIRS + kelpy.LinearKernel("overlap"), pair),
    "pairs-own-part": (kelpy.LinearKernel("overlap"), pair),
    "named-pair": (
        kelpy.PreferenceKernel(ON_TREES, representation="p"),
        lambda k: example(k) | {"p": pair(k)},
    ),
    "sets-of-pairs": (kelpy.SetKernel(ON_PAIRS), lambda k: [pair(k), pair(2 * k)]),
    "set-as-frame": (kelpy.SetKernel(ON_TREES), lambda k: pd.DataFrame([example(k), example(2 * k)])),
    "two-on-members": (
        kelpy.SetKernel(ON_TREES) + kelpy.SetKernel(kelpy.LinearKernel("age")),
        lambda k: kelpy.Dataset([example(k), example(2 * k)]),
    ),
    "latent": (kelpy.LatentSemanticKernel(ON_TREES, n_components=2).fit(map(example, range(4))), example),
    "nltk": (kelpy.SetKernel(kelpy.SubSetTreeKernel()), lambda k: [nltk.Tree.fromstring(TREES[k % 4])]),
    "ast": (kelpy.SubSetTreeKernel(), lambda k: ast.parse(f"x = {k}  # {SECRET}")),
    "networkx": (
        kelpy.ShortestPathKernel(),
        lambda k: networkx.Graph(networkx.path_graph(k + 2), name=SECRET),
    ),
    "counter": (kelpy.LinearKernel(), lambda k: collections.Counter(TREES[k % 4])),
    "float32-tokens": (kelpy.SequenceKernel(), lambda k: list(np.float32([0.1, 0.3, k]))),
    "text-array": (kelpy.SequenceKernel(), lambda k: np.array(TREES[k % 4].split())),
    "vector-series": (kelpy.LinearKernel(), lambda k: FRAME.iloc[k % 4]),
}


@pytest.mark.parametrize("name", READINGS)
def test_only_what_the_kernel_reads_is_stored(name, reloaded):
    kernel, make = READINGS[name]
    X = [make(k) for k in range(7)]
    expected = kernel.gram(X)
    assert expected.any()
    assert_close(reloaded(kernel.index(X)).gram(X), expected)
    mapper = kelpy.FeatureMapper(kernel)
    training = mapper.fit_transform(X)
    assert_close(sparse.csr_matrix(reloaded(mapper).transform(X) @ training.T).toarray(), expected)


def test_a_mapper_on_pairs_still_names_a_bad_sample():
    with pytest.raises(ValueError, match=r"sample 0: in its member 0, .* did you mean 'tree'"):
        kelpy.FeatureMapper(kelpy.PreferenceKernel(kelpy.SubTreeKernel("trees"))).fit([pair(0)])


ESTIMATORS = {
    "classifier": (lambda kernel: KernelClassifier(kernel, 3), "decision_function"),
    "linear-classifier": (lambda kernel: KernelClassifier(kernel, solver="linear"), "decision_function"),
    "regressor": (lambda kernel: KernelRegressor(kernel, epsilon=0.2), "predict"),
    "linear-regressor": (lambda kernel: KernelRegressor(kernel, solver="linear"), "predict"),
    "no-support": (lambda kernel: KernelRegressor(kernel, epsilon=9), "predict"),
    "gram": (GramTransformer, "transform"),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_gives_the_same_answers(name, reloaded):
    make, method = ESTIMATORS[name]
    X = [example(k) for k in range(8)]
    kernel = kelpy.LatentSemanticKernel(ON_TREES, n_components=2) + ON_TREES.normalized()
    model = make(kernel).fit(X, np.arange(8) % 3)
    loaded = reloaded(model)
    assert_close(getattr(loaded, method)(X), getattr(model, method)(X))
    assert_close(loaded.kernel_.gram(X), model.kernel_.gram(X))
    assert set(vars(loaded)) == set(vars(model))
    assert not hasattr(reloaded(make(kernel)), "kernel_")


@pytest.mark.parametrize(
    ("thing", "method"),
    [
        (kelpy.LinearKernel().index(FRAME), "gram"),
        (kelpy.LinearKernel().index([FRAME.iloc[0]]), "gram"),
        (kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=2).fit(FRAME), "transform"),
        (KernelClassifier(kelpy.LinearKernel()).fit(FRAME, [0, 0, 1, 1]), "predict"),
        (KernelClassifier(kelpy.LinearKernel(), solver="linear").fit(FRAME, [0, 0, 1, 1]), "predict"),
    ],
)
def test_swapped_columns_are_still_refused(thing, method, reloaded):
    use = getattr(reloaded(thing), method)
    assert_close(use(FRAME), getattr(thing, method)(FRAME))
    with pytest.raises(ValueError, match="the column 'b'"):
        use(FRAME[["b", "a"]])


@pytest.mark.parametrize(
    "y",
    [
        *(np.array([1, 0, 0, 1], dtype) for dtype in ("?", "i1", "u8", ">i4", "f4", "f8", "U9", "M8[D]")),
        np.array([2**63 - 1, -1, 0, -1]),
        np.array(["é", "\ud800", "", "é"], object),
        pd.Series(["b", "a", "a", "b"], dtype="category"),
        pd.Series(["b", "a", "a", "b"], dtype="string"),
        pd.Series([3, 1, 1, 3], dtype="Int64"),
        np.array([[1, 0], [1, 1], [0, 1], [0, 0]]),
    ],
)
def test_labels_keep_their_type(y, reloaded):
    model = KernelClassifier(kelpy.SubSetTreeKernel().normalized(), 100).fit(TREES, y)
    predicted = reloaded(model).predict(TREES)
    assert predicted.tolist() == np.asarray(y).tolist()
    assert predicted.dtype == model.predict(TREES).dtype.newbyteorder("=")


def test_a_graph_mapper_keeps_its_columns(rng, reloaded):
    graphs = samples.many(samples.graph, rng, 12)
    mapper = kelpy.WLSubtreeMapper(n_iter=2, edge_labels=True).fit(graphs[:8]).set_params(n_iter=1)
    assert_close(reloaded(mapper).transform(graphs).toarray(), mapper.transform(graphs).toarray())


def test_the_choice_of_output_is_kept(reloaded):
    for step in GramTransformer(kelpy.LinearKernel()), kelpy.FeatureMapper(kelpy.LinearKernel()):
        loaded = reloaded(step.set_output(transform="pandas").fit(FRAME))
        assert isinstance(loaded.transform(FRAME), pd.DataFrame)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, lambda terms: pd.Index(terms, name="term")])
def test_terms_in_any_form_are_kept(form, reloaded, path):
    kelpy.save(kelpy.SemanticKernel(proximity=FRAME, terms=form(["b", "a"])), path)
    assert kelpy.load(path).value({"b": 1}, {"b": 1}) == 1 + 4 + 9


def test_word_vectors_are_stored_once_and_one_model_gives_the_same_bytes(reloaded, path):
    matrix = np.random.default_rng(0).normal(size=(500, 50)).astype(np.float32)
    kernel = kelpy.SmoothedPartialTreeKernel(
        similarity=kelpy.LexicalSimilarity(kelpy.WordVectors(range(500), matrix))
    )
    loaded = reloaded(KernelClassifier(kernel + kernel).fit(TREES, [0, 0, 1, 1]))
    written = path.read_bytes()
    assert len(written) < 1.2 * matrix.nbytes
    assert loaded.kernel.kernels[0].similarity.vectors is loaded.kernel_.kernels[1].similarity.vectors
    kelpy.save(loaded, path)
    assert path.read_bytes() == written
