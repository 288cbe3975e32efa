"""No module reads another's private names, apart from the hooks of the contract."""

import ast

import pytest
from helpers import PACKAGE, source_files

# docs/architecture.md explains each. Their underscores keep them from users, not from the rest of kelpy.
HOOKS = {
    "_checked",
    "_contents",
    "_encode",
    "_explain_linear",
    "_explain_scaled",
    "_explain_score",
    "_fit_latent",
    "_fitted_samples",
    "_has_counts",
    "_identity",
    "_is_pointwise",
    "_n_features_out",
    "_one_pair",
    "_places",
    "_prepared",
    "_profile",
    "_readers",
    "_restore_fit",
    "_sklearn_output_config",
    "_solver",
    "_space",
    "_stored_fit",
    "_stored_parameters",
    "_stored_samples",
    "_used_parts",
}
# Of named tuples, os and scikit-learn, which document them as public.
OTHERS_PUBLIC_NAMES = {"_asdict", "_exit", "_fields", "_make", "_replace", "_safe_indexing"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def is_itself(node):
    return ast.unparse(node) in ("self", "cls", "super()", "type(self)")


def own_names(tree):
    """The attributes that a module's classes define."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and is_itself(node.value):
            names.add(node.attr)
        elif isinstance(node, ast.ClassDef):
            for statement in node.body:
                if isinstance(statement, ast.FunctionDef):
                    names.add(statement.name)
                elif isinstance(statement, ast.AnnAssign):
                    names.add(ast.unparse(statement.target))
                elif isinstance(statement, ast.Assign):
                    names.update(map(ast.unparse, statement.targets))
    return names


def names_used(node):
    """The names that one node takes from another object, or from a module."""
    if isinstance(node, ast.Attribute) and not is_itself(node.value):
        return [node.attr]
    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
        owner, name, *_ = node.args
        return [name.value] if isinstance(name, ast.Constant) and not is_itself(owner) else []
    if isinstance(node, ast.ImportFrom) and node.module != "kelpy":  # kelpy's private modules are for all
        return [alias.name for alias in node.names]
    return []


def intrusions(source):
    tree = ast.parse(source)
    used = {name for node in ast.walk(tree) for name in names_used(node) if is_private(name)}
    return used - own_names(tree) - HOOKS - OTHERS_PUBLIC_NAMES


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("index._columns", {"_columns"}),
        ("self.index._columns = 1", {"_columns"}),
        ("getattr(tree, '_labels')", {"_labels"}),
        ("from kelpy.engine.index import _helper", {"_helper"}),
        ("kernel._encode(self._samples, None)", set()),
        ("class A:\n def f(self, other):\n  self._x = other._x", set()),
    ],
)
def test_an_intrusion_is_recognized(source, expected):
    assert intrusions(source) == expected


def test_no_module_reads_anothers_private_names():
    found = {
        path.relative_to(PACKAGE).as_posix(): names
        for path in source_files()
        if (names := intrusions(path.read_text(encoding="utf-8")))
    }
    assert found == {}
