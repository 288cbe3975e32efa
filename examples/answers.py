"""Ranks the sentences that may answer a question, with and without relational marks.

    python examples/answers.py FOLDER

FOLDER has TrecQA (Wang, Smith and Mitamura; parses by Yao et al.) as train.conllu.gz, dev.conllu.gz and
test.conllu.gz. Each sentence with the label "question" is followed by its "positive" and "negative"
candidates. The lemmas are stems, and the last column has each token's named entity, as in NE=DATE-B.

Each model is trained on the training set, and its settings are chosen on the dev set. The score is the mean
average precision over the questions that have both right and wrong candidates.
"""

import argparse
import gzip
import pathlib
import re
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kelpy

COSTS = [0.01, 0.03, 0.1, 0.3, 1]
WEIGHTS = [0.01, 0.1, 1]  # of the similarities, beside the trees
TREES = kelpy.UncrossedPairwiseSumKernel(kelpy.PartialTreeKernel("grct").normalized())

# Each compares a question with its own candidate, which TREES never does.
SIMILARITIES = [
    *[kelpy.SequenceKernel("stems", max_length=n) for n in (1, 2)],
    *[kelpy.SequenceKernel("content", max_length=n) for n in (1, 2, 3)],
    kelpy.SequenceKernel("tokens"),
    kelpy.SubSetTreeKernel("grct"),
    *[kelpy.PartialTreeKernel(shape) for shape in ("grct", "lct", "loct")],
]

# The entities that a question asks for, by its words.
ASKED_FOR = {
    "who": {"PERSON", "ORGANIZATION"},
    "whom": {"PERSON", "ORGANIZATION"},
    "where": {"GPE", "LOCATION", "FAC"},
    "when": {"DATE", "TIME"},
    "year": {"DATE"},
    "how": {"CARDINAL", "QUANTITY", "MONEY", "PERCENT", "DATE"},
}


class Split(NamedTuple):
    """Each field has an item for every candidate."""

    questions: list
    candidates: list
    is_right: np.ndarray
    question_ids: np.ndarray


class Trial(NamedTuple):
    settings: str
    dev: float
    test: float


def entities_in(path):
    """For each sentence, the type of each stem that is in a named entity."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        sentences = file.read().strip().split("\n\n")
    return [dict(re.findall(r"(?m)^\d+\t\S+\t(\S+)\t.*NE=(\w+)", sentence)) for sentence in sentences]


def read_split(path):
    data = kelpy.read(path)
    rows = []
    for parse, entities, notes in zip(data, entities_in(path), data.metadata, strict=True):
        example = parse | {
            "stems": [stem for _, stem, _ in parse["tokens"]],
            "content": [stem for form, stem, _ in parse["tokens"] if form.lower() not in ENGLISH_STOP_WORDS],
            "entities": entities,
        }
        if notes["label"] == "question":
            question = example
        else:
            rows.append((question, example, notes["label"] == "positive", notes["qid"]))
    questions, candidates, is_right, question_ids = zip(*rows, strict=True)
    return Split(list(questions), list(candidates), np.array(is_right), np.array(question_ids))


def stem_of(label):
    return label.removeprefix("LEX##").rpartition("::")[0]


def without_marks(question, candidate):
    return question, candidate


def with_marks(question, candidate):
    stop_words = set(question["stems"]) - set(question["content"])
    return kelpy.relate(question, candidate, representation="grct", ignore=stop_words)


def with_entity_marks(question, candidate):
    """A second kind of mark links the question's wh-word to the entities that it asks for."""

    def asks_for(word, answer):
        return float(candidate["entities"].get(stem_of(answer)) in ASKED_FOR.get(stem_of(word), ()))

    shared = set(question["stems"]) & set(candidate["stems"])
    marked = with_marks(question, candidate)
    return kelpy.relate(*marked, representation="grct", prefix="ASKED-", ignore=shared, similarity=asks_for)


def tree_matrices(splits, make_pair):
    """Each split against the first, which is the training set."""
    pairs = [list(map(make_pair, split.questions, split.candidates)) for split in splits]
    return [TREES.gram(pairs[0]), *[TREES.gram(own, pairs[0]) for own in pairs[1:]]]


def similarities_of(split):
    """How much of each question its candidate has. A cosine would hold a long answer's length against it."""
    return np.column_stack(
        [
            kernel.paired(split.questions, split.candidates) / kernel.diag(split.questions).clip(min=1e-9)
            for kernel in SIMILARITIES
        ]
    )


def similarity_matrices(splits):
    features = [similarities_of(split) for split in splits]
    scaler = StandardScaler().fit(features[0])
    scaled = [scaler.transform(own) for own in features]
    return [own @ scaled[0].T / own.shape[1] for own in scaled]


def mean_average_precision(split, scores):
    lists = [split.question_ids == question for question in np.unique(split.question_ids)]
    mixed = [own for own in lists if split.is_right[own].any() and not split.is_right[own].all()]
    return np.mean([average_precision_score(split.is_right[own], scores[own]) for own in mixed])


def trials(splits, matrices, similarities):
    """The scores on the dev and test sets, for each setting."""
    train, *held_out = splits
    for weight in WEIGHTS if similarities else [0]:
        summed = [a + weight * b for a, b in zip(matrices, similarities, strict=True)] if weight else matrices
        for C in COSTS:
            model = SVC(kernel="precomputed", C=C, class_weight="balanced").fit(summed[0], train.is_right)
            dev, test = map(mean_average_precision, held_out, map(model.decision_function, summed[1:]))
            yield Trial(f"C={C}, weight={weight}" if weight else f"C={C}", dev, test)


def report(name, splits, matrices, similarities=None):
    best = max(trials(splits, matrices, similarities), key=lambda trial: trial.dev)
    print(f"{name:36} {best.dev:.3f}  {best.test:.3f}  {best.settings}", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=pathlib.Path)
folder = parser.parse_args().folder
splits = [read_split(folder / f"{name}.conllu.gz") for name in ("train", "dev", "test")]

print(f"{'':36} dev    test")
similarities = similarity_matrices(splits)
report("Similarities alone", splits, similarities)
ways = {"No marks": without_marks, "Marks": with_marks, "Entity marks too": with_entity_marks}
for name, make_pair in ways.items():
    trees = tree_matrices(splits, make_pair)
    report(name, splits, trees)
    report(f"{name}, with similarities", splits, trees, similarities)
