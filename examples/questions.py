"""Question classification, beside the accuracies that KeLP's authors publish.

    python examples/questions.py FOLDER

The questions and their six classes are Li and Roth's, and the trees are the KeLP team's. FOLDER has
train_5500.coarse.klp.gz and TREC_10.coarse.klp.gz, from the repository SAG-KeLP/kelp-full. The smoothed
kernels need word vectors there too, as wordspace.txt.gz, in any format that kelpy reads.
"""

import argparse
import time
from pathlib import Path

import kelpy
from kelpy.sklearn import KernelClassifier

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
train, test = kelpy.read(folder / "train_5500.coarse.klp.gz"), kelpy.read(folder / "TREC_10.coarse.klp.gz")
kernels = [
    ("bag of words", kelpy.LinearKernel("bow"), 86.2),
    ("subset tree", kelpy.SubSetTreeKernel("grct"), 91.4),
    ("partial tree", kelpy.PartialTreeKernel("grct", terminal_factor=5), 91.0),
]
if (folder / "wordspace.txt.gz").exists():
    vectors = kelpy.WordVectors.read(folder / "wordspace.txt.gz")
    lexical, composed = kelpy.LexicalSimilarity(vectors), kelpy.CompositionalSimilarity(vectors)
    kernels += [
        ("smoothed *", kelpy.SmoothedPartialTreeKernel("lct", similarity=lexical, terminal_factor=0.2), 94.0),
        ("compositional *", kelpy.SmoothedPartialTreeKernel("clct", similarity=composed), 95.0),
    ]

print(f"{'kernel':16} kelpy  KeLP  seconds")
for name, kernel, published in kernels:
    begun = time.perf_counter()
    accuracy = KernelClassifier(kernel.normalized(), C=3).fit(train, train.labels).score(test, test.labels)
    print(f"{name:16} {100 * accuracy:5.1f} {published:5.1f} {time.perf_counter() - begun:8.1f}")
print("* KeLP's figures for the smoothed and compositional kernels come from another word space.")
