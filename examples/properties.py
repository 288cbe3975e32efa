"""Predicts a molecule's measured property from its SMILES, with a Gaussian process on several kernels.

    python examples/properties.py FreeSolv.csv --label expt

It needs the extras sklearn and chem. FreeSolv is by Mobley and Guthrie, and any table like it will do.
"""

import argparse

from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel
from sklearn.model_selection import KFold, cross_val_score

import kelpy
from kelpy.sklearn import GaussianProcessKernel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table")
parser.add_argument("--label", required=True, help="the column to predict")
parser.add_argument("--smiles", default="smiles", help="the column of the molecules")
parser.add_argument("--atom-label", default="element", choices=["element", "full"])
options = parser.parse_args()

table = kelpy.read(options.table, label=options.label)
measured = table[[k for k, labels in enumerate(table.all_labels) if labels]]
smiles = measured.column(options.smiles)
molecules = kelpy.Dataset([kelpy.Graph.from_smiles(text, atom_label=options.atom_label) for text in smiles])

counts = kelpy.WeisfeilerLehmanKernel(n_iter=2, edge_labels=True)
assignment = kelpy.IntersectionKernel(counts)
kernels = {
    "Weisfeiler-Lehman, normalized": counts.normalized(),
    "Weisfeiler-Lehman, raw": counts,
    "Optimal assignment, raw": assignment,
    "MinMax": kelpy.TanimotoKernel(assignment),
}
folds = KFold(5, shuffle=True, random_state=0)
print(f"RMSE over {len(molecules):,} molecules, in 5-fold cross-validation:")
for name, kernel in kernels.items():
    scale = ConstantKernel(1 / kernel.diag(molecules).mean())  # where the search for it starts
    process = GaussianProcessRegressor(
        scale * GaussianProcessKernel(kernel) + WhiteKernel(0.1), normalize_y=True
    )
    errors = -cross_val_score(
        process, molecules, measured.targets, cv=folds, scoring="neg_root_mean_squared_error"
    )
    print(f"{name:32} {errors.mean():.3g} ± {errors.std():.2g}")
