"""Collections of 50,000 samples and more, on every core. Each sample is a mix of two real ones."""

import statistics

import numpy as np
import pytest
from measuring import assert_has_single_values, format_seconds, in_new_process, process_peak, timed, triangle
from workloads import distinct_mixes, mix_graphs, mix_sequences, mix_trees

import kelpy

pytestmark = pytest.mark.long
KERNEL = kelpy.PartialTreeKernel().normalized()


@pytest.fixture(scope="module")
def trees(data):
    return distinct_mixes(data.questions(), 100_000, mix_trees)


def find_neighbours(trees):
    positions, values = KERNEL.index(trees).nearest(trees, 10)
    some = range(0, len(trees), 1000)
    expected = KERNEL.paired([trees[k] for k in some], [trees[positions[k, -1]] for k in some])
    np.testing.assert_allclose(values[some, -1], expected, rtol=1e-9)
    return f"{np.mean(positions[:, 0] == range(len(trees))):.1%} find themselves first"


def fit_latent(trees):
    latent = kelpy.LatentSemanticKernel(KERNEL, n_landmarks=1000, random_state=0).fit(trees)
    assert 0 < latent.kept_share_ <= 1
    return f"{len(latent.landmarks_):,} landmarks"


@pytest.mark.parametrize("job", [find_neighbours, fit_latent])
def test_a_hundred_thousand_trees(benchmark, report, trees, job):
    outcome, seconds, peak = benchmark.pedantic(in_new_process, [job, trees], rounds=1)
    report(f"{format_seconds(seconds)}, and {peak} for the whole process; {outcome}")


GROWING = {
    "tree": lambda data: (KERNEL, data.questions(), mix_trees),
    "sequence": lambda data: (kelpy.SequenceKernel(), data.reviews(), mix_sequences),
    "graph": lambda data: (kelpy.WeisfeilerLehmanKernel(), data.read("graphs/NCI1.zip"), mix_graphs),
}


def fill_matrix(kernel, samples):
    assert_has_single_values(kernel.gram(samples, dtype=np.float32), kernel, samples)


@pytest.mark.parametrize("case", GROWING)
def test_ten_times_the_samples(benchmark, report, data, case):
    """The larger matrix takes 10 GB."""
    kernel, real, mix = GROWING[case](data)
    samples = distinct_mixes(real, 50_000, mix)
    few = [in_new_process(fill_matrix, kernel, samples[:5000]) for _ in range(3)]
    _, seconds, peak = benchmark.pedantic(in_new_process, [fill_matrix, kernel, samples], rounds=1)
    small, large = statistics.median(run[1] for run in few) / triangle(5000), seconds / triangle(50_000)
    report(
        f"{format_seconds(small)} a pair at 5,000 ({few[0][2]}), and {format_seconds(large)} "
        f"at 50,000 ({format_seconds(seconds)}, {peak})"
    )


def test_two_dask_workers_beside_two_threads(race, report, trees):
    """Both make every tile and sum its rows. Gathering or storing them would time the network or the disk."""
    from distributed import Client

    from kelpy.dask import gram

    samples = trees[:24_000]
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }

    def on_workers():
        return gram(KERNEL, samples, chunks=4000).sum(axis=1).compute()

    def on_threads():
        return timed(lambda: KERNEL.gram(samples, n_jobs=2).sum(axis=1))

    with Client(**options) as client:
        np.testing.assert_allclose(*race(on_workers, "two threads", on_threads, triangle(len(samples))))
        report(f"the workers' peaks are {', '.join(client.run(process_peak).values())}")
