"""How a matrix is cut into tiles."""

import numpy as np
import pytest
import samples
from helpers import assert_close

import kelpy
from kelpy.engine import neighbours, plan
from kelpy.engine.encoding import Encoding
from kelpy.engine.products import ColumnSide
from kelpy.kernels.features import DenseEncoding


def with_loads(loads):
    encoding = DenseEncoding(np.zeros((len(loads), 1)), None)
    encoding.loads = np.asarray(loads, float)
    return encoding


@pytest.mark.parametrize("shape", ["triangle", "rectangle", "index"])
def test_each_value_is_in_exactly_one_tile(rng, shape):
    def some():
        return with_loads(rng.choices([1e-3, 0.02, 0.1, 0.7, 5], [9, 9, 3, 1, 0.2], k=rng.randint(0, 60)))

    for _ in range(60):
        columns = some()
        rows = columns if shape == "triangle" else some()
        columns.index_load = rng.choice([1, 8])
        blocks = ColumnSide(columns).blocks if shape == "index" else None
        counts = np.zeros((len(rows), len(columns)), int)
        for tile in plan.Plan(rows, columns, blocks).tiles(rng.randint(1, 5)):
            counts[tile.rows, tile.columns] += 1
            if tile.mirrored:
                counts[tile.columns, tile.rows] += 1
        assert (counts == 1).all()


@pytest.mark.parametrize(("n_rows", "n_columns"), [(None, 5000), (None, 2500), (500, 5000), (5000, 500)])
def test_there_are_tiles_enough_for_64_threads(n_rows, n_columns):
    columns = with_loads([1 / 1024] * n_columns)
    rows = columns if n_rows is None else with_loads([1 / 1024] * n_rows)
    sizes = [np.prod(tile.shape) for tile in plan.Plan(rows, columns).tiles()]
    assert sum(sizes) / max(sizes) > 64


def test_threads_begin_on_different_blocks():
    both = with_loads([1 / 1024] * 5000)
    first = list(plan.Plan(both, both).tiles(n_threads=4))[:4]
    assert len({tile.columns.start for tile in first}) == 4


def test_thin_strips_give_the_same_values(case, rng, monkeypatch):
    X, Y = samples.many(case.sample, rng, 7), samples.many(case.sample, rng, 5)
    whole = case.kernel.gram(X), case.kernel.gram(X, Y)
    monkeypatch.setattr(Encoding, "least_tile_load", 0)
    monkeypatch.setattr(plan, "TILES_WANTED", 4)
    assert_close(case.kernel.gram(X), whole[0])
    assert_close(case.kernel.gram(X, Y), whole[1])


@pytest.mark.parametrize("is_own", [True, False])
def test_the_nearest_are_found_under_many_locks(monkeypatch, shrink_tiles, is_own):
    shrink_tiles(11)
    monkeypatch.setattr(neighbours, "QUERIES_FOR_A_LOCK", 4)
    vectors = np.random.default_rng(0).integers(-5, 5, (50, 3))
    Y = list(vectors)
    positions, _ = kelpy.LinearKernel().index(Y).nearest(Y if is_own else vectors, 6, n_jobs=4)
    np.testing.assert_array_equal(positions, np.argsort(-vectors @ vectors.T, kind="stable")[:, :6])


def test_a_product_of_few_rows_is_the_same_on_any_threads(shrink_tiles):
    shrink_tiles(5)
    X, Y, weights = np.split(np.random.default_rng(0).normal(size=(82, 3)), [2, 42])
    index = kelpy.RbfKernel(kelpy.LinearKernel()).index(Y)
    alone, together = (index.dot(X, weights, n_jobs=n_jobs) for n_jobs in (1, 4))
    np.testing.assert_array_equal(alone, together)
    assert_close(alone, np.exp(-((X[:, None] - Y) ** 2).sum(axis=2)) @ weights)
