"""The other calls that users make. All are on one thread, unless they say otherwise."""

import random
import subprocess
import sys

import numpy as np
import pytest
import workloads
from measuring import assert_has_single_values, format_seconds, median_seconds, peak_memory, timed, triangle

import kelpy
from kelpy import PartialTreeKernel, SubSetTreeKernel


def smoothed(similarity):
    return kelpy.SmoothedPartialTreeKernel(similarity=similarity)


# A kernel, X and perhaps Y.
MATRICES = {
    "partial tree": lambda data: (PartialTreeKernel(), data.questions()),
    "500 against 5,452": lambda data: (PartialTreeKernel(), data.questions(test=True), data.questions()),
    "100 samples": lambda data: (PartialTreeKernel(), data.questions()[:100]),
    "max_length 2": lambda data: (PartialTreeKernel(max_length=2), data.questions()),
    "compositional": lambda data: (
        smoothed(kelpy.CompositionalSimilarity(data.word_vectors())),
        data.questions("clct"),
    ),
    "tokens of three features": lambda data: (kelpy.SequenceKernel(), data.tokens()),
    "relations": lambda data: (kelpy.RelationKernel(), data.read("relations/TRAIN_FILE.TXT")),
    "shortest path on DD": lambda data: (kelpy.ShortestPathKernel(), data.read("graphs/DD.zip")),
}


@pytest.mark.parametrize("case", MATRICES)
def test_matrix(benchmark, report, data, case):
    kernel, *sides = MATRICES[case](data)
    gram = benchmark.pedantic(lambda: kernel.gram(*sides, n_jobs=1), rounds=5)
    assert_has_single_values(gram, kernel, *sides)
    seconds = median_seconds(benchmark)
    n_pairs = gram.size if sides[1:] else triangle(len(gram))
    peak = peak_memory(lambda: kernel.gram(*sides, n_jobs=1))
    report(
        f"{format_seconds(seconds)}, {format_seconds(seconds / n_pairs)} a pair, peak {peak} with the result"
    )


@pytest.mark.parametrize("case", ["normalized", "sum", "new array", "two threads"])
def test_against_the_plain_call(race, data, case):
    trees, partial, subset = data.questions(), PartialTreeKernel(), SubSetTreeKernel()
    out = np.ones((len(trees),) * 2)
    kernel = {"normalized": partial.normalized(), "sum": partial + subset}.get(case, partial)
    parts = [partial, subset] if case == "sum" else [partial]
    options = {"n_jobs": 1 + (case == "two threads"), "out": None if case == "new array" else out}

    def plainly():
        return timed(lambda: [part.gram(trees, n_jobs=1, out=out) for part in parts])

    race(lambda: kernel.gram(trees, **options), "the plain call", plainly, triangle(len(trees)))
    out.fill(np.nan)  # or the plain call's values would pass for this one's
    assert_has_single_values(kernel.gram(trees, **options), kernel, trees)


def test_preference_pairs(race, data):
    trees, rng, base = list(data.questions()[:500]), random.Random(0), PartialTreeKernel()
    pairs = [tuple(rng.sample(trees, 2)) for _ in range(5000)]
    firsts, seconds = map(list, zip(*pairs, strict=True))

    def naively():
        grams = [
            base.gram(*sides, n_jobs=1)
            for sides in ([firsts], [seconds], [firsts, seconds], [seconds, firsts])
        ]
        return grams[0] + grams[1] - grams[2] - grams[3]

    kernel = kelpy.PreferenceKernel(base)
    found = race(
        lambda: kernel.gram(pairs, n_jobs=1), "four base matrices", lambda: timed(naively), triangle(5000)
    )
    np.testing.assert_allclose(*found, atol=1e-9)


def test_one_value(benchmark, report):
    x, y = workloads.library_trees()[:2]
    kernel = PartialTreeKernel()
    assert benchmark(kernel.value, x, y) == pytest.approx(kernel.gram([x, y])[0, 1], rel=1e-9)
    report(f"{format_seconds(median_seconds(benchmark))} for trees of {x.n_nodes} and {y.n_nodes} nodes")


def test_one_query(benchmark, report, data):
    index, queries = PartialTreeKernel().index(data.questions()), data.questions(test=True)
    rows = benchmark.pedantic(lambda: [index.gram([query]) for query in queries], rounds=5)
    assert_has_single_values(np.vstack(rows), PartialTreeKernel(), queries, data.questions())
    report(f"{format_seconds(median_seconds(benchmark) / len(queries))} against {len(index):,} trees")


def test_import(benchmark, report):
    code = "import time, numpy; t = time.perf_counter(); import kelpy; print(time.perf_counter() - t)"
    times = []
    benchmark.pedantic(
        lambda: times.append(float(subprocess.check_output([sys.executable, "-c", code]))), rounds=7
    )
    report(f"{format_seconds(np.median(times))} beyond NumPy's")


def test_the_command(benchmark, report, data, tmp_path):
    command = [sys.executable, "-m", "kelpy", "gram", data.path("questions/train_5500.coarse.klp.gz")]
    command += ["--kernel", "ptk", "--representation", "grct", "--normalize", "-o", tmp_path / "K.npy"]
    benchmark.pedantic(subprocess.check_call, [command], rounds=5)
    assert_has_single_values(np.load(tmp_path / "K.npy"), PartialTreeKernel().normalized(), data.questions())
    report(f"{format_seconds(median_seconds(benchmark))} on every core, from the file to K.npy")
