"""Options, fixtures and the closing report. docs/performance.md explains the method."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads

import statistics
from pathlib import Path

import pytest
from chart import draw_ratios
from measuring import format_seconds, peak_memory, timed
from workloads import PublicData

LINES, RATIOS = [], []


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="a folder of the public data sets")
    parser.addoption("--functions", type=Path, help="a file that benchmarks/functions.py wrote")
    parser.addoption("--long", action="store_true", help="also run the benchmarks that take minutes each")
    parser.addoption("--chart", type=Path, help="draw the ratios to the peers in this file")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("long") and not config.getoption("--long"):
            item.add_marker(pytest.mark.skip(reason="it takes minutes: pass --long"))


@pytest.fixture(scope="session")
def data(request):
    return PublicData(request.config.getoption("--data"))


@pytest.fixture
def report(request, benchmark):
    """Add a line to the closing report, and to pytest-benchmark's JSON."""

    def report(text):
        LINES.append(f"{request.node.name.removeprefix('test_')}: {text}")
        benchmark.extra_info.setdefault("report", []).append(text)

    return report


@pytest.fixture
def race(request, benchmark, report):
    """Time `ours` and a peer in turns. Report their medians, the ratio, and our peak memory.

    `theirs` returns its result and the seconds that it would take for all of our work.
    """

    def race(ours, peer, theirs, n_pairs, rounds=5):
        ours_seconds, their_runs = [], []

        def run_ours():
            result, seconds = timed(ours)
            ours_seconds.append(seconds)
            return result

        result = benchmark.pedantic(run_ours, setup=lambda: their_runs.append(theirs()), rounds=rounds)
        mine, others = statistics.median(ours_seconds), statistics.median(run[1] for run in their_runs)
        report(
            f"{others / mine:.3g}x {peer} ({format_seconds(mine / n_pairs)} a pair against "
            f"{format_seconds(others / n_pairs)}); {format_seconds(mine)}, peak {peak_memory(ours)}"
        )
        if request.module.__name__ == "test_peers":
            RATIOS.append((request.node.callspec.id, peer, others / mine))
        return result, their_runs[-1][0]

    return race


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("kelpy's figures")
    for line in LINES:
        terminalreporter.line(line)
    if RATIOS and (path := config.getoption("--chart")):
        draw_ratios(RATIOS, path)
