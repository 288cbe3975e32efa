"""`kelpy.dask.gram`, on a real cluster of processes."""

import os
import pickle
import random
import signal
from pathlib import Path

import numpy as np
import pytest
import samples
import zarr
from catalogue import BASE, CASES
from distributed import Client, LocalCluster
from helpers import assert_close

import kelpy
import kelpy.dask


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_every_kernel_in_chunks(case, rng):
    X = samples.many(case.sample, rng, 7)
    gram = kelpy.dask.gram(case.kernel, X, chunks=3).compute(scheduler="sync")
    assert_close(gram, case.kernel.gram(X))
    np.testing.assert_array_equal(gram, gram.T)
    assert_close(kelpy.dask.gram(case.kernel, X[:3], X, chunks=(2, 4)).compute(scheduler="sync"), gram[:3])


def test_only_the_upper_tiles_are_computed(monkeypatch):
    calls, gram = [], kelpy.Kernel.gram
    monkeypatch.setattr(
        kelpy.Kernel, "gram", lambda *given, **options: calls.append(1) or gram(*given, **options)
    )
    lazy = kelpy.dask.gram(BASE, ["(a)"] * 8, chunks=2, dtype=np.float32)
    assert (lazy.shape, lazy.dtype, calls) == ((8, 8), np.float32, [])
    assert lazy.compute(scheduler="sync").dtype == np.float32
    assert len(calls) == 10


def test_the_word_vectors_are_sent_once():
    vectors = kelpy.WordVectors(range(5000), np.random.default_rng(0).random((5000, 50)))
    kernel = kelpy.SmoothedPartialTreeKernel(similarity=kelpy.LexicalSimilarity(vectors))
    tasks = dict(kelpy.dask.gram(kernel, ["(a 1)"] * 40, chunks=4).dask).values()
    assert sum(len(pickle.dumps(task)) for task in tasks) < 1.2 * vectors.matrix.nbytes


def test_a_bad_sample_is_counted_from_the_start():
    for sides, where in ([["(a)"] * 5 + [3]], "sample 5:"), ([["(a)"], ["(a)"] * 5 + [3]], "sample 5 of Y:"):
        with pytest.raises(TypeError, match=where):
            kelpy.dask.gram(BASE, *sides, chunks=2).compute(scheduler="sync")


def test_a_cluster_stores_to_zarr(client, tmp_path):
    case = CASES["lexical"]
    X = samples.many(case.sample, random.Random(0), 50)
    with client.as_current():
        client.compute(
            kelpy.dask.gram(case.kernel, X, chunks=16).to_zarr(tmp_path / "K.zarr", compute=False), sync=True
        )
    assert_close(zarr.open(tmp_path / "K.zarr")[:], case.kernel.gram(X))


class Fatal(kelpy.Kernel):
    """Kills the first worker that reaches the middle of the matrix."""

    def __init__(self, marker):
        self.marker = marker

    def value(self, x, y):
        if (x, y) == (10, 20) and not os.path.exists(self.marker):
            Path(self.marker).touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return x * y


def test_a_killed_worker_loses_nothing(client, tmp_path):
    gram = client.compute(kelpy.dask.gram(Fatal(tmp_path / "killed"), range(30), chunks=5), sync=True)
    assert (tmp_path / "killed").exists()
    np.testing.assert_array_equal(gram, np.outer(range(30), range(30)))
