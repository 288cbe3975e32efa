"""ContextualSimilarity, beyond what every kernel of the catalogue must do."""

import tracemalloc

import numpy as np
import plain
import plain_contextual
import pytest
import samples
from catalogue import CASES
from helpers import assert_close

import kelpy
import kelpy.dask
from kelpy import Tree
from kelpy.kernels.trees.smoothed import contextual, encoding
from kelpy.sklearn import KernelClassifier

BARE = Tree.parse("(N bank)")
BANK, SHORE = BARE.with_vectors([[1, 0]]), BARE.with_vectors([[3, 4]])


def kernel_with(**parameters):
    return kelpy.SmoothedPartialTreeKernel(similarity=kelpy.ContextualSimilarity(), **parameters)


KERNEL = kernel_with(lam=1, mu=1)


@pytest.mark.parametrize("most_similarities", [40, 10**6])
def test_tables_in_pieces_give_the_definition(most_similarities, rng, monkeypatch):
    monkeypatch.setattr(contextual, "PATCH_VALUES", 3 * plain_contextual.POOL.shape[1])
    monkeypatch.setattr(encoding, "MOST_SIMILARITIES", most_similarities)
    case = CASES["contextual"]
    X = samples.many(case.sample, rng, 10)
    expected = plain.gram(case.definition, X)
    assert_close(case.kernel.gram(X), expected)
    assert_close(case.kernel.gram(X[:6], X[6:]), expected[:6, 6:])


def test_equal_labels_are_not_merged_in_pairs():
    gram = kelpy.UncrossedPairwiseSumKernel(KERNEL).gram([(BANK, BANK), (SHORE, BANK)])
    assert_close(gram, [[6, 3 + 2.2], [3 + 2.2, 6]])


def test_a_word_matches_no_plain_node():
    assert KERNEL.value(Tree.parse("(. .)").with_vectors([[1, 0]]), Tree(".").with_vectors([[0, 1]])) == 0


@pytest.mark.parametrize("scale", [1e-40, 1, 1e37])
def test_equal_vectors_reach_the_highest_threshold_at_any_scale(scale):
    X = [Tree("w").with_vectors([scale * row]) for row in np.random.default_rng(0).normal(size=(20, 7))]
    kernel = kernel_with(lam=1, mu=1, threshold=1)
    assert_close(kernel.gram(X), np.eye(20))
    assert_close(kernel.diag(X), np.ones(20))


def test_trees_without_words_go_with_any_dimension():
    X = [Tree.parse("()"), BANK, Tree.parse("()").with_vectors([])]
    assert_close(KERNEL.gram(X), np.diag([0, 3, 0]))
    assert_close(KERNEL.gram(X, X[:1]), np.zeros((3, 1)))
    assert_close(KERNEL.normalized().gram(X[:1], X), np.zeros((1, 3)))


def test_normalization_survives_values_beyond_float64():
    tree = Tree.parse("(S (N a) (V b))")
    X = [plain_contextual.given(tree, matrix) for matrix in ([[1, 0], [0, 1]], [[3, 4], [0, 1]])]
    kernel = kernel_with(terminal_factor=1e200)
    with pytest.raises(OverflowError):
        kernel.gram(X)
    # So large a factor leaves only the fragment with both words.
    assert_close(kernel.normalized().gram(X), [[1, 0.6], [0.6, 1]])


def test_an_explanation_pairs_the_words():
    assert_close(sorted(part.value for part in KERNEL.explain(BANK, SHORE)), [0.6, 1.6])


@pytest.mark.parametrize(
    ("odd", "cause"),
    [(BARE, "no vectors"), (str(BARE), "no vectors"), (BARE.with_vectors([[1, 2, 3]]), "3 dimensions.* 2$")],
)
def test_an_odd_sample_is_named(odd, cause):
    X = [BANK, SHORE, odd]
    calls = [
        lambda: KERNEL.gram(X),
        lambda: KERNEL.index([BANK]).nearest([Tree.parse("()"), Tree.parse("()"), odd]),
        lambda: KERNEL.paired(X, [BANK] * 3),
        lambda: kelpy.SetKernel(KERNEL).gram([[BANK], [], [SHORE, odd]]),
        lambda: kelpy.dask.gram(KERNEL, X, [BANK], chunks=2).compute(scheduler="sync"),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=f"sample 2: .*{cause}"):
            call()
    with pytest.raises(ValueError, match=f"sample 0: .*{cause}"):
        KERNEL.value(odd, BANK)


def test_a_saved_model_serves_words_that_it_never_saw(tmp_path):
    def example(word, vector):
        return {"tree": Tree("N", [word]).with_vectors([vector])}

    X = [example("bank", vector) for vector in ([1, 0], [9, 1], [0, 1], [1, 9])]
    model = KernelClassifier(kernel_with(representation="tree").normalized(), C=9).fit(X, list("aabb"))
    kelpy.save(model, tmp_path / "model")
    new = [example("shore", [1, 5]), example("lender", [5, 1])]
    assert kelpy.load(tmp_path / "model").predict(new).tolist() == ["b", "a"]


def test_an_index_does_not_copy_the_vectors(monkeypatch):
    monkeypatch.setattr(contextual, "PATCH_VALUES", 1 << 16)
    matrix = np.ones((2, 4096), np.float32)
    X = [Tree("N", ["a", "b"]).with_vectors(matrix) for _ in range(600)]
    tracemalloc.start()
    try:
        KERNEL.index(X).gram(X[:5])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(X) * matrix.nbytes / 3


@pytest.mark.parametrize(
    ("same_pos", "threshold", "marked"), [(True, 0.5, ["A"]), (False, 0.5, ["A", "B"]), (False, 0.7, ["B"])]
)
def test_relate_marks_the_words_whose_own_vectors_are_alike(same_pos, threshold, marked):
    first = Tree.parse("(S (A a::n) (B b::v))").with_vectors([[2, 0], [0, 2]])
    second = Tree.parse("(C c::n)").with_vectors([[3, 4]])
    similarity = kelpy.ContextualSimilarity(same_pos)
    pair = kelpy.relate(first, second, up=1, similarity=similarity, threshold=threshold)
    assert pair.first == first.relabel(lambda label: f"REL-{label}" if label in marked else label)
    for odd, cause in (BARE, "no vectors"), (BARE.with_vectors([[1]]), "1 dimensions"):
        with pytest.raises(ValueError, match=f"sample 1: .*{cause}"):
            kelpy.relate(first, odd, similarity=similarity)
