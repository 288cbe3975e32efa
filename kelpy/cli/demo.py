"""`kelpy demo`: compares all the functions of the running Python's standard library, with no Gram matrix."""

import ast
import itertools
import os
import sysconfig
import time
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kelpy._errors import InvalidValueError
from kelpy.kernels.trees.subset_tree import SubSetTreeKernel
from kelpy.structures.tree import Tree

KERNEL = SubSetTreeKernel(lam=0.1).normalized()
N_SHOWN = 10
N_NEIGHBOURS = 5  # of which some are the function itself, and others in its module
FEWEST_NODES_SHOWN = 80  # smaller functions are often alike by chance
BYTES_A_VALUE = 8

_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test"}


class Function(NamedTuple):
    module: str
    name: str
    line: int
    tree: Tree

    def __str__(self) -> str:
        return f"{self.module}:{self.line} {self.name}"


def demo(options: Namespace) -> None:
    begun = time.perf_counter()
    functions = list(library_functions())
    if not functions:
        raise InvalidValueError("this Python has no source files for its standard library")
    n_nodes = sum(function.tree.n_nodes for function in functions)
    n_modules = len({function.module for function in functions})
    print(
        f"Parsed all {len(functions):,} functions of the standard library, without its tests: "
        f"{n_nodes:,} nodes from {n_modules:,} modules, in {time.perf_counter() - begun:.1f} s."
    )
    _show_features(functions, options.jobs)
    _show_copies(functions, options.jobs)


def _show_features(functions: list[Function], n_jobs: int | None) -> None:
    from scipy import sparse  # which the other commands start without

    n_values = len(functions) ** 2
    begun = time.perf_counter()
    features = sparse.csr_array(KERNEL.features([function.tree for function in functions], n_jobs=n_jobs))
    seconds = time.perf_counter() - begun
    n_bytes = features.data.nbytes + features.indices.nbytes + features.indptr.nbytes
    print(
        f"\nFound their exact features under the normalized subset tree kernel in {seconds:.1f} s.\n"
        f"They take {n_bytes / 1e6:,.0f} MB, where the Gram matrix would take "
        f"{n_values * BYTES_A_VALUE / 1e6:,.0f} MB."
    )

    begun = time.perf_counter()
    row_sums = features @ (features.T @ np.ones(len(functions)))
    seconds = time.perf_counter() - begun
    print(
        f"From them, summing the matrix's {n_values:,} values took {seconds * 1e3:.0f} ms.\n"
        f"The mean is {row_sums.sum() / n_values:.3f}, and the most typical function is "
        f"{functions[row_sums.argmax()]}."
    )


def _show_copies(functions: list[Function], n_jobs: int | None) -> None:
    large = [function for function in functions if function.tree.n_nodes >= FEWEST_NODES_SHOWN]
    print(f"\nThe most alike functions of {FEWEST_NODES_SHOWN} nodes or more, from different modules:")
    for value, first, second in itertools.islice(_most_alike(large, n_jobs), N_SHOWN):
        print(f"  {value:.3f}  {first}  ~  {second}")


def _most_alike(functions: list[Function], n_jobs: int | None) -> Iterator[tuple[float, Function, Function]]:
    """The best pair of each two modules, from the highest value down. One copied class would fill a list."""
    trees = [function.tree for function in functions]
    neighbours, values = KERNEL.index(trees, n_jobs=n_jobs).nearest(trees, N_NEIGHBOURS, n_jobs=n_jobs)
    best_first = np.argsort(-values, axis=None, kind="stable")
    seen: set[frozenset[str]] = set()
    for row, rank in zip(*np.unravel_index(best_first, values.shape), strict=True):
        first = functions[row]
        second = functions[neighbours[row, rank]]
        modules = frozenset([first.module, second.module])
        if first.module != second.module and modules not in seen:
            seen.add(modules)
            yield values[row, rank], first, second


def library_functions() -> Iterator[Function]:
    """The functions and methods, without their docstrings, from the top-level modules down."""
    root = Path(sysconfig.get_path("stdlib"))
    modules: list[Path] = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = set(subfolders) - _SKIPPED_FOLDERS
        modules += [Path(folder, name).relative_to(root) for name in names if name.endswith(".py")]
    for module in sorted(modules, key=lambda module: (len(module.parts), module)):
        yield from _functions(root / module, module.as_posix())


def _functions(path: Path, module: str) -> Iterator[Function]:
    try:
        with warnings.catch_warnings(action="ignore"):
            syntax = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return
    scopes = [("", syntax.body)]
    for prefix, body in scopes:  # which grows by each class found
        for node in body:
            if isinstance(node, ast.ClassDef):
                scopes.append((f"{prefix}{node.name}.", node.body))
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                if ast.get_docstring(node, clean=False) is not None:
                    del node.body[0]
                yield Function(module, prefix + node.name, node.lineno, Tree.from_ast(node))
