"""An SVM that would run for long is warned of, and stops at Ctrl-C."""

import signal
import sys
import threading

import numpy as np
import psutil
import pytest
from helpers import assert_close, start_python
from sklearn.svm import SVC, SVR

import kelpy
from kelpy.sklearn import KernelClassifier, KernelRegressor, KernelSearchCV, stopping

LINEAR = kelpy.LinearKernel()
X = np.random.default_rng(0).normal(size=(600, 3))
Y = np.arange(600) % 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model",
    [
        KernelClassifier(LINEAR),
        KernelRegressor(LINEAR),
        KernelClassifier(LINEAR, solver="linear"),
        KernelRegressor(LINEAR, solver="linear"),
        KernelSearchCV(SVC(kernel=LINEAR), {"C": [1]}, cv=10, error_score="raise"),
    ],
    ids=range(5),
)
def test_large_values_are_warned_of_before_the_fit(model, monkeypatch):
    for module in "stopping", "solvers", "search.folds":
        monkeypatch.setattr(f"kelpy.sklearn.{module}.abandonable", lambda work: pytest.fail("it has begun"))
    with pytest.raises(UserWarning, match=r"normalized\(\), or --normalize"):
        model.fit(1000 * X, Y)


@pytest.mark.filterwarnings("error")
def test_an_ordinary_fit_gets_no_warning():
    assert len(KernelClassifier(LINEAR.normalized(), C=10).fit(1000 * X, Y).support_) > 0


@pytest.mark.parametrize("way", ["process", "no memory", "no Python", "the process fails"])
def test_a_fit_that_outruns_its_iterations_is_finished(way, monkeypatch):
    monkeypatch.setattr(stopping, "_most_iterations", lambda n_samples: 2)
    if way == "no memory":
        monkeypatch.setattr(stopping, "available_memory", lambda: 0)
    elif way == "no Python":
        monkeypatch.setattr(sys, "executable", "absent-python")
    elif way == "the process fails":
        monkeypatch.setattr(stopping, "_CHILD", "raise MemoryError")
    gram = X[:40] @ X[:40].T
    weights = np.linspace(0.5, 2, 40)
    svm = SVR(kernel="precomputed", C=2)
    with pytest.warns(UserWarning, match="lower C") as caught:
        fitted = stopping.fitted_on_gram(svm, gram, X[40:80, 0], weights)
    assert len(caught) == 1
    assert (fitted is not svm) == (way == "process")
    expected = SVR(kernel="precomputed", C=2).fit(gram, X[40:80, 0], weights)
    assert_close(fitted.predict(gram), expected.predict(gram))


def test_a_search_leaves_its_own_thread_free_for_ctrl_c():
    threads = []

    class Watched(SVC):
        def fit(self, X, y):
            threads.append(threading.current_thread())
            return super().fit(X, y)

    KernelSearchCV(Watched(kernel=LINEAR), {"C": [1]}, cv=2, n_jobs=1).fit(X[:20], Y[:20])
    assert len(threads) == 3 and threading.current_thread() not in threads


@pytest.mark.parametrize("stage", ["thread", "process"])
def test_ctrl_c_stops_training_and_leaves_nothing(stage, write, tmp_path):
    rows = "".join(f"{label} 1:{1e6 * a} 2:{1e6 * b}\n" for label, (a, b, _) in zip(Y, X, strict=True))
    data = write(rows, "hard.svm")
    model = write("the last model", "model")
    code = """
        import os, signal, threading, time
        from kelpy.cli import main
        from kelpy.sklearn import stopping

        def announced(function):
            def call(*arguments, **options):
                os.write(1, b"begun\\n")
                return function(*arguments, **options)
            return call

        signal.signal(signal.SIGINT, signal.default_int_handler)

        def press_ctrl_c_when_told():
            while not os.path.exists(told):
                time.sleep(0.05)
            os.rmdir(told)
            signal.raise_signal(signal.SIGINT)

        told = sys.argv[3] + ".stop"
        if sys.platform == "win32":  # which cannot send Ctrl-C to one process
            threading.Thread(target=press_ctrl_c_when_told, daemon=True).start()
        is_called_by_a_program = sys.argv[1] == "thread"
        if sys.argv[1] == "thread":
            stopping._most_iterations = lambda n_samples: -1
            stopping._BoundedSVC.fit = announced(stopping._BoundedSVC.fit)
        else:
            stopping._most_iterations = lambda n_samples: 2
            stopping._exchange = announced(stopping._exchange)
        sys.argv[1:] = "train", sys.argv[2], "--kernel", "linear", "-o", sys.argv[3]
        sys.exit(main(sys.argv[1:] if is_called_by_a_program else None))
    """
    with start_python(code, stage, data, model) as process:
        try:
            assert "--normalize" in process.stdout.readline()
            assert "begun" in process.stdout.readline()
            children = psutil.Process(process.pid).children()
            if sys.platform == "win32":
                (tmp_path / "model.stop").mkdir()
            else:
                process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
    assert bool(children) == (stage == "process")
    assert not any(child.is_running() for child in children)
    assert model.read_text() == "the last model"
    assert sorted(tmp_path.iterdir()) == [data, model]
