"""Question classification with a transformer's vector for each word, with trees and without them.

    pip install onnxruntime "tokenizers>=1" huggingface_hub
    python examples/contextual.py FOLDER

FOLDER has train_5500.coarse.klp.gz and TREC_10.coarse.klp.gz, as for questions.py. The model, of 90 MB, is
downloaded from Hugging Face on the first run. Every setting is chosen by cross-validation on the training
set, which takes a few minutes.
"""

import argparse
import itertools
import re
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from scipy.optimize import linear_sum_assignment
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from tokenizers import Tokenizer

import kelpy
from kelpy.sklearn import KernelSearchCV

MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX copy of sentence-transformers/all-MiniLM-L6-v2

# The commonest forms that do not begin like their lemmas.
IRREGULAR = {
    "be": "is|are|was|were|am|'s|'re|'m",
    "do": "did",
    "he": "his|him",
    "she": "her",
    "@card@": r".*\d.*",
}
PLACE_WEIGHT = 0.01  # in matching words to the text, beside 1 for the whole lemma


class Encoder:
    def __init__(self):
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a question is too short to share among threads
        self.session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

    def __call__(self, forms):
        """A row for each word of a sentence: the mean of its pieces' vectors, or zeros if it has none."""
        pieces = [self.tokenizer.encode(form, add_special_tokens=False, padding=None).ids for form in forms]
        start, end = map(self.tokenizer.token_to_id, ["[CLS]", "[SEP]"])
        ids = np.array([[start, *itertools.chain(*pieces), end]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [[vectors]] = self.session.run(["last_hidden_state"], inputs)
        owners = np.repeat(range(len(forms)), list(map(len, pieces)))
        owns = np.equal.outer(range(len(forms)), owners)
        return (owns @ vectors[1:-1] / owns.sum(axis=1, keepdims=True).clip(min=1)).astype(np.float32)


def likeness(lemma, form):
    if lemma in IRREGULAR and re.fullmatch(IRREGULAR[lemma], form):
        return 1
    n_shared = len(list(itertools.takewhile(bool, map(str.__eq__, lemma, form))))  # first letters
    return n_shared / max(len(lemma), len(form))


def heads_first(relation, numbers):
    """The numbers of a "grct" tree's words, from the left, in the order in which "lct" prints them."""
    own, below = [], []
    for child in relation.children:
        if child.label.startswith("POS##"):
            own.append(next(numbers))
        else:
            below += heads_first(child, numbers)
    return own + below


def places_of_words(grct, forms):
    """Each "lct" word's place in the text.

    These files have only lemmas, and leave out some words, so the places are guessed from the spelling and
    the order. Parses from CoNLL-U or spaCy know their tokens, and need only `kelpy.with_vectors`.
    """
    lemmas = [
        node.label.removeprefix("LEX##").rpartition("::")[0] for node in grct.subtrees() if not node.children
    ]
    scores = np.array([[likeness(lemma, form.lower()) for form in forms] for lemma in lemmas])
    distances = np.subtract.outer(np.linspace(0, 1, len(lemmas)), np.linspace(0, 1, len(forms))) ** 2
    _, places = linear_sum_assignment(PLACE_WEIGHT * distances - scores)
    return places[heads_first(grct, iter(range(len(lemmas))))]


def example_of(question, vectors):
    places = places_of_words(question["grct"], question["quest"].split())
    return {
        "lct": question["lct"].with_vectors(vectors[places]),
        "mean": vectors.mean(axis=0),
        "opening": vectors[:2].mean(axis=0),  # such as "How many" or "What city"
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
train, test = kelpy.read(folder / "train_5500.coarse.klp.gz"), kelpy.read(folder / "TREC_10.coarse.klp.gz")

encode = Encoder()
questions = train + test
matrices = [encode(question["quest"].split()) for question in questions]
# A transformer's vectors share one direction, which would make all words alike.
mean = np.concatenate(matrices[: len(train)]).mean(axis=0, dtype=float)
examples = [example_of(question, matrix - mean) for question, matrix in zip(questions, matrices, strict=True)]
X, X_test = examples[: len(train)], examples[len(train) :]


def best_of(name, kernels):
    """Choose a kernel and C on the training set, and only then look at the test set."""
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    search = KernelSearchCV(SVC(kernel=kernels[0]), {"kernel": kernels, "C": [1, 10]}, cv=folds)
    search.fit(X, train.labels)
    print(f"{name:18} {100 * search.best_score_:16.1f} {100 * search.score(X_test, test.labels):5.1f}")
    print(f"    {search.best_params_}", flush=True)
    return search.best_params_["kernel"]


def rbf(representation, gamma):
    return kelpy.RbfKernel(kelpy.LinearKernel(representation).normalized(), gamma=gamma)


def smoothed(**options):
    return kelpy.SmoothedPartialTreeKernel("lct", similarity=kelpy.ContextualSimilarity(), **options)


print(f"{'kernel':18} cross-validation  test")
best_of("mean vector", [rbf("mean", gamma) for gamma in (0.3, 1)])
flat = best_of("mean and opening", [rbf("mean", gamma) + rbf("opening", gamma) for gamma in (0.3, 1)])
trees = best_of("trees", [smoothed(mu=mu, terminal_factor=0.2).normalized() for mu in (0.1, 0.4, 0.8)])
best_of("all together", [flat + weight * trees for weight in (1, 3)])
