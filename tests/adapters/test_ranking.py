"""`KernelClassifier.score_candidates`, against the model's decisions on pairs."""

import itertools
import random

import numpy as np
import pytest
import samples
from sklearn.exceptions import NotFittedError

import kelpy
from kelpy import PreferenceKernel
from kelpy.sklearn import KernelClassifier

TREES = kelpy.SubSetTreeKernel("tree", lam=0.6).normalized()
WORDS = kelpy.LinearKernel("bow")
BOTH = 0.3 * PreferenceKernel(TREES) + 2 * PreferenceKernel(WORDS)

RNG = random.Random(0)
TRAINING = samples.many(samples.example, RNG, 16)
PAIRS, LABELS = kelpy.preference_pairs(TRAINING, [RNG.randrange(3) for _ in TRAINING], [0, 1] * 8)
CANDIDATES = [*samples.many(samples.example, RNG, 5), TRAINING[0]]
RIVALS = list(itertools.permutations(CANDIDATES, 2))


def differences(scores):
    return np.array([a - b for a, b in itertools.permutations(scores, 2)])


def fitted(kernel, solver="kernel"):
    tie = (TRAINING[0], TRAINING[0])  # whose norm is 0
    return KernelClassifier(kernel, C=0.7, solver=solver).fit([*PAIRS, tie], [*LABELS, 1])


@pytest.mark.parametrize("solver", ["kernel", "linear"])
@pytest.mark.parametrize(
    ("kernel", "normalized"),
    [
        (PreferenceKernel(TREES + WORDS), None),
        (PreferenceKernel(kelpy.LatentSemanticKernel(TREES, n_components=4)), None),
        (BOTH, None),
        (kelpy.PolynomialKernel(BOTH, degree=1, a=0.4, b=3), None),
        (PreferenceKernel(WORDS) + 0 * BOTH**2, None),
        (BOTH.normalized(), BOTH),
        (3 * BOTH.normalized() + 2, BOTH),
    ],
)
def test_a_decision_is_the_difference_of_two_scores(kernel, normalized, solver, tmp_path):
    model = fitted(kernel, solver)
    scores = model.score_candidates(CANDIDATES)
    decisions = model.decision_function(RIVALS) - model.decision_function([(CANDIDATES[0],) * 2])
    norms = 1 if normalized is None else np.sqrt(normalized.diag(RIVALS))
    assert np.ptp(scores) > 0.01
    np.testing.assert_allclose(differences(scores) / norms, decisions, atol=1e-9)

    kelpy.save(model, tmp_path / "model")
    np.testing.assert_allclose(
        kelpy.load(tmp_path / "model").score_candidates(CANDIDATES[2:]), scores[2:], atol=1e-9
    )
    assert model.score_candidates([]).shape == (0,)


@pytest.mark.parametrize("solver", ["kernel", "linear"])
@pytest.mark.parametrize("name", ["pair", None])
def test_pairs_may_be_parts_of_examples(solver, name):
    examples = [{"pair": pair, "id": "x"} for pair in PAIRS]
    model = KernelClassifier(PreferenceKernel(TREES, representation=name), solver=solver).fit(
        examples, LABELS
    )
    bare = KernelClassifier(PreferenceKernel(TREES), solver=solver).fit(PAIRS, LABELS)
    np.testing.assert_allclose(
        model.score_candidates(CANDIDATES), bare.score_candidates(CANDIDATES), atol=1e-6
    )
    with pytest.raises(ValueError, match=r"sample 1\b.*no representation 'tree'"):
        model.score_candidates([CANDIDATES[0], {"other": "(a)"}])


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_better_candidates_score_higher(solver):
    pairs, labels = kelpy.preference_pairs(np.array([[1.0, 0], [3, 0], [2, 0]]), [0, 5, 1])
    model = KernelClassifier(PreferenceKernel(kelpy.LinearKernel()), solver=solver).fit(pairs, labels)
    assert model.score_candidates(np.array([[4.0, 1], [-1, 9], [7, 0]])).argsort().tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (PreferenceKernel(TREES).normalized() + PreferenceKernel(WORDS), "its own norm"),
        (BOTH**3, "PolynomialKernel outside"),
        (BOTH * BOTH, "KernelMultiplication outside"),
        (kelpy.RbfKernel(BOTH), "RbfKernel outside"),
        (BOTH + kelpy.PairwiseSumKernel(TREES), "PairwiseSumKernel outside"),
    ],
)
def test_a_kernel_without_scores_is_refused(kernel, cause):
    with pytest.raises(TypeError, match=f"no score of its own.*{cause}"):
        fitted(kernel).score_candidates(CANDIDATES)


def test_the_model_must_be_fitted_on_two_classes():
    model = KernelClassifier(BOTH)
    with pytest.raises(NotFittedError):
        model.score_candidates(CANDIDATES)
    with pytest.raises(ValueError, match="two classes"):
        model.fit(PAIRS, np.arange(len(PAIRS)) % 3).score_candidates(CANDIDATES)
