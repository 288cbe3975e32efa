"""How well each kernel's matrix would spread over many cores, as far as two can tell.

Both figures are of CPU time. The *serial share* is what the calling thread does itself. The *ratio* is of all
the work to the longest piece that one worker takes, which no number of threads can beat.
"""

import statistics
import time
from typing import NamedTuple

import numpy as np
import pytest
from measuring import assert_has_single_values

import kelpy
from kelpy.engine import threads

ROUNDS = 5


def smoothed(data):
    return kelpy.SmoothedPartialTreeKernel(similarity=kelpy.LexicalSimilarity(data.word_vectors()))


def dense_vectors():
    return np.random.default_rng(0).random((8000, 300))


# A kernel and its samples.
JOBS = {
    "subtree, GUM": lambda data: (kelpy.SubTreeKernel(), data.read("gum/gum.ptb.gz")),
    "subset tree, GUM": lambda data: (kelpy.SubSetTreeKernel(), data.read("gum/gum.ptb.gz")),
    "partial tree, GUM": lambda data: (kelpy.PartialTreeKernel(), data.read("gum/gum.ptb.gz")),
    "partial tree, questions": lambda data: (kelpy.PartialTreeKernel(), data.questions()),
    "smoothed, questions": lambda data: (smoothed(data), data.questions("lct")),
    "sequence, reviews": lambda data: (kelpy.SequenceKernel(), data.reviews()),
    "sequence, DNA": lambda data: (kelpy.SequenceKernel(max_length=5), data.read("fasta/CTCF.train.fasta")),
    "gapped k-mers, DNA": lambda data: (
        kelpy.GappedKmerKernel(reverse_complement=True),
        data.read("fasta/CTCF.train.fasta"),
    ),
    "mismatch, proteins": lambda data: (kelpy.MismatchKernel(), data.read("fasta/1.1.train.fasta")),
    "relation": lambda data: (kelpy.RelationKernel(), data.read("relations/TRAIN_FILE.TXT")),
    "Weisfeiler-Lehman, NCI1": lambda data: (kelpy.WeisfeilerLehmanKernel(), data.read("graphs/NCI1.zip")),
    "Weisfeiler-Lehman, DD": lambda data: (kelpy.WeisfeilerLehmanKernel(), data.read("graphs/DD.zip")),
    "shortest path, NCI1": lambda data: (kelpy.ShortestPathKernel(), data.read("graphs/NCI1.zip")),
    "neighbourhood pairs, NCI1": lambda data: (kelpy.NeighborhoodPairsKernel(), data.read("graphs/NCI1.zip")),
    "neighbourhood pairs, DD": lambda data: (kelpy.NeighborhoodPairsKernel(), data.read("graphs/DD.zip")),
    "GraphHopper, ENZYMES": lambda data: (kelpy.GraphHopperKernel(), data.read("graphs/ENZYMES_attr.zip")),
    "GraphHopper, Gaussian, ENZYMES": lambda data: (
        kelpy.GraphHopperKernel(gamma=0.001),
        data.read("graphs/ENZYMES_attr.zip"),
    ),
    "linear, dense": lambda data: (kelpy.LinearKernel(), dense_vectors()),
}


class Spread(NamedTuple):
    serial_share: float
    ratio: float


@pytest.fixture
def pieces(monkeypatch):
    """The CPU seconds of each piece of work that a worker has taken."""
    seconds = []

    class TimedCrew(threads._Crew):
        def __init__(self, function, items, n_threads):
            def timed(item):
                begun = time.thread_time()
                function(item)
                seconds.append(time.thread_time() - begun)

            super().__init__(timed, items, n_threads)

    monkeypatch.setattr(threads, "_Crew", TimedCrew)
    return seconds


@pytest.mark.parametrize("case", JOBS)
def test_spread(benchmark, report, data, pieces, case):
    kernel, samples = JOBS[case](data)
    kernel = kernel.normalized()
    out = np.ones((len(samples),) * 2)
    runs = []

    def run():
        pieces.clear()
        begun = time.thread_time()
        kernel.gram(samples, n_jobs=2, out=out)
        serial = time.thread_time() - begun
        work = serial + sum(pieces)
        runs.append(Spread(serial / work, work / max(pieces)))

    benchmark.pedantic(run, rounds=ROUNDS)
    assert_has_single_values(out, kernel, samples)
    median = Spread(*map(statistics.median, zip(*runs, strict=True)))
    report(f"{median.serial_share:.1%} serial, and {median.ratio:.0f} times the longest piece")
