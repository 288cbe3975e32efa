"""The latent semantic kernel, and its model files."""

import itertools
import json
import random
import zipfile

import numpy as np
import plain
import pytest
import samples
from catalogue import BASE, CASES, base
from helpers import DATA, assert_close
from scipy import sparse

import kelpy
from kelpy import LatentSemanticKernel
from kelpy.kernels.latent import eigenpairs, exact, projection
from kelpy.kernels.latent import kernel as latent_kernel

APPROXIMATIONS = ["greedy", "cholesky"]


@pytest.mark.parametrize(
    ("shape", "dense"),
    [((40, 12), True), ((12, 40), True), ((40, 12), False), ((40, 300), False), ((3100, 2200), True)],
)
def test_over_a_linear_kernel_it_is_lsi(shape, dense):
    """The shapes reach each solver."""
    rng = np.random.default_rng(0)
    X = sparse.random(shape[0], 25, 0.3, random_state=1) @ sparse.random(25, shape[1], 0.3, random_state=2)
    new = rng.random((3, shape[1]))
    _, singular, right = sparse.linalg.svds(X, 9, random_state=0)
    top = np.argsort(-singular)[:5]
    latent = LatentSemanticKernel(kelpy.LinearKernel(), n_components=5).fit(X.toarray() if dense else X)
    np.testing.assert_allclose(abs(latent.transform(new)), abs(new @ right[top].T), atol=1e-8)
    assert_close(latent.eigenvalues_, singular[top] ** 2)
    assert_close(latent.kept_share_, (singular[top] ** 2).sum() / X.power(2).sum())


@pytest.mark.parametrize("method", APPROXIMATIONS)
def test_with_enough_landmarks_an_approximation_is_exact_and_stops_early(method, rng):
    distinct, new = samples.many(samples.tree, rng, 25), samples.many(samples.tree, rng, 5)
    X = distinct * 6
    latent = LatentSemanticKernel(BASE, n_components=4, method=method, n_landmarks=100, random_state=0).fit(X)
    assert len(latent.landmarks_) == np.linalg.matrix_rank(BASE.gram(distinct))
    whole = LatentSemanticKernel(BASE, n_components=4, method="exact").fit(X)
    np.testing.assert_allclose(latent.gram(new, X), whole.gram(new, X), atol=1e-7)


@pytest.mark.parametrize("method", APPROXIMATIONS)
def test_an_approximation_is_the_projection_on_its_landmarks(method, rng, shrink_tiles):
    shrink_tiles(50)
    X, kernel = [samples.tree(rng, 3, widths=(1, 2, 3)) for _ in range(200)], BASE.normalized()
    options = {"n_components": 30, "method": method, "n_landmarks": 30, "random_state": 1}
    latent = LatentSemanticKernel(kernel, **options).fit(X, n_jobs=2)
    columns = kernel.gram(X)[:, latent.landmarks_]
    assert_close(latent.gram(X), columns @ np.linalg.solve(columns[latent.landmarks_], columns.T))
    again = LatentSemanticKernel(kernel, **options).fit(X, n_jobs=1)
    np.testing.assert_array_equal(again.transform(X), latent.transform(X))


@pytest.mark.parametrize(("n", "dense", "scale"), [(600, False, 1), (600, False, 1e-14), (1600, True, 1e9)])
def test_every_copy_of_a_repeated_eigenvalue_is_found(n, dense, scale, monkeypatch):
    monkeypatch.setattr(eigenpairs, "LARGEST_DIRECT", 0)
    rng = np.random.default_rng(0)
    spread = sparse.identity(n) + 0.2 * sparse.random(n, n, 4 / n, random_state=rng)
    X = scale * sparse.block_diag([spread, *[np.full((2, 1), 0.95)] * 45], format="csr")
    latent = LatentSemanticKernel(kelpy.LinearKernel(), n_components=150, random_state=0).fit(
        X.toarray() if dense else X
    )
    values = np.linalg.eigvalsh((X @ X.T).toarray())[::-1][:150]
    assert np.isclose(values / scale**2, 2 * 0.95**2).sum() >= 45
    np.testing.assert_allclose(latent.eigenvalues_, values, rtol=1e-9)
    np.testing.assert_allclose(np.linalg.svd(latent.transform(X), compute_uv=False) ** 2, values, rtol=1e-9)


def test_the_greedy_method_takes_what_lowers_the_trace_most():
    X = np.repeat(np.eye(3) * [1, 3, 1], [20, 1, 12], axis=0)  # traces of 20, 9 and 12
    latent = LatentSemanticKernel(kelpy.LinearKernel(), n_components=2, method="greedy", n_landmarks=2).fit(X)
    assert X[latent.landmarks_].tolist() == [[1, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("method", ["exact", *APPROXIMATIONS])
def test_an_indefinite_kernel_is_approximated(method):
    """Keeping every pivot that lowers the trace would double the error."""
    kernel, X = CASES["lexical"].kernel.normalized(), samples.many(samples.marked_tree, random.Random(1), 150)
    gram = kernel.gram(X)
    assert np.linalg.eigvalsh(gram)[0] < -1
    with pytest.warns(UserWarning, match="negative or negligible"):
        latent = LatentSemanticKernel(kernel, n_components=150, method=method, random_state=0).fit(X)
    assert np.linalg.norm(latent.gram(X) - gram) < 0.45 * np.linalg.norm(gram)


@pytest.mark.parametrize("method", ["exact", *APPROXIMATIONS])
@pytest.mark.parametrize("X", [np.zeros((9, 3)), sparse.csr_matrix((9, 3))], ids=["dense", "sparse"])
def test_a_matrix_of_zeros_has_no_components(method, X):
    with pytest.warns(UserWarning, match="only 0 of the 2"):
        latent = LatentSemanticKernel(kelpy.LinearKernel(), n_components=2, method=method).fit(X)
    assert latent.gram(np.ones((2, 3))).tolist() == [[0, 0], [0, 0]]


def test_unfitted_use_is_an_error(tmp_path):
    latent = LatentSemanticKernel(BASE)
    for call in (
        latent.gram,
        latent.transform,
        latent.normalized().diag,
        lambda _: latent.save(tmp_path / "m"),
    ):
        with pytest.raises(ValueError, match="not fitted"):
            call(["(a b)"])


def test_a_fit_outlives_a_change_of_its_base(rng):
    X = samples.many(samples.tree, rng, 9)
    latent = LatentSemanticKernel(kelpy.SubTreeKernel(), n_components=2).fit(X)
    before = latent.transform(X)
    assert_close(latent.set_params(base__lam=0.9).transform(X), before)


@pytest.mark.filterwarnings("ignore:only")
def test_a_model_over_any_kernel_is_saved_whole_or_refused(case, rng, tmp_path):
    X, path = samples.many(case.sample, rng, 12), tmp_path / "model"
    latent = LatentSemanticKernel(case.kernel, n_components=2).fit(X[:9])
    if case in (CASES["own"], CASES["own-features"], CASES["smoothed-function"], CASES["soft-function"]):
        with pytest.raises(ValueError, match="cannot be saved"):
            latent.save(path)
        assert not list(tmp_path.iterdir())
        return
    latent.save(path)
    loaded = LatentSemanticKernel.load(path)
    assert_close(loaded.transform(X), latent.transform(X))
    assert (repr(loaded), loaded.kept_share_) == (repr(latent), latent.kept_share_)


def test_a_model_of_version_1_still_opens():
    """Never write this file again: users hold ones like it."""
    latent = LatentSemanticKernel.load(DATA / "latent-v1.kelpy")
    expected = json.loads((DATA / "latent-v1.json").read_text())
    X = [
        example | {"graph": kelpy.Graph([(0, 1)], "CO"), "relation": "<e1>a</e1> of <e2>b</e2>"}
        for example in kelpy.read(DATA / "examples.klp")
    ]
    assert_close(latent.transform(list(itertools.pairwise(X))), expected)


def test_a_damaged_model_gets_an_error(write, rng):
    data = (DATA / "latent-v1.kelpy").read_bytes()
    flipped = [data[:k] + bytes([data[k] ^ 4]) + data[k + 1 :] for k in rng.sample(range(100, 2000), 9)]
    for damaged in b"", b"\x80\x04pickle", data[: len(data) // 2], *flipped:
        with pytest.raises(kelpy.FormatError, match="corrupt"):
            LatentSemanticKernel.load(write(damaged))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "newer kelpy"),
        ('"LinearKernel"', '"system"', "corrupt"),
        ('"<f8"', '"O"', "corrupt"),
    ],
)
def test_a_model_with_other_content_gets_an_error(tmp_path, old, new, cause):
    with zipfile.ZipFile(DATA / "latent-v1.kelpy") as source, zipfile.ZipFile(tmp_path / "m", "w") as edited:
        edited.writestr("model.json", source.read("model.json").decode().replace(old, new))
        edited.writestr("data.bin", source.read("data.bin"))
    with pytest.raises(kelpy.FormatError, match=cause):
        LatentSemanticKernel.load(tmp_path / "m")


@pytest.mark.parametrize("method", ["exact", "auto"])
def test_with_features_it_is_exact_and_builds_no_matrix(method, rng, monkeypatch, costly_tiles):
    monkeypatch.setattr(latent_kernel, "LARGEST_EXACT", 30)
    monkeypatch.setattr(exact, "FEW_FEATURES", 0)
    monkeypatch.setattr(projection, "FEW_WEIGHTS", 0)
    monkeypatch.setattr(exact, "_from_gram", lambda *arguments: pytest.fail("it built the matrix"))
    everything = [samples.tree(rng, 2) for _ in range(76)]
    X, new = everything[:70], everything[70:]
    gram = plain.gram(base, everything)
    gram /= np.outer(gram.diagonal(), gram.diagonal()) ** 0.5
    values, vectors = np.linalg.eigh(gram[:70, :70])
    images = gram[70:, :70] @ vectors[:, -4:] / values[-4:] ** 0.5
    latent = LatentSemanticKernel(BASE.normalized(), n_components=4, method=method).fit(X)
    assert len(latent.landmarks_) == 70
    assert_close(latent.gram(new), images @ images.T)


def test_auto_is_approximate_without_features_or_where_landmarks_are_asked_for(
    rng, monkeypatch, costly_tiles
):
    monkeypatch.setattr(latent_kernel, "LARGEST_EXACT", 30)
    monkeypatch.setattr(latent_kernel, "FEWEST_LANDMARKS", 9)
    X = samples.many(samples.tree, rng, 70)
    assert len(LatentSemanticKernel(kelpy.RbfKernel(BASE), n_components=2).fit(X).landmarks_) == 9
    assert len(LatentSemanticKernel(BASE, n_components=2, n_landmarks=12).fit(X).landmarks_) == 12
