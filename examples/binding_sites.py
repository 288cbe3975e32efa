"""Predicts where a protein binds to DNA, from gapped k-mers on both strands, and shows the motif.

    python examples/binding_sites.py FOLDER

The folder has CTCF.train.fasta and CTCF.test.fasta, as the authors of FastSK packaged them. Each record's
name is 1 for a bound site, and 0 for any other.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import kelpy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
train = kelpy.read(folder / "CTCF.train.fasta")
test = kelpy.read(folder / "CTCF.test.fasta")

kernel = kelpy.GappedKmerKernel(length=11, n_informative=7, reverse_complement=True).normalized()
model = SVC(kernel=kernel).fit(train, train.labels == "1")
print(f"AUC {roc_auc_score(test.labels == '1', model.decision_function(test)):.3f}")

# A single window is a sequence too, so the model can say which windows it takes for signs of binding.
site = test[0]
windows = [site[start : start + 11] for start in range(len(site) - 10)]
scores = model.decision_function(windows)
print("\nThe strongest windows of the first test sequence:")
for start in np.argsort(-scores)[:3]:
    print(f"{start:3} {windows[start]} {scores[start]:5.2f}")
