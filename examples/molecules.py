"""Predicts whether a compound is active against lung cancer cells, from its graph of atoms.

    python examples/molecules.py NCI1.zip

NCI1 is by Wale and Karypis, from the TU Dortmund collection of graph data sets. Its other sets work too.
"""

import argparse

from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

import kelpy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("graphs")
graphs = kelpy.read(parser.parse_args().graphs)
folds = StratifiedKFold(5, shuffle=True, random_state=0)
for kernel in kelpy.WeisfeilerLehmanKernel(), kelpy.ShortestPathKernel():
    gram = kernel.normalized().gram(graphs)  # once, for all the folds
    scores = cross_val_score(SVC(kernel="precomputed", C=10), gram, graphs.labels, cv=folds)
    print(f"{kernel}: {scores.mean():.1%} ± {scores.std():.1%}")

print("\nWhat the first two compounds share (the atoms' labels are the file's numbers):")
print(kelpy.WeisfeilerLehmanKernel(n_iter=2).explain(graphs[0], graphs[1]).text(5))
