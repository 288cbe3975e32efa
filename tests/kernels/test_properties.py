"""What must hold of every kernel in the catalogue."""

import copy
import json
import pickle

import numpy as np
import plain
import pytest
import samples
from catalogue import CASES
from helpers import against_itself, assert_close, snapshot

import kelpy
from kelpy import _simd


def test_the_catalogue_has_every_public_kernel():
    used = [part for case in CASES.values() for part in (case.kernel, *case.kernel.get_params().values())]
    classes = [thing for name in kelpy.__all__ if isinstance(thing := getattr(kelpy, name), type)]
    public = {cls for cls in classes if issubclass(cls, kelpy.Kernel)} - {kelpy.Kernel, kelpy.FeatureKernel}
    assert public - set(map(type, used)) == set()


def test_every_way_of_asking_equals_the_definition(case, rng):
    X, kernel = samples.many(case.sample, rng, 10), case.kernel
    X.append(X[0])
    expected = plain.gram(case.definition, X)
    assert expected.any()
    assert_close(kernel.gram(X), expected)
    assert_close(kernel.gram(X[:4], X[4:]), expected[:4, 4:])
    assert_close(kernel(X[4:], X[:1]), expected[4:, :1])
    assert_close(kernel.index(X[3:]).gram(X[:3]), expected[:3, 3:])
    assert_close(kernel.diag(X), expected.diagonal())
    assert_close(kernel.paired(X[1:], X[:-1]), expected.diagonal(-1))
    assert_close(kernel.value(X[2], X[5]), expected[2, 5])


def test_norms_do_not_depend_on_the_other_side(case, rng):
    X, kernel = samples.many(case.sample, rng, 9), case.kernel.normalized()
    assert_close(np.hstack([kernel.gram(X, [y]) for y in X]), kernel.gram(X))


def test_an_encoding_with_a_reference_is_right_against_itself(case, rng):
    X, Y = samples.many(case.sample, rng, 12), samples.many(case.sample, rng, 2)
    assert_close(against_itself(case.kernel, X, Y), case.kernel.gram(X))


def test_the_matrix_is_symmetric_and_definite_where_theory_says(case, rng):
    gram = case.kernel.gram(samples.many(case.sample, rng, 60))
    assert (gram.dtype, gram.flags.c_contiguous) == (np.float64, True)
    np.testing.assert_array_equal(gram, gram.T)
    if case.definite:
        assert np.linalg.eigvalsh(gram)[0] >= -1e-10 * gram.trace()


def test_large_blocks_equal_single_pairs(case, rng):
    """Blocks treat frequent labels in ways of their own, which a few samples never reach."""
    X = samples.many(case.sample, rng, 300)
    rows, columns = (rng.choices(range(len(X)), k=600) for _ in range(2))
    single = case.kernel.paired([X[k] for k in rows], [X[k] for k in columns])
    gram = case.kernel.gram(X)
    assert_close(gram[rows, columns], single)
    assert_close(case.kernel.gram(X[:120], X[120:]), gram[:120, 120:])
    assert_close(case.kernel.diag(X), gram.diagonal())


def test_order_and_tile_size_do_not_matter(case, rng, shrink_tiles):
    X, order = samples.many(case.sample, rng, 23), rng.sample(range(23), 23)
    expected = case.kernel.gram(X)
    assert_close(case.kernel.gram([X[k] for k in order]), expected[np.ix_(order, order)])
    shrink_tiles(9)
    assert_close(case.kernel.gram(X), expected)
    assert_close(case.kernel.gram(X[:11], X[11:]), expected[:11, 11:])
    assert_close(case.kernel.diag(X), expected.diagonal())


def test_threads_give_the_same_bytes(case, rng, shrink_tiles):
    shrink_tiles(7)
    X = samples.many(case.sample, rng, 20)
    for Y in None, X[5:]:
        np.testing.assert_array_equal(case.kernel.gram(X, Y, n_jobs=3), case.kernel.gram(X, Y, n_jobs=1))


@pytest.mark.skipif(not _simd.SUFFIX, reason="only the portable build runs on this processor")
def test_both_builds_give_the_same_bytes(case, rng, monkeypatch):
    X = samples.many(case.sample, rng, 70)
    wide = case.kernel.gram(X), case.kernel.diag(X)
    for name in _simd.MODULES:
        assert getattr(_simd, name).__name__.endswith("_avx2")
        monkeypatch.setattr(_simd, name, _simd.load(name, ""))
    np.testing.assert_equal((case.kernel.gram(X), case.kernel.diag(X)), wide)


def test_empty_collections(case, rng):
    X = samples.many(case.sample, rng, 2)
    shapes = [case.kernel.gram(*sides).shape for sides in (([],), ([], X), (X, []))]
    assert shapes == [(0, 0), (0, 2), (2, 0)]
    assert case.kernel.diag([]).shape == (0,)
    assert case.kernel.index([]).nearest(X, 3)[0].shape == (2, 0)


def test_pickles_and_copies_round_trip(case, rng):
    X = samples.many(case.sample, rng, 6)
    kernel, twins, index = pickle.loads(pickle.dumps((case.kernel, X, case.kernel.index(X))))
    expected = case.kernel.gram(X)
    for gram in kernel.gram(twins), index.gram(twins), copy.deepcopy(case.kernel).gram(X):
        assert_close(gram, expected)


def test_specs_round_trip_or_say_why_not(case, rng):
    if not case.has_spec:
        with pytest.raises(ValueError, match="no spec"):
            case.kernel.to_spec()
        return
    X, again = (
        samples.many(case.sample, rng, 6),
        kelpy.load_kernel(json.loads(json.dumps(case.kernel.to_spec()))),
    )
    np.testing.assert_array_equal(again.gram(X), case.kernel.gram(X))
    assert again.to_spec() == case.kernel.to_spec()


def test_no_call_changes_its_input(case, rng):
    X = samples.many(case.sample, rng, 6)
    before = snapshot([case.kernel, X])
    case.kernel.gram(X), case.kernel.gram(X[:2], X), case.kernel.diag(X), case.kernel.index(X).nearest(X, 2)
    assert snapshot([case.kernel, X]) == before


def test_the_index_ranks_and_multiplies_as_the_matrix_does(case, rng, shrink_tiles):
    shrink_tiles(6)
    X, Y = samples.many(case.sample, rng, 8), samples.many(case.sample, rng, 15)
    index, weights = case.kernel.index(Y), np.linspace(-1, 2, 30).reshape(15, 2)
    for queries in X, Y:
        gram = case.kernel.gram(queries, Y)
        positions, values = index.nearest(queries, 4)
        assert_close(values, -np.sort(-gram)[:, :4])
        assert_close(values, np.take_along_axis(gram, positions, 1))
        np.testing.assert_allclose(index.dot(queries, weights), gram @ weights, atol=1e-9 * abs(gram).max())


def test_a_file_holds_the_matrix(case, rng, shrink_tiles, tmp_path):
    shrink_tiles(6)
    X = samples.many(case.sample, rng, 13)
    np.testing.assert_array_equal(case.kernel.gram(X, out=tmp_path / "K.npy"), case.kernel.gram(X))
    assert [path.name for path in tmp_path.iterdir()] == ["K.npy"]


def test_a_wrong_sample_is_named_by_position(case, rng):
    if type(case.kernel).__name__ in ("Overlap", "Places"):
        pytest.skip("a user's kernel checks its own samples")
    X = samples.many(case.sample, rng, 4)
    X[2] = X[2] | {"tree": object()} if case.sample is samples.example else object()
    with pytest.raises((TypeError, ValueError), match=r"sample 2: .*expected"):
        case.kernel.gram(X)
