"""`kelpy demo`: finds code that was written twice in the running Python's standard library."""

import ast
import sysconfig
import time
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kelpy.kernels.trees.partial_tree import PartialTreeKernel
from kelpy.structures.tree import Tree

N_FUNCTIONS, N_SHOWN = 4000, 10
NON_TRIVIAL = 80  # nodes


class Function(NamedTuple):
    module: str
    name: str
    line: int
    tree: Tree


def library_functions(most: int = N_FUNCTIONS) -> list[Function]:
    """Functions of 20 to 400 nodes, without their docstrings, from the top-level modules first."""
    root, found = Path(sysconfig.get_path("stdlib")), list[Function]()
    skipped = {"site-packages", "dist-packages", "test", "encodings"}
    for path in [*sorted(root.glob("*.py")), *sorted(root.glob("*/*.py"))]:
        if len(found) >= most:
            break
        if not skipped & set((module := path.relative_to(root)).parts):
            found += (f for f in _functions(path, module.as_posix()) if 20 <= f.tree.n_nodes <= 400)
    return found[:most]


def _functions(path: Path, module: str) -> Iterator[Function]:
    try:
        with warnings.catch_warnings(action="ignore"):
            scopes = [("", ast.parse(path.read_bytes()).body)]
    except (SyntaxError, ValueError, OSError):
        return
    for prefix, body in scopes:
        for node in body:
            if isinstance(node, ast.ClassDef):
                scopes.append((f"{prefix}{node.name}.", node.body))
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                node.body = node.body[ast.get_docstring(node, clean=False) is not None :]
                yield Function(module, prefix + node.name, node.lineno, Tree.from_ast(node))


def demo(options: Namespace) -> None:
    begun = time.perf_counter()
    functions = library_functions()
    if not functions:
        raise ValueError("this Python has no source files for its standard library")
    trees, modules = [f.tree for f in functions], np.array([f.module for f in functions])
    sizes, parsed = np.array([tree.n_nodes for tree in trees]), time.perf_counter()
    print(
        f"Parsed {len(trees):,} functions ({sizes.sum():,} nodes) from {len(set(modules)):,} modules "
        f"of the standard library in {parsed - begun:.1f} s."
    )
    gram = PartialTreeKernel().normalized().gram(trees, n_jobs=options.jobs)
    seconds, n_pairs = time.perf_counter() - parsed, len(trees) * (len(trees) + 1) // 2
    print(
        f"Computed their normalized partial tree kernel in {seconds:.2f} s: "
        f"{n_pairs:,} pairs, {n_pairs / seconds / 1e6:.1f} million a second."
    )

    print(f"\nThe most alike functions of {NON_TRIVIAL} nodes or more, from different modules:")
    large = np.flatnonzero(sizes >= NON_TRIVIAL)
    values = np.triu(gram[np.ix_(large, large)]) * (modules[large, None] != modules[large])
    seen: set[frozenset[str]] = set()  # one line for two modules, or one copied class would fill the list
    for at in np.argsort(-values, axis=None, kind="stable")[: np.count_nonzero(values)]:
        a, b = (functions[large[k]] for k in divmod(at, len(large)))
        if len(seen) == N_SHOWN:
            break
        if (both := frozenset([a.module, b.module])) not in seen:
            seen.add(both)
            print(f"  {values.flat[at]:.3f}  {a.module}:{a.line} {a.name}  ~  {b.module}:{b.line} {b.name}")
