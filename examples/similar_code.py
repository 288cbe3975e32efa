"""Finds functions with the same structure, whatever their names and constants, and says why.

    python examples/similar_code.py [FOLDER]

Without FOLDER, it reads the asyncio package of the running Python's standard library.
"""

import argparse
import ast
import asyncio
from pathlib import Path

import kelpy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, nargs="?", default=Path(asyncio.__file__).parent)
folder = parser.parse_args().folder
names, trees = [], []
for path in sorted(folder.rglob("*.py")):
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            tree = kelpy.Tree.from_ast(node, identifiers=False, constants=False)
            if tree.n_nodes >= 60:
                names.append(f"{path.relative_to(folder)}:{node.lineno} {node.name}")
                trees.append(tree)

kernel = kelpy.SubSetTreeKernel(lam=0.2).normalized()
positions, values = kernel.index(trees).nearest(trees, 3)
found = {
    (value, a, b)
    for a in range(len(trees))
    for b, value in zip(positions[a], values[a], strict=True)
    if a < b
}
best = sorted(found, reverse=True)[:10]
for value, a, b in best:
    print(f"{value:.3f}  {names[a]}  ~  {names[b]}")
for _, a, b in best[-1:]:
    print(f"\nThe last pair:\n{kernel.explain(trees[a], trees[b]).text(5)}")
