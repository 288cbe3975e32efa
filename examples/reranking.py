"""Learns from preferences to pick the right parse among several candidates.

    python examples/reranking.py TREEBANK

TREEBANK is a file of bracketed trees, such as the constituency trees of Georgetown University's GUM corpus
(the repository amir-zeldes/gum). The wrong candidates are made here, by moving one phrase into its neighbour.
"""

import argparse
import random

import numpy as np
from sklearn.metrics import accuracy_score, label_ranking_average_precision_score

import kelpy
from kelpy import Tree
from kelpy.sklearn import KernelClassifier


def misattachments(tree):
    """Every tree in which one child has moved down into the phrase on its left."""
    children = tree.children
    for k, child in enumerate(children):
        if child.n_nodes > 2:
            if children[k + 1 :]:
                grown = Tree(child.label, [*child.children, children[k + 1]])
                yield Tree(tree.label, [*children[:k], grown, *children[k + 2 :]])
            for wrong in misattachments(child):
                yield Tree(tree.label, [*children[:k], wrong, *children[k + 1 :]])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("treebank")
rng, lists = random.Random(0), []
for tree in kelpy.read(parser.parse_args().treebank):
    if len(lists) < 1000 and tree.n_nodes < 80 and len(wrong := list(misattachments(tree))) >= 3:
        lists.append([*rng.sample(wrong, 3), tree])
train, test = lists[: len(lists) * 4 // 5], lists[len(lists) * 4 // 5 :]

candidates = [tree for trees in train for tree in trees]
pairs, labels = kelpy.preference_pairs(candidates, [0, 0, 0, 1] * len(train), np.repeat(range(len(train)), 4))
kernel = kelpy.PreferenceKernel(kelpy.SubSetTreeKernel().normalized())
model = KernelClassifier(kernel, C=10).fit(pairs, labels)

scores = model.score_candidates([tree for trees in test for tree in trees]).reshape(-1, 4)
grades = np.tile([0, 0, 0, 1], (len(test), 1))
right = accuracy_score(grades.argmax(axis=1), scores.argmax(axis=1))
print(f"The right parse comes first for {right:.1%} of {len(test)} sentences; chance is 25%.")

# With one right candidate in each list, the average precision is the reciprocal of its rank.
print(f"The mean reciprocal rank is {label_ranking_average_precision_score(grades, scores):.3f}.")
