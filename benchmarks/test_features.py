"""The subset tree kernel's features on up to 500,000 real functions, beside the same jobs by the matrix."""

import functions
import numpy as np
import pytest
from measuring import format_seconds, peak_bytes, timed
from scipy.sparse.linalg import eigsh
from sklearn.svm import SVC, LinearSVC

import kelpy

pytestmark = pytest.mark.long
# A few generated functions have tens of thousands of nodes, and overflow under a higher decay.
KERNEL = kelpy.SubSetTreeKernel(lam=0.02)
N_COMPONENTS = 100
N_HELD_OUT = 5000


@pytest.fixture(scope="module")
def corpus(request):
    if (path := request.config.getoption("--functions")) is None:
        pytest.skip("it needs functions: write them with benchmarks/functions.py, and pass --functions")
    return functions.read(path)


@pytest.fixture
def trees(corpus, n):
    if len(corpus) < n + N_HELD_OUT:
        pytest.skip(f"there are only {len(corpus):,} functions")
    return corpus[:n]


@pytest.fixture
def measure(benchmark, report, trees):
    """Report a job's median time and its peak memory beyond the trees, and return its result."""

    def measure(job, is_quick=False):
        runs = []
        rounds = 3 if len(trees) <= 5000 or (is_quick and len(trees) <= 50_000) else 1
        benchmark.pedantic(lambda: runs.append(peak_bytes(lambda: timed(job))), rounds=rounds)
        (result, seconds), peak = sorted(runs, key=lambda run: run[0][1])[rounds // 2]
        n_nodes = sum(tree.n_nodes for tree in trees)
        report(f"{format_seconds(seconds)}, +{peak / 1e6:,.0f} MB ({peak / n_nodes:.0f} bytes a node)")
        return result

    return measure


def some_row_sums(trees):
    return KERNEL.gram(trees[:5], trees).sum(axis=1)


@pytest.mark.parametrize("n", [5000, 50_000, 500_000])
def test_a_product_by_features(measure, report, trees):
    def product():
        features = KERNEL.features(trees, n_jobs=1)
        return features @ (features.T @ np.ones(len(trees))), features.nnz

    sums, n_entries = measure(product, is_quick=True)
    report(f"{sum(tree.n_nodes for tree in trees):,} nodes, {n_entries:,} entries")
    np.testing.assert_allclose(sums[:5], some_row_sums(trees), 1e-9)


@pytest.mark.parametrize("n", [5000, 20_000])
def test_a_product_by_the_matrix(measure, trees):
    sums = measure(lambda: KERNEL.gram(trees, n_jobs=1) @ np.ones(len(trees)))
    np.testing.assert_allclose(sums[:5], some_row_sums(trees), 1e-9)


def are_tests(trees):
    """A function's name is a leaf, which is nearly always its own, so the body must tell."""
    return np.array([tree.children[0].label.startswith("test") for tree in trees])


def report_accuracy(report, model, corpus):
    held_out = corpus[-N_HELD_OUT:]
    labels = are_tests(held_out)
    accuracy = np.mean(model(held_out) == labels)
    report(f"{accuracy:.1%} right, where {labels.mean():.1%} are tests")
    assert accuracy > max(labels.mean(), 1 - labels.mean())


@pytest.mark.parametrize("n", [5000, 20_000, 500_000])
def test_an_svm_by_features(measure, report, trees, corpus):
    mapper = kelpy.FeatureMapper(KERNEL.normalized())
    svm = measure(lambda: LinearSVC().fit(mapper.fit_transform(trees), are_tests(trees)))
    report_accuracy(report, lambda new: svm.predict(mapper.transform(new)), corpus)


@pytest.mark.parametrize("n", [5000, 20_000])
def test_an_svm_by_the_matrix(measure, report, trees, corpus):
    svm = measure(lambda: SVC(kernel=KERNEL.normalized()).fit(trees, are_tests(trees)))
    report_accuracy(report, svm.predict, corpus)


@pytest.mark.parametrize("n", [5000, 20_000, 500_000])
def test_a_latent_fit_by_features(measure, trees):
    latent = kelpy.LatentSemanticKernel(KERNEL.normalized(), n_components=N_COMPONENTS, random_state=0)
    measure(lambda: latent.fit(trees))
    assert len(latent.landmarks_) == len(trees)
    assert len(latent.eigenvalues_) == N_COMPONENTS


@pytest.mark.parametrize("n", [5000, 20_000])
def test_a_latent_fit_by_the_matrix(measure, trees):
    eigenvalues = measure(lambda: eigsh(KERNEL.normalized().gram(trees), N_COMPONENTS)[0])
    latent = kelpy.LatentSemanticKernel(KERNEL.normalized(), n_components=N_COMPONENTS).fit(trees)
    np.testing.assert_allclose(latent.eigenvalues_, eigenvalues[::-1], 1e-8)
