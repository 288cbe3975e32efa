"""The tree fragments that weigh most for each class of question, in a linear SVM on exact features.

    python examples/fragments.py FOLDER

The questions and their six classes are Li and Roth's, and the trees are the KeLP team's. FOLDER has
train_5500.coarse.klp.gz and TREC_10.coarse.klp.gz, from the repository SAG-KeLP/kelp-full.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC

import kelpy

N_SHOWN = 5

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
train = kelpy.read(folder / "train_5500.coarse.klp.gz")
test = kelpy.read(folder / "TREC_10.coarse.klp.gz")

mapper = kelpy.FeatureMapper(kelpy.SubSetTreeKernel("grct").normalized())
features = mapper.fit_transform(train)
svm = LinearSVC(C=3, random_state=0).fit(features, train.labels)
accuracy = svm.score(mapper.transform(test), test.labels)
print(f"{features.shape[1]:,} features, {features.nnz:,} entries, accuracy {accuracy:.1%}")

names = mapper.get_feature_names_out()
for label, weights in zip(svm.classes_, svm.coef_, strict=True):
    print(f"\n{label}")
    for column in np.argsort(-weights)[:N_SHOWN]:
        without_markup = re.sub(r"\w+##", "", names[column])
        print(f"{weights[column]:6.2f}  {without_markup}")
