"""KernelSearchCV beside GridSearchCV, on one thread, with and without the time of the SVMs themselves."""

import numpy as np
import pytest
from measuring import format_seconds, timed
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, _libsvm

import kelpy
from kelpy.sklearn import KernelSearchCV

KERNEL = kelpy.PartialTreeKernel("grct").normalized() + kelpy.LinearKernel("bow").normalized()
GRID = {
    "kernel__kernels__0__base__lam": [0.1, 0.2, 0.4, 0.8],
    "kernel__weights": [[1, 1], [1, 0.3]],
    "C": [1, 3, 10],
}


@pytest.fixture
def solver_seconds(monkeypatch):
    """The time of each call of LIBSVM."""
    seconds = []

    def timing(function):
        def timed_function(*arguments, **options):
            result, own = timed(lambda: function(*arguments, **options))
            seconds.append(own)
            return result

        return timed_function

    for name in "fit", "predict":
        monkeypatch.setattr(_libsvm, name, timing(getattr(_libsvm, name)))
    return seconds


@pytest.mark.long
def test_a_grid_of_24_settings(benchmark, report, data, solver_seconds, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    questions = data.read("questions/train_5500.coarse.klp.gz")

    def run(search):
        solver_seconds.clear()
        fitted, seconds = timed(
            lambda: search(SVC(kernel=KERNEL), GRID, cv=5).fit(questions, questions.labels)
        )
        return fitted.cv_results_["mean_test_score"], seconds, seconds - sum(solver_seconds)

    ours, our_total, our_own = benchmark.pedantic(run, [KernelSearchCV], rounds=1)
    theirs, their_total, their_own = run(GridSearchCV)
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    report(
        f"{their_own / our_own:.1f}x GridSearchCV outside LIBSVM ({format_seconds(our_own)} against "
        f"{format_seconds(their_own)}); in all, {format_seconds(our_total)} against "
        f"{format_seconds(their_total)}"
    )
