"""The shape of the package: which way imports run, and what `import kelpy` loads."""

import ast
import collections
import shutil

from helpers import PACKAGE, run_python, source_files

MOST_MODULES_IN_A_FOLDER = 15
LAYERS = [
    "_core",
    "_files",
    "structures",
    "engine",
    "storage",
    "kernels",
    "io",
    "sklearn",
    "testing",
    "dask",
    "plot",
    "cli",
]


def rank(name):
    """Private modules, such as _checks, are below every layer."""
    if name.startswith("_") and name not in LAYERS:
        return 0
    return LAYERS.index(name)


def imported_names(node):
    """The dotted names that are imported under a syntax tree's node, apart from those for type checkers."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "imports must be absolute"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    is_for_type_checkers = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if is_for_type_checkers else ast.iter_child_nodes(node):
        yield from imported_names(child)


def test_imports_run_one_way():
    upward = []
    for path in source_files():
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if layer in ("__init__", "__main__"):
            continue
        for name in imported_names(ast.parse(path.read_text(encoding="utf-8"))):
            package, *inside = name.split(".")
            if package == "kelpy" and inside and rank(inside[0]) > rank(layer):
                upward.append((path.name, name))
    assert upward == []


def test_no_folder_is_crowded():
    """A compiled module counts once, with its header and its stub."""
    paths = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".pyx", ".pxd")]
    modules = {path.with_suffix("") for path in paths if not path.stem.startswith("__")}
    counts = collections.Counter(module.parent for module in modules)
    assert {folder: n for folder, n in counts.items() if n > MOST_MODULES_IN_A_FOLDER} == {}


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
