"""Each call takes the way that suits it."""

import numpy as np
import pytest

import kelpy
from kelpy.engine.encoding import encode_both
from kelpy.kernels.sequences import costs
from kelpy.kernels.sequences.planning import Meeting, Way


def texts(n_letters, n, length):
    codes = np.random.default_rng(n).integers(65, 65 + n_letters, (n, length), np.uint32)
    return codes.view(f"U{length}").ravel().tolist()


def meeting(max_length, X, Y=None):
    return Meeting(
        *(side.codebook.profile for side in encode_both(kelpy.SequenceKernel(max_length=max_length), X, Y))
    )


@pytest.mark.parametrize(
    ("n_letters", "n", "length", "max_length", "way"),
    [
        (5000, 500, 15, 4, Way.MATCHES),
        (5000, 2, 5000, 4, Way.MATCHES),
        (4, 500, 100, 5, Way.WORDS),
        (4, 1, 20_000, 3, Way.WORDS),
        (20, 500, 150, 3, Way.WORDS),
        (4, 50, 50, 12, Way.LANES),
        (4, 5, 1000, 1000, Way.WIDE),
    ],
)
def test_the_way_suits_the_data(n_letters, n, length, max_length, way):
    assert meeting(max_length, texts(n_letters, n, length)).plan().way is way


@pytest.mark.parametrize(("n_letters", "way"), [(4, Way.WORDS), (5000, Way.MATCHES)])
def test_the_norms_of_long_sequences_avoid_the_quadratic_loop(n_letters, way):
    each = meeting(3, texts(n_letters, 2, 20_000)).pair_costs(np.arange(2), np.arange(2))
    assert min(each, key=lambda way: each[way][0]) is way


def test_one_row_pays_for_no_features_unless_the_columns_are_ready():
    one = meeting(7, texts(4, 1, 200), texts(4, 2000, 200))
    assert one.plan().way is Way.LANES
    assert one.plan(is_ready=True).way is Way.WORDS


def test_a_query_costs_little_more_once_the_kept_features_are_full(monkeypatch):
    monkeypatch.setattr(costs, "MOST_KEPT_VALUES", 8420 * 830)
    under, over = (meeting(3, texts(20, 1, 200), texts(20, n, 200)).plan(is_ready=True) for n in (830, 840))
    assert under.way is over.way is Way.WORDS
    assert over.cost < 1.1 * under.cost


def test_a_query_scans_the_sequences_whose_features_are_not_kept(monkeypatch):
    monkeypatch.setattr(costs, "MOST_KEPT_VALUES", 8420 * 200)
    assert meeting(3, texts(20, 1, 200), texts(20, 840, 200)).plan(is_ready=True).way is Way.WORDS


@pytest.mark.parametrize("kernel", [kelpy.SequenceKernel(), kelpy.RelationKernel()])
def test_an_index_tells_its_blocks_that_they_serve_many_calls(kernel, monkeypatch):
    X = ["<e1>a</e1> b c <e2>d</e2>"] * 2
    index = kernel.index(X)
    asked = []
    plan = Meeting.plan
    monkeypatch.setattr(
        Meeting, "plan", lambda self, is_ready=False: asked.append(is_ready) or plan(self, is_ready)
    )
    index.gram(X[:1])
    assert asked
    assert all(asked)
