"""Outputs, threads, interruption, forks and the index."""

import io
import os
import pickle
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import samples
from catalogue import BASE, CASES
from helpers import assert_close, output_of, run_python, start_python

import kelpy
from kelpy.engine import progress, threads, tiles

posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs fork")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("view", [np.s_[:11, :11], np.s_[::2, 21::-2]], ids=["rows", "strided"])
@pytest.mark.parametrize("order", "CF")
def test_out_is_filled_in_place_and_nowhere_else(rng, shrink_tiles, dtype, view, order):
    shrink_tiles(4)
    X, whole = samples.many(samples.tree, rng, 11), np.full((22, 22), -1, dtype, order)
    out = whole[view]
    assert BASE.gram(X, out=out) is out
    np.testing.assert_array_equal(out, BASE.gram(X).astype(dtype))
    assert (whole == -1).sum() == whole.size - out.size


def test_a_matrix_beyond_the_cache_is_stored_whole():
    X = np.random.default_rng(0).integers(0, 9, (1531, 3))
    np.testing.assert_array_equal(kelpy.LinearKernel().gram(X), X @ X.T)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"out": np.empty((2, 3))}, "shape"),
        ({"out": np.empty((2, 2), int)}, "dtype"),
        ({"out": np.broadcast_to(0.0, (2, 2))}, "writeable"),
        ({"out": "K.csv"}, ".npy"),
        ({"dtype": int}, "dtype"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"progress": "yes"}, "progress"),
    ],
)
def test_a_bad_option_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        BASE.gram(["(a)", "(b)"], **options)


def test_a_matrix_too_large_is_refused_before_any_sample_is_read():
    with pytest.raises(MemoryError, match=r"32,000.0 GB.*out='K.npy'.*nearest.*kelpy.dask"):
        BASE.gram([None] * 2_000_000)


def test_tiles_cover_any_loads(rng):
    for _ in range(200):
        loads = np.array(rng.choices([0, 1e-3, 0.1, 0.7, 5, 1e300], k=rng.randint(0, 30)))
        parts = tiles.cut(loads)
        assert [k for part in parts for k in range(part.start, part.stop)] == list(range(len(loads)))
        assert all(len(loads[part]) == 1 or 0 <= loads[part].sum() <= 2 for part in parts)


def test_a_bar_shows_when_asked_or_on_a_terminal(monkeypatch):
    def shown(is_terminal, **options):
        monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
        stream.isatty = lambda: is_terminal
        BASE.gram(["(a)"] * 3, **options)
        return "pairs" in stream.getvalue()

    assert [shown(False, progress=True), shown(True)] == [True, False]
    monkeypatch.setattr(progress, "PATIENCE", 0)
    assert [shown(True), shown(False), shown(True, progress=False)] == [True, False, False]


@pytest.mark.parametrize(
    "name", ["mixed", "lexical", "smoothed-function", "preference", "path", "latent-trees"]
)
def test_threads_may_share_a_kernel_and_an_index(name, rng, shrink_tiles):
    shrink_tiles(12)
    kernel, batches = CASES[name].kernel, [samples.many(CASES[name].sample, rng, 20) for _ in range(7)]
    Y = batches.pop()
    index = kernel.index(Y)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda X: (index.gram(X), kernel.gram(X, Y)), batches))
    for X, grams in zip(batches, found, strict=True):
        assert_close(grams, [kernel.gram(X, Y, n_jobs=1)] * 2)


def test_an_error_on_a_thread_is_raised_and_leaves_no_thread(shrink_tiles):
    class Failing(kelpy.Kernel):
        def value(self, x, y):
            return 1 / (x + y - 9)

    shrink_tiles(32)
    with pytest.raises(ZeroDivisionError):
        Failing().gram(range(20), n_jobs=3)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("kelpy")]


@posix_only
def test_a_child_that_is_forked_during_a_call_can_compute():
    code = """
        import os, random, threading, warnings, kelpy, samples
        warnings.simplefilter("ignore", DeprecationWarning)
        X, kernel = samples.many(samples.tree, random.Random(0), 1200), kelpy.PartialTreeKernel()
        expected, statuses = kernel.gram(X, n_jobs=2), []
        for _ in range(5):
            (busy := threading.Thread(target=kernel.gram, args=[X])).start()
            if os.fork() == 0:
                os._exit(7 * (kernel.gram(X, n_jobs=2) == expected).all().item())
            statuses.append(os.waitstatus_to_exitcode(os.wait()[1]))
            busy.join()
        print(statuses)
    """
    assert run_python(code) == str([7] * 5)


# The promise is about a second. The rest is room for a busy machine, and for the sanitizers.
CTRL_C_PATIENCE = 10
# Each would take many minutes.
ENDLESS = {
    "tree": "kelpy.PartialTreeKernel(lam=0.01).value(*[kelpy.Tree('a', ['b'] * 900_000)] * 2)",
    "sequence": "kelpy.SequenceKernel(max_length=40).value('ab' * 100_000, 'ba' * 100_000)",
    "windows": "kelpy.GappedKmerKernel(length=40, n_informative=30).diag(['AC' * 3_000_000])",
    "patterns": "kelpy.GappedKmerKernel(length=20, n_informative=6).diag(['ACGT' * 2_000_000])",
    "threads": "kelpy.SequenceKernel(max_length=40).gram(['ab' * 10**5] * 2, ['ba' * 10**5] * 3, n_jobs=2)",
    "features": "kelpy.SubSetTreeKernel().features(['(a ' * 900_000 + 'b' + ')' * 900_000])",
    "eigenvectors": "kelpy.LatentSemanticKernel(kelpy.RbfKernel(kelpy.LinearKernel()), n_components=3000,"
    " method='exact').fit([[k / 3] for k in range(7000)])",
    "graph": "kelpy.ShortestPathKernel().diag([kelpy.Graph([(k, k + 1) for k in range(900_000)])] * 2)",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_stops_one_huge_pair(name):
    code = f"""
        import signal, threading, kelpy
        # Ctrl-C inside an import's `exec` sets Python's exit status, even if it is caught.
        import scipy.linalg
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def announce():
            print("under way", flush=True)
            if sys.platform == "win32":  # which cannot send Ctrl-C to one process
                signal.raise_signal(signal.SIGINT)
        threading.Timer(1.5, announce).start()
        try:
            {ENDLESS[name]}
        except KeyboardInterrupt:
            print("stopped", kelpy.SequenceKernel(lam=1).value("a", "a"))
    """
    process = start_python(code)
    assert process.stdout.readline() == "under way\n"
    if os.name == "posix":
        process.send_signal(signal.SIGINT)
    assert output_of(process, patience=CTRL_C_PATIENCE) == "stopped 1.0"


def test_ties_go_by_position(shrink_tiles):
    shrink_tiles(1)
    Y = ["(a b)", "(a c)", "(a b)", "(x y)"] * 5
    index = BASE.normalized().index(Y)
    assert index.nearest(["(a b)"], 11, n_jobs=3)[0].tolist() == [[*range(0, 20, 2), 1]]
    assert index.nearest(Y, 3, n_jobs=3)[0][-1].tolist() == [3, 7, 11]
    assert index.nearest(["(z)"], 99)[0].tolist() == [list(range(20))]


def test_an_index_keeps_the_parameters_that_it_was_made_with():
    kernel = kelpy.SubTreeKernel(lam=0.5)
    index = kernel.index(["(a)"])
    kernel.set_params(lam=1)
    assert index.gram(["(a)"]).item() == pytest.approx(0.5)


def test_nearest_and_dot_never_hold_the_matrix():
    X = np.random.default_rng(0).random((6000, 2))
    index = kelpy.LinearKernel().index(X)
    tracemalloc.start()
    try:
        index.nearest(X, 3, n_jobs=2), index.dot(X, X, n_jobs=2)
        assert tracemalloc.get_traced_memory()[1] < 8 * len(X) ** 2 / 10
    finally:
        tracemalloc.stop()


def test_an_index_keeps_the_samples_that_it_was_made_with():
    Y = np.array([[1.0], [2.0]])
    index = kelpy.LinearKernel().index(Y)
    Y[0] = 9
    for each in index, pickle.loads(pickle.dumps(index)):
        assert each.gram([[3]]).tolist() == [[3, 6]]


def test_as_many_queries_as_an_index_has_samples_are_not_taken_for_them():
    Y = ["(a b)", "(c d)"]
    positions, _ = BASE.index(Y).nearest(Y[::-1], k=1)
    assert positions.tolist() == [[1], [0]]


@pytest.mark.parametrize(("n_jobs", "expected"), [(None, 4), (-1, 4), (-2, 3), (-9, 1), (2, 2)])
def test_n_jobs_counts_as_in_joblib(monkeypatch, n_jobs, expected):
    monkeypatch.setattr(threads, "usable_cores", lambda: 4)
    with threads.job(n_jobs):
        assert threads.thread_count(most=99) == expected


def test_one_calls_n_jobs_does_not_reach_the_next(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 4)
    BASE.gram(["(a)"], n_jobs=1)
    with threads.job(None):
        assert threads.thread_count(most=99) == 4


def test_the_work_goes_on_when_the_system_refuses_threads(monkeypatch, shrink_tiles):
    shrink_tiles(4)
    X = np.arange(40.0).reshape(20, 2)
    start = threading.Thread.start
    for n_granted in 0, 1:
        grants = iter(range(n_granted))

        def grudgingly(thread, grants=grants):
            if next(grants, None) is None:
                raise RuntimeError("can't start new thread")
            start(thread)

        monkeypatch.setattr(threading.Thread, "start", grudgingly)
        np.testing.assert_array_equal(kelpy.LinearKernel().gram(X, n_jobs=4), X @ X.T)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on the address space")
@pytest.mark.parametrize("room", [150e6, 700e6])
def test_many_threads_under_a_memory_cap_become_fewer(room):
    code = f"""
        import resource, numpy as np, psutil, kelpy
        cap = psutil.Process().memory_info().vms + {room:.0f}
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        X = np.random.default_rng(0).random((9000, 30))
        positions, _ = kelpy.LinearKernel().normalized().index(X).nearest(X, 1, n_jobs=64)
        print((positions.ravel() == np.arange(9000)).all())
    """
    assert run_python(code) == "True"


@posix_only
@pytest.mark.parametrize("ask", ["threads.Once(make)", "partial(Affordable().within, 1, make)"])
def test_a_forked_child_makes_the_value_that_a_thread_was_making(ask):
    code = f"""
        import os, signal, threading, warnings
        from functools import partial
        from kelpy.engine import threads
        from kelpy.engine.affordable import Affordable
        warnings.simplefilter("ignore", DeprecationWarning)
        parent, begun, forked = os.getpid(), threading.Event(), threading.Event()
        def make(*budget):
            begun.set()
            if os.getpid() == parent:
                forked.wait()
            return 7
        ask = {ask}
        threading.Thread(target=ask).start()
        begun.wait()
        if os.fork() == 0:
            signal.alarm(5)
            os._exit(ask())
        forked.set()
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(code) == "7"
