"""Writes the distinct functions and methods under some folders, one tree a line, in a random order.

python benchmarks/functions.py functions.txt FOLDER...
"""

import argparse
import ast
import random
import warnings
from pathlib import Path

import kelpy


def functions_in(path):
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(path.read_bytes()).body
    except (SyntaxError, ValueError, RecursionError):
        return []
    members = [part for node in body for part in (node.body if isinstance(node, ast.ClassDef) else [node])]
    return [kelpy.Tree.from_ast(member) for member in members if isinstance(member, ast.FunctionDef)]


def write(trees, path):
    lines = sorted({f"{tree}\n" for tree in trees})
    random.Random(0).shuffle(lines)
    with open(path, "w", encoding="utf-8", errors="surrogatepass", newline="\n") as file:
        file.writelines(lines)


def read(path):
    with open(path, encoding="utf-8", errors="surrogatepass", newline="\n") as file:
        return [kelpy.Tree.parse(line) for line in file]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    options = parser.parse_args()
    paths = (path for folder in options.folders for path in folder.rglob("*.py"))
    write((tree for path in paths for tree in functions_in(path)), options.output)
