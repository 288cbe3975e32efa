"""Graphs that are encoded in many parts, on threads, get what the definitions give."""

import functools
import threading

import numpy as np
import plain
import pytest
import samples
from helpers import assert_close

import kelpy
from kelpy import Graph
from kelpy.engine.threads import job
from kelpy.kernels.graphs import relabelling, shortest_path
from kelpy.kernels.graphs.stages import Stage, run_stages

KERNELS = {
    "wl": (kelpy.WeisfeilerLehmanKernel, plain.weisfeiler_lehman, {"n_iter": 3}),
    "wl, edges": (kelpy.WeisfeilerLehmanKernel, plain.weisfeiler_lehman, {"n_iter": 2, "edge_labels": True}),
    "path": (kelpy.ShortestPathKernel, plain.shortest_path, {}),
    "path, product": (kelpy.ShortestPathKernel, plain.shortest_path, {"lengths": "product"}),
}


@pytest.fixture
def shrink_parts(monkeypatch):
    def shrink():
        monkeypatch.setattr(relabelling, "SIZE_OF_A_PART", 40)
        monkeypatch.setattr(relabelling, "MOST_SHARDS", 7)
        monkeypatch.setattr(shortest_path, "FEWEST_STEPS_OF_A_PART", 300)
        monkeypatch.setattr(shortest_path, "FEWEST_STEPS_OF_A_SHARE", 300)

    return shrink


def mixed_graphs(rng):
    """Some repeat, some share nothing, and one has equal nodes that no other graph has."""
    graphs = [samples.graph(rng, 12, alphabet) for alphabet in ["ab", range(40)] * 12]
    graphs += [*graphs[:3], Graph([(0, 1), (1, 2), (2, 0)], rng.choices(range(99, 999)) * 3), Graph([])]
    rng.shuffle(graphs)
    return graphs


@pytest.mark.parametrize("name", KERNELS)
def test_parts_give_the_definitions_values_on_any_threads(name, shrink_parts, rng):
    cls, function, parameters = KERNELS[name]
    kernel, definition = cls(**parameters), functools.partial(function, **parameters)
    X, Y = mixed_graphs(rng), mixed_graphs(rng)
    shrink_parts()
    found = {
        n_jobs: (kernel.gram(X, n_jobs=n_jobs), kernel.normalized().gram(X, Y, n_jobs=n_jobs))
        for n_jobs in (1, 3)
    }
    assert_close(found[1][0], plain.gram(definition, X))
    assert_close(found[1][1], plain.gram(plain.normalized(definition), X, Y))
    np.testing.assert_equal(found[3], found[1])


@pytest.mark.parametrize("name", KERNELS)
def test_parts_do_not_change_a_mappers_columns(name, shrink_parts, rng):
    cls, _, parameters = KERNELS[name]
    X, Y = mixed_graphs(rng), mixed_graphs(rng)

    def mapped():
        mapper = kelpy.FeatureMapper(cls(**parameters)).fit(X)
        return list(mapper.get_feature_names_out()), mapper.transform(Y).toarray()

    in_one_part = mapped()
    shrink_parts()
    np.testing.assert_equal(mapped(), in_one_part)


@pytest.mark.parametrize("lengths", ["match", "product"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_shares_of_a_large_graphs_sources_change_no_bit(lengths, is_weighted, shrink_parts, rng):
    edges = [(rng.randrange(140), rng.randrange(140)) for _ in range(200)]
    weights = rng.choices([0.1, 0.7, 2], k=200) if is_weighted else None
    X = [Graph(edges, rng.choices("abc", k=140), weights=weights), Graph([(0, 1)], "ab")]
    kernel = kelpy.ShortestPathKernel(lengths=lengths)
    unshared = kelpy.FeatureMapper(kernel).fit_transform(X).toarray()
    shrink_parts()
    np.testing.assert_array_equal(kelpy.FeatureMapper(kernel).fit_transform(X).toarray(), unshared)
    assert_close(kernel.gram(X), plain.gram(functools.partial(plain.shortest_path, lengths=lengths), X))


def test_columns_come_round_by_round_and_node_by_node(shrink_parts):
    shrink_parts()
    star = Graph([(0, 1), (0, 2)], "cab")
    mapper = kelpy.FeatureMapper(kelpy.WeisfeilerLehmanKernel(n_iter=1)).fit([star] * 20 + [Graph([], "d")])
    assert list(mapper.get_feature_names_out()) == [
        *(f"round 0: {label}" for label in "cabd"),
        *(f"round 1: {tree}" for tree in ["c(a b)", "a(c)", "b(c)", "d"]),
    ]


def test_private_labels_of_different_parts_never_meet(shrink_parts):
    shrink_parts()
    rings = [Graph([(k, (k + 1) % 20) for k in range(20)], label * 20) for label in "ab"]
    assert kelpy.WeisfeilerLehmanKernel(n_iter=2).gram(rings).tolist() == [[1200, 0], [0, 1200]]


def test_an_overflowing_path_is_blamed_on_its_graph_in_any_part(shrink_parts):
    shrink_parts()
    X = [Graph([(0, 1), (1, 2)])] * 50
    X[41] = Graph([(0, 1), (1, 2)], weights=[1e308, 1e308])
    with pytest.raises(OverflowError, match=r"\b41\b.*scale the weights"):
        kelpy.ShortestPathKernel().gram(X, n_jobs=2)


def test_a_failed_task_ends_the_stages_and_their_threads():
    def stages():
        yield Stage(lambda number: 1 / number, [2, 1, 0])
        pytest.fail("the next stage began")

    n_threads = threading.active_count()
    with job(3), pytest.raises(ZeroDivisionError):
        run_stages(stages(), 3)
    assert threading.active_count() == n_threads
