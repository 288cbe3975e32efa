"""What the approximations and the relation kernel are worth, on the public data sets."""

import numpy as np
import pytest
from measuring import format_seconds, timed
from sklearn.svm import LinearSVC

import kelpy
from kelpy.sklearn import KernelClassifier

pytestmark = pytest.mark.long
KERNEL = kelpy.PartialTreeKernel(terminal_factor=5).normalized()

# The figures of docs/performance.md, which each run must give again.
ERRORS = {
    "uniform": {50: 0.130, 200: 0.059, 1000: 0.024},
    "cholesky": {50: 0.134, 200: 0.060, 1000: 0.024},
    "greedy": {50: 0.100, 200: 0.046, 1000: 0.020},
}
KERNEL_ACCURACY = 0.910
LINEAR_ACCURACIES = {100: 0.768, 400: 0.838, 1000: 0.886, 2000: 0.896}
RELATION_SCORES = [0.704, 0.743]

LAST_DIGIT = 0.001
TWO_QUESTIONS = 2.5 / 500  # another BLAS may tip a close decision


@pytest.mark.parametrize("method", ERRORS)
def test_error_against_landmarks(benchmark, report, data, method):
    """The Frobenius norm of the error, as a share of the Gram matrix's."""
    trees = data.questions()
    gram = KERNEL.gram(trees)

    def fit(n):
        if method == "uniform":  # the exact method on a sample is Nyström's approximation
            return kelpy.LatentSemanticKernel(KERNEL, n_components=n).fit(
                trees[np.random.default_rng(0).permutation(len(trees))[:n]]
            )
        return kelpy.LatentSemanticKernel(
            KERNEL, n_components=n, method=method, n_landmarks=n, random_state=0
        ).fit(trees)

    fits = benchmark.pedantic(lambda: {n: timed(lambda n=n: fit(n)) for n in ERRORS[method]}, rounds=1)
    for n, (latent, seconds) in fits.items():
        error = np.linalg.norm(latent.gram(trees) - gram) / np.linalg.norm(gram)
        report(f"{n} landmarks: {error:.2%} error, fitted in {format_seconds(seconds)}")
        assert error == pytest.approx(ERRORS[method][n], abs=LAST_DIGIT)


def test_a_linear_svm_beside_the_kernel_svm(benchmark, report, data):
    train, test = data.questions(), data.questions(test=True)
    full = benchmark.pedantic(KernelClassifier(KERNEL, C=3).fit, [train, train.labels], rounds=1)
    accuracy = full.score(test, test.labels)
    report(f"the kernel SVM: {accuracy:.1%}")
    assert accuracy == pytest.approx(KERNEL_ACCURACY, abs=TWO_QUESTIONS)
    for n, expected in LINEAR_ACCURACIES.items():
        latent = kelpy.LatentSemanticKernel(
            KERNEL, n_components=n, method="cholesky", n_landmarks=n, random_state=0
        )
        linear = LinearSVC(C=3).fit(latent.fit_transform(train), train.labels)
        accuracy = linear.score(latent.transform(test), test.labels)
        report(f"{n} features: {accuracy:.1%}")
        assert accuracy == pytest.approx(expected, abs=TWO_QUESTIONS)


def semeval_macro_f1(truths, guesses):
    """The task's official score: nine relations without Other, where the direction must be right too."""
    true, guessed = (np.char.partition(labels, "(")[:, 0] for labels in (truths, guesses))
    relations = sorted(set(true) - {"Other"})
    return np.mean(
        [
            2
            * ((truths == guesses) & (true == name)).sum()
            / ((true == name).sum() + (guessed == name).sum())
            for name in relations
        ]
    )


def test_relation_extraction(benchmark, report, data):
    """The relation kernel leaves the entities' own words out, so the second kernel adds them."""

    def examples(relations):
        def words(relation):
            spans = enumerate([relation.first_span, relation.second_span])
            return {f"{k}:{word.lower()}": 1 for k, span in spans for word in relation.tokens[slice(*span)]}

        return [{"relation": relation, "entities": words(relation)} for relation in relations]

    train, test = data.read("relations/TRAIN_FILE.TXT"), data.read("relations/TEST_FILE_FULL.TXT")
    alone = kelpy.RelationKernel().normalized()

    def score(kernel):
        model = KernelClassifier(kernel, C=1).fit(examples(train), train.labels)
        return semeval_macro_f1(test.labels, model.predict(examples(test)))

    scores = benchmark.pedantic(
        lambda: [score(alone), score(alone + kelpy.LinearKernel().normalized())], rounds=1
    )
    report("macro-F1 {:.1%}, and {:.1%} with the entities' words".format(*scores))
    assert scores == pytest.approx(RELATION_SCORES, abs=LAST_DIGIT)
