"""The shape of the package: which way imports run, and what `import kelpy` loads."""

import ast
import shutil
from pathlib import Path

from helpers import run_python

import kelpy

PACKAGE = Path(kelpy.__file__).parent
LAYERS = [
    "_core",
    "_files",
    "structures",
    "engine",
    "storage",
    "kernels",
    "io",
    "sklearn",
    "dask",
    "plot",
    "cli",
]


def rank(name):
    """Private modules, such as _checks, are below every layer."""
    return LAYERS.index(name) if name in LAYERS else 0 if name.startswith("_") else None


def test_imports_run_one_way():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if (
                isinstance(node, ast.ImportFrom)
                and node.module.startswith("kelpy")
                and not layer.startswith("__")
            ):
                targets = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                upward += [(path.name, target) for target in targets if rank(target) > rank(layer)]
    assert upward == []


def test_an_unbuilt_clone_says_so(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "kelpy", ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    code = """
        from importlib import machinery
        sys.meta_path = [machinery.BuiltinImporter, machinery.FrozenImporter, machinery.PathFinder]
        sys.path.insert(0, sys.argv[1])
        try:
            import kelpy
        except ImportError as error:
            print(error)
    """
    assert "core is not built" in run_python(code, tmp_path)


def test_importing_kelpy_loads_no_library_but_numpy():
    heavy = "{'scipy', 'tqdm', 'sklearn', 'matplotlib', 'dask', 'nltk', 'pandas'}"
    assert run_python(f"import kelpy; print(sorted({heavy} & set(sys.modules)))") == "[]"
