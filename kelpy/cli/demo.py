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

from kelpy._errors import InvalidValueError
from kelpy._types import Matrix
from kelpy.kernels.trees.partial_tree import PartialTreeKernel
from kelpy.structures.tree import Tree

N_FUNCTIONS = 4000
N_SHOWN = 10
FEWEST_NODES = 20
MOST_NODES = 400
FEWEST_NODES_SHOWN = 80  # smaller functions are often alike by chance

_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "encodings"}


class Function(NamedTuple):
    module: str
    name: str
    line: int
    tree: Tree

    def __str__(self) -> str:
        return f"{self.module}:{self.line} {self.name}"


def demo(options: Namespace) -> None:
    begun = time.perf_counter()
    functions = library_functions()
    if not functions:
        raise InvalidValueError("this Python has no source files for its standard library")
    trees = [function.tree for function in functions]
    n_nodes = sum(tree.n_nodes for tree in trees)
    n_modules = len({function.module for function in functions})
    parsed = time.perf_counter()
    print(
        f"Parsed {len(trees):,} functions ({n_nodes:,} nodes) from {n_modules:,} modules "
        f"of the standard library in {parsed - begun:.1f} s."
    )

    gram = PartialTreeKernel().normalized().gram(trees, n_jobs=options.jobs)
    seconds = time.perf_counter() - parsed
    n_pairs = len(trees) * (len(trees) + 1) // 2
    print(
        f"Computed their normalized partial tree kernel in {seconds:.2f} s: "
        f"{n_pairs:,} pairs, {n_pairs / seconds / 1e6:.1f} million a second."
    )

    print(f"\nThe most alike functions of {FEWEST_NODES_SHOWN} nodes or more, from different modules:")
    shown: set[frozenset[str]] = set()  # one line for two modules, or one copied class would fill the list
    for value, first, second in _most_alike(functions, gram):
        modules = frozenset([first.module, second.module])
        if first.module != second.module and modules not in shown:
            shown.add(modules)
            print(f"  {value:.3f}  {first}  ~  {second}")
        if len(shown) == N_SHOWN:
            break


def _most_alike(functions: list[Function], gram: Matrix) -> Iterator[tuple[float, Function, Function]]:
    """Every two large functions that share anything, with their value, from the highest down."""
    large = np.flatnonzero([function.tree.n_nodes >= FEWEST_NODES_SHOWN for function in functions])
    rows, columns = np.triu(gram[np.ix_(large, large)], k=1).nonzero()
    firsts = large[rows]
    seconds = large[columns]
    values = gram[firsts, seconds]
    for pair in np.argsort(-values, kind="stable"):
        yield values[pair], functions[firsts[pair]], functions[seconds[pair]]


def library_functions(most: int = N_FUNCTIONS) -> list[Function]:
    """Functions of middling size, without their docstrings, from the top-level modules first."""
    root = Path(sysconfig.get_path("stdlib"))
    found: list[Function] = []
    for path in [*sorted(root.glob("*.py")), *sorted(root.glob("*/*.py"))]:
        if len(found) >= most:
            break
        module = path.relative_to(root)
        if not _SKIPPED_FOLDERS.isdisjoint(module.parts):
            continue
        for function in _functions(path, module.as_posix()):
            if FEWEST_NODES <= function.tree.n_nodes <= MOST_NODES:
                found.append(function)
    return found[:most]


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
