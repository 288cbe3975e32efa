"""What several test modules share."""

import math
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
from scipy import sparse

import kelpy
from kelpy.engine.encoding import encode_both
from kelpy.engine.features import features_of

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
PACKAGE = Path(kelpy.__file__).parent
DEBIANS_WORDNET = "/usr/share/wordnet"


def source_files():
    return sorted(PACKAGE.rglob("*.py"))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12)


def against_itself(kernel, X, Y):
    """The Gram matrix of X as it is encoded for gram(X, Y). A kernel on large sets asks for such tiles."""
    encoding, _ = encode_both(kernel, X, Y)
    everything = np.arange(len(X))
    encoding.fill(everything, encoding.prepare(everything), out := np.empty((len(X),) * 2))
    return out


def snapshot(value):
    """All that a user can see of a kernel or a sample, as plain values that share nothing with it."""
    if hasattr(value, "get_params"):
        return type(value), snapshot(value.get_params(deep=False))
    if isinstance(value, dict):
        return [(key, snapshot(item)) for key, item in value.items()]
    if isinstance(value, list | tuple | kelpy.Pair):
        return type(value), [snapshot(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.tolist()
    if hasattr(value, "tocsr"):
        return value.format, value.shape, snapshot([value.data, value.tocsr().indices])
    if isinstance(value, kelpy.Graph):
        arcs = [value.edges, value.edge_labels, value.weights, value.directed]
        return snapshot([*arcs, value.node_labels, value.node_vectors])
    if isinstance(value, kelpy.WordVectors):
        return snapshot([value.words, value.matrix])
    return str(value)


def encoded_features(kernel, X, Z=None, budget=math.inf):
    """The features of Z, or else of X, in the columns of X."""
    kernel = kernel._checked()
    columns = kernel._encode(X, None)
    rows = columns if Z is None else kernel._encode(Z, columns.codebook)
    return features_of(rows, columns, budget)


def assert_feature_products(kernel, X, Z, gram, budget=math.inf):
    """No absolute tolerance, as a small lam makes every value small."""
    F, G = (sparse.csr_matrix(encoded_features(kernel, X, rows, budget).matrix) for rows in (None, Z))
    np.testing.assert_allclose((F @ F.T).toarray(), gram(X, X), rtol=1e-11)
    np.testing.assert_allclose((G @ F.T).toarray(), gram(Z, X), rtol=1e-11)


def start_python(code, *arguments, **options):
    """A new interpreter that runs `code`, and can import the tests' modules."""
    code = f"import sys; sys.path.append({str(ROOT / 'tests')!r})\n{textwrap.dedent(code)}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], **pipes, **options)


def output_of(process, patience=200):
    """What the process prints. It must succeed; `patience` is in seconds."""
    with process:
        try:
            output = process.communicate(timeout=patience)[0]
        finally:
            process.kill()
    assert process.returncode == 0, output
    return output.strip()


def run_python(code, *arguments, **options):
    return output_of(start_python(code, *arguments, **options))
